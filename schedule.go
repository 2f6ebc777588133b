package belfry

import (
	"encoding/json"
	"time"

	"github.com/belfry/belfry/internal/jobs"
)

// Schedule says when to run a job. As an option of [Define] it is declared: every
// deploy syncs it, and one that no longer declares it deletes it.
// [Client.CreateSchedule] makes one at run time.
type Schedule struct {
	spec    string
	options []ScheduleOption
}

// Cron takes any spec: Unix, Quartz, Spring or EventBridge cron, @daily, "@every 2 weeks" and so on.
func Cron(spec string, options ...ScheduleOption) Schedule { return Schedule{spec, options} }

// Every fires at a fixed rate of whole seconds, counted from when the schedule was created or from its [Start].
func Every(d time.Duration, options ...ScheduleOption) Schedule {
	return Cron("@every "+d.String(), options...)
}

// FixedDelay fires at once, and then d after each run ends.
func FixedDelay(d time.Duration, options ...ScheduleOption) Schedule {
	return Cron("@delay "+d.String(), options...)
}

// Once fires at t, rounded up to a second.
func Once(t time.Time, options ...ScheduleOption) Schedule {
	return Cron("@at "+t.Add(time.Second-1).UTC().Format(time.RFC3339), options...)
}

func (s Schedule) applyToJob(c *jobConfig) { c.schedules = append(c.schedules, s) }

func (s Schedule) applyToSchedule(c *scheduleConfig) {
	c.Spec = s.spec
	for _, option := range s.options {
		option.applyToSchedule(c)
	}
}

// ScheduleOption configures a schedule. A [RetryOption] is one, and so is a [Description].
type ScheduleOption interface{ applyToSchedule(*scheduleConfig) }

type scheduleConfig struct {
	jobs.Settings
	paused, eventBridge bool
	excepted            []string
	err                 error
}

type scheduleOption func(*scheduleConfig)

func (o scheduleOption) applyToSchedule(c *scheduleConfig) { o(c) }

// Named names a declared schedule. The default is its job's name.
func Named(name string) ScheduleOption {
	return scheduleOption(func(c *scheduleConfig) { c.Name = name })
}

// In reads the spec in an IANA time zone, such as "Asia/Seoul". The default is UTC.
func In(zone string) ScheduleOption { return scheduleOption(func(c *scheduleConfig) { c.Zone = zone }) }

// Args gives each run v, as JSON.
func Args(v any) ScheduleOption {
	return scheduleOption(func(c *scheduleConfig) { c.Args, c.err = encodeArgs(v) })
}

func encodeArgs(v any) ([]byte, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, jobs.Invalid("args", "args cannot be written as JSON: %v", err)
	}
	return data, nil
}

// Group puts the schedule in a group that pauses and resumes together.
func Group(name string) ScheduleOption {
	return scheduleOption(func(c *scheduleConfig) { c.Group = name })
}

// Start allows no slot before t. An interval's first slot is t itself.
func Start(t time.Time) ScheduleOption {
	return scheduleOption(func(c *scheduleConfig) { c.Start = jobs.At(t) })
}

// End allows no slot after t.
func End(t time.Time) ScheduleOption {
	return scheduleOption(func(c *scheduleConfig) { c.End = jobs.At(t) })
}

// Count ends the schedule after n slots, whatever becomes of them.
func Count(n int) ScheduleOption { return scheduleOption(func(c *scheduleConfig) { c.Count = n }) }

// Jitter delays each run by up to d. A slot's delay is the same however often it is worked out.
func Jitter(d time.Duration) ScheduleOption {
	return scheduleOption(func(c *scheduleConfig) { c.Jitter = d })
}

// Deadline sends an alert if a slot has not succeeded within d of its time, or ends without succeeding.
func Deadline(d time.Duration) ScheduleOption {
	return scheduleOption(func(c *scheduleConfig) { c.Deadline = d })
}

// Paused creates the schedule paused. It does nothing to one that exists.
func Paused() ScheduleOption { return scheduleOption(func(c *scheduleConfig) { c.paused = true }) }

// OnEventBridge has [Client.CreateSchedule] make a native EventBridge schedule.
func OnEventBridge() ScheduleOption {
	return scheduleOption(func(c *scheduleConfig) { c.eventBridge = true })
}
