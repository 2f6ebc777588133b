package jobs

import (
	"fmt"
	"slices"
	"time"
)

// Outcome is how an attempt, or one hop of it, ended.
type Outcome string

// The outcomes of an attempt.
const (
	Done      Outcome = "succeeded"
	Errored   Outcome = "failed"
	Panicked  Outcome = "panicked"
	TimedOut  Outcome = "timed out"
	Stopped   Outcome = "cancelled"
	LeaseLost Outcome = "worker lost"
	// Interrupted is not the job's fault, so it is not charged.
	Interrupted Outcome = "interrupted"
	// Yielded and Fanned leave the attempt open for a later hop.
	Yielded Outcome = "yielded"
	Fanned  Outcome = "fanned out"
)

// Attempt is the record of one try. An open one has no Outcome.
type Attempt struct {
	Number     int     `cbor:"1,keyasint"`
	StartedAt  Time    `cbor:"2,keyasint"`
	FinishedAt Time    `cbor:"3,keyasint,omitempty"`
	Outcome    Outcome `cbor:"4,keyasint,omitempty"`
	Error      string  `cbor:"5,keyasint,omitempty"`
	Stack      string  `cbor:"6,keyasint,omitempty"`
	// Hops counts the invocations after the first.
	Hops int `cbor:"7,keyasint,omitempty"`
}

// Ending is what a worker reports when it lets go of a run.
type Ending struct {
	Outcome      Outcome
	Error, Stack string
	Result       []byte
	// Permanent forbids a retry. RetryAfter, if set, replaces the backoff.
	Permanent  bool
	RetryAfter time.Duration
}

// History keeps every attempt of a full policy. Older errors are shortened, so
// that a run cannot outgrow its item.
const (
	keptAttempts  = 300
	wholeAttempts = 5
	oldErrorBytes = 160
)

// Claim leases the run to the holder of token, and opens an attempt unless one is open.
func (r *Run) Claim(job *Job, token uint64, batched bool, now Time) {
	if r.State != Running {
		r.Attempt++
		r.Attempts = appendRecent(r.Attempts, Attempt{Number: r.Attempt, StartedAt: now}, keptAttempts)
		if old := len(r.Attempts) - 1 - wholeAttempts; old >= 0 {
			r.Attempts[old].Error, r.Attempts[old].Stack = Clip(r.Attempts[old].Error, oldErrorBytes), ""
		}
	}
	r.State, r.Token, r.Batched = Running, token, batched
	r.Gate, r.Waiting, r.Unsent = "", "", false
	r.Retry = r.Retry.Over(job.Retry).Over(DefaultRetry)
	r.Retention = job.Retention
	if r.Part == nil {
		r.OnSuccess, r.OnFailure = job.OnSuccess, job.OnFailure
	}
	r.Renew(now)
}

// HeldBy reports whether the holder of token may still write.
func (r *Run) HeldBy(token uint64) bool { return r.Leased() && r.Token == token }

// Renew extends the lease.
func (r *Run) Renew(now Time) {
	r.LeaseEnd, r.Rescues = now.Add(Lease), 0
	r.Due = min(r.Due, now.Add(Overdue)) // Usually unchanged, which spares the index.
}

// Reclaim takes the run from a worker whose lease has lapsed. A process that
// held other runs too may have died of any of them, so that costs no attempt.
func (r *Run) Reclaim(now Time) {
	r.Token = 0 // The worker may be frozen, not dead: refuse its late writes.
	ending := Ending{Outcome: LeaseLost, Error: "the worker stopped sending heartbeats: it crashed, ran out of memory or time, or was frozen", RetryAfter: AtOnce}
	if r.Batched {
		ending.Outcome, r.Solo, r.Queue = Interrupted, true, ""
	}
	r.Release(ending, now)
}

// Release applies the end of a claim.
func (r *Run) Release(e Ending, now Time) {
	r.LeaseEnd, r.Waiting = 0, ""
	r.Attempts = slices.Clone(r.Attempts)
	attempt := &r.Attempts[len(r.Attempts)-1]
	switch {
	case r.Stopping:
		r.stop(e.Outcome, now)
		return
	case e.Outcome == Fanned:
		r.Hold("", "waiting for its partitions", now)
		return
	case e.Outcome == Yielded && attempt.Hops < MaxHops:
		attempt.Hops++
		r.wakeAt(now, now)
		return
	case e.Outcome == Yielded:
		e = Ending{Outcome: Errored, Permanent: true, Error: fmt.Sprintf("the job continued %d times in one attempt, which is the limit", MaxHops)}
	}
	attempt.close(e, now)
	if e.Outcome == Done {
		r.Result, r.Work.Checkpoint, r.Fan = e.Result, nil, nil
		r.End(Succeeded, "", now)
		return
	}
	r.closeSteps(Failed, now)
	wait := e.RetryAfter
	if e.Outcome != Interrupted {
		if r.Failures++; e.Permanent || r.Failures >= r.Retry.Attempts {
			r.End(Failed, e.Error, now)
			return
		}
		if wait == 0 {
			wait = r.Retry.Wait(r.ID, r.Failures)
		}
	}
	r.State, r.Error = Retrying, attempt.Error
	r.wakeAt(now.Add(min(wait, MaxWait)), now)
}

func (a *Attempt) close(e Ending, now Time) {
	a.FinishedAt, a.Outcome = now, e.Outcome
	a.Error, a.Stack = Clip(e.Error, MaxErrorBytes), Clip(e.Stack, MaxStackBytes)
}

// stop ends a running run as cancelled, whatever its job returned.
func (r *Run) stop(returned Outcome, now Time) {
	ending := Ending{Outcome: Stopped}
	if returned == Done {
		ending.Error = "the job went on to finish without an error"
	}
	r.Attempts = slices.Clone(r.Attempts)
	r.Attempts[len(r.Attempts)-1].close(ending, now)
	r.closeSteps(Cancelled, now)
	r.End(Cancelled, r.Error, now)
}

// closeSteps marks a step that its worker could not close itself.
func (r *Run) closeSteps(state State, now Time) {
	if i := slices.IndexFunc(r.Work.Steps, func(s Step) bool { return s.State == Running }); i >= 0 {
		r.Work.Steps = slices.Clone(r.Work.Steps)
		r.Work.Steps[i].State, r.Work.Steps[i].FinishedAt = state, now.Std()
	}
}
