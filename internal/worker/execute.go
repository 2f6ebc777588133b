package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/jobs"
)

// ErrYield is what a job returns to go on in a new invocation, in the same attempt.
var ErrYield = errors.New("the job yields to a new invocation")

// advice wraps a job's error with what to do about it.
type advice struct {
	error
	permanent bool
	after     time.Duration
}

func (a advice) Unwrap() error { return a.error }

// Permanent marks err as one that a retry cannot cure.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return advice{error: err, permanent: true}
}

// IsPermanent reports whether err was marked by [Permanent].
func IsPermanent(err error) bool {
	a, _ := errors.AsType[advice](err)
	return a.permanent
}

// RetryAfter replaces the backoff that follows err.
func RetryAfter(err error, d time.Duration) error {
	if err == nil {
		return nil
	}
	return advice{error: err, after: max(d, jobs.AtOnce)}
}

type panicked struct {
	value any
	stack string
}

func (p panicked) Error() string { return fmt.Sprint("panic: ", p.value) }

// execute runs the job and records its end.
func (a *Attempt) execute(ctx context.Context) error {
	a.background = context.WithoutCancel(ctx)
	if a.Claimed.LeaseEnd.Sub(a.Env().Now()) <= pulseEvery {
		// The run may be another's by now, and not every job heeds its context.
		return a.conclude(jobs.Ending{Outcome: jobs.Interrupted, Error: "the worker was held up until its lease ran out, so the job was not started"})
	}
	jobCtx, cancel := context.WithCancelCause(context.WithValue(a.background, attemptKey{}, a))
	a.cancel = cancel
	defer cancel(context.Canceled)
	if ctx.Done() != nil {
		defer context.AfterFunc(ctx, func() { a.stop(ErrShutdown) })()
	}
	defer a.disarm() // After a Goexit the lease must lapse.
	a.watch()

	err := a.call(jobCtx)
	if !a.disarm() {
		<-a.abandoned // Its outcome is being recorded, and the process is about to end.
		return nil
	}
	runtime.Gosched() // Runs that were claimed with this one start before its end is recorded.
	return a.conclude(a.ending(err))
}

func (a *Attempt) call(ctx context.Context) (err error) {
	defer func() {
		if value := recover(); value != nil {
			stack := string(debug.Stack())
			if i := strings.Index(stack, "\npanic("); i >= 0 {
				stack = stack[i+1:]
			}
			err = panicked{value, stack}
		}
	}()
	if err = a.handler.Run(ctx, a); err != nil {
		_ = err.Error() // A nil pointer in an error panics here, where that fails only this attempt.
	}
	return err
}

// ending judges what the job returned by why, if at all, it was told to stop.
func (a *Attempt) ending(err error) jobs.Ending {
	a.mu.Lock()
	cause, fenced, advanced := a.cause, a.fenced, a.advanced
	a.mu.Unlock()
	if fenced {
		err = cause
	}
	if p, ok := errors.AsType[panicked](err); ok {
		return jobs.Ending{Outcome: jobs.Panicked, Error: p.Error(), Stack: p.stack}
	}
	advised, _ := errors.AsType[advice](err)
	outOfTime := errors.Is(cause, errOutOfTime)
	switch {
	case err == nil:
		return jobs.Ending{Outcome: jobs.Done}
	case advised.permanent && cause == nil:
		return jobs.Ending{Outcome: jobs.Errored, Error: err.Error(), Permanent: true}
	case errors.Is(cause, ErrTimeout) && !outOfTime:
		return jobs.Ending{Outcome: jobs.TimedOut, Error: cause.Error()}
	case errors.Is(err, ErrFanned):
		return jobs.Ending{Outcome: jobs.Fanned}
	case errors.Is(err, ErrYield), outOfTime && advanced:
		return jobs.Ending{Outcome: jobs.Yielded}
	case outOfTime:
		return jobs.Ending{Outcome: jobs.TimedOut, Error: cause.Error() + "; save checkpoints, and the job goes on in a new invocation"}
	case errors.Is(cause, ErrShutdown):
		return jobs.Ending{Outcome: jobs.Interrupted, Error: cause.Error()}
	case errors.Is(cause, ErrLeaseLost):
		return jobs.Ending{Outcome: jobs.LeaseLost, Error: cause.Error(), RetryAfter: jobs.AtOnce}
	}
	return jobs.Ending{Outcome: jobs.Errored, Error: err.Error(), RetryAfter: advised.after}
}

func (a *Attempt) conclude(ending jobs.Ending) error {
	r, err := a.release(ending)
	if err != nil {
		return fmt.Errorf("record the end of run %s: %w", a.Claimed.ID, err)
	}
	if r == nil {
		a.Env().Log.WarnContext(a.background, "a run was taken over, so this attempt's outcome is dropped", "run", a.Claimed.ID, "attempt", a.Claimed.Attempt)
		return nil
	}
	a.task.observe(r)
	return a.task.letGo(a.background, r)
}
