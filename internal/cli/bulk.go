package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/belfry/belfry/internal/engine"
)

// bulk is a change to things that the command line names.
type bulk[T any] struct {
	verb, noun string
	yes        bool
	find       func(ctx context.Context, name string) (T, error)
	change     func(ctx context.Context, name string) (T, error)
	report     func(T)
}

// changeEach changes one thing at once, and prints it. Given several, it finds them
// all and asks before it changes any, goes on past a failure, and prints a list.
func changeEach[T any](ctx context.Context, c *invocation, names []string, b bulk[T]) error {
	if len(names) == 1 {
		changed, err := b.change(ctx, names[0])
		if err != nil {
			return err
		}
		return c.print(changed, func() { b.report(changed) })
	}
	names = distinct(names)
	if _, errs := eachName(ctx, names, b.find); len(errs) > 0 {
		return errs[0]
	}
	if err := c.confirm(ctx, b.yes, b.verb+" "+counted(len(names), b.noun)); err != nil {
		return err
	}
	changed, errs := eachName(ctx, names, b.change)
	return errors.Join(append(errs, c.print(changed, func() {
		for _, one := range changed {
			b.report(one)
		}
	}))...)
}

func distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(names), func(name string) (repeated bool) {
		repeated, seen[name] = seen[name], true
		return repeated
	})
}

// eachName calls do in parallel, and returns the results and the failures in the order of the names.
func eachName[T any](ctx context.Context, names []string, do func(context.Context, string) (T, error)) (done []T, failures []error) {
	results, errs := make([]T, len(names)), make([]error, len(names))
	_ = engine.Each(len(names), func(i int) error { // It would keep only the first few errors.
		results[i], errs[i] = do(ctx, names[i])
		return nil
	})
	done = []T{}
	for i, err := range errs {
		if err != nil {
			failures = append(failures, err)
		} else {
			done = append(done, results[i])
		}
	}
	return done, failures
}
