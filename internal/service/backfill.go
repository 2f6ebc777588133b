package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/dispatch"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// BackfillRequest asks for the past slots of a schedule from From to To, inclusive.
type BackfillRequest struct {
	From, To time.Time
	// Force allows slots that are older than history, which cannot tell whether they ran.
	Force bool
	// DryRun only lists the slots.
	DryRun bool
	// Progress, if set, is told how many runs are made. It may be called concurrently.
	Progress func(done, total int)
}

// BackfillSlot is one slot of a backfill.
type BackfillSlot struct {
	Slot time.Time `json:"slot"`
	Run  string    `json:"run"`
	// Was is the slot's state in history, or empty if it has none.
	Was jobs.State `json:"was"`
	// Runs is false for a slot that is left alone, as it has been run or is about to be.
	Runs bool `json:"runs"`
}

// Backfill runs, in order, the slots that were missed or skipped or have no record. Repeating it is safe.
func (s *Service) Backfill(ctx context.Context, name string, request BackfillRequest) ([]BackfillSlot, error) {
	b := &backfill{Service: s, request: request, wanted: map[jobs.Time]bool{}}
	if err := b.prepare(ctx, name); err != nil {
		return nil, err
	}
	if len(b.slots) == 0 {
		return []BackfillSlot{}, nil
	}
	rows, err := b.rows(ctx)
	if err != nil {
		return nil, err
	}
	plan, total := b.plan(rows)
	if request.DryRun || total == 0 {
		return plan, nil
	}
	return plan, b.run(ctx, rows, total)
}

type backfill struct {
	*Service
	request   BackfillRequest
	schedule  *jobs.Schedule
	job       *jobs.Job
	timetable jobs.Timetable
	slots     []jobs.Time
	// wanted holds the slots that the plan says will run.
	wanted map[jobs.Time]bool
}

func (b *backfill) prepare(ctx context.Context, name string) (err error) {
	from, to, now := jobs.At(b.request.From), jobs.At(b.request.To), b.Env.Now()
	if b.schedule, err = b.Service.schedule(ctx, name); err != nil {
		return err
	}
	if b.job, err = b.Service.job(ctx, b.schedule.Job); err != nil {
		return err
	}
	if b.timetable, err = b.Env.Table.Timetable(ctx, b.schedule); err != nil {
		return err
	}
	switch {
	case from == 0 || to == 0:
		return jobs.Invalid("from", "a backfill needs both from and to")
	case to < from:
		return jobs.Invalid("to", "to %s is before from %s; swap them", to.Std().Format(time.RFC3339), from.Std().Format(time.RFC3339))
	case b.timetable.Delay() > 0:
		return jobs.Invalid("spec", "schedule %q is a fixed delay, which has no past slots; use `schedule trigger`", name)
	}
	for slot := b.timetable.After(from - 1); slot != 0 && slot <= min(to, now); slot = b.timetable.After(slot) {
		if b.slots = append(b.slots, slot); len(b.slots) > jobs.MaxBackfill {
			return jobs.Invalid("to", "the range holds more than the limit of %d slots; end it before %s", jobs.MaxBackfill, slot.Std().Format(time.RFC3339))
		}
	}
	if len(b.slots) > 0 && now.Sub(b.slots[0]) > b.job.Kept() && !b.request.Force {
		return jobs.Invalid("force", "history lasts %s, so it cannot tell whether slot %s has run; start later, or pass --force to run it anyway",
			FormatDuration(b.job.Kept()), b.slots[0].Std().Format(time.RFC3339))
	}
	if b.request.DryRun || b.schedule.Next > now {
		return nil
	}
	return dispatch.Stage(ctx, b.Env, b.schedule) // So that catch-up has had its say.
}

// rows reads, in order, what history has for the slots.
func (b *backfill) rows(ctx context.Context) ([]*jobs.Run, error) {
	return b.Env.Table.SlotsBetween(ctx, b.schedule.Series(), b.slots[0], b.slots[len(b.slots)-1])
}

func reopens(state jobs.State) bool { return state == jobs.Missed || state == jobs.Skipped }

// unclaimed reports whether r is a staged slot that a claim may yet give up or withdraw.
func unclaimed(r *jobs.Run) bool { return r.OwedBySchedule() && r.TakenAt == 0 }

func (b *backfill) plan(rows []*jobs.Run) (plan []BackfillSlot, total int) {
	var missedThrough jobs.Time
	for _, slot := range b.slots {
		entry := BackfillSlot{Slot: slot.Std(), Run: jobs.SlotID(b.schedule.Series(), slot)}
		for ; len(rows) > 0 && rows[0].Slot <= slot; rows = rows[1:] {
			if missedThrough = max(missedThrough, rows[0].Through); rows[0].ID == entry.Run && (slot > missedThrough || !unclaimed(rows[0])) {
				entry.Was = rows[0].State
			}
		}
		if entry.Was == "" && slot <= missedThrough {
			entry.Was = jobs.Missed
		}
		if entry.Runs = entry.Was == "" || reopens(entry.Was); entry.Runs {
			b.wanted[slot] = true
			total++
		}
		plan = append(plan, entry)
	}
	return plan, total
}

