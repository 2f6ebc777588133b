package service

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/suggest"
	"github.com/belfry/belfry/internal/table"
)

// ScheduleFilter selects schedules. Empty fields select everything.
type ScheduleFilter struct {
	// Search is part of a name, in any case.
	Search             string
	Job, Group, Source string
	Paused             *bool
	// After is the Next of the previous page.
	After string
	Limit int
}

// Schedules lists schedules by name. EventBridge's are among them, on top of a page's limit.
func (s *Service) Schedules(ctx context.Context, f ScheduleFilter) (Page[Schedule], error) {
	return s.schedulePages(ctx, f)(f.After, pageSize(f.Limit))
}

// AllSchedules yields every page of [Service.Schedules], reading as it goes. The filter's Limit sizes the first read.
func (s *Service) AllSchedules(ctx context.Context, f ScheduleFilter) iter.Seq2[Schedule, error] {
	const most = 5000
	return func(yield func(Schedule, error) bool) { follow(f.After, f.Limit, most, s.schedulePages(ctx, f))(yield) }
}

// schedulePages returns a reader of pages that lists EventBridge's schedules only once, as each costs a request.
func (s *Service) schedulePages(ctx context.Context, f ScheduleFilter) func(after string, limit int) (Page[Schedule], error) {
	listNative := sync.OnceValues(func() ([]*jobs.Schedule, error) {
		if f.Group != "" || f.Source != "" && f.Source != jobs.SourceNative {
			return nil, nil
		}
		return s.nativeSchedules(ctx)
	})
	return func(after string, limit int) (page Page[Schedule], err error) {
		if err := checkCursor(after); err != nil {
			return page, err
		}
		q := table.ScheduleQuery{Search: f.Search, Job: f.Job, Group: f.Group, Source: f.Source, Paused: f.Paused, After: after, Limit: limit}
		var schedules, native []*jobs.Schedule
		err = together(
			func() (err error) { native, err = listNative(); return err },
			func() (err error) {
				if f.Source != jobs.SourceNative {
					schedules, page.Next, err = s.Env.Table.ListSchedules(ctx, q)
				}
				return err
			},
		)
		if err != nil {
			return Page[Schedule]{}, err
		}
		for _, n := range native {
			if n.Name > after && (page.Next == "" || n.Name <= page.Next) && q.Matches(n) {
				schedules = append(schedules, n)
			}
		}
		slices.SortStableFunc(schedules, func(a, b *jobs.Schedule) int { return strings.Compare(a.Name, b.Name) })
		page.Items, err = s.scheduleViews(ctx, schedules...)
		return page, err
	}
}

// ScheduleNames returns the first names that start with prefix, and then those of EventBridge.
func (s *Service) ScheduleNames(ctx context.Context, prefix string) (names []string, err error) {
	q := table.ScheduleQuery{Prefix: prefix, Limit: MaxLimit}
	var native []*jobs.Schedule
	err = together(
		func() (err error) { names, _, err = s.Env.Table.ScheduleNames(ctx, q); return err },
		func() (err error) { native, err = s.nativeSchedules(ctx); return err },
	)
	for _, n := range native {
		if q.Matches(n) {
			names = append(names, n.Name)
		}
	}
	return names, err
}

// Schedule returns one schedule.
func (s *Service) Schedule(ctx context.Context, name string) (Schedule, error) {
	schedule, err := s.schedule(ctx, name)
	return s.viewOf(ctx, schedule, err)
}

// Settings returns a schedule's settings, for a form to edit.
func (s *Service) Settings(ctx context.Context, name string) (jobs.Settings, error) {
	schedule, err := s.schedule(ctx, name)
	if err != nil {
		return jobs.Settings{}, err
	}
	return schedule.Settings, nil
}

// ScheduleChanges returns the latest changes to a schedule, newest first.
func (s *Service) ScheduleChanges(ctx context.Context, name string) ([]Change, error) {
	if err := jobs.CheckName("name", name); err != nil {
		return nil, err
	}
	return s.changes(ctx, table.OfSchedule(name))
}

// schedule prefers Belfry's own schedule to EventBridge's of the same name.
func (s *Service) schedule(ctx context.Context, name string) (*jobs.Schedule, error) {
	if err := jobs.CheckName("name", name); err != nil {
		return nil, err
	}
	schedule, err := s.Env.Table.Schedule(ctx, name)
	if err == nil && schedule == nil && s.Native != nil {
		schedule, err = s.Native.Get(ctx, name)
	}
	if err == nil && schedule == nil {
		err = s.unknownSchedule(ctx, name)
	}
	return schedule, err
}

func (s *Service) unknownSchedule(ctx context.Context, name string) error {
	names, _, _ := s.Env.Table.ScheduleNames(ctx, table.ScheduleQuery{Limit: MaxLimit}) // Only for a hint.
	names = slices.DeleteFunc(names, func(listed string) bool { return listed == name })
	return failure(ErrNotFound, "no schedule named %q; %s", name, suggest.Or(name, names, "`schedule list` shows them all"))
}
