package cli

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
	"github.com/belfry/belfry/internal/terminal"
)

func (c *invocation) scheduleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schedule",
		Aliases: []string{"schedules"},
		Short:   "Create, list and change schedules",
		Example: `belfry schedule create nightly --job report --spec "0 2 * * *" --tz Asia/Seoul
belfry schedule list`,
	}
	cmd.AddCommand(
		c.scheduleCreateCommand(),
		c.scheduleListCommand(),
		c.scheduleShowCommand(),
		c.scheduleUpdateCommand(),
		c.schedulePauseCommand(),
		c.scheduleResumeCommand(),
		c.scheduleDeleteCommand(),
		c.scheduleTriggerCommand(),
		c.backfillCommand(),
		c.importCommand(),
	)
	return cmd
}

func (c *invocation) scheduleListCommand() *cobra.Command {
	var filter service.ScheduleFilter
	var paused bool
	var limit int
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List schedules, by name",
		Example: "belfry schedule list\nbelfry schedule list --group billing --paused",
	}
	flags := cmd.Flags()
	flags.StringVar(&filter.Search, "search", "", "only names that contain this `text`")
	flags.StringVar(&filter.Job, "job", "", "only those of the job of this `name`")
	flags.StringVar(&filter.Group, "group", "", "only those in the group of this `name`")
	flags.StringVar(&filter.Source, "source", "", "only those from this `source`: code, runtime, eventbridge or file:NAME")
	flags.BoolVar(&paused, "paused", false, "only paused ones; --paused=false for the others")
	flags.IntVar(&limit, "limit", 200, "list at most this many, or 0 for all; with --json the default is all")
	completeFlag(cmd, "job", c.complete(jobNames))
	cmd.PreRunE = func(*cobra.Command, []string) error { return checkSource(filter.Source) }
	cmd.RunE = c.connected(func(ctx context.Context, s *service.Service, _ []string) error {
		if flags.Changed("paused") {
			filter.Paused = &paused
		}
		if c.json && !flags.Changed("limit") {
			limit = 0 // A script would not see the note that there are more.
		}
		list, more, err := listSchedules(ctx, s, filter, limit)
		if err == nil && len(list) == 0 && filter.Job != "" {
			_, err = s.Job(ctx, filter.Job)
		}
		if err != nil {
			return err
		}
		ifEmpty := "There are no schedules. `belfry schedule create` makes one."
		if filter != (service.ScheduleFilter{}) {
			ifEmpty = "No schedule matches."
		}
		defer c.noteMore(more, len(list))
		return printList(c, list, ifEmpty, []string{"NAME", "JOB", "SPEC", "ZONE", "NEXT", "GROUP", "SOURCE", "DESCRIPTION"}, func(s service.Schedule) row {
			return row{s.Name, s.Job, s.Spec, s.Zone, nextLabel(s), s.Group, s.Source, brief(s.Description)}
		})
	})
	return cmd
}

func checkSource(source string) error {
	if slices.Contains([]string{"", jobs.SourceCode, jobs.SourceRuntime, jobs.SourceNative}, source) || strings.HasPrefix(source, jobs.SourceFile) {
		return nil
	}
	return refuse("--source %q is not code, runtime, eventbridge or file:NAME, as `schedule list` shows it", source)
}

func listSchedules(ctx context.Context, s *service.Service, filter service.ScheduleFilter, limit int) ([]service.Schedule, bool, error) {
	return collect(limit, func(first int) iter.Seq2[service.Schedule, error] {
		filter.Limit = first
		return s.AllSchedules(ctx, filter)
	})
}

func nextLabel(s service.Schedule) any {
	switch {
	case s.Problem != "":
		return terminal.Red.Of("broken")
	case s.Paused:
		return terminal.Yellow.Of("paused")
	case s.Ended:
		return terminal.Dim.Of("ended")
	case s.Next == nil:
		return terminal.Dim.Of("none due")
	}
	return relative(s.Next)
}

func (c *invocation) scheduleShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "show NAME",
		SuggestFor:        []string{"get", "describe"},
		Short:             "Show a schedule, its next slots, its latest runs and who changed it",
		Example:           "belfry schedule show nightly",
		ValidArgsFunction: c.complete(scheduleNames),
		RunE: c.connected(func(ctx context.Context, s *service.Service, args []string) error {
			schedule, err := s.Schedule(ctx, args[0])
			if err != nil {
				return err
			}
			changes, err := s.ScheduleChanges(ctx, schedule.Name)
			if err != nil {
				return err
			}
			if c.json {
				return c.out.JSON(struct {
					service.Schedule
					Changes []service.Change `json:"changes"`
				}{schedule, changes})
			}
			const shown = 5
			runs, _, err := listRuns(ctx, s, service.RunFilter{Schedule: schedule.Name}, shown)
			c.describeSchedule(schedule)
			section(c, runs, runHeader, runCells)
			c.printChanges(changes)
			return err
		}),
	}
}

func (c *invocation) describeSchedule(s service.Schedule) {
	fields := []row{
		{"name", terminal.Bold.Of(s.Name)}, {"description", s.Description}, {"job", s.Job}, {"args", argsText(s.Args)},
		{"spec", s.Spec}, {"meaning", terminal.Bold.Of(s.Meaning)}, {"group", s.Group},
	}
	for _, key := range slices.Sorted(maps.Keys(s.Options)) {
		fields = append(fields, row{flagName(key), s.Options[key]})
	}
	fields = append(fields, row{"source", s.Source}, row{"problem", terminal.Red.Of(s.Problem)})
	if len(s.Upcoming) == 0 {
		fields = append(fields, row{"next", nextLabel(s)}, row{"reason", s.PauseReason})
	}
	label, zone := "next", zoneOf(s)
	for _, slot := range s.Upcoming {
		fields, label = append(fields, row{label, moment(new(slot.In(zone)))}), ""
	}
	c.out.Fields(fields...)
}

// zoneOf is UTC for a schedule that is too broken to have a zone.
func zoneOf(s service.Schedule) *time.Location {
	zone, err := service.Zone(jobs.Settings{Zone: s.Zone})
	if err != nil {
		return time.UTC
	}
	return zone
}

// argsText is empty for a run or a schedule that was given no args.
func argsText(args []byte) string {
	if text := strings.TrimSpace(string(args)); text != "{}" && text != "null" {
		return text
	}
	return ""
}
