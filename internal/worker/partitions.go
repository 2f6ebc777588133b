package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
)

// ErrFanned is what a job returns to wait, without a worker, for its partitions.
var ErrFanned = errors.New("the run waits for its partitions")

// Partitions has a run of the same job and args do each part of a step, with [Attempt.Part] set.
//
// Until all have ended it returns [ErrFanned], which the job must return. The job
// is called again in the same attempt, must pass the same parts, and is given the
// ended runs. After an operator's retry, those that did not succeed run again.
func (a *Attempt) Partitions(ctx context.Context, step string, parts []json.RawMessage) ([]*jobs.Run, error) {
	if err := cmp.Or(jobs.CheckName("step", step), checkParts(parts)); err != nil {
		return nil, Permanent(err)
	}
	env, fan := a.Env(), jobs.Fan{Step: step, Count: len(parts), ParentCreatedAt: a.Claimed.CreatedAt}
	// Saved first, so that a cancel finds every partition.
	if err := a.setFan(ctx, &fan); err != nil {
		return nil, err
	}
	parent := a.snapshot()
	ids := fan.IDs(parent.ID)
	children, err := env.Table.Runs(ctx, ids...)
	if err != nil {
		return nil, err
	}
	woken := make([]*jobs.Run, len(children))
	err = engine.Each(len(children), func(i int) (err error) {
		part := &jobs.Part{Fan: fan, Index: i, Data: parts[i], ParentEpoch: parent.Epoch()}
		if children[i] == nil {
			child := jobs.NewRun(ids[i], &a.handler.Job, jobs.FromPartition, parent.Slot, 0, env.Now())
			child.Parent, child.Part, child.Args, child.Retry = parent.ID, part, parent.Args, parent.Retry
			child.Retry.Pause, children[i], woken[i] = false, child, child
			_, err = env.Table.CreateRun(ctx, child)
			return err
		}
		children[i], err = env.Table.UpdateRun(ctx, children[i], func(child *jobs.Run) bool {
			if !child.State.Final() || child.State == jobs.Succeeded || child.Part.ParentEpoch >= part.ParentEpoch {
				return false
			}
			child.Reopen("run "+parent.ID, "retried", env.Now())
			child.Part, woken[i] = part, child
			return true
		})
		return err
	})
	if err := errors.Join(err, env.Wake(ctx, woken...)); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(children, func(child *jobs.Run) bool { return child == nil || !child.State.Final() }) {
		return nil, ErrFanned
	}
	return children, a.setFan(ctx, nil)
}

func checkParts(parts []json.RawMessage) error {
	if len(parts) > jobs.MaxPartitions {
		return fmt.Errorf("%d partitions is over the limit of %d; make each larger", len(parts), jobs.MaxPartitions)
	}
	for _, part := range parts {
		if err := jobs.CheckSize("partition", len(part), jobs.MaxPartBytes); err != nil {
			return err
		}
	}
	return nil
}

func (a *Attempt) setFan(ctx context.Context, fan *jobs.Fan) error {
	if fan != nil && a.snapshot().Fan != nil && *a.snapshot().Fan == *fan {
		return nil
	}
	return a.write(ctx, func(r *jobs.Run) { r.Fan = fan })
}

// allEnded reads from the last run back, since that one usually settles the question.
func allEnded(ctx context.Context, env *engine.Env, ids []string) (bool, error) {
	for n := 1; len(ids) > 0; n *= 4 {
		from := max(0, len(ids)-n)
		runs, err := env.Table.Runs(ctx, ids[from:]...)
		if err != nil || slices.ContainsFunc(runs, func(r *jobs.Run) bool { return r != nil && !r.State.Final() }) {
			return false, err
		}
		ids = ids[:from]
	}
	return true, nil
}

func wakeParent(ctx context.Context, env *engine.Env, r *jobs.Run) error {
	if r.Part == nil {
		return nil
	}
	if joined, err := allEnded(ctx, env, r.Part.Fan.IDs(r.Parent)); err != nil || !joined {
		return err
	}
	return env.Send(ctx, engine.Call{Run: &jobs.Run{ID: r.Parent, Queue: r.Queue}})
}

func cancelPartitions(ctx context.Context, env *engine.Env, parent *jobs.Run) error {
	if parent.Fan == nil {
		return nil
	}
	children, err := env.Table.Runs(ctx, parent.Fan.IDs(parent.ID)...)
	if err != nil {
		return err
	}
	err = engine.Each(len(children), func(i int) (err error) {
		children[i], err = env.Table.UpdateRun(ctx, children[i], func(child *jobs.Run) bool {
			return child.Part.ParentEpoch <= parent.Epoch() && child.Cancel("the end of run "+parent.ID, env.Now())
		})
		return err
	})
	children = slices.DeleteFunc(children, func(child *jobs.Run) bool { return child == nil || !child.FollowUp })
	return errors.Join(err, env.Wake(ctx, children...))
}
