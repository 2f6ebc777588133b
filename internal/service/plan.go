package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/schedule"
	"github.com/belfry/belfry/internal/table"
)

// Declaration is all the schedules and calendars that one source wants.
type Declaration struct {
	// Source is [jobs.SourceCode], or [jobs.SourceFile] and a name.
	Source    string
	Schedules []Declared
	Calendars []schedule.Calendar
	// Prune deletes what the source has and no longer declares.
	Prune bool
	// Adopt takes over a name that another source has, rather than refuse it.
	Adopt bool
}

// Declared is a declared schedule.
type Declared struct {
	jobs.Settings
	// Paused applies only when the schedule is created: no deploy pauses or resumes one.
	Paused bool
}

// The kinds of thing that are declared, and what a plan does to one.
const (
	KindSchedule = "schedule"
	KindCalendar = "calendar"

	Create = "create"
	Update = "update"
	Delete = "delete"
)

// Diff is one thing that a plan changes.
type Diff struct {
	Kind   string        `json:"kind"`
	Name   string        `json:"name"`
	Action string        `json:"action"`
	Fields []FieldChange `json:"fields,omitempty"`
}

// Fault is what is wrong with one entry of a declaration.
type Fault struct {
	Kind string
	// Index is the entry's place in its list, or -1 if the fault is in what pruning would do.
	Index int
	Name  string
	*jobs.InputError
}

// Faults is every fault of a declaration. It is a [jobs.InputError] too.
type Faults []Fault

func (f Faults) Error() string {
	return strings.Join(mapped(f, func(f Fault) string { return fmt.Sprintf("%s %q: %s", f.Kind, jobs.Clip(f.Name, 200), f.Problem) }), "\n")
}

func (f Faults) Unwrap() error { return f[0].InputError }

// Plan is a checked declaration, and what applying it would change.
type Plan struct {
	Diffs []Diff
	// Unchanged counts the declared things that are already as declared.
	Unchanged int
	// NotPaused and StillPaused name stored schedules whose pause is not as declared, and will stay so.
	NotPaused, StillPaused []string

	service     *Service
	declaration Declaration
	// calendars is every calendar as it will be.
	calendars table.Calendars
	faults    Faults
	// declared holds the names of the declared schedules.
	declared map[string]bool
	writes   []plannedWrite
	deletes  []string
}

type plannedWrite struct {
	*Declared
	action string
}

// Plan checks a whole declaration, and changes nothing. Its faults come back together, as [Faults].
func (s *Service) Plan(ctx context.Context, d Declaration) (*Plan, error) {
	p := &Plan{service: s, declaration: d, Diffs: []Diff{}, declared: map[string]bool{}}
	if _, err := s.Env.Table.Jobs(ctx, s.Env.Now()); err != nil { // A deploy may have just changed them.
		return nil, err
	}
	if err := p.planCalendars(ctx); err != nil {
		return nil, err
	}
	if err := p.planSchedules(ctx); err != nil {
		return nil, err
	}
	if err := p.checkCalendarDeletes(ctx); err != nil {
		return nil, err
	}
	if len(p.faults) > 0 {
		return nil, p.faults
	}
	return p, nil
}

// note keeps refused input as a fault, and returns any other error.
func (p *Plan) note(kind string, index int, name string, err error) error {
	if input, ok := errors.AsType[*jobs.InputError](err); ok {
		p.faults = append(p.faults, Fault{kind, index, name, input})
		return nil
	}
	return err
}

func checkDeclaredName(name string, seen map[string]bool) error {
	if seen[name] {
		return jobs.Invalid("name", "the name is declared twice; give each its own")
	}
	seen[name] = true
	return jobs.CheckName("name", name)
}

func (p *Plan) checkOwner(source string) error {
	if source == "" || source == p.declaration.Source || p.declaration.Adopt {
		return nil
	}
	return jobs.Invalid("name", "the name belongs to source %q; choose another, or pass --adopt to take it over", source)
}

func (p *Plan) planSchedules(ctx context.Context) error {
	d, env := p.declaration, p.service.Env
	var names []string
	var indexes []int
	for i, declared := range d.Schedules {
		if err := checkDeclaredName(declared.Name, p.declared); err != nil {
			_ = p.note(KindSchedule, i, declared.Name, err) // Always refused input.
		} else {
			names, indexes = append(names, declared.Name), append(indexes, i)
		}
	}
	stored, err := env.Table.Schedules(ctx, names...)
	if err != nil {
		return err
	}
	now := env.Now()
	unknown := map[string]error{} // Each miss reads the jobs again, and one typo may be on every line.
	for k, i := range indexes {
		s, job := cmp.Or(stored[k], &jobs.Schedule{Anchor: now}), d.Schedules[i].Job
		p.notePause(s, d.Schedules[i].Paused)
		var changes []FieldChange
		err := unknown[job]
		if err == nil {
			changes, err = p.declare(ctx, s, d.Schedules[i], now)
		}
		if input, ok := errors.AsType[*jobs.InputError](err); ok && input.Field == "job" && job != "" {
			unknown[job] = err
		}
		switch {
		case err != nil:
			if err := p.note(KindSchedule, i, names[k], err); err != nil {
				return err
			}
		case len(changes) == 0:
			p.Unchanged++
		default:
			action := Update
			if s.Rev == 0 {
				action = Create
			}
			p.writes, p.Diffs = append(p.writes, plannedWrite{&d.Schedules[i], action}), append(p.Diffs, Diff{KindSchedule, names[k], action, changes})
		}
	}
	slices.SortStableFunc(p.faults, func(a, b Fault) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), a.Index-b.Index) })
	if !d.Prune {
		return nil
	}
	p.deletes, err = p.Undeclared(ctx)
	for _, name := range p.deletes {
		p.Diffs = append(p.Diffs, Diff{Kind: KindSchedule, Name: name, Action: Delete})
	}
	return err
}

func (p *Plan) notePause(s *jobs.Schedule, declaredPaused bool) {
	switch {
	case s.Rev == 0 || s.Paused() == declaredPaused:
	case declaredPaused:
		p.NotPaused = append(p.NotPaused, s.Name)
	default:
		p.StillPaused = append(p.StillPaused, s.Name)
	}
}

// Undeclared names the schedules that the source has and no longer declares.
func (p *Plan) Undeclared(ctx context.Context) ([]string, error) {
	left, err := p.service.Env.Table.AllSchedules(ctx, table.ScheduleQuery{Source: p.declaration.Source, Except: p.declared})
	return mapped(left, func(s *jobs.Schedule) string { return s.Name }), err
}

// declare makes s what its declaration says. A slot in the past is no fault, as a file outlives it.
func (p *Plan) declare(ctx context.Context, s *jobs.Schedule, declared Declared, now jobs.Time) ([]FieldChange, error) {
	if err := p.checkOwner(s.Source); err != nil {
		return nil, err
	}
	timing := s.Timing
	changes, _, err := p.service.adopt(ctx, s, declared.Settings, p.calendars, now)
	switch {
	case err != nil:
		return nil, err
	case s.Rev == 0 && declared.Paused:
		s.Pause("declared paused", now)
	case s.Rev != 0 && s.Source != p.declaration.Source:
		changes = append(changes, FieldChange{"source", s.Source, p.declaration.Source})
	case len(changes) == 0 && s.Timing != timing:
		changes = []FieldChange{{"calendars", "their former dates", "their new dates"}}
	}
	s.Source = p.declaration.Source
	return changes, nil
}
