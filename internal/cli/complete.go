package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/internal/service"
)

const completionPatience = 3 * time.Second

// names lists what could stand where prefix has been typed.
type names func(ctx context.Context, s *service.Service, prefix string) ([]string, error)

// complete offers nothing, quietly, if the server does not answer.
func (c *invocation) complete(list names) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) (offers []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
		defer cancel()
		if connection, err := c.open(ctx); err == nil {
			found, _ := list(ctx, connection.Service, prefix)
			for _, name := range found {
				if strings.HasPrefix(name, prefix) {
					offers = append(offers, name)
				}
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // The command has no such flag.
	}
}

func choices(words []string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func jobNames(ctx context.Context, s *service.Service, _ string) ([]string, error) {
	list, err := s.Jobs(ctx)
	return mapped(list, func(j service.Job) string { return j.Name }), err
}

func scheduleNames(ctx context.Context, s *service.Service, prefix string) ([]string, error) {
	return s.ScheduleNames(ctx, prefix)
}

func runIDs(ctx context.Context, s *service.Service, _ string) ([]string, error) {
	page, err := s.Runs(ctx, service.RunFilter{})
	return mapped(page.Items, func(r service.Run) string { return r.ID }), err
}
