package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/internal/service"
)

func (c *invocation) schedulePauseCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:        "pause [NAME...]",
		SuggestFor: []string{"stop", "disable"},
		Short:      "Stop a schedule's slots until it is resumed; runs that have started go on",
		Example:    "belfry schedule pause nightly --reason \"database upgrade\"\nbelfry schedule pause --group billing --yes",
	}
	cmd.Flags().StringVar(&reason, "reason", "", "`text` that says why, for whoever finds it paused")
	return c.switchCommand(cmd,
		func(s *service.Service, ctx context.Context, name string) (service.Schedule, error) {
			return s.Pause(ctx, name, reason)
		},
		func(s *service.Service, ctx context.Context, group string) ([]service.Schedule, error) {
			return s.PauseGroup(ctx, group, reason)
		})
}

func (c *invocation) scheduleResumeCommand() *cobra.Command {
	return c.switchCommand(&cobra.Command{
		Use:        "resume [NAME...]",
		SuggestFor: []string{"unpause", "enable"},
		Short:      "Go on from a paused schedule's next slot",
		Example:    "belfry schedule resume nightly\nbelfry schedule resume --group billing --yes",
	}, (*service.Service).Resume, (*service.Service).ResumeGroup)
}

// switchCommand completes a command that acts on named schedules or on a group.
func (c *invocation) switchCommand(
	cmd *cobra.Command,
	one func(*service.Service, context.Context, string) (service.Schedule, error),
	all func(*service.Service, context.Context, string) ([]service.Schedule, error),
) *cobra.Command {
	var group string
	var yes bool
	cmd.Flags().StringVar(&group, "group", "", "every schedule in the group of this `name`")
	yesFlag(cmd, &yes)
	cmd.ValidArgsFunction = c.complete(scheduleNames)
	cmd.Args = func(_ *cobra.Command, names []string) error {
		if (len(names) == 0) == (group == "") {
			return errors.New("give either the names of schedules, or --group")
		}
		return nil
	}
	cmd.RunE = c.connected(func(ctx context.Context, s *service.Service, names []string) error {
		if group == "" {
			return changeEach(ctx, c, names, bulk[service.Schedule]{
				verb: cmd.Name(), noun: "schedule", yes: yes, find: s.Schedule, report: c.reportSwitch,
				change: func(ctx context.Context, name string) (service.Schedule, error) { return one(s, ctx, name) },
			})
		}
		if !yes {
			if err := c.confirmGroup(ctx, s, cmd.Name(), group); err != nil {
				return err
			}
		}
		changed, err := all(s, ctx, group)
		if err != nil {
			return err
		}
		return c.print(changed, func() {
			for _, schedule := range changed {
				c.reportSwitch(schedule)
			}
		})
	})
	return cmd
}

func (c *invocation) confirmGroup(ctx context.Context, s *service.Service, verb, group string) error {
	members, _, err := listSchedules(ctx, s, service.ScheduleFilter{Group: group}, 0)
	if err != nil || len(members) == 0 { // The service explains an unknown group.
		return err
	}
	return c.confirm(ctx, false, fmt.Sprintf("%s the %s of group %q", verb, counted(len(members), "schedule"), group))
}

func (c *invocation) reportSwitch(s service.Schedule) {
	switch {
	case s.Paused:
		c.out.Printf("Paused %s.\n", s.Name)
	case s.Next == nil:
		c.out.Printf("Resumed %s. No slot is due.\n", s.Name)
	default:
		c.out.Printf("Resumed %s. Its next slot is %s.\n", s.Name, moment(new(s.Next.In(zoneOf(s)))))
	}
}
