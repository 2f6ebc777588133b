package jobs

import (
	"slices"
	"time"
)

// Verdict is what a claim makes of a staged slot.
type Verdict int

// The verdicts of [Admit].
const (
	// Admitted runs go on to their gates.
	Admitted Verdict = iota
	// Deferred runs have a later Wake.
	Deferred
	// Ended runs are now skipped or missed.
	Ended
	// Withdrawn runs were staged for a slot that never came to be. They leave no trace.
	Withdrawn
)

// punctual is how late a claim may be and still count as at its slot.
const punctual = 2 * time.Second

// NeedsTimetable reports whether [Admit] will consult the timetable, which is worth compiling only then.
func (s *Schedule) NeedsTimetable(r *Run, now Time) bool {
	return !s.Delayed && (r.Timing != s.Timing || s.Stale(r.Slot, now))
}

// Admit decides whether a staged slot still stands under its schedule, nil if
// deleted, and brings the run up to date with it.
func Admit(r *Run, s *Schedule, t Timetable, now Time) Verdict {
	if stands, lost := Stands(r, s, t, now); !stands {
		if lost == "" {
			return Withdrawn
		}
		r.Deadline = 0 // Someone chose this.
		r.End(Skipped, lost, now)
		return Ended
	}
	if s.Furnish(r); r.Slot > s.RetimedAt {
		r.Stamp(s.Timing)
	}
	if wake := s.WakeFor(r.Slot); wake > now {
		r.wakeAt(wake, now)
		return Deferred
	}
	if r.TakenAt != 0 || s.Delayed || !s.Stale(r.Slot, now) {
		return Admitted
	}
	if s.CatchUp == CatchUpAll {
		r.Belated = true
		return Admitted
	}
	if later := t.After(r.Slot); s.CatchUp == CatchUpNone || later != 0 && later <= now {
		s.miss(r, now)
		return Ended
	}
	return Admitted
}

// Stamp records that a timetable has the run's slot, which a claim cannot work out once that is replaced.
func (r *Run) Stamp(timing uint64) {
	if r.Timing != timing {
		r.Timing, r.Timings = timing, appendRecent(r.Timings, r.Timing, keptEras)
	}
}

func (r *Run) stamped(timing uint64) bool {
	return r.Timing == timing || slices.Contains(r.Timings, timing)
}

// Stands reports whether the run's slot is still owed. If it was a real slot
// when its time came, lost says what has taken it away since.
func Stands(r *Run, s *Schedule, t Timetable, now Time) (stands bool, lost string) {
	if s == nil {
		if r.TakenAt == 0 && now.Sub(r.Slot) < punctual {
			return false, ""
		}
		return false, "the schedule was deleted"
	}
	if slices.ContainsFunc(s.Pauses, func(p Pause) bool { return p.From < r.Slot && (p.To == 0 || r.Slot <= p.To) }) {
		return false, ""
	}
	var matches bool
	switch {
	case s.Delayed:
		matches = r.Slot == s.Next
	case r.Slot > s.RetimedAt:
		matches = r.Timing == s.Timing || t.Has(r.Slot)
	default: // An earlier claim vouches for it too.
		matches = r.stamped(s.timingAt(r.Slot)) || r.TakenAt != 0 && r.Slot > s.Anchor
	}
	switch {
	case !matches && r.Slot > s.RetimedAt:
		return false, ""
	case !matches:
		return false, "the schedule was changed"
	case s.Paused(), r.TakenAt == 0 && len(s.Pauses) == keptPauses && r.Slot <= s.Pauses[0].From: // It may lie in one that is forgotten.
		return false, "the schedule was paused"
	}
	return true, ""
}
