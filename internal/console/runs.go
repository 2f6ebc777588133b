package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
)

type runsPage struct {
	Runs     []service.Run
	Jobs     []string
	Filtered bool
	Pager    pager
	// Error says why the filter was refused.
	Error string
}

func (c *console) runs(r *http.Request) (reply, error) {
	names, err := c.jobNames(r.Context(), r.Form.Get("job"))
	if err != nil {
		return nil, err
	}
	data := &runsPage{Jobs: names, Filtered: hasAny(r, "job", "schedule", "state", "from", "to")}
	shown := page{Template: "runs", Title: "Runs", Section: "/runs", Refresh: refreshList, Data: data}
	found, err := c.findRuns(r)
	if jobs.IsInvalid(err) {
		data.Error, shown.Status, shown.Refresh = problemOf(err).Text, http.StatusBadRequest, 0
		return shown, nil
	}
	if data.Runs, data.Pager = found.Items, pagerOf(r, found.Next); data.Filtered { // A filter may pass over many runs.
		shown.Refresh = refreshHeavy
	}
	return shown, err
}

func (c *console) findRuns(r *http.Request) (service.Page[service.Run], error) {
	from, fromErr := filterTime(r, "from")
	to, toErr := filterTime(r, "to")
	if err := cmp.Or(fromErr, toErr); err != nil {
		return service.Page[service.Run]{}, err
	}
	return c.service.Runs(r.Context(), service.RunFilter{
		Job: r.Form.Get("job"), Schedule: strings.TrimSpace(r.Form.Get("schedule")), State: jobs.State(r.Form.Get("state")),
		From: from, To: to, After: r.Form.Get("after"),
	})
}

// filterTime reads a time without an offset as UTC, so that a link means the same to everyone.
func filterTime(r *http.Request, key string) (time.Time, error) {
	if r.Form.Get(key) == "" {
		return time.Time{}, nil
	}
	return service.ParseTime(key, r.Form.Get(key), time.UTC, key == "to")
}

type runPage struct {
	service.Run
	Timeline []span
	// Backfill leads to the form that runs a missed row's slots.
	Backfill string
}

// CanRetry leaves out the runs that the service would refuse for good.
func (p runPage) CanRetry() bool {
	return p.State.Final() && p.State != jobs.Succeeded && p.Slots <= 1 && p.Origin != jobs.FromPartition
}

var origins = map[jobs.Origin]string{
	jobs.FromEnqueue: "Enqueued", jobs.FromSlot: "A schedule's slot", jobs.FromBackfill: "A backfill", jobs.FromTrigger: "Run now",
	jobs.FromNative: "EventBridge", jobs.FromChain: "The end of its parent", jobs.FromPartition: "A partition of its parent",
}

// OriginInWords says what made the run.
func (p runPage) OriginInWords() string { return cmp.Or(origins[p.Origin], string(p.Origin)) }

// Stack is that of the last attempt, if the run has an error.
func (p runPage) Stack() string {
	if p.Error == "" || len(p.Attempts) == 0 {
		return ""
	}
	return p.Attempts[len(p.Attempts)-1].Stack
}

// DroppedLines is how many log lines came before those that are kept.
func (p runPage) DroppedLines() int64 {
	if len(p.Logs) == 0 {
		return 0
	}
	return p.Logs[0].Number - 1
}

func (c *console) run(r *http.Request) (reply, error) {
	run, err := c.service.Run(r.Context(), r.Form.Get("id"))
	if err != nil {
		return nil, err
	}
	slices.Reverse(run.Changes)
	data := runPage{Run: run, Timeline: timeline(run, c.service.Env.Clock.Now())}
	if run.Slots > 1 {
		data.Backfill = link("/schedule/backfill", "name", run.Schedule, "from", run.ScheduledAt.Format(time.RFC3339), "to", run.Through.Format(time.RFC3339))
	}
	refresh := refreshBrisk
	if run.State.Final() {
		refresh = refreshHeavy
	}
	return page{Template: "run", Title: "Run of " + run.Job, Section: "/runs", Refresh: refresh, Data: data}, nil
}

func (c *console) cancel(r *http.Request) (redirect, error) {
	return eachRun(r, "Cancelled", c.service.Cancel)
}

func (c *console) retry(r *http.Request) (redirect, error) {
	return eachRun(r, "Retried", c.service.Retry)
}

// eachRun goes on past a run that refuses, and says how many did.
func eachRun(r *http.Request, verb string, do func(context.Context, string) (service.Run, error)) (redirect, error) {
	ids, err := selection(r)
	if err != nil {
		return redirect{}, err
	}
	var changed atomic.Int64
	err = engine.Each(len(ids), func(i int) error {
		_, err := do(r.Context(), ids[i])
		if err == nil {
			changed.Add(1)
		}
		return err
	})
	if err != nil && len(ids) > 1 {
		err = problem{Text: fmt.Sprintf("%s %d of %d runs.\n%s", verb, changed.Load(), len(ids), problemOf(err).Text)}
	}
	return done("", fmt.Sprintf("%s %s.", verb, plural(len(ids), "run"))), err
}
