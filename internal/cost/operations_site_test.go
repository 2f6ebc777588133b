package cost_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/connect"
	"github.com/belfry/belfry/internal/console"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/registry"
	"github.com/belfry/belfry/internal/service"
	"github.com/belfry/belfry/internal/table"
)

const (
	consoleURL = "http://localhost"
	fleetJobs  = 20
	pastRuns   = 2
	oneDay     = 24 * time.Hour
)

// site is a backend with a fleet of schedules, and the three ways in. No dispatcher or worker runs.
type site struct {
	t     *testing.T
	fleet int
	// folder holds files to apply. Commands act on its dev server, unless direct is set.
	folder string
	direct *service.Service

	env     *engine.Env
	client  *belfry.Client
	console http.Handler
	session *http.Cookie
	named   int
}

// open publishes the jobs, and signs in.
func (s *site) open(target connect.Target) {
	ctx := s.t.Context()
	connection, err := connect.Open(ctx, target)
	must(s.t, err)
	s.env = connection.Env
	s.client, err = belfry.Connect(ctx, func(t *connect.Target) { t.Service = connection.Service })
	must(s.t, err)
	s.console = console.New(connection.Service, console.Options{Token: "token"})
	signIn := httptest.NewRecorder()
	s.console.ServeHTTP(signIn, httptest.NewRequest(http.MethodGet, consoleURL+"/?token=token", nil))
	s.session = (&http.Response{Header: signIn.Header()}).Cookies()[0]

	definitions := []registry.Definition{belfry.DefineStateful("counter", func(context.Context, *belfry.Run[invoice], *int) error { return nil })}
	for i := range fleetJobs {
		definitions = append(definitions, belfry.Define(fleetJob(i), func(context.Context, *belfry.Run[invoice]) error { return nil }))
	}
	r, err := registry.New(definitions...)
	must(s.t, err)
	must(s.t, r.Deploy(ctx, s.env))
	must(s.t, s.client.PutCalendar(ctx, belfry.Calendar{Name: "office", Weekdays: []string{"sat", "sun"}}))
	s.expand("$letter... $waiting... $running...")
}

func fleetJob(i int) string { return fmt.Sprintf("job-%02d", i%fleetJobs) }

// fleetSpec is daily, and far enough off that no slot comes due meanwhile.
func fleetSpec(i int) string {
	at := time.Now().UTC().Add(6*time.Hour + time.Duration(i*7%720)*time.Minute)
	return fmt.Sprintf("%d %d * * *", at.Minute(), at.Hour())
}

