package ics

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	ical "github.com/arran4/golang-ical"
)

func value(c *ical.ComponentBase, name ical.ComponentProperty) string {
	if p := c.GetProperty(name); p != nil {
		return strings.TrimSpace(p.Value)
	}
	return ""
}

// A moment is a DATE or DATE-TIME value.
type moment struct {
	time.Time
	allDay bool
	// shownIn is the zone in which the moment has its date.
	shownIn *time.Location
}

func dateIn(t time.Time, zone *time.Location) time.Time {
	year, month, day := t.In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// zones resolves a file's TZID parameters.
type zones struct {
	// home gives a date to times in UTC, and to those with no zone.
	home *time.Location
	byID map[string]*time.Location
	// defined holds the file's own VTIMEZONEs, for names that are not IANA's.
	defined map[string]*time.Location
}

func newZones(calendar *ical.Calendar) *zones {
	z := &zones{time.UTC, map[string]*time.Location{}, map[string]*time.Location{}}
	for _, definition := range calendar.Timezones() {
		z.define(definition)
	}
	for _, p := range calendar.CalendarProperties {
		if p.IANAToken == string(ical.PropertyXWRTimezone) {
			z.home = z.find(strings.TrimSpace(p.Value))
		}
	}
	return z
}

// define stands one offset in for a zone such as Outlook's "Tokyo Standard
// Time". Dates are read off the wall clock, so it matters only beside a time in
// UTC; the largest offset keeps a last occurrence inside its UNTIL.
func (z *zones) define(definition *ical.VTimezone) {
	var largest time.Time
	for _, part := range definition.Components {
		for _, p := range part.UnknownPropertiesIANAProperties() {
			if p.IANAToken != string(ical.PropertyTzoffsetto) {
				continue
			}
			if t, err := time.ParseInLocation("-0700", p.Value, time.UTC); err == nil && (largest.IsZero() || t.Before(largest)) {
				largest = t
			}
		}
	}
	z.defined[value(&definition.ComponentBase, ical.ComponentPropertyTzid)] = largest.Location()
}

func (z *zones) find(id string) *time.Location {
	if z.byID[id] == nil {
		zone, err := time.LoadLocation(id)
		if err != nil || id == "" {
			if zone = z.defined[id]; zone == nil {
				zone = z.home
			}
		}
		z.byID[id] = zone
	}
	return z.byID[id]
}

// read parses text, which is p's value or a part of it.
func (z *zones) read(p *ical.IANAProperty, text string) (moment, error) {
	text = strings.TrimSpace(text)
	if t, err := time.Parse("20060102", text); err == nil {
		return moment{t, true, time.UTC}, nil
	}
	if t, err := time.Parse("20060102T150405Z", text); err == nil {
		return moment{t, false, z.home}, nil
	}
	zone := z.home
	if id := p.ICalParameters[string(ical.ParameterTzid)]; len(id) > 0 {
		zone = z.find(id[0])
	}
	t, err := time.ParseInLocation("20060102T150405", text, zone)
	if err != nil {
		return moment{}, fmt.Errorf("%s %.40q is not a date such as 20271225 or a time such as 20271225T090000", p.IANAToken, text)
	}
	// Read the wall clock back in case daylight saving took this midnight away.
	if t.Format("20060102") != text[:8] {
		t = t.Add(time.Hour)
	}
	return moment{t, false, zone}, nil
}

// length is whole days on the wall clock, then elapsed time.
type length struct {
	days    int
	elapsed time.Duration
}

func between(start, end moment) length {
	days := int((dateIn(end.Time, start.Location()).Unix() - dateIn(start.Time, start.Location()).Unix()) / 86400)
	return length{days, end.Sub(start.AddDate(0, 0, days))}
}

var durationPattern = regexp.MustCompile(`^\+?P(?:(\d{1,4})W)?(?:(\d{1,5})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,7})M)?(?:(\d{1,9})S)?)?$`)

func parseLength(text string) (length, error) {
	match := durationPattern.FindStringSubmatch(text)
	if match == nil {
		return length{}, fmt.Errorf("DURATION %.40q is not a length such as P2D or PT1H30M", text)
	}
	part := func(i int) int {
		n, _ := strconv.Atoi(match[i]) // An absent part is zero.
		return n
	}
	return length{part(1)*7 + part(2), time.Duration(part(3))*time.Hour + time.Duration(part(4))*time.Minute + time.Duration(part(5))*time.Second}, nil
}

// touched returns the days of an event. Its end is exclusive.
func touched(start moment, l length) days {
	d := days{dateIn(start.Time, start.shownIn), dateIn(start.AddDate(0, 0, l.days).Add(l.elapsed-time.Second), start.shownIn)}
	if d.last.Before(d.first) {
		d.last = d.first
	}
	return d
}
