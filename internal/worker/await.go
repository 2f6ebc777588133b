package worker

import (
	"context"

	"github.com/belfry/belfry/internal/dispatch"
	"github.com/belfry/belfry/internal/gate"
	"github.com/belfry/belfry/internal/jobs"
)

// await sleeps until a message's time, and returns its run if there was time to read that beforehand.
// Nothing is decided early: the claim reads the schedule, and fails if the run has changed.
func (t *task) await(ctx context.Context, message jobs.Message) (*jobs.Run, error) {
	wait := message.At.Sub(t.Env.Now())
	if wait <= 0 || wait > longestSleep { // A message far ahead of its time is judged by its run instead.
		return nil, nil
	}
	if err := t.Env.Clock.Sleep(ctx, wait-jobs.Lead); err != nil {
		return nil, err
	}
	r, previous, err := t.Env.Table.RunAndPrevious(ctx, message.Run)
	t.previous = previous
	if err != nil || r == nil || t.reserveSeat(ctx, r) != nil {
		r = nil // The claim tries all of it again.
	}
	return r, t.Env.Clock.Sleep(ctx, message.At.Sub(t.Env.Now()))
}

// reserveSeat takes a slot that is about to start through its schedule's gate, if that is free.
func (t *task) reserveSeat(ctx context.Context, r *jobs.Run) error {
	if wait := r.Wake.Sub(t.Env.Now()); wait <= 0 || wait > jobs.Lead || !r.OwedBySchedule() {
		return nil
	}
	s, timetable, err := dispatch.ScheduleOf(ctx, t.Env, r)
	if err != nil || s == nil {
		return err
	}
	stands, _ := jobs.Stands(r, s, timetable, r.Wake)
	rule, applies := t.overlapRule(r, s)
	if !stands || !applies || s.WakeFor(r.Slot) > r.Wake || t.Handlers[s.Job] == nil {
		return nil
	}
	return gate.Reserve(ctx, t.Env, r, rule)
}
