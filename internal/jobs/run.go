package jobs

import (
	"cmp"
	"time"
)

// State is where a run stands.
type State string

// The states of a run.
const (
	Scheduled State = "scheduled"
	Running   State = "running"
	Retrying  State = "retrying"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Cancelled State = "cancelled"
	Skipped   State = "skipped"
	Missed    State = "missed"
)

// States lists every state.
var States = []State{Scheduled, Running, Retrying, Succeeded, Failed, Cancelled, Skipped, Missed}

// Final reports whether only an operator can change the state again.
func (s State) Final() bool { return s != Scheduled && s != Running && s != Retrying }

// Origin is what made a run.
type Origin string

// The origins of a run.
const (
	FromEnqueue   Origin = "enqueue"
	FromSlot      Origin = "slot"
	FromBackfill  Origin = "backfill"
	FromTrigger   Origin = "trigger"
	FromNative    Origin = "eventbridge"
	FromChain     Origin = "chain"
	FromPartition Origin = "partition"
)

// Run is one execution of a job. Its slices are shared between copies, so a
// change replaces a slice rather than writing into it.
type Run struct {
	Rev      uint64 `cbor:"-"`
	ID       string `cbor:"-"`
	Job      string `cbor:"1,keyasint"`
	Schedule string `cbor:"2,keyasint,omitempty"`
	Origin   Origin `cbor:"3,keyasint"`
	State    State  `cbor:"4,keyasint"`
	Args     []byte `cbor:"5,keyasint,omitempty"`
	Queue    string `cbor:"6,keyasint,omitempty"`
	// Slot is the time that the run is for. A missed row stands for Slots slots, up to Through.
	Slot    Time  `cbor:"7,keyasint"`
	Through Time  `cbor:"8,keyasint,omitempty"`
	Slots   int64 `cbor:"9,keyasint,omitempty"`
	// Timing identifies the timetable that produced Slot, and Timings others that have it too.
	Timing  uint64   `cbor:"10,keyasint,omitempty"`
	Timings []uint64 `cbor:"47,keyasint,omitempty"`

	CreatedAt Time `cbor:"11,keyasint"`
	// ReopenedAt is when an operator last gave the run fresh attempts.
	ReopenedAt Time `cbor:"12,keyasint,omitempty"`
	// TakenAt is when a worker admitted the run, which may then have waited at a gate.
	TakenAt    Time `cbor:"13,keyasint,omitempty"`
	FinishedAt Time `cbor:"14,keyasint,omitempty"`
	// Belated marks a catch-up, backfill or manual retry, which never makes a live slot skip.
	Belated bool `cbor:"15,keyasint,omitempty"`

	// Wake is the earliest that a worker may take the run.
	Wake Time `cbor:"16,keyasint,omitempty"`
	// Due is when the dispatcher next looks at the run. It is unset once nothing is left to do.
	Due Time `cbor:"17,keyasint,omitempty"`
	// Unsent means that Wake is too far off for the queue, so the dispatcher owes the message.
	Unsent  bool `cbor:"18,keyasint,omitempty"`
	Rescues int  `cbor:"19,keyasint,omitempty"`

	// Token fences writes: it belongs to the latest claim.
	Token    uint64 `cbor:"20,keyasint,omitempty"`
	LeaseEnd Time   `cbor:"21,keyasint,omitempty"`
	// Batched means that the claim shares its process; Solo, that no later one may.
	Batched bool `cbor:"22,keyasint,omitempty"`
	Solo    bool `cbor:"23,keyasint,omitempty"`
	// Stopping means that a cancel was accepted while a worker held the run.
	Stopping bool `cbor:"24,keyasint,omitempty"`

	// Waiting says in words why the run is held up; Gate names the gate, if it is one.
	Waiting string   `cbor:"25,keyasint,omitempty"`
	Gate    string   `cbor:"26,keyasint,omitempty"`
	Seats   []string `cbor:"27,keyasint,omitempty"`
	// Awaited means that another run may be in line behind this one at their schedule's gate.
	Awaited bool `cbor:"48,keyasint,omitempty"`
	// Route is set only in the write that saves it, since it frees the seats of any other.
	Route Route `cbor:"46,keyasint,omitzero"`

	Retry Retry `cbor:"28,keyasint,omitzero"`
	// Attempt counts every attempt; Failures, those charged since the run was last reopened.
	Attempt  int       `cbor:"29,keyasint,omitempty"`
	Failures int       `cbor:"30,keyasint,omitempty"`
	Attempts []Attempt `cbor:"31,keyasint,omitempty"`
	Error    string    `cbor:"32,keyasint,omitempty"`
	Result   []byte    `cbor:"33,keyasint,omitempty"`

	Work Work `cbor:"34,keyasint,omitzero"`

	// Parent is the run that chained this one or, with Part, fanned out to it.
	Parent string `cbor:"35,keyasint,omitempty"`
	Part   *Part  `cbor:"36,keyasint,omitempty"`
	// Fan is set from when the run fans out until it has joined.
	Fan *Fan `cbor:"37,keyasint,omitempty"`

	OnSuccess []string `cbor:"38,keyasint,omitempty"`
	OnFailure []string `cbor:"39,keyasint,omitempty"`
	// Deadline is when the run must have succeeded. Once the alert has gone out, it moves to Overran.
	Deadline Time `cbor:"40,keyasint,omitempty"`
	Overran  Time `cbor:"44,keyasint,omitempty"`
	// Delayed marks a slot of a fixed delay, whose end sets the next slot.
	Delayed bool `cbor:"45,keyasint,omitempty"`
	// FollowUp means that the run is final, but what its end sets off is not yet done.
	FollowUp  bool          `cbor:"41,keyasint,omitempty"`
	Retention time.Duration `cbor:"42,keyasint,omitempty"`
	Changes   []Change      `cbor:"43,keyasint,omitempty"`
}

