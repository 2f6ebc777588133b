package ics

import (
	"slices"
	"time"
)

// days is an inclusive range of dates, each a midnight in UTC.
type days struct{ first, last time.Time }

// join sorts ranges, and joins those that touch, in place.
func join(ranges []days) []days {
	slices.SortFunc(ranges, func(a, b days) int { return a.first.Compare(b.first) })
	joined := ranges[:0]
	for _, d := range ranges {
		if n := len(joined); n == 0 || d.first.Sub(joined[n-1].last) > 24*time.Hour {
			joined = append(joined, d)
		} else if d.last.After(joined[n-1].last) {
			joined[n-1].last = d.last
		}
	}
	return joined
}

func (d days) format(layout string) string {
	if d.first.Equal(d.last) {
		return d.first.Format(layout)
	}
	return d.first.Format(layout) + ".." + d.last.Format(layout)
}
