package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
	"github.com/belfry/belfry/internal/terminal"
)

// waiting is what --wait and --timeout ask for.
type waiting struct {
	wait    bool
	timeout durationFlag
}

func (w *waiting) flags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&w.wait, "wait", false, "wait for the run to end, and exit 1 unless it succeeds")
	w.timeoutFlag(cmd)
}

func (w *waiting) timeoutFlag(cmd *cobra.Command) {
	cmd.Flags().Var(&w.timeout, "timeout", "wait at most this long, and then exit 1; the run goes on")
}

func (w *waiting) wanted() bool { return w.wait || w.timeout > 0 }

func (c *invocation) runWaitCommand() *cobra.Command {
	w := waiting{wait: true}
	cmd := &cobra.Command{
		Use:               "wait RUN",
		Short:             "Wait for a run to end, and exit 1 unless it succeeds",
		Example:           "belfry run wait nightly@20300101T020000Z --timeout 10m",
		ValidArgsFunction: c.complete(runIDs),
		RunE: c.connected(func(ctx context.Context, s *service.Service, args []string) error {
			run, err := s.Run(ctx, args[0])
			if err != nil {
				return err
			}
			return c.reportRun(ctx, s, run, w)
		}),
	}
	w.timeoutFlag(cmd)
	return cmd
}

// reportRun prints a run once any wait for it is over. A wait that fails still prints it, as last seen.
func (c *invocation) reportRun(ctx context.Context, s *service.Service, run service.Run, w waiting) error {
	var err error
	if w.wanted() {
		err = c.await(ctx, s, &run, time.Duration(w.timeout))
	}
	return cmp.Or(c.print(run, func() { c.summariseRun(run) }), err)
}

func (c *invocation) await(ctx context.Context, s *service.Service, run *service.Run, timeout time.Duration) error {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	bar := c.notes.Progress("")
	defer bar.Close()
	duplicate := run.Duplicate
	_, err := s.Wait(ctx, run.ID, func(seen service.Run) {
		*run, run.Duplicate = seen, duplicate
		bar.Label(waitLabel(seen))
		bar.Set(int(seen.Progress.Done), int(seen.Progress.Total))
	})
	switch {
	case err == nil && run.State == jobs.Succeeded:
		return nil
	case err == nil:
		return fmt.Errorf("run %s ended as %s: %s", run.ID, run.State, cmp.Or(run.Error, "no reason is recorded"))
	case timeout > 0 && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("run %s has not ended after %v; it goes on", run.ID, timeout)
	case ctx.Err() != nil:
		return fmt.Errorf("stopped waiting; the run goes on, unless you use `belfry run cancel %s`", run.ID)
	}
	return err
}

func waitLabel(r service.Run) string {
	label := string(r.State)
	if r.Attempt > 1 || r.State == jobs.Retrying {
		label += fmt.Sprintf(" (attempt %d)", r.Attempt)
	}
	if r.Progress.Total > 0 {
		r.Progress = jobs.Progress{Note: r.Progress.Note} // The bar has the numbers.
	}
	return strings.TrimSpace(label + " " + cmp.Or(r.Waiting, progressText(r.Progress), r.Error))
}

func (c *invocation) runLogsCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:   "logs RUN",
		Short: "Print a run's own log lines",
		Long: `Print a run's own log lines. History keeps the latest 16 KB of them, saved every few seconds.
With --follow and --json, each line is printed as an object of its own when it arrives.`,
		Example:           "belfry run logs nightly@20300101T020000Z --follow",
		ValidArgsFunction: c.complete(runIDs),
		RunE: c.connected(func(ctx context.Context, s *service.Service, args []string) error {
			if follow {
				return c.followLogs(ctx, s, args[0])
			}
			run, err := s.Run(ctx, args[0])
			if err != nil {
				return err
			}
			return c.print(append([]jobs.LogLine{}, run.Logs...), func() {
				if c.printLogs(run.Logs, 0) == 0 {
					c.notes.Printf("Run %s has logged nothing.\n", run.ID)
				}
			})
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the run ends")
	return cmd
}

func (c *invocation) followLogs(ctx context.Context, s *service.Service, id string) error {
	var printed int64
	run, err := s.Wait(ctx, id, func(seen service.Run) { printed = c.printLogs(seen.Logs, printed) })
	if err == nil {
		c.notes.Printf("Run %s ended as %s.\n", run.ID, runLabel(run))
	} else if ctx.Err() != nil {
		return nil // Ctrl-C is how one stops following.
	}
	return err
}

// printLogs prints the lines whose numbers are above printed, and returns the last number.
func (c *invocation) printLogs(lines []jobs.LogLine, printed int64) int64 {
	for _, line := range lines {
		if line.Number <= printed {
			continue
		}
		if dropped := int(line.Number - printed - 1); dropped > 0 {
			c.notes.Printf("(history has dropped %s here; the worker's own log has all)\n", counted(dropped, "line"))
		}
		if printed = line.Number; c.json {
			_ = c.out.JSONLine(line) // The printer keeps the error.
		} else {
			c.out.Printf("%s %s %-5s %s\n", terminal.Dim.Of(line.At.Format("2006-01-02T15:04:05.000Z07:00")),
				terminal.Dim.Of(fmt.Sprint("#", line.Attempt)), terminal.Level(line.Level), line.Text)
		}
	}
	return printed
}
