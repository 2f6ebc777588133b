package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/belfry/belfry/bench/trial"
)

// workload is one comparison of Belfry with its peers.
type workload struct {
	name, title, method string
	size                int
	systems             []system
	// tenfold is the systems that also run ten times the size. More would take too long.
	tenfold []system
	columns []string
	cells   func(*outcome) []string
	// cost is the figure that ten times the size may raise twelvefold.
	cost    func(*outcome) float64
	targets func(base, tenfold outcomes) []target
}

type outcomes map[system]*outcome

func (o options) selects(w workload) bool {
	return (o.workload == "" || o.workload == w.name) &&
		(o.system == "" || slices.ContainsFunc(w.systems, func(s system) bool { return s.name == o.system }))
}

func (b *bench) compare(ctx context.Context, w workload) error {
	heading(w.title)
	paragraph(w.method)
	base, tenfold, err := b.tryAll(ctx, w)
	header(slices.Concat([]string{"System", "Size"}, w.columns, []string{"Peak memory"})...)
	for _, all := range []outcomes{base, tenfold} {
		for _, s := range w.systems {
			if o := all[s]; o != nil {
				row(slices.Concat([]string{s.title, sprintf("%d", o.Size)}, w.cells(o), []string{memoryOf(s, o)})...)
			}
		}
	}
	targets := w.targets(base, tenfold)
	for _, s := range w.systems {
		if !s.peer() && base[s] != nil && tenfold[s] != nil {
			targets = append(targets, target{what: s.title + ": time at ten times the size", got: w.cost(tenfold[s]) / w.cost(base[s]), bound: 12, suffix: "×", atMost: true})
		}
	}
	printTargets(targets)
	return err
}

func memoryOf(s system, o *outcome) string {
	if s.postgres {
		return megabytes(o.peakMB) + " and PostgreSQL"
	}
	return megabytes(o.peakMB)
}

// tryAll takes the systems and sizes in turn, since a machine's speed drifts. It leaves out a system that fails.
func (b *bench) tryAll(ctx context.Context, w workload) (base, tenfold outcomes, err error) {
	baseTries, tenfoldTries := tries{}, tries{}
	try := func(tried tries, s system, size, seconds int) {
		if w.name == trial.Lateness {
			seconds = b.seconds
		}
		o, failure := b.try(ctx, s, trial.Trial{System: s.name, Workload: w.name, Size: size, Seconds: seconds})
		if err = errors.Join(err, failure); failure == nil {
			tried[s] = append(tried[s], o)
		}
	}
	for round := range b.rounds {
		for _, s := range w.systems {
			// The Java systems are too slow to repeat.
			if b.system != "" && b.system != s.name || round > 0 && s.program == "" || ctx.Err() != nil {
				continue
			}
			try(baseTries, s, cmp.Or(b.size, w.size), b.limit)
			if b.size == 0 && slices.Contains(w.tenfold, s) && (round == 0 || !s.peer()) {
				try(tenfoldTries, s, 10*w.size, max(b.limit/2, 1))
			}
		}
	}
	return baseTries.medians(w), tenfoldTries.medians(w), err
}

type tries map[system][]*outcome

func (t tries) medians(w workload) outcomes {
	medians := outcomes{}
	for s, tried := range t {
		slices.SortFunc(tried, func(a, b *outcome) int { return cmp.Compare(w.cost(a), w.cost(b)) })
		medians[s] = tried[len(tried)/2]
	}
	return medians
}
