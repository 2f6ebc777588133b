package service

import (
	"context"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/schedule"
)

// Calendar is a stored calendar.
type Calendar struct {
	schedule.Calendar
	Source string `json:"source"`
}

// Calendars lists the calendars, by name.
func (s *Service) Calendars(ctx context.Context) ([]Calendar, error) {
	all, err := s.Env.Table.AllCalendars(ctx)
	return mapped(all, func(c *jobs.Calendar) Calendar { return Calendar{c.Rules, c.Source} }), err
}

// PutCalendar creates or replaces a calendar at run time. Schedules that name it follow at once.
func (s *Service) PutCalendar(ctx context.Context, calendar schedule.Calendar) error {
	plan, err := s.Plan(ctx, Declaration{Source: jobs.SourceRuntime, Calendars: []schedule.Calendar{calendar}, Adopt: true})
	if err != nil {
		return err
	}
	return plan.Apply(ctx, nil)
}

// DeleteCalendar deletes a calendar that no schedule names.
func (s *Service) DeleteCalendar(ctx context.Context, name string) error {
	p := &Plan{service: s, Diffs: []Diff{{Kind: KindCalendar, Name: name, Action: Delete}}}
	if err := p.planCalendars(ctx); err != nil {
		return err
	}
	if _, ok := p.calendars[name]; !ok {
		return failure(ErrNotFound, "no calendar named %q; `calendar list` shows them all", jobs.Clip(name, 200))
	}
	if err := p.checkCalendarDeletes(ctx); err != nil {
		return err
	}
	if len(p.faults) > 0 {
		return p.faults
	}
	return p.Apply(ctx, nil)
}
