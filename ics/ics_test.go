package ics_test

import (
	"fmt"
	"strings"

	"github.com/belfry/belfry/ics"
)

func ExampleDates() {
	fmt.Println(ics.Dates(strings.NewReader(`BEGIN:VCALENDAR
BEGIN:VEVENT
DTSTART;VALUE=DATE:20991224
DTEND;VALUE=DATE:20991225
END:VEVENT
END:VCALENDAR
`)))
	// Output: [2099-12-24] <nil>
}
