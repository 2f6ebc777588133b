package service

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
)

// Request asks for one run.
type Request struct {
	Job  string
	Args []byte
	// At is when to start, or else After from now. A time in the past starts at once, and is still the run's slot.
	At    time.Time
	After time.Duration
	// Key makes the run unique among its job's for as long as it is in history.
	Key   string
	Retry jobs.Retry
}

// Enqueue creates a run for each request, in parallel, once all are found valid.
// After any other error some may exist, so give keys to requests that will be repeated.
func (s *Service) Enqueue(ctx context.Context, requests ...Request) ([]Run, error) {
	runs := make([]*jobs.Run, len(requests))
	for i, request := range requests {
		var err error
		if runs[i], err = s.newRun(ctx, request); err != nil && len(requests) > 1 {
			return nil, fmt.Errorf("request %d: %w", i+1, err)
		} else if err != nil {
			return nil, err
		}
	}
	views, created := make([]Run, len(runs)), make([]*jobs.Run, len(runs))
	err := engine.Each(len(runs), func(i int) error {
		existing, err := s.Env.Table.CreateRun(ctx, runs[i])
		if err != nil {
			return fmt.Errorf("create a run of job %q: %w", runs[i].Job, err)
		}
		views[i] = RunView(cmp.Or(existing, runs[i]))
		views[i].Duplicate = existing != nil && requests[i].Key != ""
		if existing == nil {
			created[i] = runs[i]
		}
		return nil
	})
	s.wake(ctx, created...)
	if err != nil {
		return nil, err
	}
	return views, nil
}

// wake cannot fail a request whose write is durable, since the dispatcher rescues the run.
func (s *Service) wake(ctx context.Context, runs ...*jobs.Run) {
	s.Env.Defer(ctx, "wake a worker", s.Env.Wake(ctx, runs...))
}

func (s *Service) newRun(ctx context.Context, request Request) (*jobs.Run, error) {
	job, err := s.job(ctx, request.Job)
	if err != nil {
		return nil, err
	}
	args, err := checkArgs(job, request.Args)
	now := s.Env.Now()
	at := request.At
	if at.IsZero() {
		at = now.Std().Add(request.After)
	}
	if err := cmp.Or(err, jobs.CheckSize("key", len(request.Key), jobs.MaxKeyBytes), request.Retry.Check(), checkYear("at", at)); err != nil {
		return nil, err
	}
	id := s.Env.NewID()
	if request.Key != "" {
		id = jobs.DerivedID("key", job.Name, request.Key)
	}
	slot := jobs.At(at)
	r := jobs.NewRun(id, job, jobs.FromEnqueue, slot, slot, now)
	r.Args, r.Retry = args, request.Retry
	return r, nil
}

func checkYear(field string, t time.Time) error {
	if !t.IsZero() && (t.Unix() <= 0 || t.Year() > 2199) {
		return jobs.Invalid(field, "%s %s is outside the years 1970 to 2199", field, t.Format(time.RFC3339))
	}
	return nil
}

// Trigger runs a schedule's job now, with its args, even if it is paused. The run waits its turn.
func (s *Service) Trigger(ctx context.Context, name string) (Run, error) {
	schedule, err := s.schedule(ctx, name)
	if err != nil {
		return Run{}, err
	}
	job, err := s.job(ctx, schedule.Job)
	if err != nil {
		return Run{}, err
	}
	now := s.Env.Now()
	r := jobs.NewRun(jobs.ExtraID(schedule.Series(), now, s.Env.NewID()), job, jobs.FromTrigger, now, now, now)
	r.Schedule = name
	schedule.Furnish(r)
	r.Record(s.Actor, "started", now)
	if _, err := s.Env.Table.CreateRun(ctx, r); err != nil {
		return Run{}, err
	}
	s.wake(ctx, r)
	return RunView(r), nil
}
