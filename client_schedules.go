package belfry

import (
	"context"
	"iter"
	"time"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
)

// ScheduleInfo is a schedule as it stands, with the fields of `belfry schedule show --json`:
// Name, Job, Spec, Zone, Args, Description, Paused, Next, Meaning, Upcoming, Source and more.
type ScheduleInfo = service.Schedule

// CreateSchedule adds a schedule of a job, or returns [ErrExists].
func (c *Client) CreateSchedule(ctx context.Context, name, job string, schedule Schedule) (ScheduleInfo, error) {
	return c.createSchedule(ctx, name, job, schedule, false)
}

// PutSchedule is [Client.CreateSchedule] that replaces the settings of a schedule
// that exists, keeping its pause, anchor and history. Repeating it changes nothing.
func (c *Client) PutSchedule(ctx context.Context, name, job string, schedule Schedule) (ScheduleInfo, error) {
	return c.createSchedule(ctx, name, job, schedule, true)
}

func (c *Client) createSchedule(ctx context.Context, name, job string, schedule Schedule, replace bool) (ScheduleInfo, error) {
	var config scheduleConfig
	if schedule.applyToSchedule(&config); config.err != nil {
		return ScheduleInfo{}, config.err
	}
	config.Name, config.Job = name, job
	return c.service.CreateSchedule(ctx, config.Settings, service.CreateOptions{Paused: config.paused, EventBridge: config.eventBridge, Replace: replace})
}

// UpdateSchedule changes only what the options name. A [Schedule] among them changes the spec.
// The next deploy sets a declared schedule back to its declaration.
func (c *Client) UpdateSchedule(ctx context.Context, name string, options ...ScheduleOption) (ScheduleInfo, error) {
	return c.service.UpdateSchedule(ctx, name, func(settings *jobs.Settings) error {
		config := scheduleConfig{Settings: *settings}
		for _, option := range options {
			option.applyToSchedule(&config)
		}
		if config.paused || config.eventBridge || config.Name != name {
			return jobs.Invalid("", "Paused, OnEventBridge and Named apply only to a new schedule")
		}
		*settings = config.Settings
		return config.err
	})
}

// Schedule returns one schedule.
func (c *Client) Schedule(ctx context.Context, name string) (ScheduleInfo, error) {
	return c.service.Schedule(ctx, name)
}

// ScheduleFilter selects schedules. Empty fields select everything.
type ScheduleFilter struct {
	// Search is part of a name, in any case.
	Search     string
	Job, Group string
}

// Schedules yields schedules by name, reading as it goes.
func (c *Client) Schedules(ctx context.Context, f ScheduleFilter) iter.Seq2[ScheduleInfo, error] {
	return c.service.AllSchedules(ctx, service.ScheduleFilter{Search: f.Search, Job: f.Job, Group: f.Group, Limit: firstPage})
}

// Pause stops a schedule's slots until it is resumed. A run that has started goes on.
func (c *Client) Pause(ctx context.Context, name string) (ScheduleInfo, error) {
	return c.service.Pause(ctx, name, "")
}

// Resume goes on from the schedule's next slot. Those of the pause are not made up.
func (c *Client) Resume(ctx context.Context, name string) (ScheduleInfo, error) {
	return c.service.Resume(ctx, name)
}

// PauseGroup pauses every schedule of a [Group].
func (c *Client) PauseGroup(ctx context.Context, group string) ([]ScheduleInfo, error) {
	return c.service.PauseGroup(ctx, group, "")
}

// ResumeGroup resumes every schedule of a [Group].
func (c *Client) ResumeGroup(ctx context.Context, group string) ([]ScheduleInfo, error) {
	return c.service.ResumeGroup(ctx, group)
}

// DeleteSchedule removes a schedule. Its history stays, and a run that has started goes on.
func (c *Client) DeleteSchedule(ctx context.Context, name string) error {
	_, err := c.service.DeleteSchedule(ctx, name)
	return err
}

// Trigger runs a schedule's job now with its args, even if it is paused.
func (c *Client) Trigger(ctx context.Context, name string) (RunInfo, error) {
	return c.service.Trigger(ctx, name)
}

// Backfill asks for a schedule's past slots from From to To, inclusive.
type Backfill struct {
	From, To time.Time
	// Force allows slots that are older than history, which cannot tell whether they ran.
	Force bool
	// DryRun only lists the slots.
	DryRun bool
}

// BackfillSlot is a Slot, its Run's ID, the state that it Was in, and whether the backfill Runs it.
type BackfillSlot = service.BackfillSlot

// Backfill runs, in order, the slots that were missed or skipped or have no record. Repeating it is safe.
func (c *Client) Backfill(ctx context.Context, name string, b Backfill) ([]BackfillSlot, error) {
	return c.service.Backfill(ctx, name, service.BackfillRequest{From: b.From, To: b.To, Force: b.Force, DryRun: b.DryRun})
}

// PutCalendar creates or replaces a calendar. Schedules that name it follow at once.
func (c *Client) PutCalendar(ctx context.Context, calendar Calendar) error {
	return c.service.PutCalendar(ctx, calendar)
}

// DeleteCalendar deletes a calendar that no schedule names.
func (c *Client) DeleteCalendar(ctx context.Context, name string) error {
	return c.service.DeleteCalendar(ctx, name)
}
