package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/belfry/belfry/internal/dispatch"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/schedule"
	"github.com/belfry/belfry/internal/table"
)

// Apply makes the plan's changes, each schedule in a write of its own. After an
// error, planning and applying again finishes the job. progress may be nil, and
// may be called concurrently.
func (p *Plan) Apply(ctx context.Context, progress func(done, total int)) error {
	var done atomic.Int64
	step := func(err error) error {
		if n := done.Add(1); progress != nil {
			progress(int(n), len(p.Diffs))
		}
		return err
	}
	if err := p.applyCalendars(ctx, step, Create, Update); err != nil {
		return err
	}
	env, actor := p.service.Env, p.service.Actor
	err := p.service.writeMany(ctx, len(p.writes), func(i int) (*jobs.Schedule, error) {
		saved, err := p.write(ctx, p.writes[i])
		if step(err) != nil {
			return nil, fmt.Errorf("schedule %q: %w", p.writes[i].Name, err)
		}
		return saved, nil
	})
	if err != nil {
		return err
	}
	err = engine.Each(len(p.deletes), func(i int) error {
		_, _, err := dispatch.Write(ctx, env, p.deletes[i], actor, func(s *jobs.Schedule, _ jobs.Time) (string, error) {
			if s.Source != p.declaration.Source {
				return "", nil
			}
			return dispatch.Deleted, nil
		})
		return step(err)
	})
	if err := cmp.Or(err, p.retimeBystanders(ctx)); err != nil {
		return err
	}
	return p.applyCalendars(ctx, step, Delete)
}

func (p *Plan) write(ctx context.Context, w plannedWrite) (*jobs.Schedule, error) {
	env := p.service.Env
	change := func(s *jobs.Schedule, now jobs.Time) (string, error) {
		changes, err := p.declare(ctx, s, *w.Declared, now)
		return describeChange(s, changes), err
	}
	if w.action == Create { // The write's condition checks that the name is still free, which spares a read.
		now := env.Now()
		s := &jobs.Schedule{Anchor: now, UpdatedAt: now}
		what, err := change(s, now)
		if err == nil {
			err = env.Table.Save(ctx, table.PutSchedule(s), p.service.record(table.OfSchedule(s.Name), what))
		}
		if !table.IsOutdated(err) {
			return s, err
		}
	}
	s, _, err := dispatch.Write(ctx, env, w.Name, p.service.Actor, change)
	return s, err
}

func (p *Plan) applyCalendars(ctx context.Context, step func(error) error, actions ...string) error {
	t := p.service.Env.Table
	for _, diff := range p.Diffs {
		if diff.Kind != KindCalendar || !slices.Contains(actions, diff.Action) {
			continue
		}
		err := table.Retry(func() error {
			stored, err := t.Calendar(ctx, diff.Name)
			if err != nil {
				return err
			}
			c := cmp.Or(stored, &jobs.Calendar{Rules: schedule.Calendar{Name: diff.Name}})
			op := table.DropCalendar(c)
			if diff.Action != Delete {
				c.Rules, c.Source = p.calendars[diff.Name], p.declaration.Source
				op = table.PutCalendar(c)
			}
			return t.Save(ctx, op, p.service.record(table.OfCalendar(diff.Name), diff.Action+"d"))
		})
		if step(err) != nil {
			return fmt.Errorf("calendar %q: %w", diff.Name, err)
		}
	}
	return nil
}

// retimeBystanders restages other sources' schedules that name a declared calendar.
// It looks even if no calendar changed, in case an earlier apply died before this.
func (p *Plan) retimeBystanders(ctx context.Context) error {
	env := p.service.Env
	names := mapped(p.declaration.Calendars, func(c schedule.Calendar) string { return c.Name })
	users, err := p.bystanders(ctx, names)
	if err != nil {
		return err
	}
	return engine.Each(len(users), func(i int) error {
		_, err := dispatch.Edit(ctx, env, users[i].Name, p.service.Actor, func(s *jobs.Schedule, now jobs.Time) (string, error) {
			if s.Rev == 0 {
				return "", nil
			}
			timing := s.Timing
			timetable, err := p.calendars.Timetable(s)
			if err != nil {
				return "", err
			}
			if s.Retime(timetable, timetable, now); s.Timing == timing {
				return "", nil
			}
			return "a calendar of it changed", nil
		})
		return err
	})
}
