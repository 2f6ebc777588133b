// Command bench measures Belfry beside its peers, and prints Markdown. Start it through ./run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	workload, system, profiles string
	size, seconds, limit       int
	rounds                     int
}

// bench is one run of the command.
type bench struct {
	options
	scratch  string
	built    map[string]bool
	postgres *postgres
}

// section is a part of the report.
type section struct {
	name string
	run  func(*bench, context.Context) error
}

func sections() (all []section) {
	for _, w := range workloads {
		all = append(all, section{w.name, func(b *bench, ctx context.Context) error { return b.compare(ctx, w) }})
	}
	return append(all, section{"single", (*bench).single}, section{"idle", (*bench).idle}, section{"lambda", (*bench).lambda}, section{"aws", (*bench).model},
		section{"operations", (*bench).operations})
}

func main() {
	log.SetFlags(0)
	o, err := parseFlags()
	if err != nil {
		log.Print(err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, o)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func parseFlags() (o options, err error) {
	var parts, names []string
	for _, s := range sections() {
		parts = append(parts, s.name)
	}
	for _, s := range systems {
		names = append(names, s.name)
	}
	flag.StringVar(&o.workload, "workload", "", "run only this: "+strings.Join(parts, ", "))
	flag.StringVar(&o.system, "system", "", "compare only this: "+strings.Join(names, ", "))
	flag.IntVar(&o.size, "size", 0, "with -workload, run only this size: schedules or items, a batch for lambda, or schedules due for aws")
	flag.IntVar(&o.seconds, "seconds", 20, "measure lateness for this long")
	flag.IntVar(&o.limit, "limit", 30, "stop a peer's burst or chunks after so many `seconds`, or half that at ten times the size")
	flag.IntVar(&o.rounds, "rounds", 3, "take the median of so many trials of each Go system")
	flag.StringVar(&o.profiles, "cpuprofile", "", "write CPU profiles of Belfry's timed phases to this `folder`, which is absolute or under bench/")
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q; see -help", flag.Arg(0))
	case o.workload != "" && !slices.Contains(parts, o.workload):
		return o, fmt.Errorf("no workload named %q; choose from %s", o.workload, strings.Join(parts, ", "))
	case o.system != "" && !slices.Contains(names, o.system):
		return o, fmt.Errorf("no system named %q; choose from %s", o.system, strings.Join(names, ", "))
	case o.system != "" && !slices.ContainsFunc(workloads, o.selects):
		return o, fmt.Errorf("system %q has no part in workload %q; leave out -system", o.system, o.workload)
	case o.size != 0 && o.workload == "":
		return o, errors.New("-size needs a -workload")
	case o.size < 0 || min(o.seconds, o.limit, o.rounds) < 1:
		return o, errors.New("-size, -seconds, -limit and -rounds must be positive")
	case o.profiles == "":
		return o, nil
	}
	if o.profiles, err = filepath.Abs(o.profiles); err != nil {
		return o, err
	}
	return o, os.MkdirAll(o.profiles, 0o755)
}

func run(ctx context.Context, o options) (err error) {
	b := &bench{options: o, built: map[string]bool{}}
	if b.scratch, err = os.MkdirTemp("", "belfry-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.postgres.stop(), os.RemoveAll(b.scratch)) }()
	if err := b.describeMachine(); err != nil {
		return err
	}
	start := time.Now()
	for _, s := range sections() {
		compared := slices.ContainsFunc(workloads, func(w workload) bool { return w.name == s.name && o.selects(w) })
		if ctx.Err() != nil || !compared && (o.system != "" || o.workload != "" && o.workload != s.name) {
			continue
		}
		// Later parts still run, so that one failure does not cost the whole report.
		if failure := s.run(b, ctx); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", s.name, failure))
		}
	}
	log.Printf("Finished in %v.", time.Since(start).Round(time.Second))
	return err
}