// addFleet stores the schedules and their past runs, of which one in 50 failed.
func (s *site) addFleet(into *table.Table, opsPerWrite int) {
	const share = 25
	must(s.t, engine.Each((s.fleet+share-1)/share, func(n int) error {
		var ops []table.Op
		for i := n * share; i < min((n+1)*share, s.fleet); i++ {
			schedule, timetable := s.newSchedule(jobs.Settings{Name: fmt.Sprintf("tenant-%06d", i), Job: fleetJob(i), Group: fmt.Sprintf("region-%02d", i%20), Spec: fleetSpec(i)})
			ops = append(ops, table.PutSchedule(schedule))
			for back := 1; back <= pastRuns; back++ {
				slot := timetable.After(s.env.Now()).Add(-time.Duration(back) * oneDay)
				ops = append(ops, table.PutRun(ended(schedule.NewRun(&jobs.Job{}, slot, slot), (i+13*back)%50 == 0)))
			}
		}
		for write := range slices.Chunk(ops, opsPerWrite) {
			if err := into.Save(s.t.Context(), write...); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (s *site) newSchedule(settings jobs.Settings) (*jobs.Schedule, jobs.Timetable) {
	now := s.env.Now()
	settings.Args = []byte(runArgs)
	schedule := &jobs.Schedule{Settings: settings, Source: jobs.SourceRuntime, Anchor: now, UpdatedAt: now}
	timetable, err := schedule.Timetable(nil)
	if err != nil {
		panic(err) // The specs are this file's own.
	}
	schedule.Retime(jobs.Timetable{}, timetable, now)
	return schedule, timetable
}

func ended(r *jobs.Run, failed bool) *jobs.Run {
	ending := jobs.Ending{Outcome: jobs.Done}
	if failed {
		ending = jobs.Ending{Outcome: jobs.Errored, Error: "the gateway answered 503", Permanent: true}
	}
	r.Claim(&jobs.Job{}, 1, false, r.Slot)
	r.Work.Log(jobs.LogLine{At: r.Slot.Std(), Attempt: 1, Level: "INFO", Text: "charging"})
	r.Release(ending, r.Slot)
	r.FollowedUp()
	return r
}

var placeholder = regexp.MustCompile(`\$(\w+)(\.\.\.)?`)

// expand splits a line into words, and puts something newly stored in place of each $word.
// A word with $word... is repeated: ten times, or once for each thousand schedules if that is more.
func (s *site) expand(line string) (words []string) {
	for word := range strings.FieldsSeq(line) {
		match := placeholder.FindStringSubmatch(word)
		if match == nil {
			words = append(words, word)
			continue
		}
		times := 1
		if match[2] != "" {
			times = max(10, s.fleet/1000)
		}
		for range times {
			words = append(words, strings.Replace(word, match[0], s.make(match[1]), 1))
		}
	}
	return words
}

// make stores a thing of a kind, and returns its name, ID or path.
func (s *site) make(kind string) string {
	s.named++
	ctx, now, name := s.t.Context(), s.env.Now(), fmt.Sprint("extra-", s.named)
	switch kind {
	case "name":
		return name
	case "lastWeek":
		return now.Add(-7 * oneDay).Std().Format(time.DateOnly)
	case "schedule", "paused", "everyMinute":
		schedule, _ := s.newSchedule(jobs.Settings{Name: name, Job: fleetJob(0), Spec: cmp.Or(map[string]string{"everyMinute": "* * * * *"}[kind], fleetSpec(0))})
		if kind == "paused" {
			schedule.Pause("", now)
		}
		must(s.t, s.env.Table.Save(ctx, table.PutSchedule(schedule)))
		return name
	case "waiting", "running", "succeeded", "failed", "letter":
		r := jobs.NewRun(jobs.NewID(), &jobs.Job{Name: fleetJob(s.named)}, jobs.FromEnqueue, now, now, now)
		if kind == "running" {
			r.Claim(&jobs.Job{}, 1, false, now)
		} else if kind != "waiting" {
			ended(r, kind != "succeeded")
		}
		must(s.t, s.env.Table.Save(ctx, table.PutRun(r)))
		if kind == "letter" {
			must(s.t, s.env.Queue.DeadLetter(ctx, jobs.EncodeMessage(r.ID, 0), r.Error))
		}
		return r.ID
	case "emptyFile":
		return s.writeFile(0)
	case "shortFile":
		return s.writeFile(10)
	case "longFile":
		return s.writeFile(s.fleet / 10)
	}
	panic("there is no $" + kind)
}

func (s *site) writeFile(schedules int) (path string) {
	text := []byte("source: reports\nschedules: [\n")
	for i := range schedules {
		text = fmt.Appendf(text, "  {name: report-%06d, job: %s, spec: \"0 12 1 7 *\", args: %s},\n", i, fleetJob(i), runArgs)
	}
	path = filepath.Join(s.folder, "belfry.yaml")
	must(s.t, os.WriteFile(path, append(text, "  ]\n"...), 0o600))
	return path
}

func (s *site) requests() any {
	return slices.Repeat([]belfry.Request{{Job: fleetJob(7), Args: invoice{"cus_0123456789abcdef", "EUR"}}}, s.fleet/10)
}
