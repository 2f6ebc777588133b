package service

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// RunFilter selects runs. Empty fields select everything.
type RunFilter struct {
	Job, Schedule string
	State         jobs.State
	// From and To bound, inclusively, a run's slot or, if no schedule's slot made it, its creation.
	From, To time.Time
	// After is the Next of the previous page.
	After string
	Limit int
}

// Runs lists runs, newest first. Those that are scheduled or running are listed
// soonest first, when asked for by state alone or with a job. Slots that are
// staged but not yet due show only when the state is scheduled.
func (s *Service) Runs(ctx context.Context, f RunFilter) (Page[Run], error) {
	now := s.Env.Now()
	q := table.RunQuery{State: f.State, From: jobs.At(f.From), To: jobs.At(f.To), After: f.After, Limit: pageSize(f.Limit)}
	stateErr := jobs.CheckChoice("state", string(f.State), mapped(jobs.States, func(s jobs.State) string { return string(s) }))
	if err := cmp.Or(stateErr, checkYear("from", f.From), checkYear("to", f.To), checkCursor(f.After)); err != nil {
		return Page[Run]{}, err
	}
	if f.State == "" && q.To == 0 {
		const skew = 2 * time.Second
		q.To = now.Add(skew)
	}
	q.Keep = func(r *jobs.Run) bool {
		return (f.Job == "" || r.Job == f.Job) && (f.State != "" || !r.OwedBySchedule() || r.Slot <= now)
	}
	if err := s.scopeRuns(ctx, f, &q); err != nil {
		return Page[Run]{}, err
	}
	runs, next, err := s.Env.Table.ListRuns(ctx, q, now)
	if err == nil && f.Schedule != "" && len(runs) == 0 && next == "" && s.Native != nil {
		// Its EventBridge namesake may have been deleted, or have deleted itself.
		q.Series = jobs.NativeSeries(f.Schedule)
		runs, next, err = s.Env.Table.ListRuns(ctx, q, now)
	}
	return Page[Run]{mapped(runs, RunView), next}, err
}

// AllRuns yields every page of [Service.Runs], reading as it goes. The filter's Limit sizes the first read.
func (s *Service) AllRuns(ctx context.Context, f RunFilter) iter.Seq2[Run, error] {
	return follow(f.After, f.Limit, MaxLimit, func(after string, limit int) (Page[Run], error) {
		page := f
		page.After, page.Limit = after, limit
		return s.Runs(ctx, page)
	})
}

func (s *Service) scopeRuns(ctx context.Context, f RunFilter, q *table.RunQuery) error {
	if f.Schedule != "" {
		q.Series = jobs.Series(f.Schedule)
		return nil
	}
	all, err := s.Env.Table.Jobs(ctx, s.Env.Now())
	if q.Jobs = mapped(all, func(j *jobs.Job) string { return j.Name }); err != nil || f.Job == "" {
		return err
	}
	if !slices.Contains(q.Jobs, f.Job) {
		// A native schedule can make runs of a job that no deploy has defined.
		orphans, _, err := s.Env.Table.ListRuns(ctx, table.RunQuery{Jobs: []string{f.Job}, Limit: 1}, s.Env.Now())
		if err != nil || len(orphans) == 0 {
			return cmp.Or(err, s.unknownJob(ctx, f.Job))
		}
	}
	q.Jobs = []string{f.Job}
	return nil
}
