package jobs

const keptChanges, maxActorBytes = 20, 200

// Cancel stops the run, or asks its worker to. It reports whether anything changed.
func (r *Run) Cancel(by string, now Time) bool {
	if r.State.Final() || r.Stopping {
		return false
	}
	r.Record(by, "cancelled", now)
	r.Error = "cancelled by " + Clip(by, maxActorBytes)
	switch {
	case r.Leased():
		r.Stopping = true
	case r.State == Running:
		r.stop(Yielded, now)
	default:
		r.End(Cancelled, r.Error, now)
	}
	return true
}

// Reopen gives a final run fresh attempts. Its history and checkpoint stay.
func (r *Run) Reopen(by, what string, now Time) {
	r.Record(by, what, now)
	r.ReopenedAt = max(now, r.Epoch()+1)
	r.State, r.Error, r.FinishedAt, r.Failures = Scheduled, "", 0, 0
	r.Through, r.Slots, r.TakenAt, r.Belated = 0, 0, 0, true
	r.FollowUp, r.Deadline, r.Overran, r.Gate, r.Seats = false, 0, 0, "", nil
	r.wakeAt(max(now, r.Slot), now)
}

// Record notes who changed the run.
func (r *Run) Record(by, what string, now Time) {
	r.Changes = appendRecent(r.Changes, Change{At: now, By: Clip(by, maxActorBytes), What: what}, keptChanges)
}
