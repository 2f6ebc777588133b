// Package gate keeps runs within a limit, with a line for those that must wait.
//
// No wake-up is lost, because both sides write before they read: a run joins the
// line and then looks again, and one that leaves records that and then reads the line.
// A schedule's line is nearly always empty, so there a waiter also marks the run that
// it waits for, and only a marked run reads the line.
package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// view is a gate as one read found it.
type view struct {
	env  *engine.Env
	name string
	gate *jobs.Gate
	line []*jobs.Waiter
	// holders is the runs that an audit found seated, or done with their seats.
	holders []*jobs.Run
	audited bool
}

// lineRead is how much of a line is read, and so the most runs that one call wakes.
const lineRead = 64

func look(ctx context.Context, env *engine.Env, name string) (*view, error) {
	gate, line, err := env.Table.Gate(ctx, name, lineRead)
	return &view{env: env, name: name, gate: gate, line: line}, err
}

// single reports whether the gate has one seat. That is never freed by a write
// of its own: whoever comes next sees that its run is done.
func (v *view) single() bool { return v.gate.Limit.Max <= 1 && v.gate.Limit.Per == 0 }

// audit frees, in this view, the seats of runs that are done with them.
// known, which may be nil or out of date, spares a read if it shows that the one holder has ended.
func (v *view) audit(ctx context.Context, known *jobs.Run) (err error) {
	ids := make([]string, len(v.gate.Seats))
	for i, seat := range v.gate.Seats {
		ids[i] = seat.Run
	}
	if len(ids) == 0 {
		return nil
	}
	if known != nil && known.State.Final() && len(ids) == 1 && v.gate.Seats[0] == v.gate.Limit.SeatFor(known) {
		v.holders = []*jobs.Run{known}
	} else if v.holders, err = v.env.Table.Runs(ctx, ids...); err != nil {
		return err
	}
	var kept []jobs.Seat
	for i, seat := range v.gate.Seats {
		if !seat.Vacated(v.holders[i]) {
			kept = append(kept, seat)
		}
	}
	v.gate.Seats, v.audited = kept, true
	if !v.single() {
		v.gate.AuditedAt = v.env.Now()
	}
	return nil
}

func (v *view) save(ctx context.Context) error {
	return v.env.Table.Save(ctx, table.PutGate(v.name, v.gate, v.env.Now()))
}

// heads returns up to n runs that wait ahead of a place, or of everyone if that
// is empty. It clears from the line those that have left.
func (v *view) heads(ctx context.Context, n int, place string) (waiters []*jobs.Waiter, runs []*jobs.Run, err error) {
	rest := v.line
	if i := slices.IndexFunc(rest, func(w *jobs.Waiter) bool { return place != "" && w.Place >= place }); i >= 0 {
		rest = rest[:i]
	}
	cutShort, cleared := len(rest) >= lineRead, false
	for len(rest) > 0 && len(runs) < n {
		batch := rest[:min(len(rest), n-len(runs))]
		rest = rest[len(batch):]
		ids := make([]string, len(batch))
		for i, w := range batch {
			ids[i] = w.Run
		}
		found, err := v.env.Table.Runs(ctx, ids...)
		if err != nil {
			return nil, nil, err
		}
		for i, r := range found {
			if jobs.WaitsAt(r, v.name) && jobs.WaiterFor(r).Place == batch[i].Place {
				waiters, runs = append(waiters, batch[i]), append(runs, r)
				continue
			}
			cleared = true
			if err := v.env.Table.Save(ctx, table.DropWaiter(v.name, new(*batch[i]))); err != nil {
				return nil, nil, err
			}
		}
	}
	if len(runs) < n && cutShort && cleared {
		return nil, nil, table.ErrLookAgain
	}
	return waiters, runs, nil
}

// call wakes as many waiters as there is room for or, at a rate gate, the first for when there will be.
func (v *view) call(ctx context.Context) error {
	if v.gate.Limit.WholeRun && len(v.gate.Seats) > 0 {
		return await(ctx, v.env, v.holders[0])
	}
	now := v.env.Now()
	free, at := v.gate.Free(now)
	if at != 0 {
		free = 1
	}
	at = min(max(at, now), now.Add(jobs.MaxDelay))
	waiters, runs, err := v.heads(ctx, free, "")
	if err != nil {
		return err
	}
	var calls []engine.Call
	for i, w := range waiters {
		if now < w.CalledFor.Add(jobs.Overdue) {
			continue
		}
		w.CalledFor = at
		// A conflict means that someone else called it, or that it is awake and will look again.
		if err = v.env.Table.Save(ctx, table.PutWaiter(v.name, w)); err == nil {
			calls = append(calls, engine.Call{Run: runs[i], At: at})
		} else if err = table.UnlessConflict(err); err != nil {
			break
		}
	}
	if sendErr := v.env.Send(ctx, calls...); sendErr != nil {
		return sendErr
	}
	return err
}

// await makes sure that r's end calls its schedule's line. If it had to write, it asks for another look.
func await(ctx context.Context, env *engine.Env, r *jobs.Run) error {
	if r.Awaited {
		return nil
	}
	_, err := env.Table.UpdateRun(ctx, r, func(r *jobs.Run) bool {
		unmarked := !r.Awaited
		r.Awaited = true
		return unmarked
	})
	return cmp.Or(err, table.ErrLookAgain)
}

// Leave frees what r is done with at every gate that it has touched, and calls
// whoever is next. The caller has already saved the end of r or of its attempt.
func Leave(ctx context.Context, env *engine.Env, r *jobs.Run) error {
	names := append(slices.Clone(r.Seats), r.Gate, r.OverlapGate())
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name == "" || name == r.OverlapGate() && (!r.State.Final() || !r.Awaited) {
			continue
		}
		if err := advance(ctx, env, name, r); err != nil {
			return err
		}
	}
	return nil
}

// advance frees any seat that r is done with, and moves the line on.
func advance(ctx context.Context, env *engine.Env, name string, r *jobs.Run) error {
	return table.Retry(func() error {
		v, err := look(ctx, env, name)
		if err != nil {
			return err
		}
		if !v.single() && v.gate.Vacate(r) {
			if err := v.save(ctx); err != nil {
				return err
			}
			if v, err = look(ctx, env, name); err != nil {
				return err
			}
		}
		if len(v.line) == 0 {
			return nil
		}
		if v.single() {
			if err := v.audit(ctx, nil); err != nil {
				return err
			}
		}
		return v.call(ctx)
	})
}
