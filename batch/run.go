package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/worker"
)

// NoData is the data of a flow whose steps share none.
type NoData struct{}

// StepInfo is a step as history shows it: its Name, State, Outcome, times and Error,
// how many items were Read, Written, Filtered and Skipped, and the first Skips.
type StepInfo = jobs.Step

// Run is what steps and hooks are given. An alias keeps their signatures short:
//
//	type run = batch.Run[belfry.NoArgs, totals]
//
// Only the step's own goroutine may change it.
type Run[A, D any] struct {
	*belfry.Run[A]
	// Data passes from step to step. It is saved, as JSON, with each checkpoint,
	// so what a failed call or an unfinished chunk did to it is dropped.
	Data D

	flow    Flow[A, D]
	attempt *worker.Attempt
	saved   checkpoint
	step    StepInfo
	// advanced means that this invocation has saved a chunk or a step, and so may yield.
	advanced bool
	hand     hand
}

// hand is the items that the current call was given.
type hand struct {
	indexes []int
	key     func(index int) any
}

// Step is the current step, as of its last checkpoint.
func (r *Run[A, D]) Step() StepInfo { return r.step }

// Steps lists the steps that have started, in order.
func (r *Run[A, D]) Steps() []StepInfo { return slices.Clone(r.attempt.Work().Steps) }

// SetOutcome chooses the branch that the current step takes when it ends. See [Flow.On].
func (r *Run[A, D]) SetOutcome(outcome string) { r.step.Outcome = outcome }

// ItemKey is an idempotency key for the item that a processor, or the function of [Each],
// was given. It is the same in every attempt and retry, differs between runs, steps,
// partitions and items, and is 24 ASCII letters and digits. It panics if there is no single item.
func (r *Run[A, D]) ItemKey() string {
	if n := len(r.hand.indexes); n != 1 {
		panic(fmt.Sprintf("batch: ItemKey needs one item, and this call has %d; in a writer, use ItemKeys", n))
	}
	return r.ItemKeys()[0]
}

// ItemKeys is the [Run.ItemKey] of each item that a writer was given, in order.
func (r *Run[A, D]) ItemKeys() []string {
	keys := make([]string, len(r.hand.indexes))
	for i, index := range r.hand.indexes {
		key, err := keyEncoding.Marshal(identity(r.hand.key(index)))
		if err != nil {
			panic(fmt.Errorf("batch: encode an item's key: %w", err))
		}
		keys[i] = jobs.DerivedID(r.saved.Key, r.step.Name, string(key))
	}
	return keys
}

// SetResult is [belfry.Execution.SetResult], kept by the next checkpoint so that any step may call it.
func (r *Run[A, D]) SetResult(v any) (err error) {
	if r.saved.Result, err = encode("result", v); err != nil {
		return err
	}
	return r.attempt.SetResult(r.saved.Result)
}

var errNotFunc = belfry.Permanent(errors.New("only a batch.Func step has a checkpoint of its own; elsewhere, use the run's Data"))

// Checkpoint saves v, as JSON, and the run's data, for the current [Func] step to resume from.
// It returns [belfry.ErrLeaseLost] if another attempt owns the run.
func (r *Run[A, D]) Checkpoint(ctx context.Context, v any) (err error) {
	if r.saved.Kind != function {
		return errNotFunc
	}
	if r.saved.Position, err = encode("checkpoint", v); err != nil {
		return err
	}
	return r.advance(ctx)
}

// Restore reads the current [Func] step's last checkpoint into v. Without one it leaves v alone.
func (r *Run[A, D]) Restore(v any) error {
	if r.saved.Kind != function {
		return errNotFunc
	}
	return decode("checkpoint", r.saved.Position, v)
}
