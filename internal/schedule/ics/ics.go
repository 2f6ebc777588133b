// Package ics reads the days that an iCalendar file covers, for use as
// [schedule.Calendar.Dates]. Only the CLI needs it.
package ics

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	ical "github.com/arran4/golang-ical"

	"github.com/belfry/belfry/internal/schedule"
)

const (
	// MaxBytes is the size of the largest file.
	MaxBytes = 10 << 20
	// MaxLines bounds the parser's memory, which goes by lines.
	MaxLines = 500_000
	// YearsAhead is how far past the current year a repeating event is followed.
	YearsAhead = 10

	maxOccurrences = 1_000_000
	yearlyLayout   = "01-02"
)

// Dates returns each day that an event of the file touches, as sorted dates and
// ranges. Cancelled events are left out, as are those that ended before last year.
//
// An event on the same date every year for ever becomes a yearly date. Other
// repeats are followed for [YearsAhead] years. The result depends on now only
// through its year in UTC: the machine's zone never decides what a file means.
func Dates(r io.Reader, now time.Time) ([]string, error) {
	calendar, err := parse(r)
	if err != nil {
		return nil, err
	}
	year := now.UTC().Year()
	x := &expansion{
		zones:    newZones(calendar),
		from:     time.Date(year-1, time.January, 1, 0, 0, 0, 0, time.UTC),
		horizon:  time.Date(year+YearsAhead, time.December, 31, 0, 0, 0, 0, time.UTC),
		replaced: map[string][]*ical.IANAProperty{},
		yearly:   map[string]bool{},
	}
	events := calendar.Events()
	for _, e := range events {
		if id := e.GetProperty(ical.ComponentPropertyRecurrenceId); id != nil {
			x.replaced[e.Id()] = append(x.replaced[e.Id()], id)
		}
	}
	for i, e := range events {
		if err := x.add(e); err != nil {
			return nil, fmt.Errorf("event %d (%.60q): %w", i+1, value(&e.ComponentBase, ical.ComponentPropertySummary), err)
		}
	}

	dates := slices.Sorted(maps.Keys(x.yearly))
	for _, d := range join(x.covered) {
		dates = append(dates, d.format(time.DateOnly))
	}
	switch {
	case len(dates) == 0:
		return nil, fmt.Errorf("the file has no events from %d on; export a current calendar", x.from.Year())
	case len(dates) > schedule.MaxDates:
		return nil, fmt.Errorf("the events cover %d separate dates; the limit is %d, so export fewer, and exclude weekly days as weekdays", len(dates), schedule.MaxDates)
	}
	return dates, nil
}