// run gives each slot a row of its own before it splits the missed rows that covered them,
// and sends last, so that no slot is ever unaccounted for and all are in line before any starts.
func (b *backfill) run(ctx context.Context, rows []*jobs.Run, total int) error {
	var runs []*jobs.Run
	var done atomic.Int64
	err := table.Retry(func() (err error) {
		// Missed rows can be folded together meanwhile, so it looks until none is left to open.
		for closed := b.closed(rows); len(closed) > 0; closed = b.closed(rows) {
			opened := make([]*jobs.Run, len(closed))
			err = engine.Each(len(closed), func(i int) (err error) {
				if opened[i], err = b.open(ctx, closed[i]); b.request.Progress != nil {
					b.request.Progress(min(int(done.Add(1)), total), total)
				}
				return err
			})
			if runs = append(runs, opened...); err != nil {
				return err
			}
			if rows, err = b.rows(ctx); err != nil {
				return err
			}
		}
		split, err := b.splitMissed(ctx, rows)
		if runs = append(runs, split...); err == nil {
			return nil
		}
		var readErr error
		rows, readErr = b.rows(ctx)
		return cmp.Or(readErr, err)
	})
	if err == nil && b.request.Progress != nil && int(done.Load()) < total {
		b.request.Progress(total, total)
	}
	b.wake(ctx, runs...)
	return errors.Join(err, b.Env.Table.Save(ctx, b.record(table.OfSchedule(b.schedule.Name),
		"backfilled from "+b.slots[0].Std().Format(time.RFC3339)+" to "+b.slots[len(b.slots)-1].Std().Format(time.RFC3339))))
}

// opens reports whether a slot's row is to be reopened. A row for many slots is left to splitMissed.
func (b *backfill) opens(r *jobs.Run) bool {
	return reopens(r.State) && r.Slots <= 1 || b.wanted[r.Slot] && unclaimed(r)
}

// closed lists the slots that have yet to be opened.
func (b *backfill) closed(rows []*jobs.Run) []jobs.Time {
	done := map[jobs.Time]bool{}
	for _, r := range rows {
		done[r.Slot] = !b.opens(r)
	}
	return slices.DeleteFunc(slices.Clone(b.slots), func(slot jobs.Time) bool { return done[slot] })
}

// open returns the slot's run if it needs a message.
func (b *backfill) open(ctx context.Context, slot jobs.Time) (*jobs.Run, error) {
	now := b.Env.Now()
	r := jobs.NewRun(jobs.SlotID(b.schedule.Series(), slot), b.job, jobs.FromBackfill, slot, slot, now)
	r.Schedule, r.Belated = b.schedule.Name, true
	b.schedule.Furnish(r)
	r.Record(b.Actor, "backfilled", now)
	existing, err := b.Env.Table.CreateRun(ctx, r)
	if err != nil {
		return nil, err
	}
	r, err = b.Env.Table.UpdateRun(ctx, cmp.Or(existing, r), func(r *jobs.Run) bool {
		if !b.opens(r) {
			return false
		}
		b.reopen(r)
		return true
	})
	if r == nil || r.State != jobs.Scheduled {
		return nil, err
	}
	return r, err
}

func (b *backfill) reopen(r *jobs.Run) {
	r.Origin, r.Queue = jobs.FromBackfill, b.job.Queue
	r.Reopen(b.Actor, "backfilled", b.Env.Now())
	b.schedule.Furnish(r)
}

// splitMissed takes the backfilled slots out of the rows that stand for many.
func (b *backfill) splitMissed(ctx context.Context, rows []*jobs.Run) (reopened []*jobs.Run, err error) {
	first := b.slots[0]
	for _, r := range rows {
		if r.Slots <= 1 || r.Through < first {
			continue
		}
		before, after := r.Without(first, b.slots[len(b.slots)-1], b.timetable)
		if before == r {
			continue
		}
		for after != nil { // An interrupted backfill may have left runs there.
			taken, err := b.Env.Table.Run(ctx, after.ID)
			if err != nil {
				return reopened, err
			}
			if taken == nil {
				break
			}
			after = after.AfterFirst(b.timetable)
		}
		if before == nil {
			b.reopen(r)
		}
		ops := []table.Op{table.PutRun(cmp.Or(before, r))}
		if after != nil {
			ops = append(ops, table.PutRun(after))
		}
		if err := b.Env.Table.Save(ctx, ops...); err != nil {
			return reopened, err
		}
		if before == nil {
			reopened = append(reopened, r)
		}
	}
	return reopened, nil
}
