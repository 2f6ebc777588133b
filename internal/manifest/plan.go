package manifest

import (
	"context"
	"errors"
	"slices"

	"github.com/belfry/belfry/internal/service"
)

// Options are those of [service.Declaration].
type Options struct{ Prune, Adopt bool }

// Plan checks the whole file against s, and changes nothing. Every fault comes back at once, as [*Faults].
func (f *File) Plan(ctx context.Context, s *service.Service, options Options) (*service.Plan, error) {
	if f.overwhelmed() {
		return nil, f.Err()
	}
	declaration, faults := f.Declaration, slices.Clone(f.faults)
	declaration.Prune, declaration.Adopt = options.Prune && len(faults) == 0, options.Adopt
	if options.Prune && declaration.Source == UnnamedSource {
		faults = append(faults, Fault{0, "piped input has no path to tell its schedules from those of others; to prune, add a top-level `source: NAME`"})
	}
	plan, err := s.Plan(ctx, declaration)
	refused, ok := errors.AsType[service.Faults](err)
	if err != nil && !ok {
		return nil, err
	}
	for _, fault := range refused {
		if fault.Index < 0 {
			faults = append(faults, (&entry{kind: fault.Kind, name: fault.Name}).fault(0, fault.Problem))
		} else if e := f.entries[fault.Kind][fault.Index]; !e.faulted[fault.Field] {
			faults = append(faults, e.fault(e.lineOf(fault.Field), fault.Problem))
		}
	}
	if err == nil && !f.listsSchedules && slices.ContainsFunc(plan.Diffs, func(d service.Diff) bool { return d.Action == service.Delete && d.Kind == service.KindSchedule }) {
		faults = append(faults, Fault{0, "the file has no list of schedules, so it may be cut short; if you mean to delete them all, write `schedules: []`"})
	}
	if len(faults) > 0 {
		return nil, newFaults(f.name, faults...)
	}
	return plan, nil
}
