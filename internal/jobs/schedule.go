package jobs

import (
	"fmt"
	"slices"

	"github.com/belfry/belfry/internal/schedule"
)

// The sources of a schedule or calendar. A file's is SourceFile followed by its name.
const (
	SourceCode    = "code"
	SourceRuntime = "runtime"
	SourceFile    = "file:"
	SourceNative  = "eventbridge"
)

// Schedule is a schedule's settings and how far the dispatcher has got with it.
type Schedule struct {
	Rev      uint64 `cbor:"-"`
	Settings `cbor:"1,keyasint"`
	Source   string `cbor:"2,keyasint"`
	// Anchor is when the schedule was created. Intervals count from it, and nothing moves it.
	Anchor Time `cbor:"3,keyasint"`
	// Pauses holds the latest few, so that a late claim can tell whether its slot fell in one.
	Pauses      []Pause `cbor:"4,keyasint,omitempty"`
	PauseReason string  `cbor:"5,keyasint,omitempty"`

	// Timing fingerprints what has decided the slots since RetimedAt. Former holds the latest few before it.
	Timing    uint64 `cbor:"6,keyasint"`
	RetimedAt Time   `cbor:"8,keyasint"`
	Former    []Era  `cbor:"19,keyasint,omitempty"`
	// Used is how much of Count was spent before RetimedAt, and Until is the last slot that it allows.
	Used  int64 `cbor:"9,keyasint,omitempty"`
	Until Time  `cbor:"10,keyasint,omitempty"`

	// Next is the first slot that is not staged, or for a fixed delay the slot in hand. Unset, there is none.
	Next Time `cbor:"11,keyasint,omitempty"`
	// MissedThrough is the last slot that the dispatcher has given up.
	MissedThrough Time `cbor:"18,keyasint,omitempty"`
	// Due is when the dispatcher next looks at the schedule.
	Due Time `cbor:"12,keyasint,omitempty"`

	// Delayed marks a fixed delay, whose previous run ended at LastEnd.
	// Replan asks for Next to be worked out again.
	Delayed bool `cbor:"13,keyasint,omitempty"`
	LastEnd Time `cbor:"14,keyasint,omitempty"`
	Replan  bool `cbor:"15,keyasint,omitempty"`

	UpdatedAt Time `cbor:"16,keyasint"`
	// Problem says what is wrong with an EventBridge schedule, which is not stored here.
	Problem string `cbor:"-"`
}

// Pause is a time without slots. To is unset while it lasts.
type Pause struct {
	From Time `cbor:"1,keyasint"`
	To   Time `cbor:"2,keyasint,omitempty"`
}

// Era is a timetable that was in force until the next one.
type Era struct {
	Timing uint64 `cbor:"1,keyasint"`
	Since  Time   `cbor:"2,keyasint"`
}

const keptPauses, keptEras = 4, 4

// timingAt is the timetable that was in force at a slot before RetimedAt, or zero if that is not known.
func (s *Schedule) timingAt(slot Time) uint64 {
	for _, era := range slices.Backward(s.Former) {
		if slot > era.Since {
			return era.Timing
		}
	}
	return 0
}

// Calendar is a stored calendar.
type Calendar struct {
	Rev    uint64            `cbor:"-"`
	Rules  schedule.Calendar `cbor:"1,keyasint"`
	Source string            `cbor:"2,keyasint"`
}

// Series is the series of the schedule's runs.
func (s *Schedule) Series() string {
	if s.Source == SourceNative {
		return NativeSeries(s.Name)
	}
	return Series(s.Name)
}

// Paused reports whether the schedule is paused now.
func (s *Schedule) Paused() bool { return len(s.Pauses) > 0 && s.Pauses[len(s.Pauses)-1].To == 0 }

// ResumedAt is when the latest pause ended.
func (s *Schedule) ResumedAt() Time {
	if len(s.Pauses) == 0 {
		return 0
	}
	return s.Pauses[len(s.Pauses)-1].To
}

