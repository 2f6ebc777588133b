package service

import (
	"context"
	"time"

	"github.com/belfry/belfry/internal/jobs"
)

// Run returns one run.
func (s *Service) Run(ctx context.Context, id string) (Run, error) {
	r, err := s.run(ctx, id)
	if err != nil {
		return Run{}, err
	}
	return RunView(r), nil
}

func (s *Service) run(ctx context.Context, id string) (r *jobs.Run, err error) {
	if jobs.IsID(id) {
		r, err = s.Env.Table.Run(ctx, id)
	}
	if err == nil && r == nil {
		err = noRun(id)
	}
	return r, err
}

func noRun(id string) error {
	return failure(ErrNotFound, "no run has the ID %q; `run list` shows those that are in history", jobs.Clip(id, 300))
}

// Wait returns the run once it is final. seen, if not nil, is given each version read, the last too.
func (s *Service) Wait(ctx context.Context, id string, seen func(Run)) (Run, error) {
	var rev uint64
	for began := s.Env.Now(); ; {
		r, err := s.run(ctx, id)
		if err != nil {
			return Run{}, err
		}
		if seen != nil && r.Rev != rev {
			seen(RunView(r))
		}
		if rev = r.Rev; r.State.Final() {
			return RunView(r), nil
		}
		// A tenth of the wait so far keeps both the delay and the number of reads in proportion.
		pause := min(max(s.Env.Now().Sub(began)/10, 5*time.Millisecond), time.Second)
		if err := s.Env.Clock.Sleep(ctx, pause); err != nil {
			return RunView(r), err
		}
	}
}

// Cancel stops a run. One that is running is returned still running, with Stopping set.
func (s *Service) Cancel(ctx context.Context, id string) (Run, error) {
	r, err := s.updateRun(ctx, id, func(r *jobs.Run) bool { return r.Cancel(s.Actor, s.Env.Now()) })
	switch {
	case err != nil:
		return Run{}, err
	case r.State.Final() && r.State != jobs.Cancelled:
		return Run{}, failure(ErrState, "run %s has already ended as %s", id, r.State)
	case r.FollowUp:
		s.wake(ctx, r)
	}
	return RunView(r), nil
}

func (s *Service) updateRun(ctx context.Context, id string, change func(*jobs.Run) bool) (*jobs.Run, error) {
	r, err := s.run(ctx, id)
	if err != nil {
		return nil, err
	}
	if r, err = s.Env.Table.UpdateRun(ctx, r, change); err == nil && r == nil {
		err = noRun(id)
	}
	return r, err
}

// Retry gives fresh attempts to a run that did not succeed. It resumes from its last checkpoint.
func (s *Service) Retry(ctx context.Context, id string) (Run, error) {
	return s.reopenUnless(ctx, id, "retried", whyNotRetry)
}

// reopen is for a run that was seen to have failed. It may have been retried and cancelled since.
func (s *Service) reopen(ctx context.Context, id, what string) (Run, error) {
	return s.reopenUnless(ctx, id, what, func(r *jobs.Run) error {
		if r.State != jobs.Failed {
			return failure(ErrState, "run %s is no longer failed, but %s", r.ID, r.State)
		}
		return whyNotRetry(r)
	})
}

func (s *Service) reopenUnless(ctx context.Context, id, what string, whyNot func(*jobs.Run) error) (Run, error) {
	const patience, pause = 50, 100 * time.Millisecond
	for try := 0; ; try++ {
		var refusal error
		var epoch jobs.Time
		r, err := s.updateRun(ctx, id, func(r *jobs.Run) bool {
			if epoch != 0 && r.Epoch() >= epoch {
				return false // An earlier try applied, or someone else retried it at the same moment.
			}
			if refusal = whyNot(r); refusal != nil {
				return false
			}
			r.Reopen(s.Actor, what, s.Env.Now())
			epoch = r.Epoch()
			return true
		})
		switch {
		case err != nil:
			return Run{}, err
		case refusal == nil:
			s.wake(ctx, r)
			return RunView(r), nil
		case !owesChain(r) || try == patience:
			return Run{}, refusal
		}
		if err := s.Env.Clock.Sleep(ctx, pause); err != nil {
			return Run{}, err
		}
	}
}

func owesChain(r *jobs.Run) bool { return r.State == jobs.Failed && r.FollowUp && len(r.Chained()) > 0 }

func whyNotRetry(r *jobs.Run) error {
	switch {
	case !r.State.Final():
		return failure(ErrState, "run %s is %s; only one that has ended can be retried", r.ID, r.State)
	case r.State == jobs.Succeeded:
		return failure(ErrState, "run %s succeeded; to do the work again, start a new run", r.ID)
	case r.Part != nil:
		return failure(ErrState, "run %s is a partition; retry run %s, which reruns those that failed", r.ID, r.Parent)
	case r.Slots > 1:
		return failure(ErrState, "run %s stands for %d missed slots; use `schedule backfill` to run them", r.ID, r.Slots)
	case owesChain(r):
		return failure(ErrState, "run %s has yet to start the jobs that follow its failure; try again in a moment", r.ID)
	}
	return nil
}
