package belfry

import (
	"github.com/belfry/belfry/internal/registry"
	"github.com/belfry/belfry/internal/schedule"
)

// Except excludes the times of the named calendars. Several add up and, in an update, replace the schedule's list.
func Except(calendars ...string) ScheduleOption {
	return scheduleOption(func(c *scheduleConfig) {
		c.excepted = append(c.excepted, calendars...)
		c.Calendars = c.excepted
	})
}

// Excluded is an option for a slot on a day that a calendar excludes.
type Excluded string

// Such a slot is dropped, by default, or moves to the same time on the previous or next working day.
const (
	ExcludedSkip     Excluded = "skip"
	ExcludedPrevious Excluded = "previous"
	ExcludedNext     Excluded = "next"
)

func (e Excluded) applyToSchedule(c *scheduleConfig) { c.OnExcluded = string(e) }

// Calendar has a Name, and lists what it excludes: Dates ("2027-12-25", "12-24..01-02"),
// Weekdays ("sat"), daily Windows ("22:00-06:00") and national Holidays ("US").
type Calendar = schedule.Calendar

// DefineCalendar declares a calendar for [Except].
func DefineCalendar(calendar Calendar) Definition {
	return registry.Define(func(r *registry.Registry) error {
		r.Declaration.Calendars = append(r.Declaration.Calendars, calendar)
		return nil
	})
}
