package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
)

func (c *invocation) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run",
		Aliases: []string{"runs"},
		Short:   "Start, list, follow, cancel and retry runs",
		Example: "belfry run start report --wait\nbelfry run list --state failed",
	}
	cmd.AddCommand(
		c.runStartCommand(),
		c.runListCommand(),
		c.runShowCommand(),
		c.runLogsCommand(),
		c.runWaitCommand(),
		c.runCancelCommand(),
		c.runRetryCommand(),
	)
	return cmd
}

func (c *invocation) runStartCommand() *cobra.Command {
	var at, key string
	var w waiting
	cmd := &cobra.Command{
		Use:        "start JOB",
		SuggestFor: []string{"create", "enqueue"},
		Short:      "Run a job, now or at a time",
		Example: `belfry run start report --args '{"month":"2030-01"}' --wait
belfry run start report --at 2030-02-01T09:00:00+09:00 --key report-2030-01`,
		ValidArgsFunction: c.complete(jobNames),
	}
	cmd.Flags().StringVar(&at, "at", "", "start at this `time`, or after this long, such as 10m (default now)")
	cmd.Flags().StringVar(&key, "key", "", "`text` that makes the run unique: a repeat returns the first run")
	given := c.fieldFlags(cmd, "tz", "args", "attempts", "backoff", "max_backoff")
	w.flags(cmd)
	cmd.RunE = c.connected(func(ctx context.Context, s *service.Service, args []string) error {
		var settings jobs.Settings
		if err := given.set(&settings); err != nil {
			return err
		}
		request := service.Request{Job: args[0], Args: settings.Args, Key: key, Retry: settings.Retry}
		zone, err := service.Zone(settings)
		if err == nil && at != "" {
			if request.After, err = service.ParseDuration("--at", at); err != nil {
				request.At, err = service.ParseTime("--at", at, zone, false)
			}
		}
		if err != nil {
			return err
		}
		runs, err := s.Enqueue(ctx, request)
		if err != nil {
			return err
		}
		if runs[0].Duplicate {
			c.notes.Printf("Key %q already has a run, so no other was started.\n", key)
		}
		return c.reportRun(ctx, s, runs[0], w)
	})
	return cmd
}

func (c *invocation) runCancelCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:               "cancel RUN...",
		SuggestFor:        []string{"stop", "kill"},
		Short:             "Stop runs, whether they are waiting or running",
		Example:           "belfry run cancel nightly@20300101T020000Z",
		ValidArgsFunction: c.complete(runIDs),
		RunE: c.connected(func(ctx context.Context, s *service.Service, ids []string) error {
			return changeEach(ctx, c, ids, bulk[service.Run]{verb: "cancel", noun: "run", yes: yes, find: s.Run, change: s.Cancel, report: c.summariseRun})
		}),
	}
	yesFlag(cmd, &yes)
	return cmd
}

func (c *invocation) runRetryCommand() *cobra.Command {
	var yes bool
	var w waiting
	cmd := &cobra.Command{
		Use:               "retry RUN...",
		SuggestFor:        []string{"rerun", "restart"},
		Short:             "Give fresh attempts to runs that did not succeed, from their last checkpoint",
		Example:           "belfry run retry nightly@20300101T020000Z --wait",
		ValidArgsFunction: c.complete(runIDs),
		RunE: c.connected(func(ctx context.Context, s *service.Service, ids []string) error {
			if !w.wanted() {
				return changeEach(ctx, c, ids, bulk[service.Run]{verb: "retry", noun: "run", yes: yes, find: s.Run, change: s.Retry, report: c.summariseRun})
			}
			if len(ids) > 1 {
				return refuse("--wait follows one run, and %d are named; retry them without it", len(ids))
			}
			run, err := s.Retry(ctx, ids[0])
			if err != nil {
				return err
			}
			return c.reportRun(ctx, s, run, w)
		}),
	}
	w.flags(cmd)
	yesFlag(cmd, &yes)
	return cmd
}
