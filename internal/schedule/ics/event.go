package ics

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	ical "github.com/arran4/golang-ical"
)

// expansion gathers the days of a file's events.
type expansion struct {
	zones         *zones
	from, horizon time.Time
	// replaced holds, by UID, the RECURRENCE-IDs of edited or cancelled occurrences.
	replaced    map[string][]*ical.IANAProperty
	occurrences int

	covered []days
	yearly  map[string]bool
}

// event is a VEVENT with its times read.
type event struct {
	start   moment
	length  length
	removed map[time.Time]bool
}

func (x *expansion) add(source *ical.VEvent) error {
	if id := source.GetProperty(ical.ComponentPropertyRecurrenceId); id != nil && len(id.ICalParameters["RANGE"]) > 0 {
		return errors.New("RECURRENCE-ID with RANGE is not supported; split the event in two")
	}
	if strings.EqualFold(value(&source.ComponentBase, ical.ComponentPropertyStatus), string(ical.ObjectStatusCancelled)) {
		return nil
	}
	if source.HasProperty(ical.ComponentPropertyExrule) {
		return errors.New("EXRULE is not supported; list the exceptions as EXDATE")
	}
	e, err := x.readEvent(source)
	if err != nil {
		return err
	}
	rules := source.GetProperties(ical.ComponentPropertyRrule)
	for _, rule := range rules {
		if err := x.repeat(e, rule); err != nil {
			return fmt.Errorf("RRULE %.80q: %w", rule.Value, err)
		}
	}
	if len(rules) == 0 {
		x.cover(e, touched(e.start, e.length))
	}
	return x.eachPeriod(source.GetProperties(ical.ComponentPropertyRdate), e.length, func(start moment, l length) {
		x.cover(e, touched(start, l))
	})
}

func (x *expansion) readEvent(source *ical.VEvent) (e event, err error) {
	start := source.GetProperty(ical.ComponentPropertyDtStart)
	if start == nil {
		return e, errors.New("has no DTSTART; give it a date")
	}
	if e.start, err = x.zones.read(start, start.Value); err != nil {
		return e, err
	}
	for _, name := range []ical.ComponentProperty{ical.ComponentPropertyDuration, ical.ComponentPropertyDtEnd} {
		if p := source.GetProperty(name); p != nil {
			if e.length, err = x.readLength(e.start, p, p.Value); err != nil {
				return e, err
			}
		}
	}
	removed := source.GetProperties(ical.ComponentPropertyExdate)
	if source.HasProperty(ical.ComponentPropertyRrule) || source.HasProperty(ical.ComponentPropertyRdate) {
		if !source.HasProperty(ical.ComponentPropertyRecurrenceId) {
			removed = append(removed, x.replaced[source.Id()]...)
		}
	}
	if err := x.spend(len(removed)); err != nil {
		return e, err
	}
	e.removed = map[time.Time]bool{}
	return e, x.eachPeriod(removed, length{}, func(m moment, _ length) { e.removed[e.dateOf(m)] = true })
}

// dateOf is the date of m as seen from the event.
func (e event) dateOf(m moment) time.Time {
	if m.allDay || e.start.allDay {
		return dateIn(m.Time, m.shownIn)
	}
	return dateIn(m.Time, e.start.shownIn)
}

// readLength reads text as a duration or as an end.
func (x *expansion) readLength(start moment, p *ical.IANAProperty, text string) (length, error) {
	if strings.Contains(text, "P") {
		return parseLength(strings.TrimSpace(text))
	}
	end, err := x.zones.read(p, text)
	if err != nil {
		return length{}, err
	}
	if end.allDay != start.allDay || end.Before(start.Time) {
		return length{}, fmt.Errorf("%s %q must be written like the start, and not before it", p.IANAToken, text)
	}
	return between(start, end), nil
}

// eachPeriod visits the values of list properties, each a start or start/end.
func (x *expansion) eachPeriod(lists []*ical.IANAProperty, usual length, visit func(moment, length)) error {
	for _, p := range lists {
		for item := range strings.SplitSeq(p.Value, ",") {
			startText, endText, isPeriod := strings.Cut(item, "/")
			start, err := x.zones.read(p, startText)
			l := usual
			if err == nil && isPeriod {
				l, err = x.readLength(start, p, endText)
			}
			if err != nil {
				return err
			}
			visit(start, l)
		}
	}
	return nil
}

func (x *expansion) cover(e event, d days) {
	if e.removed[d.first] || d.last.Before(x.from) {
		return
	}
	if len(x.covered) == cap(x.covered) { // Many occurrences share few days.
		x.covered = join(x.covered)
		x.covered = slices.Grow(x.covered, len(x.covered))
	}
	x.covered = append(x.covered, d)
}

func (x *expansion) spend(occurrences int) error {
	if x.occurrences += occurrences; x.occurrences > maxOccurrences {
		return fmt.Errorf("the file's events repeat over %d times; export fewer", maxOccurrences)
	}
	return nil
}
