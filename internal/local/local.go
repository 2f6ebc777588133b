// Package local plays the parts of EventBridge Scheduler and Lambda in one process:
// it ticks the real dispatcher, and feeds the real worker from a queue.
package local

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/dispatch"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/queue"
	"github.com/belfry/belfry/internal/registry"
	"github.com/belfry/belfry/internal/worker"
)

// Defaults for an [Engine]'s unset fields.
const (
	DefaultWorkers = 1000 // As many as Lambda runs at once by default.
	DefaultGrace   = 10 * time.Second
)

// tickEvery is short because ticks cost nothing here, and each then has less to stage.
const tickEvery = 15 * time.Second

// Engine runs a program's jobs on a backend.
type Engine struct {
	Registry *registry.Registry
	Backend  *Backend
	// Env is Backend.Env(), with any changes.
	Env *engine.Env
	// Workers is how many runs each queue may have at once.
	Workers int
	// Grace is how long running jobs get to finish at a shutdown, before their contexts end.
	Grace   time.Duration
	Observe func(*jobs.Run)
}

// Start publishes the jobs, syncs the declared schedules, and picks up where the last process stopped.
func (e *Engine) Start(ctx context.Context) error {
	// First, so that staging for a changed schedule is not repeated.
	if !e.Backend.Shared {
		if err := dispatch.Recover(ctx, e.Env); err != nil {
			e.Env.Log.ErrorContext(ctx, "could not recover all stored work", "error", err)
		}
	}
	return e.Registry.Deploy(ctx, e.Env)
}

// Run works until ctx ends, and then until running jobs have finished or been stopped.
// It reports whether they all returned.
func (e *Engine) Run(ctx context.Context) (clean bool) {
	w := &worker.Worker{Env: e.Env, Handlers: e.Registry.Handlers, Observe: e.Observe}
	jobCtx, stopJobs := context.WithCancel(context.WithoutCancel(ctx))
	defer stopJobs()
	var running sync.WaitGroup
	for name, batch := range e.Registry.Queues() {
		running.Go(func() { e.poll(ctx, jobCtx, w, name, batch, &running) })
	}
	running.Go(func() { e.tick(ctx) })
	<-ctx.Done()

	drained, finish := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		running.Wait()
		finish()
	}()
	if e.Env.Clock.Sleep(drained, cmp.Or(e.Grace, DefaultGrace)) != nil {
		return true
	}
	stopJobs()
	cleanUp := jobs.DefaultStopGrace
	for _, handler := range e.Registry.Handlers {
		cleanUp = max(cleanUp, handler.Job.StopGrace)
	}
	return e.Env.Clock.Sleep(drained, cleanUp) != nil
}

func (e *Engine) tick(ctx context.Context) {
	for {
		err := dispatch.Tick(ctx, e.Env)
		if err == nil && e.Backend.expire != nil {
			err = e.Backend.expire(e.Env.Clock.Now())
		}
		if err != nil && ctx.Err() == nil {
			e.Env.Log.ErrorContext(ctx, "a dispatcher pass failed", "error", err)
		}
		if e.Env.Clock.Sleep(ctx, tickEvery) != nil {
			return
		}
	}
}

func (e *Engine) poll(ctx, jobCtx context.Context, w *worker.Worker, name string, batch int, running *sync.WaitGroup) {
	source := e.Backend.Queue
	workers := cmp.Or(e.Workers, DefaultWorkers)
	batch = min(batch, workers)
	busy := make(chan struct{}, workers/batch)
	for ctx.Err() == nil {
		select {
		case busy <- struct{}{}:
		case <-ctx.Done():
			return
		}
		deliveries, err := source.Receive(ctx, name, batch)
		if err != nil && ctx.Err() == nil {
			e.Env.Log.ErrorContext(ctx, "could not receive messages", "queue", name, "error", err)
			_ = e.Env.Clock.Sleep(ctx, time.Second) // The loop sees a shutdown.
		}
		if len(deliveries) == 0 {
			<-busy
			continue
		}
		running.Go(func() {
			defer func() { <-busy }()
			if err := source.Delete(context.WithoutCancel(ctx), Settled(deliveries, w.Handle(jobCtx, deliveries, 0))...); err != nil {
				e.Env.Log.WarnContext(ctx, "could not delete messages; they will come back and do nothing", "error", err)
			}
		})
	}
}

// Settled returns the deliveries that a worker did not ask to keep.
func Settled(deliveries []queue.Delivery, keep []bool) (settled []queue.Delivery) {
	for i, delivery := range deliveries {
		if !keep[i] {
			settled = append(settled, delivery)
		}
	}
	return settled
}
