package cost_test

import (
	"cmp"
	"flag"
	"fmt"
	"net/http/httptest"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/cli"
	"github.com/belfry/belfry/internal/clock"
	"github.com/belfry/belfry/internal/connect"
	"github.com/belfry/belfry/internal/devapi"
	localqueue "github.com/belfry/belfry/internal/queue/local"
	"github.com/belfry/belfry/internal/store"
	"github.com/belfry/belfry/internal/store/dynamo"
	"github.com/belfry/belfry/internal/store/embedded"
	"github.com/belfry/belfry/internal/table"
)

const smallFleet, rounds = 100, 3

var largeFleet = flag.Int("fleet", 0, "also time the operations with so many `schedules`")

var operations = slices.Concat(reads, changes, bulk)

// TestOperations runs every Client call, command and console page on both backends.
func TestOperations(t *testing.T) {
	fleets := []int{smallFleet}
	if *largeFleet != 0 {
		fleets = append(fleets, max(*largeFleet, smallFleet))
	}
	r := newReport(t)
	for _, fleet := range fleets {
		measured, modelled := measureOnDev(t, fleet), modelOnAWS(t, fleet)
		r.section(fmt.Sprintf("Operations with %d schedules, %d runs and %d jobs", fleet, fleet*pastRuns, fleetJobs+1))
		r.header("Operation", "dev (measured)", "AWS (modelled)", "Requests", "Read units", "Write units")
		for i, o := range operations {
			m := modelled[i]
			// The console answers a refused change with a redirect too.
			if writes := m.total(writeUnit); i < len(reads)+len(changes) && (writes > 0) != (i >= len(reads)) {
				t.Errorf("%v takes %v write units; a change must take some, and a read none", o, writes)
			}
			r.printf("| %v | %s | %s | %.0f | %.0f | %.0f |\n", o, millis(measured[i].took), millis(m.took), m.requests, m.total(readUnit), m.total(writeUnit))
		}
		r.printf("| The median operation | %s | %s | | | |\n", millis(median(measured).took), millis(median(modelled).took))
	}
	r.printf("\nNo dispatcher or worker runs. On dev each time is a median of %d, through its API on loopback, and leaves out the start of a process. "+
		"On AWS the caller has one processor in the stack's region, and has already looked the stack up. "+
		"The model counts the processor time of requests alone, and assumes %v for Scheduler, which holds only the tick. "+
		"A $word is something stored beforehand, and $word... is 10 of them, or one for each 1,000 schedules. "+
		"A job and a group each have a twentieth of the schedules, and $longFile declares a tenth as many.\n", rounds, schedulerLatency)
}

func TestOperationsLeaveOutNoCallOrCommand(t *testing.T) {
	noBackend := []string{"init", "version", "schema", "completion", "help", "schedule import"}
	names := slices.DeleteFunc(commandsUnder(t), func(name string) bool {
		return name == "dev" || name == "console" || slices.ContainsFunc(noBackend, func(left string) bool { return strings.HasPrefix(name, left) })
	})
	for method := range reflect.TypeFor[*belfry.Client]().Methods() {
		names = append(names, "Client."+method.Name)
	}
	for _, name := range names {
		if !slices.ContainsFunc(operations, func(o operation) bool { return strings.HasPrefix(o.name+" ", name+" ") }) {
			t.Errorf("no operation is %s", name)
		}
	}
}

var listedCommand = regexp.MustCompile(`(?m)^  (\w+) `)

// commandsUnder reads from the help the commands that have none under them.
func commandsUnder(t *testing.T, path ...string) (names []string) {
	var help strings.Builder
	cli.Shell{Out: &help, Err: t.Output()}.Execute(t.Context(), append(path, "--help"))
	_, listed, isParent := strings.Cut(help.String(), "Available Commands:")
	if !isParent {
		return []string{strings.Join(path, " ")}
	}
	for _, match := range listedCommand.FindAllStringSubmatch(listed, -1) {
		names = append(names, commandsUnder(t, append(slices.Clip(path), match[1])...)...)
	}
	return names
}

func millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

// spent is what an operation takes. Only the model fills in more than the time.
type spent struct {
	usage
	took     time.Duration
	requests float64
}

func median(all []spent) spent {
	return slices.SortedFunc(slices.Values(all), func(a, b spent) int { return cmp.Compare(a.took, b.took) })[len(all)/2]
}

func timed(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}

// play returns the median of each operation.
func (s *site) play(bulkRounds int, measure func(do func()) spent) []spent {
	repeat := func(list []operation, times int) (medians []spent) {
		tries := make([][]spent, len(list))
		for range times {
			for i, o := range list {
				do := o.prepare(s)
				tries[i] = append(tries[i], measure(func() {
					if err := do(); err != nil {
						s.t.Fatalf("%v: %v", o, err)
					}
				}))
			}
		}
		for _, tried := range tries {
			medians = append(medians, median(tried))
		}
		return medians
	}
	return slices.Concat(repeat(reads, rounds), repeat(changes, rounds), repeat(bulk, bulkRounds))
}

func measureOnDev(t *testing.T, fleet int) []spent {
	s := &site{t: t, fleet: fleet, folder: t.TempDir()}
	stored, err := embedded.Open(t.TempDir())
	must(t, err)
	defer func() { must(t, stored.Close()) }()
	server := httptest.NewUnstartedServer(nil)
	token, _, err := devapi.Announce(s.folder, server.Listener.Addr().String())
	must(t, err)
	queues := localqueue.New(clock.System{}, stored)
	server.Config.Handler = devapi.Handler(stored, queues, queues, token)
	server.Start()
	defer server.Close()
	s.open(connect.Target{Data: s.folder})
	s.addFleet(table.New(stored), store.MaxWrites)

	return s.play(rounds, func(do func()) spent { return spent{took: timed(do)} })
}

func modelOnAWS(t *testing.T, fleet int) (medians []spent) {
	simulate(t, func(c *cloud) {
		caller, direct := c.newOperator()
		s := &site{t: c.t, fleet: fleet, folder: c.t.TempDir(), direct: direct}
		s.open(connect.Target{Service: direct})
		s.addFleet(table.New(dynamo.New(loader{table: c.table}, tableName)), 1)
		medians = s.play(1, func(do func()) spent { // A bulk operation's many requests even out their latencies.
			time.Sleep(11 * time.Second) // Past the cache of jobs.
			c.meter.take()
			caller.calls.Store(0)
			took := timed(do)
			used := c.meter.take()
			return spent{used, took, float64(caller.calls.Load()) + used.total(sqsRequest)}
		})
	})
	return medians
}
