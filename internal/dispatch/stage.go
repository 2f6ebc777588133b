package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// Stage creates and sends the schedules' runs up to the look-ahead, and then moves
// their cursors. Dying at any point, or racing another Stage, repeats only work.
// The schedules are left as they were saved.
func Stage(ctx context.Context, env *engine.Env, schedules ...*jobs.Schedule) error {
	calendars, err := env.Table.CalendarsOf(ctx, schedules...)
	if err != nil {
		return err
	}
	if len(schedules) > 1 { // Or each would find the cache of jobs cold, and read them all.
		if _, err := env.Table.Job(ctx, schedules[0].Job, env.Now()); err != nil {
			return err
		}
	}
	plans := make([]plan, len(schedules))
	createErr := engine.Each(len(plans), func(i int) error {
		plans[i].width = max(1, engine.Parallel/len(plans))
		if err := plans[i].create(ctx, env, schedules[i], calendars); err != nil {
			plans[i].moved = nil
			return fmt.Errorf("stage schedule %q: %w", schedules[i].Name, err)
		}
		return nil
	})
	var runs []*jobs.Run
	for _, p := range plans {
		runs = append(runs, p.runs...)
	}
	// With the cursor unmoved, the next pass sends them again before they are due.
	if err := env.Wake(ctx, runs...); err != nil {
		return err
	}
	return errors.Join(createErr, engine.Each(len(plans), func(i int) error {
		if plans[i].moved == nil {
			return nil
		}
		_, err := moveCursor(ctx, env, schedules[i], plans[i].moved)
		return err
	}))
}

// plan is what staging one schedule has left to do.
type plan struct {
	// width is its share of the requests in flight.
	width int
	runs  []*jobs.Run
	// moved is the schedule with its new cursor, or nil if that needs no write.
	moved *jobs.Schedule
}

func (p *plan) create(ctx context.Context, env *engine.Env, s *jobs.Schedule, calendars table.Calendars) error {
	if s.Due == 0 || s.Due > env.Now() {
		return nil
	}
	timetable, err := calendars.Timetable(s)
	if err != nil {
		return err
	}
	job, err := env.Table.JobOrBare(ctx, s.Job, env.Now())
	if err != nil {
		return err
	}
	if s.Delayed {
		return p.createDelayed(ctx, env, s, job, timetable)
	}
	careful := false
	return table.Retry(func() error {
		now, moved := env.Now(), *s
		var existing []*jobs.Run
		if careful = careful || s.Behind(now); careful && s.Next != 0 {
			const leftBehind = 4 * jobs.MaxCatchUp
			if existing, err = env.Table.SlotsFrom(ctx, s.Series(), s.Next, leftBehind); err != nil {
				return err
			}
		}
		careful = true
		// Rows that a dead pass left may never have been sent.
		p.runs = slices.DeleteFunc(slices.Clone(existing), func(r *jobs.Run) bool { return !r.OwedBySchedule() && !r.FollowUp })
		err := engine.Each(len(p.runs), func(i int) (err error) {
			if r := p.runs[i]; r.Timing != s.Timing && timetable.Has(r.Slot) {
				_, err = confirm(ctx, env, r, s.Timing)
			}
			return err
		})
		if err != nil {
			return err
		}
		rows := moved.Plan(job, timetable, existing, now)
		for p.moved = nil; len(rows) > 0 && rows[0].State == jobs.Missed; rows = rows[1:] {
			past := *s
			past.GiveUp(rows[0], timetable, env.Now())
			if saved, err := moveCursor(ctx, env, s, &past, table.PutRun(rows[0])); !saved {
				return err
			}
			p.runs, moved.Rev, moved.MissedThrough = append(p.runs, rows[0]), s.Rev, s.MissedThrough
		}
		if moved.Next != s.Next || moved.Due != s.Due {
			p.moved = &moved
		}
		return p.createSlots(ctx, env, rows)
	})
}

// moveCursor saves moved in place of s, together with any write of a run. A conflict on that
// run is the caller's to retry. Whoever has changed s meanwhile stages it instead.
func moveCursor(ctx context.Context, env *engine.Env, s, moved *jobs.Schedule, with ...table.Op) (saved bool, err error) {
	err = env.Table.Save(ctx, append([]table.Op{table.PutSchedule(moved)}, with...)...)
	if _, onRun := table.RivalRun(err); onRun {
		return false, err
	} else if err != nil {
		return false, table.UnlessConflict(err)
	}
	*s = *moved
	return true, nil
}

// createSlots sends the first slot ahead alone, as another pass's missed row would start there.
func (p *plan) createSlots(ctx context.Context, env *engine.Env, slots []*jobs.Run) error {
	for _, batch := range [][]*jobs.Run{slots[:min(1, len(slots))], slots[min(1, len(slots)):]} {
		err := engine.EachBy(p.width, len(batch), func(i int) (err error) {
			batch[i], err = createSlot(ctx, env, batch[i])
			return err
		})
		if p.runs = append(p.runs, batch...); err != nil {
			return err
		}
	}
	return nil
}

// createSlot returns the slot's run if that needs a message.
func createSlot(ctx context.Context, env *engine.Env, r *jobs.Run) (*jobs.Run, error) {
	for {
		existing, err := env.Table.CreateRun(ctx, r)
		switch {
		case err != nil:
			return nil, err
		case existing == nil:
			return r, nil
		case existing.Through > existing.Slot:
			return nil, table.ErrLookAgain
		}
		existing, err = confirm(ctx, env, existing, r.Timing)
		switch {
		case err != nil:
			return nil, err
		case existing == nil:
			continue
		case existing.OwedBySchedule():
			return existing, nil
		}
		return nil, nil
	}
}

// confirm stamps a run that is already staged. The write also stops a worker
// that read the schedule before it changed, and may be about to withdraw the run.
func confirm(ctx context.Context, env *engine.Env, r *jobs.Run, timing uint64) (*jobs.Run, error) {
	return env.Table.UpdateRun(ctx, r, func(r *jobs.Run) bool {
		r.Stamp(timing)
		return r.OwedBySchedule()
	})
}

// createDelayed saves a fixed delay's next slot before it creates the run, since
// two passes need not choose the same one.
func (p *plan) createDelayed(ctx context.Context, env *engine.Env, s *jobs.Schedule, job *jobs.Job, timetable jobs.Timetable) error {
	for s.Due != 0 {
		var current *jobs.Run
		var err error
		if s.Next != 0 {
			if current, err = env.Table.Run(ctx, jobs.SlotID(s.Series(), s.Next)); err != nil {
				return err
			}
		}
		now, moved := env.Now(), *s
		if moved.PlanDelay(timetable, current, now) {
			var fence []table.Op
			if current != nil && current.State == jobs.Scheduled && moved.Next != s.Next {
				fence = append(fence, table.PutRun(current)) // This stops a claim that has admitted it already.
			}
			if saved, err := moveCursor(ctx, env, s, &moved, fence...); !saved && !table.IsConflict(err) {
				return err
			}
			continue
		}
		if current == nil && s.Next != 0 && s.Next <= now.Add(jobs.LookAhead) {
			return p.createSlots(ctx, env, []*jobs.Run{s.NewRun(job, s.Next, now)})
		}
		break
	}
	return nil
}
