package main

import (
	"math"

	"github.com/belfry/belfry/bench/trial"
)

var workloads = []workload{burst, lateness, chunks}

var burst = workload{
	name: trial.Burst, title: "A burst of no-op runs due at one instant", size: 10_000,
	method: `The timed span is from the slot until the last completion is durable. Making the schedules is outside it for every system.

- Belfry makes each run and moves its schedule on ahead of the slot: that staging is outside the span. Claiming, the overlap check and history are inside, with cold caches, except that the first 1,000 runs are read and make that check just before the slot. "With staging" is a separate burst, with no history yet, in which the dispatcher first sees the schedules at the slot. The batching queue takes 100 runs at a time.
- River has no stored schedules, so it runs one-off jobs. Its staging is their bulk insert, which "with staging" adds. It has 2,000 workers, a 1 ms fetch cooldown and a 10 ms poll. SQLite is in WAL mode with full sync.
- Quartz, clustered on PostgreSQL with 50 threads and batches of 50, moves each cron trigger on inside the span, and keeps no history.`,
	systems: []system{belfryDefault, belfryBatch, riverSQLite, riverPostgres, quartz},
	tenfold: []system{belfryDefault, belfryBatch, riverPostgres},
	columns: []string{"Time", "Completions a second", "Staging", "A second, with staging"},
	cells: func(o *outcome) []string {
		staging := "–"
		if o.Staging > 0 {
			staging = sprintf("%.2f s", o.Staging)
		}
		return []string{timeTaken(o), sprintf("%.0f", o.rate()), staging, sprintf("%.0f", float64(o.Done)/o.Whole)}
	},
	cost: fullTime,
	targets: func(base, tenfold outcomes) (targets []target) {
		for _, s := range []system{belfryDefault, belfryBatch} {
			targets = append(targets, faster(base, s, riverSQLite, 2, false)...)
			targets = append(targets, faster(base, s, quartz, 20, false)...)
			targets = append(targets, faster(base, s, riverPostgres, 2, true)...)
			if o := tenfold[s]; o != nil {
				targets = append(targets, target{what: s.title + ": memory at ten times the size", got: o.peakMB, bound: 500, suffix: " MB", atMost: true})
			}
		}
		return targets
	},
}

var lateness = workload{
	name: trial.Lateness, title: "Schedules that fire every second", size: 100,
	method: "Lateness is from the slot to the job's first line, after three seconds of warm-up. Belfry uses the default queue, and stages as it goes. " +
		"River keeps its schedules in memory, and inserts each run as it falls due. A system that falls behind starts fewer runs than are due.",
	systems: []system{belfryDefault, riverSQLite, riverPostgres, quartz},
	tenfold: []system{belfryDefault, riverPostgres},
	columns: latenessColumns, cells: latenessCells,
	cost: func(o *outcome) float64 { return o.late(0.99) },
	targets: func(base, _ outcomes) (targets []target) {
		own, best := base[belfryDefault], math.Inf(1)
		if own == nil {
			return nil
		}
		for s, o := range base {
			if s.peer() {
				best = min(best, o.late(0.99))
			}
		}
		if len(base) > 1 {
			targets = append(targets, target{what: "Belfry's p99 against the best peer's", got: own.late(0.99) / best, bound: 0.5, suffix: "×", atMost: true})
		}
		return append(targets, target{what: "Belfry's p99", got: own.late(0.99), bound: 2, suffix: " ms", atMost: true, aim: true})
	},
}

var latenessColumns = []string{"Runs started", "p50", "p99", "Worst"}

func latenessCells(o *outcome) []string {
	return []string{sprintf("%d of %d", o.Done, o.Size*o.Trial.Seconds), sprintf("%.1f ms", o.late(0.5)), sprintf("%.1f ms", o.late(0.99)), sprintf("%.1f ms", o.late(1))}
}

var chunks = workload{
	name: trial.Chunks, title: "Items in chunks of 100, with a durable checkpoint after each", size: 1_000_000,
	method: "One job reads numbers, doubles them and adds them up. The timed span is from its launch until its success is durable. " +
		"Spring Batch keeps its repository on PostgreSQL, and first warms its JVM on 100,000 items.",
	systems: []system{belfryDefault, springBatch},
	tenfold: []system{belfryDefault, springBatch},
	columns: []string{"Time", "Items a second"},
	cells:   func(o *outcome) []string { return []string{timeTaken(o), sprintf("%.0f", o.rate())} },
	cost:    fullTime,
	targets: func(base, _ outcomes) []target {
		return append(faster(base, belfryDefault, springBatch, 2, false), faster(base, belfryDefault, springBatch, 5, true)...)
	},
}

// fullTime is the time for the whole size, at the rate reached.
func fullTime(o *outcome) float64 { return float64(o.Size) / o.rate() }

func timeTaken(o *outcome) string {
	if o.Done < o.Size {
		return sprintf("stopped after %.0f s, at %d", o.Result.Seconds, o.Done)
	}
	return sprintf("%.2f s", o.Result.Seconds)
}

// faster is empty unless both systems ran.
func faster(all outcomes, own, peer system, times float64, aim bool) []target {
	if all[own] == nil || all[peer] == nil {
		return nil
	}
	return []target{{what: own.title + ": rate against " + peer.title, got: all[own].rate() / all[peer].rate(), bound: times, suffix: "×", aim: aim}}
}