// Pause stops new slots. Staged runs stay, in case the pause is over by their time.
func (s *Schedule) Pause(reason string, now Time) {
	s.Pauses = appendRecent(s.Pauses, Pause{From: now}, keptPauses)
	s.PauseReason, s.Due = Clip(reason, 300), 0
}

// Resume goes on from the next slot. Those of the pause are not made up.
func (s *Schedule) Resume(t Timetable, now Time) {
	s.Pauses = slices.Clone(s.Pauses)
	s.Pauses[len(s.Pauses)-1].To = now
	s.PauseReason = ""
	s.restart(t, now)
}

// Retime adopts t, the timetable of the current settings, in place of former,
// which is the zero Timetable for a new schedule. An unchanged one changes nothing.
func (s *Schedule) Retime(former, t Timetable, now Time) {
	if t.timing == s.Timing {
		return
	}
	if former.Timetable != nil && !s.Delayed && (s.Until != 0 || s.Used > 0) {
		spent, _ := former.count(s.RetimedAt, now)
		s.Used += spent
	}
	if s.Count == 0 {
		s.Used = 0
	}
	if s.Timing != 0 {
		s.Former = appendRecent(s.Former, Era{s.Timing, s.RetimedAt}, keptEras)
	}
	s.Timing, s.RetimedAt = t.timing, now
	s.Delayed, s.Until, t.until = t.Delay() > 0, 0, 0
	if s.Count > 0 && !s.Delayed {
		s.Until = t.nthAfter(now, int64(s.Count)-s.Used)
		t.until = s.Until
	}
	s.restart(t, now)
}

func (s *Schedule) restart(t Timetable, now Time) {
	if s.Delayed {
		s.Replan, s.Due = true, now
	} else {
		s.advance(t.After(now), now)
	}
	if s.Paused() {
		s.Due = 0
	}
}

// advance moves the cursor. A schedule that the next tick needs anyway keeps
// its place in the index, as moving it is billed twice.
func (s *Schedule) advance(next, now Time) {
	s.Next = next
	switch due := next.Add(-LookAhead); {
	case next == 0:
		s.Due = 0
	case s.Due == 0 || s.Due > now || due > now.Add(TickEvery):
		s.Due = due
	}
}

// Upcoming lists up to n slots after now. For a fixed delay only the first can be known.
func (s *Schedule) Upcoming(t Timetable, now Time, n int) []Time {
	var slots []Time
	if s.Delayed {
		if s.Next >= now && n > 0 {
			slots = append(slots, s.Next)
		}
		return slots
	}
	for slot := t.After(now); slot != 0 && len(slots) < n; slot = t.After(slot) {
		slots = append(slots, slot)
	}
	return slots
}

// NewRun returns the schedule's run for a slot.
func (s *Schedule) NewRun(job *Job, slot, now Time) *Run {
	r := NewRun(SlotID(s.Series(), slot), job, FromSlot, slot, s.WakeFor(slot), now)
	r.Schedule, r.Timing = s.Name, s.Timing
	s.Furnish(r)
	return r
}

// Furnish gives a run the schedule's current job, args and policy.
func (s *Schedule) Furnish(r *Run) {
	r.Job, r.Args, r.Retry, r.Deadline = s.Job, s.Args, s.Retry, 0
	if r.OwedBySchedule() {
		r.Delayed = s.Delayed
		if s.Deadline != 0 && r.Overran == 0 {
			r.Deadline = r.Slot.Add(s.Deadline)
		}
	}
}

// NewMissed returns one row for the n slots from first to last.
func (s *Schedule) NewMissed(job *Job, first, last Time, n int64, now Time) *Run {
	r := s.NewRun(job, first, now)
	s.miss(r, now)
	r.Through, r.Slots = last, n
	return r
}

func (s *Schedule) miss(r *Run, now Time) {
	policy := s.CatchUp
	if policy == "" {
		policy = CatchUpLatest
	}
	r.Slots = 1
	r.End(Missed, fmt.Sprintf("not started in time, and catch-up is %q", policy), now)
}
