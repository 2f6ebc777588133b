// Package engine holds what the dispatcher, the worker and the service layer share.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/belfry/belfry/internal/clock"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/lock"
	"github.com/belfry/belfry/internal/notify"
	"github.com/belfry/belfry/internal/queue"
	"github.com/belfry/belfry/internal/store"
	"github.com/belfry/belfry/internal/table"
)

// Env is one process's view of a backend.
type Env struct {
	Table   *table.Table
	Queue   queue.Queue
	Locks   lock.Store
	Clock   clock.Clock
	Log     *slog.Logger
	Meter   notify.Meter
	Alerter notify.Alerter
	// NewID names the runs that have no key. A simulation replaces it, to be repeatable.
	NewID func() string
}

// New returns an Env on the real clock that keeps its locks in s, logs and
// measures nothing, and sends its alerts to Log.
func New(s store.Store, q queue.Queue) *Env {
	e := &Env{
		Table: table.New(s), Queue: q, Locks: lock.InItems(s), Clock: clock.System{},
		Log: slog.New(slog.DiscardHandler), Meter: func(notify.Metric, float64) {}, NewID: jobs.NewID,
	}
	e.Alerter = logAlerter{e}
	return e
}

type logAlerter struct{ env *Env }

func (l logAlerter) Alert(ctx context.Context, a notify.Alert) error {
	l.env.Log.ErrorContext(ctx, "alert: a slot did not succeed by its deadline", "schedule", a.Schedule, "slot", a.Slot, "run", a.Run, "state", a.State, "error", a.Error)
	return nil
}

// Now is the time.
func (e *Env) Now() jobs.Time { return jobs.At(e.Clock.Now()) }

// Alert tells people that r has not succeeded by its deadline.
func (e *Env) Alert(ctx context.Context, r *jobs.Run) error {
	return e.Alerter.Alert(ctx, notify.Alert{
		Schedule: r.Schedule, Job: r.Job, Run: r.ID, Slot: r.Slot.Std(), Deadline: cmp.Or(r.Deadline, r.Overran).Std(),
		State: string(r.State), Error: cmp.Or(r.Error, r.Waiting),
	})
}

// Call asks for a worker to look at a run at a time, or as late as the queue allows.
type Call struct {
	Run *jobs.Run
	At  jobs.Time
}

// Send sends the calls' messages, in batches.
func (e *Env) Send(ctx context.Context, calls ...Call) error {
	now := e.Now()
	for len(calls) > 0 {
		name := calls[0].Run.Queue
		messages := make([]queue.Message, 0, len(calls))
		var others []Call
		for _, call := range calls {
			if call.Run.Queue != name {
				others = append(others, call)
				continue
			}
			at := min(call.At, now.Add(queue.MaxDelay))
			messages = append(messages, queue.Message{Body: jobs.EncodeMessage(call.Run.ID, at), Delay: at.Sub(now) - jobs.Lead})
		}
		if err := e.Queue.Send(ctx, cmp.Or(name, queue.Default), messages...); err != nil {
			return fmt.Errorf("send messages: %w", err)
		}
		calls = others
	}
	return nil
}

// Wake sends a message for each run that has something to do soon. Nil runs are passed over.
func (e *Env) Wake(ctx context.Context, runs ...*jobs.Run) error {
	calls := make([]Call, 0, len(runs))
	for _, r := range runs {
		if r != nil && r.Due != 0 && !r.Unsent {
			calls = append(calls, Call{r, r.Wake})
		}
	}
	return e.Send(ctx, calls...)
}

// Defer logs the failure of something that the dispatcher will make good.
func (e *Env) Defer(ctx context.Context, what string, err error) {
	if err != nil {
		e.Log.WarnContext(ctx, "could not "+what+"; the dispatcher will", "error", err)
	}
}

// Parallel is how many requests one bulk operation has in flight.
const Parallel = 64

// Each calls do for 0 to n-1, [Parallel] at a time. A failure does not stop the
// others. It returns the first few errors.
func Each(n int, do func(i int) error) error { return EachBy(Parallel, n, do) }

// EachBy is [Each], width at a time.
func EachBy(width, n int, do func(i int) error) error {
	if n == 1 {
		return do(0)
	}
	const reported = 3
	var (
		next, failures atomic.Int64
		errs           [reported]error
		workers        sync.WaitGroup
	)
	for range min(n, width) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := do(i); err != nil {
					if k := failures.Add(1); k <= reported {
						errs[k-1] = err
					}
				}
			}
		})
	}
	workers.Wait()
	return errors.Join(errs[:]...)
}
