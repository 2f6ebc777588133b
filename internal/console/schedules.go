package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
)

const (
	// schedulesPerPage is small because each row's strip is a query.
	schedulesPerPage = 25
	stripLength      = 12
)

type schedulesPage struct {
	Rows          []scheduleRow
	Jobs, Sources []string
	Filtered      bool
	Pager         pager
}

type scheduleRow struct {
	service.Schedule
	// Recent is the latest runs, newest first.
	Recent []service.Run
}

// Status is active, paused, ended or broken.
func (s scheduleRow) Status() string {
	switch {
	case s.Problem != "":
		return "broken"
	case s.Paused:
		return "paused"
	case s.Ended:
		return "ended"
	}
	return "active"
}

// Declared reports whether a deploy or an apply would undo a change made here.
func (s scheduleRow) Declared() bool {
	return s.Source == jobs.SourceCode || strings.HasPrefix(s.Source, jobs.SourceFile)
}

// Strip is the latest runs, oldest first.
func (s scheduleRow) Strip() []service.Run {
	strip := slices.Clone(s.Recent[:min(len(s.Recent), stripLength)])
	slices.Reverse(strip)
	return strip
}

// Slots is the upcoming times in the schedule's zone.
func (s scheduleRow) Slots() []time.Time { return inZone(s.Upcoming, s.Zone) }

func inZone(times []time.Time, name string) []time.Time {
	zone, err := service.Zone(jobs.Settings{Zone: name})
	if err != nil {
		return times
	}
	local := make([]time.Time, len(times))
	for i, t := range times {
		local[i] = t.In(zone)
	}
	return local
}

func (c *console) schedules(r *http.Request) (reply, error) {
	ctx, form := r.Context(), r.Form
	filter := service.ScheduleFilter{
		Search: strings.TrimSpace(form.Get("q")), Job: form.Get("job"), Group: strings.TrimSpace(form.Get("group")), Source: form.Get("source"),
		After: form.Get("after"), Limit: schedulesPerPage,
	}
	if status := form.Get("status"); status != "" {
		if err := jobs.CheckChoice("status", status, []string{"active", "paused"}); err != nil {
			return nil, err
		}
		filter.Paused = new(status == "paused")
	}
	found, err := c.service.Schedules(ctx, filter)
	if err != nil {
		return nil, err
	}
	data := schedulesPage{
		Rows: make([]scheduleRow, len(found.Items)), Sources: []string{jobs.SourceCode, jobs.SourceRuntime, jobs.SourceNative},
		Filtered: hasAny(r, "q", "job", "group", "source", "status"), Pager: pagerOf(r, found.Next),
	}
	data.Sources = including(data.Sources, filter.Source)
	for _, s := range found.Items {
		data.Sources = including(data.Sources, s.Source)
	}
	if data.Jobs, err = c.jobNames(ctx, filter.Job); err != nil {
		return nil, err
	}
	err = engine.Each(len(data.Rows), func(i int) (err error) {
		data.Rows[i], err = c.withRecent(ctx, found.Items[i])
		return err
	})
	refresh := refreshHeavy
	if data.Filtered { // A filter may pass over many names.
		refresh = refreshRare
	}
	return page{Template: "schedules", Title: "Schedules", Section: "/schedules", Refresh: refresh, Data: data}, err
}

func (c *console) withRecent(ctx context.Context, s service.Schedule) (scheduleRow, error) {
	runs, err := c.service.Runs(ctx, service.RunFilter{Schedule: s.Name, Limit: stripLength})
	return scheduleRow{s, runs.Items}, err
}

type schedulePage struct {
	scheduleRow
	Changes []service.Change
}

func (c *console) schedule(r *http.Request) (reply, error) {
	s, err := c.service.Schedule(r.Context(), r.Form.Get("name"))
	if err != nil {
		return nil, err
	}
	row, runsErr := c.withRecent(r.Context(), s)
	changes, changesErr := c.service.ScheduleChanges(r.Context(), s.Name)
	return page{Template: "schedule", Title: s.Name, Section: "/schedules", Refresh: refreshList, Data: schedulePage{row, changes}}, cmp.Or(runsErr, changesErr)
}

func pauseReason(r *http.Request) (string, error) {
	reason := strings.TrimSpace(r.Form.Get("reason"))
	return reason, jobs.CheckSize("reason", len(reason), jobs.MaxDescriptionBytes)
}

func (c *console) pause(r *http.Request) (redirect, error) {
	reason, err := pauseReason(r)
	if err != nil {
		return redirect{}, err
	}
	s, err := c.service.Pause(r.Context(), r.Form.Get("name"), reason)
	return done("", fmt.Sprintf("Paused %s.", s.Name)), err
}

func (c *console) resume(r *http.Request) (redirect, error) {
	s, err := c.service.Resume(r.Context(), r.Form.Get("name"))
	return done("", fmt.Sprintf("Resumed %s.", s.Name)), err
}

func (c *console) trigger(r *http.Request) (redirect, error) {
	run, err := c.service.Trigger(r.Context(), r.Form.Get("name"))
	return done(link("/run", "id", run.ID), fmt.Sprintf("Started a run of %s.", run.Schedule)), err
}

func (c *console) deleteSchedule(r *http.Request) (redirect, error) {
	s, err := c.service.DeleteSchedule(r.Context(), r.Form.Get("name"))
	return done("/schedules", fmt.Sprintf("Deleted %s. Its runs stay in history.", s.Name)), err
}

func (c *console) pauseGroup(r *http.Request) (redirect, error) {
	reason, err := pauseReason(r)
	if err != nil {
		return redirect{}, err
	}
	members, err := c.service.PauseGroup(r.Context(), strings.TrimSpace(r.Form.Get("group")), reason)
	return done("", fmt.Sprintf("Paused %s.", plural(len(members), "schedule"))), err
}

func (c *console) resumeGroup(r *http.Request) (redirect, error) {
	members, err := c.service.ResumeGroup(r.Context(), strings.TrimSpace(r.Form.Get("group")))
	return done("", fmt.Sprintf("Resumed %s.", plural(len(members), "schedule"))), err
}
