package sim

import (
	"slices"
	"time"

	"github.com/belfry/belfry/internal/jobs"
)

// admitted follows the first time that a worker lets a slot start or wait at a gate.
func (s *series) admitted(p *process, r *record) {
	slot := r.row.Slot
	allowed := s.seen(p, func(v *version) bool {
		return v.delay != 0 || v.CatchUp == jobs.CatchUpAll || p.startedAt.Sub(slot) <= v.Grace+v.Jitter+s.slack ||
			v.CatchUp == jobs.CatchUpLatest && v.slotsIn(slot, p.startedAt.Add(-s.slack)) == 0
	})
	s.require(allowed, CatchUpHolds, "%s admitted run %s, which is %v late", p.name, r.id, now().Sub(slot))
}

// late reports whether p could have found the run's slot past its grace.
func (s *series) late(p *process, r *record) bool {
	return s.seen(p, func(v *version) bool { return now().Sub(r.row.Slot) > v.Grace-s.slack })
}

// missed checks that catch-up gives up the last slot of a row, and so the rest.
func (s *series) missed(p *process, r *record) {
	last := max(r.row.Slot, r.row.Through)
	allowed := s.seen(p, func(v *version) bool {
		switch later := v.slotsIn(last, now().Add(s.slack)); v.CatchUp {
		case jobs.CatchUpNone:
			return now().Sub(last) > v.Grace-s.slack
		case jobs.CatchUpAll:
			return later >= v.CatchUpLimit
		default:
			return later > 0
		}
	})
	s.Counts["catch-up judged"]++
	s.require(allowed, CatchUpHolds, "%s gave up %s through %s", p.name, r.id, stamp(last))
}

// splitting reports whether a new missed row is what a backfill leaves of an older one.
func (s *series) splitting(p *process, r *record) bool {
	return p.role == "backfill" && slices.ContainsFunc(s.runs, func(other *record) bool {
		return other != r && other.row.CreatedAt == r.row.CreatedAt
	})
}

// maySkip accepts a slot that an edit took away, or that met another run of its schedule.
func (s *series) maySkip(p *process, r *record) bool {
	slot := r.row.Slot
	if !r.isSlot() && r.row.Origin != jobs.FromNative || r.reopenedAt != 0 {
		return false
	}
	if r.isSlot() {
		// A schedule remembers its last four timetables and pauses, and a fixed delay only the slot in hand.
		edits := len(s.during(min(slot, r.createdAt), now())) - 1
		if edits > 4 || s.ever(slot, now(), func(v *version) bool { return !v.active() || v.delay != 0 && edits > 0 }) || !s.owed(slot) && edits > 0 {
			return true
		}
	}
	// due is as late as the slot's run could first have started.
	met := func(due jobs.Time) bool {
		return slices.ContainsFunc(s.runs, func(other *record) bool {
			return other != r && slices.ContainsFunc(other.lives, func(life span) bool {
				return life.from <= due.Add(s.slack) && (life.to == 0 || life.to >= slot.Add(-s.slack))
			})
		})
	}
	if r.row.Origin == jobs.FromNative {
		return met(r.createdAt)
	}
	var jitter time.Duration
	for _, v := range s.during(r.createdAt, now()) {
		if v.Schedule != nil {
			jitter = max(jitter, v.Jitter)
		}
	}
	return s.seen(p, func(v *version) bool {
		return v.Overlap == jobs.OverlapSkip && met(max(slot.Add(jitter), r.createdAt)) ||
			v.Overlap == jobs.OverlapReplace && slices.ContainsFunc(s.runs, func(other *record) bool { return other.row.Slot > slot && other.row.Slot <= now().Add(s.slack) })
	})
}

func (s *series) mayReplace(p *process, r *record) bool {
	return s.seen(p, func(v *version) bool { return v.Overlap == jobs.OverlapReplace }) &&
		slices.ContainsFunc(p.runs, func(id string) bool {
			other := s.oracle.runs[id]
			return other.series == s && other.row.Slot >= r.row.Slot
		})
}

