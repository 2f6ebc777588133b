package gate

import (
	"context"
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
