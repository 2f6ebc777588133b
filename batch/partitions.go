package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/jobs"
)

// Partitions makes a step that split divides into at most 1,000 parts. Each part is
// saved as JSON, and gets a run of its own that does step(part), with its own attempts,
// checkpoints and skip limit. The parent waits without a worker, and sums their counts.
//
// Each partition starts with a copy of the run's data. Once all have succeeded,
// join is given their copies, in order. It may be nil, which drops them.
// A total that join adds up must therefore be zero when the step starts.
//
// If a partition fails for good, so does the parent. Retrying the parent reruns only the partitions that did not succeed.
func Partitions[A, D, P any](
	split func(context.Context, *Run[A, D]) ([]P, error),
	step func(part P) Step[A, D],
	join func(context.Context, *Run[A, D], []D) error,
) Step[A, D] {
	return Step[A, D]{
		kind: partitioned,
		err:  checkSavable("part", reflect.TypeFor[P]()),
		work: func(ctx context.Context, r *Run[A, D]) error {
			if err := saveParts(ctx, r, split); err != nil {
				return err
			}
			return r.fanOut(ctx, join)
		},
		share: func(ctx context.Context, r *Run[A, D]) error {
			var part P
			if err := decode("part", r.attempt.Part().Data, &part); err != nil {
				return err
			}
			if err := r.workOnPart(ctx, step(part)); err != nil || join == nil {
				return err
			}
			return r.SetResult(&r.Data)
		},
	}
}

// saveParts splits once, so that no later attempt can split differently.
func saveParts[A, D, P any](ctx context.Context, r *Run[A, D], split func(context.Context, *Run[A, D]) ([]P, error)) error {
	if r.saved.Parts != nil {
		return nil
	}
	parts, err := split(ctx, r)
	if err != nil {
		return fmt.Errorf("split: %w", err)
	}
	if len(parts) > jobs.MaxPartitions {
		return belfry.Permanent(fmt.Errorf("%d partitions is over the limit of %d; make each larger", len(parts), jobs.MaxPartitions))
	}
	r.saved.Parts, r.step.Partitions = make([]json.RawMessage, len(parts)), len(parts)
	for i := range parts {
		if r.saved.Parts[i], err = encode("part", &parts[i]); err != nil {
			return err
		}
		if err := jobs.CheckSize("part", len(r.saved.Parts[i]), jobs.MaxPartBytes); err != nil {
			return belfry.Permanent(err)
		}
	}
	return r.advance(ctx)
}

func (r *Run[A, D]) fanOut(ctx context.Context, join func(context.Context, *Run[A, D], []D) error) error {
	children, err := r.attempt.Partitions(ctx, r.step.Name, r.saved.Parts)
	if err != nil {
		return err
	}
	if failed := r.sum(children); len(failed) > 0 {
		return errors.Join(belfry.Permanent(fmt.Errorf("%d of %d partitions did not succeed, and a retry reruns only those; the first, run %s, %s: %s",
			len(failed), len(children), failed[0].ID, failed[0].State, failed[0].Error)), r.save(ctx))
	}
	if join == nil {
		return nil
	}
	copies := make([]D, len(children))
	for i, child := range children {
		if len(child.Result) == 0 {
			return belfry.Permanent(fmt.Errorf("partition %s ended before the step had a join, and kept no data; %s", child.ID, wayOut))
		}
		if err := decode("data of a partition", child.Result, &copies[i]); err != nil {
			return err
		}
	}
	return join(ctx, r, copies)
}

// sum makes the step's counts those of its partitions.
func (r *Run[A, D]) sum(children []*jobs.Run) (failed []*jobs.Run) {
	s := &r.step
	s.Read, s.Written, s.Filtered, s.Skipped, s.Skips = 0, 0, 0, 0, nil
	room := r.roomForSkips()
	for _, child := range children {
		if child.State != jobs.Succeeded {
			failed = append(failed, child)
		}
		for _, share := range child.Work.Steps {
			s.Read, s.Written = s.Read+share.Read, s.Written+share.Written
			s.Filtered, s.Skipped = s.Filtered+share.Filtered, s.Skipped+share.Skipped
			keepSkips(s, room, share.Skips...)
		}
	}
	return failed
}

// executePartition does one share of one step, and nothing else of the flow.
func (r *Run[A, D]) executePartition(ctx context.Context) error {
	name := r.attempt.Part().Fan.Step
	if r.saved.Step == End {
		return nil
	}
	i, err := r.find(name)
	if err != nil {
		return err
	}
	share := r.flow.steps[i].share
	if share == nil {
		return belfry.Permanent(fmt.Errorf("step %q no longer has partitions; %s", name, wayOut))
	}
	if r.saved.Key == "" {
		if err := r.inherit(ctx); err != nil {
			return err
		}
	}
	if err := r.open(name); err != nil {
		return err
	}
	if err := r.guard(ctx, func(ctx context.Context) error { return share(ctx, r) }, r.noteError); err != nil {
		return err
	}
	return r.finish(ctx, End)
}

// inherit reads the data from the parent, which spares every part a copy.
func (r *Run[A, D]) inherit(ctx context.Context) error {
	id := r.attempt.Claimed.Parent
	parent, err := r.attempt.Env().Table.Run(ctx, id)
	if err != nil {
		return fmt.Errorf("read run %s: %w", id, err)
	}
	if parent == nil {
		return belfry.Permanent(fmt.Errorf("run %s, which this is a partition of, has left history", id))
	}
	err = r.load(parent.Work.Checkpoint)
	// Shards and files number their items alike, so each partition's item keys are its own.
	r.saved.Key = jobs.DerivedID(r.saved.Key, strconv.Itoa(r.attempt.Part().Index))
	r.saved.place, r.saved.Result = place{Step: r.saved.Step}, nil
	return errors.Join(err, r.attempt.SetResult(nil))
}

func (r *Run[A, D]) workOnPart(ctx context.Context, step Step[A, D]) error {
	if step.kind == partitioned {
		return belfry.Permanent(errors.New("a partition cannot have partitions; split into smaller parts instead"))
	}
	if err := step.check(); err != nil {
		return belfry.Permanent(err)
	}
	return r.work(ctx, step, nil)
}
