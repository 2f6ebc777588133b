package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/worker"
)

// try makes a call for the items at indexes until it works or has used its attempts.
func (p *pass[A, D, In, Out]) try(ctx context.Context, indexes []int, call func() error) error {
	r := p.run
	r.hand.indexes, r.hand.key = indexes, p.page.key
	for attempt := 1; ; attempt++ {
		var err error
		if p.undoable {
			err = p.undoOnFailure(call)
		} else {
			err = call()
		}
		if err == nil || attempt >= p.attempts || isFinal(err) || r.Sleep(ctx, p.wait) != nil {
			r.hand.indexes = nil
			return err
		}
	}
}

func isFinal(err error) bool {
	return errors.Is(err, ErrFilter) || errors.Is(err, belfry.ErrYield) || worker.IsPermanent(err)
}

func (p *pass[A, D, In, Out]) undoOnFailure(call func() error) (err error) {
	if p.undo, err = p.snapshot(); err != nil {
		return err
	}
	failed := true // Unless call returns.
	defer func() {
		if failed {
			err = cmp.Or(p.run.resetData(p.undo), err)
		}
	}()
	err = call()
	failed = err != nil && !errors.Is(err, ErrFilter)
	return err
}

func (p *pass[A, D, In, Out]) snapshot() ([]byte, error) {
	if !p.undoable {
		return nil, nil
	}
	return encode("data", &p.run.Data)
}

// drop leaves out an item whose call returned err, or says why the step cannot.
func (p *pass[A, D, In, Out]) drop(ctx context.Context, index int, err error) error {
	switch {
	case errors.Is(err, ErrFilter):
		return nil
	case !isSkippable(err) || ctx.Err() != nil: // A stop is not the item's fault.
		return fmt.Errorf("item %s: %w", p.label(index), err)
	case p.run.step.Skipped+int64(len(p.skips)) >= p.skipLimit:
		return belfry.Permanent(fmt.Errorf("item %s is over the skip limit of %d: %w", p.label(index), p.skipLimit, err))
	}
	if hook := p.run.flow.hooks.OnSkip; hook != nil {
		skip := Skip{p.label(index), p.page.items[index], err}
		if err := p.try(ctx, []int{index}, func() error { return hook(ctx, p.run, skip) }); err != nil {
			return fmt.Errorf("skip item %s: %w", skip.Key, err)
		}
	}
	p.skips = append(p.skips, failure{index, err})
	return nil
}