// started follows the first claim of a life.
func (s *series) started(p *process, r *record) {
	for _, other := range s.runs {
		if other == r || !other.started {
			continue
		}
		from := min(other.lives[len(other.lives)-1].from, r.lives[len(r.lives)-1].from)
		allowed := s.ever(from, now(), func(v *version) bool { return v.Schedule != nil && v.Overlap == jobs.OverlapAllow })
		s.require(allowed, OverlapHolds, "run %s starts while %s is unfinished", r.id, other.id)
	}
	if !r.isSlot() {
		return
	}
	row := r.row
	s.require(s.possible(row.Slot), OnlyRealSlots, "run %s starts", r.id)
	current := s.seen(p, func(v *version) bool { return v.active() && v.Job == row.Job && string(v.Args) == string(row.Args) })
	s.require(current, Durable, "run %s starts with a job or args that its schedule does not have", r.id)
	s.checkOrder(r)
	s.checkDelay(r)
}

// checkOrder holds a schedule that queues its slots to their order. A slot
// that a slow pass stages after a later one has begun has lost its place.
func (s *series) checkOrder(r *record) {
	for _, other := range s.runs {
		if other.gone || !other.isSlot() || other.row.State != jobs.Scheduled || other.row.Slot > r.row.Slot {
			continue
		}
		excused := s.ever(min(other.createdAt, r.createdAt), now(), func(v *version) bool { return v.Schedule == nil || v.Overlap != jobs.OverlapQueue }) ||
			slices.ContainsFunc(s.runs, func(later *record) bool {
				return later.row.Slot > other.row.Slot && later.row.Slot <= other.createdAt.Add(s.slack) && later.holder != nil
			})
		s.require(excused, OverlapHolds, "run %s starts before %s", r.id, other.id)
	}
}

// previous is the latest slot before a time that has a row. It passes over
// those that a slow pass staged from a former spec, unless they started.
func (s *series) previous(before jobs.Time) (latest *record) {
	for _, r := range s.runs {
		isSlot := r.row.Origin == jobs.FromSlot && (r.row.Delayed || r.holder != nil) || r.row.Origin == jobs.FromBackfill
		if isSlot && (!r.gone || r.expired) && r.row.Slot < before && (latest == nil || r.row.Slot > latest.row.Slot) {
			latest = r
		}
	}
	return latest
}

// checkDelay is exact if nobody has touched the schedule since the previous run was made.
// After an edit, a pause or a resume, the slot may be later.
func (s *series) checkDelay(r *record) {
	previous := s.previous(r.row.Slot)
	if previous == nil || !previous.isSlot() {
		return
	}
	versions := s.during(previous.createdAt.Add(-3*time.Minute), now())
	if slices.ContainsFunc(versions, func(v *version) bool { return v.delay == 0 }) || len(versions) > 1 && previous.holder == nil {
		return
	}
	s.Counts["delay timed"]++
	gap := r.row.Slot.Sub(max(previous.row.FinishedAt, previous.row.Slot))
	kept := slices.ContainsFunc(versions, func(v *version) bool { return gap >= v.delay && (len(versions) > 1 || gap <= v.delay+time.Second) })
	s.require(kept && !open(previous.row.State), DelayKept, "run %s is %v after %s, which is %s", r.id, gap, previous.id, previous.row.State)
}

// finishDelay checks that a fixed delay went on to the schedule's end.
func (s *series) finishDelay() {
	v := s.versions[len(s.versions)-1]
	if !v.active() || v.delay == 0 {
		return
	}
	last := v.made.to
	for _, r := range s.runs {
		if r.row.Origin != jobs.FromTrigger {
			last = max(last, r.row.FinishedAt, r.row.Slot)
		}
	}
	// An edit whose own staging failed waits for a tick.
	s.require(last.Add(v.delay+s.slack)+second > s.endAt || s.troubledAt > s.endAt.Add(-3*time.Minute) && last == v.made.to, DelayKept, "schedule %s stopped at %s", s.name, stamp(last))
}
