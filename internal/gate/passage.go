package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// passage is one run's way through one gate.
type passage struct {
	env    *engine.Env
	run    *jobs.Run
	rule   Rule
	waiter *jobs.Waiter
	// outdated means that someone else has written the run.
	outdated bool
}

func (p *passage) try(ctx context.Context) (Result, error) {
	v, err := look(ctx, p.env, p.rule.Gate)
	if err != nil {
		return 0, err
	}
	v.gate.Limit = p.rule.Limit
	if p.rule.WholeRun && len(v.line) > 0 {
		p.run.Awaited = true // Saved with its seat.
	}
	if slices.Contains(v.gate.Seats, p.rule.SeatFor(p.run)) {
		p.leaveLine(ctx, v)
		return Entered, nil
	}
	v.gate.Vacate(p.run)
	now := p.env.Now()
	if free, _ := v.gate.Free(now); v.single() || free <= len(v.line) && now.Sub(v.gate.AuditedAt) > jobs.Overdue {
		if err := v.audit(ctx, p.rule.Previous); err != nil {
			return 0, err
		}
	}
	if p.rule.WholeRun {
		if refused, err := p.clash(ctx, v); refused || err != nil {
			return Refused, err
		}
	}
	free, _ := v.gate.Free(now)
	ahead, _, err := v.heads(ctx, free, p.waiter.Place)
	if err != nil {
		return 0, err
	}
	var earlier *jobs.Run
	if len(ahead) < free {
		if earlier, err = p.predecessor(ctx); err != nil {
			return 0, err
		}
		if earlier == nil {
			v.gate.Enter(p.run, p.env.Now())
			if err := v.save(ctx); err != nil {
				return 0, err
			}
			p.leaveLine(ctx, v)
			return Entered, nil
		}
	}
	if err := p.joinLine(ctx, v); err != nil {
		return Waiting, err
	}
	if earlier != nil {
		return Waiting, await(ctx, p.env, earlier)
	}
	if v.audited && !v.single() {
		if err := v.save(ctx); err != nil {
			return 0, err
		}
	}
	return Waiting, v.call(ctx)
}

// clash applies the overlap policy to the last holder of a schedule's gate.
func (p *passage) clash(ctx context.Context, v *view) (refused bool, err error) {
	if len(v.holders) == 0 {
		return false, nil
	}
	switch holder := v.holders[0]; p.rule.Overlap.Resolve(p.run, p.run.Wake, holder) {
	case jobs.SkipSelf:
		return true, nil
	case jobs.CancelHolder:
		epoch := holder.Epoch()
		holder, err = p.env.Table.UpdateRun(ctx, holder, func(r *jobs.Run) bool {
			return r.Epoch() == epoch && r.Cancel("the later run "+p.run.ID, p.env.Now())
		})
		if err != nil || holder == nil || !holder.State.Final() {
			return false, err
		}
		if err := p.env.Wake(ctx, holder); err != nil {
			return false, err
		}
		return false, table.ErrLookAgain
	default:
		return false, nil
	}
}

// predecessor returns an earlier slot that must go first and has yet to start, if there is one.
func (p *passage) predecessor(ctx context.Context) (*jobs.Run, error) {
	if !p.rule.InOrder {
		return nil, nil
	}
	return p.env.Table.FindBefore(ctx, p.run.ID,
		func(r *jobs.Run) bool { return r.Precedes(p.run) },
		func(r *jobs.Run) bool { return r.WentAhead(p.run) })
}

// joinLine makes sure that the run is in line and can be called.
// If it had to write, it asks for another look.
func (p *passage) joinLine(ctx context.Context, v *view) (err error) {
	now, arriving := p.env.Now(), p.run.Gate != v.name
	if arriving {
		p.run.Hold(v.name, p.reason(), now)
		p.run.Route, p.run.Awaited = p.rule.Route, p.run.Awaited || p.rule.WholeRun
		if err := p.env.Table.Save(ctx, table.PutRun(p.run)); err != nil {
			p.outdated = table.IsOutdated(err)
			return err
		}
	}
	w := jobs.WaiterFor(p.run)
	if i := slices.IndexFunc(v.line, func(other *jobs.Waiter) bool { return other.Place == w.Place }); i >= 0 {
		w = v.line[i]
	} else if len(v.line) >= lineRead {
		if w, err = p.env.Table.Waiter(ctx, v.name, w); err != nil {
			return err
		}
	}
	if !arriving && w.Rev != 0 && (w.CalledFor == 0 || w.CalledFor > now) {
		return nil
	}
	w.CalledFor = 0
	if err := p.env.Table.Save(ctx, table.PutWaiter(v.name, w)); err != nil {
		return err
	}
	return table.ErrLookAgain
}

// leaveLine gives up the run's place, if it has one, and passes the call on.
// A failure only delays others, so it does not hold this run back.
func (p *passage) leaveLine(ctx context.Context, v *view) {
	if p.run.Gate != v.name {
		return
	}
	err := table.Retry(func() error {
		w, err := p.env.Table.Waiter(ctx, v.name, p.waiter)
		if err != nil || w.Rev == 0 {
			return err
		}
		return p.env.Table.Save(ctx, table.DropWaiter(v.name, w))
	})
	if err == nil && !v.single() {
		err = advance(ctx, p.env, v.name, p.run)
	}
	p.env.Defer(ctx, "call the next run in line", err)
}

func (p *passage) reason() string {
	switch limit := p.rule.Limit; {
	case limit.WholeRun:
		return "waiting for an earlier run of its schedule"
	case limit.Per > 0:
		return fmt.Sprintf("waiting for the job's rate of %d per %v", limit.Max, limit.Per)
	default:
		return fmt.Sprintf("waiting for the job's limit of %d at once", limit.Max)
	}
}
