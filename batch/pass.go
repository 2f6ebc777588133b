package batch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/jobs"
)

// pass takes a step through its items, for one invocation.
type pass[A, D, In, Out any] struct {
	policy
	run     *Run[A, D]
	process func(context.Context, *Run[A, D], In) (Out, error)
	write   func(context.Context, *Run[A, D], []Out) error
	// undoable means that work goes on or is saved after a failed call, whose changes to the data must then be undone.
	undoable bool
	// undo is the data as it was before the latest call.
	undo []byte

	page page[In]
	// The chunk is the page's items from start to end. Indexes are the page's throughout.
	start, end int
	// out is what the chunk has to write, and source is where each came from.
	out     []Out
	source  []int
	written int
	skips   []failure
	// divisible means that the chunk can end at any item, because processing none of them changed the data.
	divisible bool
	// current backs the run's hand while an item is processed.
	current [1]int
}

type failure struct {
	index int
	err   error
}

func newPass[A, D, In, Out any](
	r *Run[A, D], p policy,
	process func(context.Context, *Run[A, D], In) (Out, error),
	write func(context.Context, *Run[A, D], []Out) error,
) *pass[A, D, In, Out] {
	undoable := reflect.TypeFor[D]().Size() > 0 && (p.singly || p.attempts > 1 || p.skipLimit > 0)
	return &pass[A, D, In, Out]{policy: p, run: r, process: process, write: write, undoable: undoable}
}

func (p *pass[A, D, In, Out]) over(ctx context.Context, reader Reader[In]) error {
	if reader.read == nil {
		return belfry.Permanent(errors.New("its reader is empty; make one with batch.SQL, ByKey, Pages, Slice or Seq"))
	}
	r := p.run
	if reader.total > 0 {
		r.Progress(r.step.Read, max(reader.total, r.step.Read))
	}
	return reader.read(ctx, r.saved.Position, p.size, func(next page[In]) error {
		p.page, p.end = next, 0
		if len(next.items) == 0 && next.next != nil { // A long search must not start again.
			p.start = 0
			if err := p.commit(ctx); err != nil {
				return err
			}
			return r.interruption(ctx)
		}
		for p.end < len(next.items) {
			p.start, p.end = p.end, min(p.end+p.size, len(next.items))
			if err := p.chunk(ctx); err != nil {
				return err
			}
			if err := r.interruption(ctx); err != nil && (p.end < len(next.items) || next.next != nil) {
				return err
			}
		}
		return nil
	})
}

// chunk may cut the chunk short, by moving its end.
func (p *pass[A, D, In, Out]) chunk(ctx context.Context) error {
	r := p.run
	if err := r.call(ctx, r.flow.hooks.BeforeChunk); err != nil {
		return err
	}
	if err := p.processAll(ctx); err != nil {
		return err
	}
	if err := p.writeAll(ctx); err != nil {
		return err
	}
	if err := p.commit(ctx); err != nil {
		return err
	}
	return r.call(ctx, r.flow.hooks.AfterChunk)
}

func (p *pass[A, D, In, Out]) processAll(ctx context.Context) error {
	r := p.run
	p.out, p.source, p.skips, p.written = p.out[:0], p.source[:0], p.skips[:0], 0
	before, err := p.snapshot()
	if err != nil {
		return err
	}
	p.divisible = true
	for i := p.start; i < p.end; i++ {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if i > p.start && !p.singly && r.ShouldYield() {
			p.end = i
			break
		}
		var out Out
		p.current[0] = i
		err := p.try(ctx, p.current[:], func() (err error) {
			out, err = p.process(ctx, r, p.page.items[i])
			return err
		})
		// Item by item, since changes may cancel out by the chunk's end.
		p.divisible = p.divisible && bytes.Equal(before, p.undo)
		if err == nil {
			p.out, p.source = append(p.out, out), append(p.source, i)
		} else if err := p.drop(ctx, i, err); err != nil {
			return err
		}
	}
	after, err := p.snapshot()
	p.divisible = p.divisible && bytes.Equal(before, after)
	return err
}

func (p *pass[A, D, In, Out]) writeAll(ctx context.Context) error {
	if !p.singly && len(p.out) > 1 {
		err := p.try(ctx, p.source, func() error { return p.write(ctx, p.run, slices.Clip(p.out)) })
		if err == nil {
			p.written = len(p.out)
			return nil
		}
		if !isSkippable(err) || p.skipLimit == 0 || ctx.Err() != nil {
			return fmt.Errorf("write items %s to %s: %w", p.label(p.start), p.label(p.end-1), err)
		}
	}
	return p.writeSingly(ctx)
}

// writeSingly saves its position at the item where it stops, if the chunk is divisible.
func (p *pass[A, D, In, Out]) writeSingly(ctx context.Context) error {
	r, n := p.run, 0
	saveSoFar := func() error {
		if !p.divisible || n == 0 {
			return nil
		}
		p.end = p.source[n]
		return p.commit(ctx)
	}
	defer func() {
		if value := recover(); value != nil {
			_ = saveSoFar() // The panic is what the attempt records.
			panic(value)
		}
	}()
	for ; n < len(p.out); n++ {
		if ctx.Err() != nil {
			return errors.Join(context.Cause(ctx), saveSoFar())
		}
		if n > 0 && p.divisible && r.ShouldYield() {
			p.end = p.source[n]
			break
		}
		err := p.try(ctx, p.source[n:n+1], func() error { return p.write(ctx, r, p.out[n:n+1:n+1]) })
		if err == nil {
			p.written++
		} else if err := p.drop(ctx, p.source[n], err); err != nil {
			return errors.Join(err, saveSoFar())
		}
	}
	return nil
}

// commit saves the position, the data and the counts in one write.
func (p *pass[A, D, In, Out]) commit(ctx context.Context) error {
	r, key := p.run, p.page.next
	if key == nil || p.end < len(p.page.items) {
		key = p.page.key(p.end - 1)
	}
	position, err := keyEncoding.Marshal(key)
	if err != nil {
		return belfry.Permanent(fmt.Errorf("encode the key %v: %w", key, err))
	}
	s, read, skipped := &r.step, p.end-p.start, p.recordSkips(ctx)
	s.Read, s.Written = s.Read+int64(read), s.Written+int64(p.written)
	s.Filtered, s.Skipped = s.Filtered+int64(read-p.written-skipped), s.Skipped+int64(skipped)
	r.saved.Position, p.written, p.skips = position, 0, p.skips[:0]
	return r.advance(ctx)
}

// recordSkips records the skips that the checkpoint is about to pass, and counts them.
func (p *pass[A, D, In, Out]) recordSkips(ctx context.Context) int {
	p.skips = slices.DeleteFunc(p.skips, func(f failure) bool { return f.index >= p.end })
	if len(p.skips) == 0 {
		return 0
	}
	slices.SortFunc(p.skips, func(a, b failure) int { return a.index - b.index })
	r := p.run
	room := r.roomForSkips()
	for _, f := range p.skips {
		key := p.label(f.index)
		// Not the run's own log, which each checkpoint would write again.
		r.attempt.Env().Log.WarnContext(ctx, "skipped an item", "job", r.Job, "run", r.ID, "step", r.step.Name, "key", key, "error", f.err)
		keepSkips(&r.step, room, jobs.Skip{Key: key, Error: f.err.Error()})
	}
	return len(p.skips)
}

func (p *pass[A, D, In, Out]) label(index int) string { return label(p.page.key(index)) }
