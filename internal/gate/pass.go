package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// Result is what became of a run at a gate.
type Result int

// The results of [Pass].
const (
	// Entered runs go on. The seat is noted in the run, for its next write to save.
	Entered Result = iota
	// Waiting runs are saved and in line. They will be called.
	Waiting
	// Refused runs overlap another. The caller skips them.
	Refused
)

// Rule is a limit and, for a schedule's gate, what to do about overlap.
type Rule struct {
	jobs.Limit
	Overlap jobs.Overlap
	// InOrder makes a run wait for earlier slots even if their messages come later.
	InOrder bool
	// Previous, if set, is a run that was read a moment ago, and most likely had the seat last.
	Previous *jobs.Run
}

// Pass takes r through a gate. A conflict on r itself is the caller's to retry.
func Pass(ctx context.Context, env *engine.Env, r *jobs.Run, rule Rule) (result Result, err error) {
	if rule.WholeRun && slices.Contains(r.Seats, rule.Gate) {
		return Entered, nil
	}
	p := &passage{env: env, run: r, rule: rule, waiter: jobs.WaiterFor(r)}
	err = table.Retry(func() error {
		result, err = p.try(ctx)
		if p.outdated {
			return nil
		}
		return err
	})
	if p.outdated {
		return Waiting, table.ErrLookAgain
	}
	if err == nil && result == Entered && rule.Per == 0 && !slices.Contains(r.Seats, rule.Gate) {
		r.Seats = append(slices.Clip(r.Seats), rule.Gate)
	}
	return result, err
}

// Reserve seats r in its schedule's gate just before its time, so that [Pass] has nothing left to do.
// It does nothing if anyone else is there, or if the rule turns on which of two slots is the earlier.
func Reserve(ctx context.Context, env *engine.Env, r *jobs.Run, rule Rule) error {
	if rule.InOrder || rule.Overlap == jobs.OverlapReplace {
		return nil
	}
	v, err := look(ctx, env, rule.Gate)
	if err != nil || len(v.line) > 0 {
		return err
	}
	v.gate.Limit = rule.Limit
	if err := v.audit(ctx, rule.Previous); err != nil || len(v.gate.Seats) > 0 {
		return err
	}
	if len(v.holders) > 0 && rule.Overlap.Resolve(r, r.Wake, v.holders[0]) != jobs.TakeTurn {
		return nil
	}
	v.gate.Enter(r, env.Now())
	if err := v.save(ctx); err != nil {
		return err
	}
	r.Seats = append(slices.Clip(r.Seats), rule.Gate)
	return nil
}

// PassAll takes r through the gates in turn, up to the first that it does not enter.
// Once it has entered all, the caller's next write of r must be its claim.
func PassAll(ctx context.Context, env *engine.Env, r *jobs.Run, rules []Rule) (Result, error) {
	if len(rules) == 0 {
		return Entered, nil
	}
	names := make([]string, len(rules))
	for i, rule := range rules {
		names[i] = rule.Gate
	}
	route := r.Route.Via(names)
	if route.Changes != r.Route.Changes {
		if err := reroute(ctx, env, r, route); err != nil {
			return Waiting, err
		}
	}
	for _, rule := range rules {
		rule.Route = route
		if result, err := Pass(ctx, env, r, rule); err != nil || result != Entered {
			return result, err
		}
	}
	r.Route = route
	return Entered, nil
}

// reroute gives up the seats and the place that r has on its former route.
func reroute(ctx context.Context, env *engine.Env, r *jobs.Run, route jobs.Route) error {
	r.Route = route
	left := *r
	r.Gate, r.Waiting = "", ""
	if err := env.Table.Save(ctx, table.PutRun(r)); err != nil {
		return err
	}
	return Leave(ctx, env, &left)
}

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
