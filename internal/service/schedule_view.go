package service

import (
	"context"
	"encoding/json"
	"runtime"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// Schedule is a schedule as it stands.
type Schedule struct {
	Name        string          `json:"name"`
	Job         string          `json:"job"`
	Spec        string          `json:"spec"`
	Zone        string          `json:"tz"`
	Args        json.RawMessage `json:"args"`
	Description string          `json:"description"`
	Paused      bool            `json:"paused"`
	// Next is nil if the schedule is paused or has ended, or if a fixed delay waits for its run.
	Next *time.Time `json:"next"`
	// Ended means that no slot is left.
	Ended bool `json:"ended"`

	// Meaning is the spec in plain words, and Upcoming its next few slots.
	Meaning  string      `json:"meaning"`
	Upcoming []time.Time `json:"upcoming"`
	Group    string      `json:"group"`
	// Source is "code", "runtime", "eventbridge", or "file:" and a name.
	Source      string `json:"source"`
	PauseReason string `json:"pause_reason,omitempty"`
	// Problem says why the schedule cannot work.
	Problem string `json:"problem,omitempty"`
	// Options holds the other settings that are set, by their YAML keys.
	Options   map[string]string `json:"options"`
	CreatedAt time.Time         `json:"created_at"`
	UpdatedAt time.Time         `json:"updated_at"`
}

const upcomingShown = 5

// shownApart is how many of [Fields] have a place of their own in a [Schedule].
const shownApart = 6

func scheduleView(s *jobs.Schedule, calendars table.Calendars, now jobs.Time) Schedule {
	view := Schedule{
		Name: s.Name, Job: s.Job, Spec: s.Spec, Zone: s.Zone, Args: s.Args, Description: s.Description, Paused: s.Paused(),
		Group: s.Group, Source: s.Source, PauseReason: s.PauseReason, Problem: s.Problem, Upcoming: []time.Time{},
		Options: map[string]string{}, CreatedAt: s.Anchor.Std(), UpdatedAt: s.UpdatedAt.Std(),
	}
	for _, field := range Fields[shownApart:] {
		if text := field.Get(&s.Settings); text != "" {
			view.Options[field.Key] = text
		}
	}
	timetable, err := calendars.Timetable(s)
	if err != nil {
		view.Problem = err.Error()
		return view
	}
	view.Zone, view.Meaning = timetable.Location().String(), timetable.Describe()
	upcoming := s.Upcoming(timetable, now, upcomingShown)
	view.Ended = len(upcoming) == 0 && (!s.Delayed || s.Next == 0 && !s.Replan)
	if !view.Paused {
		view.Upcoming = mapped(upcoming, jobs.Time.Std)
	}
	if len(view.Upcoming) > 0 {
		view.Next = &view.Upcoming[0]
	}
	return view
}

func (s *Service) scheduleViews(ctx context.Context, schedules ...*jobs.Schedule) ([]Schedule, error) {
	calendars, err := s.Env.Table.CalendarsOf(ctx, schedules...)
	now, views := s.Env.Now(), make([]Schedule, len(schedules))
	_ = engine.EachBy(runtime.GOMAXPROCS(0), len(views), func(i int) error { // Compiling specs is most of a long list's work.
		views[i] = scheduleView(schedules[i], calendars, now)
		return nil
	})
	return views, err
}

func (s *Service) viewOf(ctx context.Context, schedule *jobs.Schedule, err error) (Schedule, error) {
	if err != nil {
		return Schedule{}, err
	}
	views, err := s.scheduleViews(ctx, schedule)
	return views[0], err
}
