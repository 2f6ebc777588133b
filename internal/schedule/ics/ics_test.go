package ics_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/schedule"
	"github.com/belfry/belfry/internal/schedule/ics"
)

var now = time.Date(2027, 1, 15, 0, 0, 0, 0, time.UTC)

// file makes a calendar of events whose lines are separated by "|".
func file(events ...string) string {
	text := "BEGIN:VCALENDAR|BEGIN:VTIMEZONE|TZID:Tokyo Standard Time|BEGIN:STANDARD|TZOFFSETTO:+0900|END:STANDARD|END:VTIMEZONE|"
	for _, e := range events {
		text += "BEGIN:VEVENT|" + e + "|END:VEVENT|"
	}
	return strings.ReplaceAll(text+"END:VCALENDAR|", "|", "\r\n")
}

func TestDates(t *testing.T) {
	data, err := os.ReadFile("testdata/office.ics")
	if err != nil {
		t.Fatal(err)
	}
	office, officeDates := string(data), "12-25 2027-02-06..2027-02-09 2027-04-01"
	for _, tt := range []struct{ name, text, want string }{
		{"folded lines and a home zone", office, officeDates},
		{"BOM, LF and blank lines", "\ufeff\n" + strings.ReplaceAll(office, "\r", "") + "\n \n", officeDates},
		{"spaces at the ends of lines", strings.ReplaceAll(office, "\r", " \t\r"), officeDates},
		{"lone carriage returns", strings.ReplaceAll(office, "\n", ""), officeDates},
		{"names in lower case", strings.NewReplacer("RRULE", "rrule", "BEGIN:V", "begin:v", "DTEND", "DtEnd").Replace(office), officeDates},
		{"repeating since 1601", file("DTSTART:16010101|RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;UNTIL=20271231"), "2026-11-26 2027-11-25"},
		{"a malformed property that is not needed", file(`DTSTART:20270301|ATTENDEE;CN=Al "Bo" Cy:mailto:al@example.com`), "2027-03-01"},
		{"end equal to start", file("DTSTART;VALUE=DATE:20270301|DTEND;VALUE=DATE:20270301"), "2027-03-01"},
		{"duration", file("DTSTART:20270301|DURATION:P1W", "DTSTART:20270401T230000|DURATION:PT1H1S"), "2027-03-01..2027-03-07 2027-04-01..2027-04-02"},
		{"neighbours join", file("DTSTART:20270303", "DTSTART:20270301|DTEND:20270303", "DTSTART:20270302"), "2027-03-01..2027-03-03"},
		{"ends at midnight", file("DTSTART;TZID=America/New_York:20270314T000000|DTEND;TZID=America/New_York:20270315T000000"), "2027-03-14"},
		{"starts at a lost midnight", file("DTSTART;TZID=America/Santiago:20270905T000000"), "2027-09-05"},
		{"cancelled and old", file("DTSTART:20270301|STATUS:CANCELLED", "DTSTART:20251231", "DTSTART:20260101"), "2026-01-01"},
		{"exceptions", file("DTSTART:20270301|RRULE:FREQ=WEEKLY;COUNT=4|EXDATE:20270301,20270315"), "2027-03-08 2027-03-22"},
		{"extra dates", file("DTSTART:20270301|RDATE:20270401|RDATE;VALUE=PERIOD:20270501T090000Z/P1D"), "2027-03-01 2027-04-01 2027-05-01..2027-05-02"},
		{"moved and cancelled occurrences", file(
			"UID:a|RECURRENCE-ID:20270308|DTSTART:20270310",
			"UID:a|DTSTART:20270301|RRULE:FREQ=WEEKLY;UNTIL=20270322",
			"UID:a|RECURRENCE-ID:20270315|STATUS:CANCELLED",
		), "2027-03-01 2027-03-10 2027-03-22"},
		{"Outlook's zone names", file(
			`DTSTART;TZID="Tokyo Standard Time":20270301T080000|RRULE:FREQ=WEEKLY;UNTIL=20270314T230000Z|EXDATE:20270307T230000Z`,
		), "2027-03-01 2027-03-15"},
		{"Thanksgiving", file("DTSTART:19701126|RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;UNTIL=20281231"), "2026-11-26 2027-11-25 2028-11-23"},
		{"yearly range", file("DTSTART:20201224|DTEND:20210103|RRULE:FREQ=YEARLY;BYMONTH=12;BYMONTHDAY=24"), "12-24..01-02"},
		{"yearly from a later year, to the horizon", file("DTSTART:20360501|RRULE:FREQ=YEARLY"), "2036-05-01 2037-05-01"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dates, err := ics.Dates(strings.NewReader(tt.text), now)
			if got := strings.Join(dates, " "); err != nil || got != tt.want {
				t.Fatalf("got %q, %v; want %q", got, err, tt.want)
			}
			if err := (schedule.Calendar{Dates: dates}).Validate(); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestTheMachinesZoneChangesNothing(t *testing.T) {
	inSeoul := now.In(time.FixedZone("KST", 9*60*60))
	dates, err := ics.Dates(strings.NewReader(file("DTSTART:20270301T200000Z")), inSeoul)
	if want := []string{"2027-03-01"}; err != nil || !slices.Equal(dates, want) {
		t.Errorf("got %q, %v; want %q", dates, err, want)
	}
}

func TestRefusals(t *testing.T) {
	for want, text := range map[string]string{
		`starts with "<html>"`:              "<html>",
		"is empty":                          " \n",
		"several calendars":                 file("DTSTART:20270301") + file("DTSTART:20270401"),
		"cut short":                         strings.TrimSuffix(file("DTSTART:20270301"), "END:VCALENDAR\r\n"),
		"over 10 MiB":                       strings.Repeat("x", ics.MaxBytes+1),
		"no events from 2026":               file("DTSTART:20200101"),
		`event 1 ("Party"): has no DTSTART`: file("SUMMARY:Party"),
		`DTSTART "20270230" is not a date`:  file("DTSTART:20270230"),
		`DTEND "20270201" must be`:          file("DTSTART:20270301|DTEND:20270201"),
		`DURATION "P1Y" is not a length`:    file("DTSTART:20270301|DURATION:P1Y"),
		"repeats within a day":              file("DTSTART:20270301T000000|RRULE:FREQ=SECONDLY"),
		"matches no date":                   file("DTSTART:20270301|RRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"),
		"over 500000 lines":                 file(strings.Repeat("A:|", ics.MaxLines)),
		"over 20 parameters":                file(`DTSTART;A=":"` + strings.Repeat(",1", 20) + ":20270301"),
		"not valid iCalendar":               file("DTSTART:20270301|RRULE:FREQ=WEEKLY;|BYDAY=MO;COUNT=2"),
		"past the 5 weeks":                  file("DTSTART:20270301|RRULE:FREQ=MONTHLY;BYDAY=-6MO"),
		"BYEASTER is not":                   file("DTSTART:20270301|RRULE:FREQ=YEARLY;BYEASTER=400"),
		"INTERVAL is over":                  file("DTSTART:20270301|RRULE:FREQ=MONTHLY;INTERVAL=9223372036854775807"),
		"repeat over 1000000 times":         file(slices.Repeat([]string{"DTSTART:20270301|RRULE:FREQ=YEARLY;INTERVAL=7000"}, 200)...),
		"EXRULE is not supported":           file("DTSTART:20270301|EXRULE:FREQ=DAILY"),
		"RANGE is not supported":            file("DTSTART:20270301|RECURRENCE-ID;RANGE=THISANDFUTURE:20270301"),
		"separate dates; the limit is 3000": file("DTSTART:20270301|RDATE:" + everyOtherDay(schedule.MaxDates)),
	} {
		if _, err := ics.Dates(strings.NewReader(text), now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
}

func everyOtherDay(n int) string {
	dates := make([]string, n)
	for i := range dates {
		dates[i] = now.AddDate(1, 0, 2*i).Format("20060102")
	}
	return strings.Join(dates, ",")
}
