package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/schedule"
	"github.com/belfry/belfry/internal/table"
)

func diffCalendars(from, to schedule.Calendar) (changes []FieldChange) {
	for _, list := range []struct {
		key      string
		from, to []string
	}{{"dates", from.Dates, to.Dates}, {"weekdays", from.Weekdays, to.Weekdays}, {"windows", from.Windows, to.Windows}, {"holidays", from.Holidays, to.Holidays}} {
		if !slices.Equal(list.from, list.to) {
			changes = append(changes, FieldChange{list.key, strings.Join(list.from, ","), strings.Join(list.to, ",")})
		}
	}
	return changes
}

func (p *Plan) planCalendars(ctx context.Context) error {
	d := p.declaration
	stored, err := p.service.Env.Table.AllCalendars(ctx)
	if err != nil {
		return err
	}
	p.calendars = table.Calendars{}
	sources, seen := map[string]string{}, map[string]bool{}
	for _, c := range stored {
		p.calendars[c.Rules.Name], sources[c.Rules.Name] = c.Rules, c.Source
	}
	for i, c := range d.Calendars {
		former, exists := p.calendars[c.Name]
		p.calendars[c.Name] = c
		if err := cmp.Or(checkDeclaredName(c.Name, seen), p.checkOwner(sources[c.Name]), checkCalendar(c, len(p.calendars))); err != nil {
			p.calendars[c.Name] = schedule.Calendar{Name: c.Name} // So that its schedules report only their own faults.
			_ = p.note(KindCalendar, i, c.Name, err)              // Always refused input.
			continue
		}
		changes := diffCalendars(former, c)
		if exists && sources[c.Name] != d.Source {
			changes = append(changes, FieldChange{"source", sources[c.Name], d.Source})
		}
		switch {
		case !exists:
			p.Diffs = append(p.Diffs, Diff{KindCalendar, c.Name, Create, changes})
		case len(changes) > 0:
			p.Diffs = append(p.Diffs, Diff{KindCalendar, c.Name, Update, changes})
		default:
			p.Unchanged++
		}
	}
	for _, c := range stored {
		if d.Prune && c.Source == d.Source && !seen[c.Rules.Name] {
			delete(p.calendars, c.Rules.Name)
			p.Diffs = append(p.Diffs, Diff{Kind: KindCalendar, Name: c.Rules.Name, Action: Delete})
		}
	}
	return nil
}

func checkCalendar(c schedule.Calendar, total int) error {
	if strings.Contains(c.Name, ",") {
		return jobs.Invalid("name", "a calendar's name cannot hold a comma, which separates names in a list")
	}
	if total > jobs.MaxCalendars {
		return jobs.Invalid("name", "this is over the limit of %d calendars; delete some", jobs.MaxCalendars)
	}
	if err := c.Validate(); err != nil {
		return jobs.Invalid("", "%v", err)
	}
	return nil
}

// bystanders returns the schedules that name one of the calendars, and that the plan neither declares nor deletes.
func (p *Plan) bystanders(ctx context.Context, calendars []string) ([]*jobs.Schedule, error) {
	if len(calendars) == 0 {
		return nil, nil
	}
	own := map[string]bool{}
	maps.Copy(own, p.declared)
	for _, name := range p.deletes {
		own[name] = true
	}
	all, err := p.service.Env.Table.AllSchedules(ctx, table.ScheduleQuery{WithCalendars: true, Except: own})
	return slices.DeleteFunc(all, func(s *jobs.Schedule) bool {
		return !slices.ContainsFunc(s.Calendars, func(name string) bool { return slices.Contains(calendars, name) })
	}), err
}

func (p *Plan) checkCalendarDeletes(ctx context.Context) error {
	var doomed []string
	for _, diff := range p.Diffs {
		if diff.Kind == KindCalendar && diff.Action == Delete {
			doomed = append(doomed, diff.Name)
		}
	}
	users, err := p.bystanders(ctx, doomed)
	for _, name := range doomed {
		if i := slices.IndexFunc(users, func(s *jobs.Schedule) bool { return slices.Contains(s.Calendars, name) }); i >= 0 {
			_ = p.note(KindCalendar, -1, name, jobs.Invalid("name", "it cannot be deleted while schedule %q names it; change that first", users[i].Name)) // Always refused input.
		}
	}
	return err
}
