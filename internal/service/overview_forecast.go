package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// Bounds on a [Forecast].
const (
	ForecastRows = 12
	// ForecastGrain is the least time between the slots that a [Firing] lists.
	ForecastGrain = 15 * time.Minute
)

// Forecast is what fires soonest in the coming [OverviewWindow].
type Forecast struct {
	Firings []Firing
	// More means that others may fire in the window too.
	More bool
}

// Firing is a schedule's slots in the window or, if Run is set, one run that waits for its time.
type Firing struct {
	Schedule, Run, Job string
	// Count is all the slots. Times starts with the first, and is thinned to [ForecastGrain].
	Count int64
	Times []time.Time
}

func (s *Service) forecast(ctx context.Context, pending []Run, soonest []*jobs.Schedule, now jobs.Time) (Forecast, error) {
	end := now.Add(OverviewWindow)
	var firings []Firing
	var staged []string
	for _, r := range pending {
		switch slot := jobs.At(r.ScheduledAt); {
		case slot <= now || slot > end:
		case r.Origin == jobs.FromSlot:
			staged = append(staged, r.Schedule)
		default:
			firings = append(firings, Firing{Run: r.ID, Job: r.Job, Count: 1, Times: []time.Time{r.ScheduledAt}})
		}
	}
	schedules, err := s.withStaged(ctx, soonest, staged)
	if err != nil {
		return Forecast{}, err
	}
	calendars, err := s.Env.Table.CalendarsOf(ctx, schedules...)
	if err != nil {
		return Forecast{}, err
	}
	for _, schedule := range schedules {
		if f := firingOf(schedule, calendars, now, end); f.Count > 0 {
			firings = append(firings, f)
		}
	}
	slices.SortFunc(firings, func(a, b Firing) int {
		return cmp.Or(a.Times[0].Compare(b.Times[0]), cmp.Compare(a.Schedule, b.Schedule), cmp.Compare(a.Run, b.Run))
	})
	return Forecast{firings[:min(len(firings), ForecastRows)], len(firings) > ForecastRows}, nil
}

// withStaged adds the staged schedules to the soonest, whose order knows only of slots that are not yet staged.
func (s *Service) withStaged(ctx context.Context, schedules []*jobs.Schedule, staged []string) ([]*jobs.Schedule, error) {
	slices.Sort(staged)
	staged = slices.DeleteFunc(slices.Compact(staged), func(name string) bool {
		return slices.ContainsFunc(schedules, func(found *jobs.Schedule) bool { return found.Name == name && found.Source != jobs.SourceNative })
	})
	others, err := s.Env.Table.Schedules(ctx, staged...)
	return slices.DeleteFunc(append(schedules, others...), func(s *jobs.Schedule) bool { return s == nil || s.Paused() }), err
}

func firingOf(s *jobs.Schedule, calendars table.Calendars, now, end jobs.Time) Firing {
	f := Firing{Schedule: s.Name, Job: s.Job}
	timetable, err := calendars.Timetable(s)
	if err != nil {
		return f // The schedule's own view reports the problem.
	}
	next := s.Upcoming(timetable, now, 1)
	if len(next) == 0 || next[0] > end {
		return f
	}
	if timetable.Delay() > 0 {
		f.Count, f.Times = 1, []time.Time{next[0].Std()}
		return f
	}
	end = min(end, cmp.Or(s.Until, end))
	f.Count, _ = timetable.Count(now.Std(), end.Std())
	for slot := next[0]; slot != 0 && slot <= end; slot = timetable.After(slot.Add(ForecastGrain) - 1) {
		f.Times = append(f.Times, slot.Std())
	}
	return f
}
