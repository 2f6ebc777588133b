package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/dispatch"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// CreateOptions is what [Service.CreateSchedule] takes beyond the settings.
type CreateOptions struct {
	Paused bool
	// EventBridge makes a native schedule.
	EventBridge bool
	// Replace overwrites the settings of a schedule that has the name, keeping its pause, anchor and history.
	Replace bool
}

// CreateSchedule adds a schedule, and stages its near slots.
func (s *Service) CreateSchedule(ctx context.Context, settings jobs.Settings, options CreateOptions) (Schedule, error) {
	if options.EventBridge && s.Native == nil {
		return Schedule{}, jobs.Invalid("eventbridge", "an EventBridge schedule needs a deployed stack; pass --stack NAME")
	}
	change := func(schedule *jobs.Schedule, now jobs.Time) (string, error) {
		isNew := schedule.Rev == 0
		if !isNew && !options.Replace {
			return "", failure(ErrExists, "a schedule named %q exists; choose another name, or use `schedule update`", settings.Name)
		}
		what, err := s.configure(ctx, schedule, settings, now)
		if isNew {
			schedule.Source = cmp.Or(schedule.Source, jobs.SourceRuntime)
			if options.Paused {
				schedule.Pause("created paused", now)
			}
		}
		return what, err
	}
	return s.save(ctx, settings.Name, options.EventBridge, change)
}

// UpdateSchedule applies change, which may be called more than once, to a schedule's settings.
func (s *Service) UpdateSchedule(ctx context.Context, name string, change func(*jobs.Settings) error) (Schedule, error) {
	return s.edit(ctx, name, func(schedule *jobs.Schedule, now jobs.Time) (string, error) {
		settings := schedule.Settings
		if err := change(&settings); err != nil {
			return "", err
		}
		settings.Name = name
		return s.configure(ctx, schedule, settings, now)
	})
}

// DeleteSchedule removes a schedule, and returns it as it was. Its history stays.
func (s *Service) DeleteSchedule(ctx context.Context, name string) (Schedule, error) {
	view, err := s.edit(ctx, name, func(*jobs.Schedule, jobs.Time) (string, error) { return dispatch.Deleted, nil })
	view.Next, view.Upcoming = nil, []time.Time{}
	return view, err
}

// edit changes a schedule that must exist.
func (s *Service) edit(ctx context.Context, name string, change dispatch.Change) (Schedule, error) {
	return s.save(ctx, name, false, func(schedule *jobs.Schedule, now jobs.Time) (string, error) {
		if schedule.Rev != 0 {
			return change(schedule, now)
		}
		if s.Native != nil {
			if err := s.Native.Protect(name); err != nil {
				return "", err
			}
		}
		return "", s.unknownSchedule(ctx, name)
	})
}

// save changes Belfry's own schedule of that name, or else EventBridge's, or else a new one.
func (s *Service) save(ctx context.Context, name string, newIsNative bool, change dispatch.Change) (Schedule, error) {
	if err := jobs.CheckName("name", name); err != nil {
		return Schedule{}, err
	}
	var native *jobs.Schedule
	saved, err := dispatch.Edit(ctx, s.Env, name, s.Actor, func(own *jobs.Schedule, now jobs.Time) (_ string, err error) {
		if own.Rev == 0 && s.Native != nil {
			if native, err = s.Native.Get(ctx, name); err != nil || native != nil {
				return "", err
			}
			if newIsNative {
				native, own.Source = own, jobs.SourceNative
				return "", nil
			}
		}
		return change(own, now)
	})
	if err == nil && native != nil {
		saved, err = s.saveNative(ctx, native, change)
	}
	return s.viewOf(ctx, saved, err)
}

// writeMany saves n schedules in parallel, and stages them together so that their messages go in batches.
// write returns nil for one that it leaves alone. A failure does not stop the others, and the first is returned.
func (s *Service) writeMany(ctx context.Context, n int, write func(i int) (*jobs.Schedule, error)) (failed error) {
	const staged = 1000 // At once, so that the first schedules do not wait for the last.
	for first := 0; first < n; first += staged {
		saved := make([]*jobs.Schedule, min(staged, n-first))
		err := engine.Each(len(saved), func(i int) (err error) {
			saved[i], err = write(first + i)
			return err
		})
		failed, saved = cmp.Or(failed, err), present(saved)
		if err != nil && len(saved) == 0 {
			break // The backend is out of reach.
		}
		s.Env.Defer(ctx, "stage schedules", dispatch.Stage(ctx, s.Env, saved...))
	}
	return failed
}

func present(schedules []*jobs.Schedule) []*jobs.Schedule {
	return slices.DeleteFunc(schedules, func(s *jobs.Schedule) bool { return s == nil })
}

// configure gives a schedule new settings that someone has typed, and says what changed.
func (s *Service) configure(ctx context.Context, schedule *jobs.Schedule, settings jobs.Settings, now jobs.Time) (string, error) {
	calendars, err := s.calendarsOf(ctx, settings)
	if err != nil {
		return "", err
	}
	timing := schedule.Timing
	changes, timetable, err := s.adopt(ctx, schedule, settings, calendars, now)
	if err != nil {
		return "", err
	}
	if schedule.Timing != timing && timetable.After(now) == 0 && (schedule.Rev == 0 || schedule.End == 0) {
		return "", jobs.Invalid("spec", "%q (%s) has no time left to fire; check its date, start, end and calendars", settings.Spec, timetable.Describe())
	}
	return describeChange(schedule, changes), nil
}

func describeChange(schedule *jobs.Schedule, changes []FieldChange) string {
	if schedule.Rev == 0 {
		return "created"
	}
	return strings.Join(mapped(changes, func(c FieldChange) string {
		return fmt.Sprintf("%s: %s → %s", c.Key, jobs.Clip(cmp.Or(c.From, "unset"), 80), jobs.Clip(cmp.Or(c.To, "unset"), 80))
	}), "; ")
}

// adopt checks settings against their job and calendars, and makes them the schedule's.
func (s *Service) adopt(ctx context.Context, schedule *jobs.Schedule, settings jobs.Settings, calendars table.Calendars, now jobs.Time) (changes []FieldChange, timetable jobs.Timetable, err error) {
	job, err := s.job(ctx, settings.Job)
	if err == nil {
		settings.Args, err = checkArgs(job, settings.Args)
	} else if settings.Job == "" {
		err = nil // Check says it better.
	}
	if err := cmp.Or(err, settings.Check(), checkYear("start", settings.Start.Std()), checkYear("end", settings.End.Std())); err != nil {
		return nil, timetable, err
	}
	before := *schedule
	schedule.Settings = settings
	if timetable, err = calendars.Timetable(schedule); err != nil {
		return nil, timetable, err
	}
	var former jobs.Timetable
	if before.Rev != 0 && before.Count > 0 {
		former, _ = s.Env.Table.Timetable(ctx, &before) // Without it, slots since the last edit are not counted.
	}
	schedule.Retime(former, timetable, now)
	return diffFields(&before.Settings, &settings), timetable, nil
}

func (s *Service) calendarsOf(ctx context.Context, settings jobs.Settings) (table.Calendars, error) {
	for _, name := range settings.Calendars {
		if err := jobs.CheckName("calendars", name); err != nil {
			return nil, err
		}
	}
	return s.Env.Table.CalendarsOf(ctx, &jobs.Schedule{Settings: settings})
}
