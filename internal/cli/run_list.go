package cli

import (
	"cmp"
	"context"
	"iter"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
)

func (c *invocation) runListCommand() *cobra.Command {
	var filter service.RunFilter
	var from, to string
	var limit int
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List runs, newest first",
		Long:    "List runs, newest first. Slots that are not yet due show only with --state scheduled.",
		Example: "belfry run list --schedule nightly\nbelfry run list --state failed --from 24h --limit 0 --json",
	}
	flags := cmd.Flags()
	flags.StringVar(&filter.Job, "job", "", "only those of the job of this `name`")
	flags.StringVar(&filter.Schedule, "schedule", "", "only those of the schedule of this `name`")
	flags.StringVar((*string)(&filter.State), "state", "", "only those in this `state`, such as running or failed")
	flags.StringVar(&from, "from", "", "none before this `time` (UTC unless it has an offset), or longer ago than, say, 2h")
	flags.StringVar(&to, "to", "", "none after this `time` or day")
	flags.IntVar(&limit, "limit", service.DefaultLimit, "list at most this many; 0 for all")
	completeFlag(cmd, "job", c.complete(jobNames))
	completeFlag(cmd, "schedule", c.complete(scheduleNames))
	completeFlag(cmd, "state", choices(mapped(jobs.States, func(s jobs.State) string { return string(s) })))
	cmd.RunE = c.connected(func(ctx context.Context, s *service.Service, _ []string) (err error) {
		if filter.From, filter.To, err = parseRange(from, to, time.UTC); err != nil {
			return err
		}
		runs, more, err := listRuns(ctx, s, filter, limit)
		if err == nil && len(runs) == 0 && filter.Schedule != "" {
			err = checkScheduleKnown(ctx, s, filter.Schedule)
		}
		if err != nil {
			return err
		}
		ifEmpty := "There are no runs yet. `belfry run start JOB` starts one."
		if filter != (service.RunFilter{}) {
			ifEmpty = "No run matches."
		}
		defer c.noteMore(more, len(runs))
		return printList(c, runs, ifEmpty, runHeader, runCells)
	})
	return cmd
}

// checkScheduleKnown tells a mistyped name from that of a deleted schedule, whose history stays.
func checkScheduleKnown(ctx context.Context, s *service.Service, name string) error {
	changes, err := s.ScheduleChanges(ctx, name)
	if err != nil || len(changes) > 0 {
		return err
	}
	runs, _, err := listRuns(ctx, s, service.RunFilter{Schedule: name}, 1)
	if err == nil && len(runs) == 0 {
		_, err = s.Schedule(ctx, name)
	}
	return err
}

func listRuns(ctx context.Context, s *service.Service, filter service.RunFilter, limit int) ([]service.Run, bool, error) {
	return collect(limit, func(first int) iter.Seq2[service.Run, error] {
		filter.Limit = first
		return s.AllRuns(ctx, filter)
	})
}

var runHeader = []string{"RUN", "JOB", "STATE", "DUE", "TOOK", "ATTEMPT", "NOTE"}

// jobLabel adds the schedule if the run's ID, which is ASCII, does not show it.
func jobLabel(id, job, schedule string) string {
	if schedule == "" || strings.Contains(id, schedule+"@") {
		return job
	}
	return job + " (" + schedule + ")"
}

func runCells(r service.Run) row {
	return row{r.ID, jobLabel(r.ID, r.Job, r.Schedule), runLabel(r), relative(&r.ScheduledAt), took(r.StartedAt, r.FinishedAt), unlessZero(r.Attempt), brief(cmp.Or(r.Waiting, r.Error))}
}