// NewRun returns a run of job for slot that may start at wake.
func NewRun(id string, job *Job, origin Origin, slot, wake, now Time) *Run {
	r := &Run{ID: id, Job: job.Name, Queue: job.Queue, Retention: job.Retention, Origin: origin, State: Scheduled, Slot: slot, CreatedAt: now}
	r.wakeAt(max(wake, now), now)
	return r
}

// Leased reports whether a worker has claimed the run and not yet let go, even if its lease has lapsed.
func (r *Run) Leased() bool { return r.LeaseEnd != 0 }

// Epoch differs between the lives of one ID, so that a seat taken in one is worthless in the next.
func (r *Run) Epoch() Time { return cmp.Or(r.ReopenedAt, r.CreatedAt) }

// StartedAt is when the first recorded attempt began.
func (r *Run) StartedAt() Time {
	if len(r.Attempts) == 0 {
		return 0
	}
	return r.Attempts[0].StartedAt
}

// ListedAt places the run in lists. It never changes, as moving an index entry is billed twice.
func (r *Run) ListedAt() Time {
	if r.Origin == FromSlot || r.Origin == FromBackfill {
		return r.Slot
	}
	return r.CreatedAt
}

// LastSlot is the last slot that the row accounts for.
func (r *Run) LastSlot() Time { return max(r.Slot, r.Through) }

// ExpiresAt is when the run may leave history. It is unset while anything is left to do.
func (r *Run) ExpiresAt() Time {
	if !r.State.Final() || r.FollowUp {
		return 0
	}
	return max(r.FinishedAt, r.Slot).Add(cmp.Or(r.Retention, DefaultRetention))
}

// RepeatWindow is how long after a run's end whatever made it may be repeated:
// Scheduler retries for a day, and Lambda for six hours more.
const RepeatWindow = 31 * time.Hour

// StoredUntil is when the run's item may be deleted. The item is all that keeps a run with
// a derived ID from being made twice, so it outlasts a short history, and a partition its parent.
func (r *Run) StoredUntil() Time {
	switch expires := r.ExpiresAt(); {
	case expires == 0 || r.Origin == FromEnqueue || r.Origin == FromTrigger:
		return expires
	case r.Origin == FromPartition:
		return expires.Add(DefaultRetention)
	default:
		return max(expires, r.FinishedAt.Add(RepeatWindow))
	}
}

// OwedBySchedule reports whether the run is a slot that its schedule can still change or take back.
func (r *Run) OwedBySchedule() bool {
	return r.Origin == FromSlot && r.State == Scheduled && r.ReopenedAt == 0
}

// OverlapGate names the gate of the run's schedule, or is empty if it has none.
func (r *Run) OverlapGate() string {
	series, stamp := SplitID(r.ID)
	if stamp == "" {
		return ""
	}
	return "schedule:" + series
}

func (r *Run) wakeAt(wake, now Time) {
	r.Wake, r.Rescues = wake, 0
	r.Unsent = wake.Sub(now) > MaxDelay
	if r.Unsent {
		r.Due = wake.Add(-LookAhead)
	} else {
		r.Due = wake.Add(Overdue)
	}
}

// End makes the run final.
func (r *Run) End(state State, reason string, now Time) {
	r.State, r.Error, r.FinishedAt = state, Clip(reason, MaxErrorBytes), now
	r.LeaseEnd, r.Stopping, r.Waiting, r.Unsent = 0, false, "", false
	if state == Succeeded && now <= r.Deadline {
		r.Deadline = 0
	}
	r.FollowUp = state != Succeeded && state != Skipped || r.Deadline != 0 || r.Part != nil || len(r.Chained()) > 0
	r.Due = 0
	if r.FollowUp {
		r.wakeAt(now, now)
	}
}

// Chained lists the jobs that the run's end starts.
func (r *Run) Chained() []string {
	switch r.State {
	case Succeeded:
		return r.OnSuccess
	case Failed:
		return r.OnFailure
	default:
		return nil
	}
}

// FollowedUp records that everything the run's end sets off is done.
func (r *Run) FollowedUp() { r.FollowUp, r.Due, r.Deadline = false, 0, 0 }

// Hold records that the run waits for something that will wake it. Waiting uses no attempt.
func (r *Run) Hold(gate, reason string, now Time) {
	r.Gate, r.Waiting = gate, reason
	r.Rescues = 1 // Its message is spent, so the dispatcher's backoff takes over.
	r.Due = now.Add(TickEvery)
}
