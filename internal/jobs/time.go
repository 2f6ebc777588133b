package jobs

import (
	"strconv"
	"time"
)

// Time is microseconds since 1970, which is cheap to store and compare. Zero means unset.
type Time int64

// At converts t, keeping the zero time unset.
func At(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMicro())
}

// Std converts t to UTC, keeping an unset time zero.
func (t Time) Std() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(t)).UTC()
}

// Add returns t+d.
func (t Time) Add(d time.Duration) Time { return t + Time(d/time.Microsecond) }

// Sub returns t-u, saturating as [time.Time.Sub] does.
func (t Time) Sub(u Time) time.Duration {
	return time.UnixMicro(int64(t)).Sub(time.UnixMicro(int64(u)))
}

// Second rounds t down to a whole second.
func (t Time) Second() Time { return t - t%1e6 }

// sortableOffset makes every time from the year 1 to 9999 fifteen hexadecimal digits.
const sortableOffset = 1 << 57

// Sortable returns text of a fixed width that sorts as t does.
func (t Time) Sortable() string { return strconv.FormatInt(int64(t)+sortableOffset, 16) }

// FromSortable reads the time that starts text.
func FromSortable(text string) Time {
	n, _ := strconv.ParseInt(text[:15], 16, 64)
	return Time(n - sortableOffset)
}

// The engine's timing. Together these bound a dead worker's takeover at 150 s:
// its silence shows after Overdue, and ticks are at most 129 s apart.
const (
	// TickEvery is how often the dispatcher is meant to run.
	TickEvery = time.Minute
	// LookAhead covers a tick that is lost and a next one that is 59 s late.
	LookAhead = 3 * time.Minute
	// Lead is how long before a run's time its worker gets ready, so that less is left to do then.
	Lead = 50 * time.Millisecond
	// Lease is how long a claim lasts without a heartbeat.
	Lease = 30 * time.Second
	// Heartbeat is how often a worker extends its lease.
	Heartbeat = 10 * time.Second
	// Overdue is the silence after which the dispatcher suspects a worker.
	Overdue = 15 * time.Second
	// MaxDelay is the longest wait left to the queue; longer ones go to the dispatcher.
	MaxDelay = 15 * time.Minute
)
