package worker

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/queue"
	"github.com/belfry/belfry/internal/table"
)

// task is the work on one delivery.
type task struct {
	*invocation
	delivery queue.Delivery
	// previous is the row before the delivery's run in its series, or nil.
	previous *jobs.Run
	// keep leaves the message in the queue.
	keep     bool
	finished atomic.Bool
}

// done ends the process once a runaway job's neighbours have finished.
func (t *task) done() {
	if !t.finished.Swap(true) && t.pending.Add(-1) == 0 && t.runaway.Load() {
		t.Exit()
	}
}

// longestSleep is the most that a worker waits itself rather than leave it to the queue.
const longestSleep = 2 * time.Second

func (t *task) handle(ctx context.Context) {
	message, err := jobs.ParseMessage(t.delivery.Body)
	switch {
	case errors.Is(err, jobs.ErrNewerMessage):
	case err != nil:
		t.Env.Log.ErrorContext(ctx, "moving a message to the dead-letter queue", "error", err)
		err = t.Env.Queue.DeadLetter(ctx, t.delivery.Body, err.Error())
	default:
		var r *jobs.Run
		if r, err = t.await(ctx, message); err == nil {
			err = t.work(ctx, message.Run, r)
		}
	}
	t.retryAfter(ctx, message.Run, err)
}

// retryAfter brings the message back after an error. It is never replaced then,
// so one that no worker can settle ends in the dead-letter queue.
func (t *task) retryAfter(ctx context.Context, run string, err error) {
	if err == nil {
		return
	}
	if ctx.Err() == nil {
		t.Env.Log.WarnContext(ctx, "could not handle a message; it will come back", "run", run, "error", err)
	}
	t.hide(context.WithoutCancel(ctx), time.Second<<min(t.delivery.Receives, 8))
}

func (t *task) hide(ctx context.Context, d time.Duration) {
	t.keep = true
	t.Env.Defer(ctx, "bring a message back in time", t.Env.Queue.Hide(ctx, t.delivery, d))
}

// spareReceives allows for receives that reach no handler.
const spareReceives = 5

// snooze has the message come back at a time.
func (t *task) snooze(ctx context.Context, r *jobs.Run, at jobs.Time) error {
	wait := at.Sub(t.Env.Now())
	switch {
	case r.Unsent && wait > jobs.LookAhead:
		return nil
	case t.delivery.Receives >= queue.MaxReceives-spareReceives || t.batched && r.Solo:
		return t.Env.Send(ctx, engine.Call{Run: r, At: at})
	}
	t.hide(ctx, min(max(wait, 0), queue.MaxDelay))
	return nil
}

// work acts on the run as the table has it. Every write is conditional, so a conflict means to look again.
// r is the run if that has just been read.
func (t *task) work(ctx context.Context, id string, r *jobs.Run) error {
	var claimed *Attempt
	for {
		err := table.Retry(func() (err error) {
			if r == nil {
				r, t.previous, err = t.Env.Table.RunAndPrevious(ctx, id)
			}
			if r != nil {
				claimed, err = t.step(ctx, r)
			}
			r = nil
			return err
		})
		if err != nil || claimed == nil {
			return err
		}
		if err := claimed.execute(ctx); !table.IsConflict(err) {
			return err
		}
		claimed = nil
	}
}

// step returns an attempt if it has claimed the run.
func (t *task) step(ctx context.Context, r *jobs.Run) (*Attempt, error) {
	now := t.Env.Now()
	switch wait := r.Wake.Sub(now); {
	case r.State.Final():
		return nil, t.settle(ctx, r)
	case r.Leased() && now < r.LeaseEnd:
		// This may be the only message left if the worker dies.
		return nil, t.snooze(ctx, r, r.LeaseEnd.Add(time.Second))
	case r.Leased():
		r.Reclaim(now)
		if err := t.Env.Table.Save(ctx, table.PutRun(r)); err != nil {
			return nil, err
		}
		t.observe(r)
		return nil, t.letGo(ctx, r)
	case wait > longestSleep || r.Solo && t.batched:
		return nil, t.snooze(ctx, r, r.Wake)
	case wait > 0:
		if err := t.Env.Clock.Sleep(ctx, wait); err != nil {
			return nil, err
		}
		return nil, table.ErrLookAgain
	case r.State == jobs.Running && r.Fan != nil:
		if joined, err := allEnded(ctx, t.Env, r.Fan.IDs(r.ID)); err != nil || !joined {
			return nil, err
		}
	}
	return t.claim(ctx, r)
}
