package service

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/belfry/belfry/internal/jobs"
)

// What an [Overview] covers. The bounds keep its cost the same however large history grows.
const (
	OverviewWindow = 24 * time.Hour
	// OverviewRecent bounds [Overview.Recent], and OverviewListed each of the other samples.
	OverviewRecent = 500
	OverviewListed = 100
	// LateAfter is how long past its time a run must be, unstarted, to count as late.
	LateAfter = jobs.DefaultGrace
)

// Sample is the start of a list of runs.
type Sample struct {
	Runs []Run
	// More means that there may be others.
	More bool
}

// Overview is how things stand at a moment.
type Overview struct {
	At     time.Time
	Health Health
	// Running, Retrying and Late are as of now. Failed, Missed and Recent are from the past [OverviewWindow].
	Running, Retrying, Late Sample
	Failed, Missed, Recent  Sample
	Forecast                Forecast
}

// Overview reads what is failing, late, missed, running and about to fire.
func (s *Service) Overview(ctx context.Context) (Overview, error) {
	o := Overview{At: s.Env.Now().Std()}
	since := o.At.Add(-OverviewWindow)
	var pending Sample
	reads, readCtx := errgroup.WithContext(ctx)
	for sample, filter := range map[*Sample]RunFilter{
		&o.Running:  {State: jobs.Running, Limit: OverviewListed},
		&o.Retrying: {State: jobs.Retrying, Limit: OverviewListed},
		&pending:    {State: jobs.Scheduled, Limit: OverviewListed},
		&o.Failed:   {State: jobs.Failed, Limit: OverviewListed},
		&o.Missed:   {State: jobs.Missed, Limit: OverviewListed},
		&o.Recent:   {From: since, To: o.At, Limit: OverviewRecent},
	} {
		reads.Go(func() error {
			page, err := s.Runs(readCtx, filter)
			*sample = Sample{page.Items, page.Next != ""}
			return err
		})
	}
	reads.Go(func() (err error) {
		o.Health, err = s.Health(readCtx)
		return err
	})
	var soonest, native []*jobs.Schedule
	reads.Go(func() (err error) {
		soonest, err = s.Env.Table.SoonestSchedules(readCtx, jobs.At(o.At.Add(OverviewWindow)), 2*ForecastRows)
		return err
	})
	reads.Go(func() (err error) {
		native, err = s.nativeSchedules(readCtx)
		return err
	})
	err := reads.Wait()
	if err != nil {
		return Overview{}, err
	}
	o.Failed, o.Missed = endedSince(o.Failed, since), endedSince(o.Missed, since)
	o.Late = late(pending, o.Recent, o.At)
	o.Forecast, err = s.forecast(ctx, pending.Runs, append(soonest, native...), jobs.At(o.At))
	return o, err
}

// endedSince goes by a run's end, where a filter would go by its slot or creation and so lose one that waited long.
func endedSince(ended Sample, since time.Time) Sample {
	earlier := func(r Run) bool {
		return r.FinishedAt.Before(since) && (r.Through == nil || r.Through.Before(since))
	}
	reachesBack := len(ended.Runs) > 0 && earlier(ended.Runs[len(ended.Runs)-1])
	return Sample{slices.DeleteFunc(ended.Runs, earlier), ended.More && !reachesBack}
}

// late looks among recent runs too, since each rescue moves a late run further back among the pending.
func late(pending, recent Sample, now time.Time) Sample {
	runs := slices.DeleteFunc(slices.Concat(pending.Runs, recent.Runs), func(r Run) bool {
		return r.State != jobs.Scheduled || r.NextAttemptAt == nil || now.Sub(*r.NextAttemptAt) <= LateAfter
	})
	seen := map[string]bool{}
	runs = slices.DeleteFunc(runs, func(r Run) (repeated bool) {
		repeated, seen[r.ID] = seen[r.ID], true
		return repeated
	})
	slices.SortStableFunc(runs, func(a, b Run) int { return a.NextAttemptAt.Compare(*b.NextAttemptAt) })
	return Sample{runs, pending.More}
}
