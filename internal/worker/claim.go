package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/belfry/belfry/internal/dispatch"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/gate"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/notify"
	"github.com/belfry/belfry/internal/table"
)

// claim decides whether a due run starts, and leases it if so.
func (t *task) claim(ctx context.Context, r *jobs.Run) (*Attempt, error) {
	stored := *r
	s, admitted, err := t.admit(ctx, r)
	if err != nil || !admitted {
		return nil, err
	}
	handler := t.Handlers[r.Job]
	if handler == nil {
		return nil, t.awaitDeploy(ctx, new(stored), r.Job)
	}
	if !r.Solo && r.Queue != handler.Job.Queue { // An edit or a deploy has changed its job's queue.
		if r.Queue = handler.Job.Queue; t.batched && t.delivery.Queue != r.Queue {
			return nil, t.Env.Send(ctx, engine.Call{Run: r})
		}
	}
	if r.TakenAt == 0 {
		r.TakenAt = t.Env.Now()
		if !r.Belated {
			t.Env.Meter(notify.Lateness, float64(r.TakenAt.Sub(r.Wake))/float64(time.Millisecond))
		}
	}
	switch result, err := gate.PassAll(ctx, t.Env, r, t.rules(r, s, handler)); {
	case err != nil || result == gate.Waiting:
		return nil, err
	case result == gate.Refused:
		return nil, t.skip(ctx, r, s)
	}
	state := &jobs.JobState{}
	if handler.Job.Stateful {
		if state, err = t.Env.Table.State(ctx, r.Job); err != nil {
			return nil, err
		}
	}
	r.Claim(&handler.Job, rand.Uint64()|1, t.batched, t.Env.Now())
	if r, err = t.saveClaim(ctx, r); err != nil {
		return nil, err
	}
	t.observe(r)
	return newAttempt(t, handler, r, state), nil
}

// saveClaim looks for its own token after an error, since a claim that applied
// unseen would cost the run an attempt that never ran.
func (t *task) saveClaim(ctx context.Context, r *jobs.Run) (*jobs.Run, error) {
	ctx = context.WithoutCancel(ctx)
	err := t.Env.Table.Save(ctx, table.PutRun(r))
	if err == nil {
		return r, nil
	}
	current, known := table.RivalRun(err)
	if !known {
		current, _ = t.Env.Table.Run(ctx, r.ID) // If this fails too, the lease lapses.
	}
	if current != nil && current.HeldBy(r.Token) {
		return current, nil
	}
	return nil, err
}

// admit checks that the run is still wanted, and returns its schedule if that has a say.
func (t *task) admit(ctx context.Context, r *jobs.Run) (s *jobs.Schedule, admitted bool, err error) {
	switch {
	case r.Part != nil:
		parent, err := t.Env.Table.Run(ctx, r.Parent)
		if err != nil || parent != nil && !parent.State.Final() {
			return nil, err == nil, err
		}
		r.Cancel("the end of run "+r.Parent, t.Env.Now())
		return nil, false, t.end(ctx, r)
	case r.OwedBySchedule():
		return t.admitSlot(ctx, r)
	case r.Schedule != "" && r.Origin != jobs.FromNative && r.State != jobs.Running:
		s, err = t.Env.Table.Schedule(ctx, r.Schedule)
	}
	return s, err == nil, err
}

func (t *task) admitSlot(ctx context.Context, r *jobs.Run) (*jobs.Schedule, bool, error) {
	s, timetable, err := dispatch.ScheduleOf(ctx, t.Env, r)
	if err != nil {
		return nil, false, err
	}
	now := t.Env.Now()
	if s != nil && timetable.Timetable == nil && s.NeedsTimetable(r, now) {
		return nil, false, table.ErrLookAgain // This process was frozen since the read.
	}
	if missed, err := t.missedRowOf(ctx, r, s, now); err != nil {
		return nil, false, err
	} else if missed != nil {
		// Written too, so that no backfill takes the slot out of it at the same moment.
		return nil, false, t.withdraw(ctx, r, table.PutRun(missed))
	}
	switch jobs.Admit(r, s, timetable, now) {
	case jobs.Withdrawn:
		return nil, false, t.withdraw(ctx, r)
	case jobs.Ended:
		return nil, false, t.end(ctx, r)
	case jobs.Deferred:
		return nil, false, cmp.Or[error](t.Env.Table.Save(ctx, table.PutRun(r)), table.ErrLookAgain)
	}
	return s, true, nil
}

