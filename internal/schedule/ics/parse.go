package ics

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	ical "github.com/arran4/golang-ical"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func parse(r io.Reader) (*ical.Calendar, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("read calendar: %w", err)
	case len(data) > MaxBytes:
		return nil, fmt.Errorf("the file is over %d MiB; export fewer events", MaxBytes>>20)
	}
	original := bytes.TrimSpace(data)
	if len(original) == 0 {
		return nil, errors.New("the file is empty; export the calendar again")
	}
	if data = tidy(original); !bytes.HasPrefix(data, []byte("BEGIN:VCALENDAR")) {
		return nil, fmt.Errorf("the file starts with %.20q, not BEGIN:VCALENDAR; export it as iCalendar (.ics) in UTF-8", original)
	}
	if bytes.Contains(data, []byte("\nBEGIN:VCALENDAR")) {
		return nil, errors.New("the file holds several calendars; save each BEGIN:VCALENDAR part as its own file")
	}
	// The parser takes a file that stops between two events for a whole one.
	if !bytes.HasSuffix(data, []byte("END:VCALENDAR")) {
		return nil, errors.New("the file does not end with END:VCALENDAR, so it may be cut short; export it again")
	}
	if bytes.Count(data, []byte("\n")) >= MaxLines {
		return nil, fmt.Errorf("the file is over %d lines; export fewer events", MaxLines)
	}
	calendar, err := ical.ParseCalendarWithOptions(bytes.NewReader(data),
		ical.WithPropertyParser(parseProperty), ical.WithUnknownPropertyHandler(ical.AcceptUnknownPropertyHandler))
	if err != nil {
		return nil, fmt.Errorf("the file is not valid iCalendar: %w", err)
	}
	return calendar, nil
}

// usedProperties is every property that this package reads.
var usedProperties = strings.Fields(`BEGIN END UID SUMMARY STATUS DTSTART DTEND DURATION
	RRULE RDATE EXRULE EXDATE RECURRENCE-ID TZID TZOFFSETTO X-WR-TIMEZONE`)

var (
	propertyName = regexp.MustCompile(`^([A-Z0-9-]+)[:;]`)
	// beforeValue matches a name and its parameters, whose quoted or escaped colons start no value.
	beforeValue = regexp.MustCompile(`^(?:[^":\\]|\\.|"(?:[^"\\]|\\.)*")*`)
)

// parseProperty spares the parser most of an export, such as attendees and attachments,
// and any long list of parameters, for each of which it would copy the whole line.
func parseProperty(line ical.ContentLine) (*ical.BaseProperty, error) {
	const maxParameters = 20
	if name := propertyName.FindStringSubmatch(string(line)); name != nil && !slices.Contains(usedProperties, name[1]) {
		return nil, ical.ErrPropertySkipped
	}
	if head := beforeValue.FindString(string(line)); strings.Count(head, ";")+strings.Count(head, ",") > maxParameters {
		return nil, fmt.Errorf("%.20q… has over %d parameters; export the calendar again", line, maxParameters)
	}
	return ical.ParseProperty(line)
}

// tidy undoes what editors do and the parser does not forgive: lone carriage
// returns, spaces after BEGIN and END, and names in lower case.
func tidy(data []byte) []byte {
	tidied := make([]byte, 0, len(data)+1)
	for line := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if end := bytes.IndexAny(line, ":; \t"); end > 0 {
			name := bytes.ToUpper(line[:end])
			if line = line[end:]; string(name) == "BEGIN" || string(name) == "END" {
				line = bytes.ToUpper(bytes.TrimSpace(line))
			}
			tidied = append(tidied, name...)
		}
		tidied = append(append(tidied, line...), '\n')
	}
	return bytes.TrimSpace(tidied)
}
