package ics

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	ical "github.com/arran4/golang-ical"
	"github.com/teambition/rrule-go"
)

func (x *expansion) repeat(e event, p *ical.IANAProperty) error {
	text := strings.ToUpper(strings.Trim(p.Value, "; \t"))
	option, err := rrule.StrToROption(text)
	if err != nil {
		return err
	}
	if err := checkRule(option); err != nil {
		return err
	}
	if d := touched(e.start, e.length); x.isYearlyDate(e, d, *option) {
		x.yearly[d.format(yearlyLayout)] = true
		return nil
	}

	ended := func(time.Time) bool { return false }
	if _, rest, ok := strings.Cut(text, "UNTIL="); ok {
		untilText, _, _ := strings.Cut(rest, ";")
		if ended, err = x.readUntil(e, p, untilText); err != nil {
			return err
		}
	}
	// With no Until the library stops 290 years on, and some exports start in 1601.
	option.Dtstart, option.Until = e.start.Time, time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
	rule, err := rrule.NewRRule(*option)
	if err != nil {
		return err
	}
	next := rule.Iterator()
	at, ok := next()
	if !ok {
		// The library has searched to the year 9999: do not let it do so twice.
		return errors.New("matches no date; correct or remove it")
	}
	x.cover(e, touched(e.start, e.length)) // DTSTART counts even if the rule misses it.
	for previous := e.start.Time; ok; at, ok = next() {
		// The library tries every day in between, so a rare repeat counts once for each year.
		if err := x.spend(max(at.Year()-previous.Year(), 1)); err != nil {
			return err
		}
		if ended(at) || dateIn(at, e.start.shownIn).After(x.horizon) {
			break
		}
		x.cover(e, touched(moment{at, e.start.allDay, e.start.shownIn}, e.length))
		previous = at
	}
	return nil
}

// checkRule also refuses what would make the library panic or overflow.
func checkRule(o *rrule.ROption) error {
	const maxInterval, weeksInMonth = 100_000, 5
	pastTheMonth := func(day rrule.Weekday) bool { return max(day.N(), -day.N()) > weeksInMonth }
	switch {
	case o.Freq > rrule.DAILY || max(len(o.Byhour), len(o.Byminute), len(o.Bysecond)) > 1:
		return errors.New("repeats within a day; exclude a daily window instead")
	case len(o.Byeaster) > 0:
		return errors.New("BYEASTER is not iCalendar; list the days as RDATE")
	case o.Interval > maxInterval:
		return fmt.Errorf("INTERVAL is over %d; lower it", maxInterval)
	case (o.Freq == rrule.MONTHLY || len(o.Bymonth) > 0) && slices.ContainsFunc(o.Byweekday, pastTheMonth):
		return fmt.Errorf("BYDAY counts past the %d weeks of a month; correct it", weeksInMonth)
	}
	return nil
}

// readUntil compares by date unless both the event and UNTIL have instants.
func (x *expansion) readUntil(e event, p *ical.IANAProperty, text string) (ended func(time.Time) bool, err error) {
	until, err := x.zones.read(p, text)
	if !e.start.allDay && strings.HasSuffix(text, "Z") {
		return func(at time.Time) bool { return at.After(until.Time) }, err
	}
	return func(at time.Time) bool { return dateIn(at, e.start.shownIn).After(dateIn(until.Time, until.shownIn)) }, err
}

// isYearlyDate reports whether the event has begun, and covers the days d in
// every year with no exception.
func (x *expansion) isYearlyDate(e event, d days, o rrule.ROption) bool {
	unsetOr := func(list []int, n int) bool { return len(list) == 0 || slices.Equal(list, []int{n}) }
	nearLeapDay := d.first.Month() <= time.February && d.last.Month() >= time.February && !d.first.Equal(d.last)
	return e.start.allDay && len(e.removed) == 0 && d.first.Year() <= x.from.Year()+1 && e.length.days <= 28 && !nearLeapDay &&
		o.Freq == rrule.YEARLY && o.Interval <= 1 && o.Count == 0 && o.Until.IsZero() &&
		unsetOr(o.Bymonth, int(d.first.Month())) && unsetOr(o.Bymonthday, d.first.Day()) && len(o.Bymonthday) <= len(o.Bymonth) &&
		len(o.Byweekday)+len(o.Byyearday)+len(o.Byweekno)+len(o.Bysetpos) == 0
}