func (t *task) withdraw(ctx context.Context, r *jobs.Run, with ...table.Op) error {
	if err := t.Env.Table.Save(ctx, append(with, table.DropRun(r))...); err != nil {
		return err
	}
	r.State = jobs.Skipped
	return gate.Leave(ctx, t.Env, r)
}

// missedRowOf returns the row that counts r's slot, if a slow pass staged r after that was given up.
func (t *task) missedRowOf(ctx context.Context, r *jobs.Run, s *jobs.Schedule, now jobs.Time) (*jobs.Run, error) {
	switch {
	case r.TakenAt != 0:
		return nil, nil
	case s == nil:
	case !s.Delayed && s.Due != 0 && s.Behind(now) && r.Slot >= s.Next:
		// A pass may be about to give it up. Once the cursor is past it, none can.
		return nil, cmp.Or(dispatch.Stage(ctx, t.Env, s), table.ErrLookAgain)
	case !s.MayHaveMissed(r.Slot, now):
		return nil, nil
	}
	return t.Env.Table.MissedOver(ctx, jobs.Series(r.Schedule), r.Slot)
}

// awaitDeploy holds a run of a job that this worker does not know. The dispatcher offers it again.
func (t *task) awaitDeploy(ctx context.Context, r *jobs.Run, job string) error {
	reason := fmt.Sprintf("waiting for a deploy that defines job %q", job)
	if r.Waiting == reason {
		return nil
	}
	before := *r
	r.Hold("", reason, t.Env.Now())
	t.Env.Log.WarnContext(ctx, "a run is "+reason, "run", r.ID)
	if err := t.Env.Table.Save(ctx, table.PutRun(r)); err != nil {
		return err
	}
	return gate.Leave(ctx, t.Env, &before)
}

// rules lists the gates that the run's next attempt must pass.
func (t *task) rules(r *jobs.Run, s *jobs.Schedule, handler *Handler) (rules []gate.Rule) {
	if r.State == jobs.Running || r.Part != nil {
		return nil // It has its seats, or works under its parent's.
	}
	if rule, applies := t.overlapRule(r, s); applies {
		rules = append(rules, rule)
	}
	key := ""
	if handler.Key != nil {
		key = handler.Key(r.Args)
	}
	for _, limit := range handler.Job.Limits(key) {
		rules = append(rules, gate.Rule{Limit: limit})
	}
	return rules
}

func (t *task) overlapRule(r *jobs.Run, s *jobs.Schedule) (rule gate.Rule, applies bool) {
	rule = gate.Rule{Limit: jobs.Limit{Gate: r.OverlapGate(), Max: 1, WholeRun: true}, Previous: t.previous}
	if s != nil {
		rule.Overlap = s.Overlap
		rule.InOrder = r.Origin == jobs.FromBackfill || r.OwedBySchedule() && (s.Overlap == jobs.OverlapQueue || s.CatchUp == jobs.CatchUpAll)
	}
	return rule, rule.Gate != "" && (rule.Overlap != jobs.OverlapAllow || r.Belated && r.OwedBySchedule())
}

func (t *task) skip(ctx context.Context, r *jobs.Run, s *jobs.Schedule) error {
	r.End(jobs.Skipped, "another run of its schedule was unfinished", t.Env.Now())
	err := t.end(ctx, r)
	if err == nil && s != nil {
		timetable, timetableErr := t.Env.Table.Timetable(ctx, s)
		if timetableErr != nil || !timetable.Frequent(r.Slot) {
			t.Env.Meter(notify.SkippedSlots, 1)
		}
	}
	return err
}

// end saves a run that became final without a lease.
func (t *task) end(ctx context.Context, r *jobs.Run) error {
	if err := t.Env.Table.Save(ctx, table.PutRun(r)); err != nil {
		return err
	}
	t.observe(r)
	return t.settle(ctx, r)
}

// letGo follows the saved end of a claim.
func (t *task) letGo(ctx context.Context, r *jobs.Run) error {
	switch {
	case r.State.Final():
		return t.settle(ctx, r)
	case r.State == jobs.Running && r.Fan != nil:
		return table.ErrLookAgain // Its partitions may have ended while it was leased.
	case r.State == jobs.Retrying:
		return errors.Join(gate.Leave(ctx, t.Env, r), t.snooze(ctx, r, r.Wake))
	}
	return t.snooze(ctx, r, r.Wake)
}
