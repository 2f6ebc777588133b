package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/internal/service"
)

const noLetters = "The dead-letter queue is empty."

func (c *invocation) dlqCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "dlq",
		Short:   "List, redrive and discard dead letters",
		Example: "belfry dlq list\nbelfry dlq redrive --yes",
	}
	cmd.AddCommand(
		c.dlqListCommand(),
		c.lettersCommand(&cobra.Command{
			Use:        "redrive [ID...]",
			SuggestFor: []string{"retry", "replay"},
			Short:      "Give the runs of dead letters fresh attempts",
			Example:    "belfry dlq redrive nightly@20300101T020000Z\nbelfry dlq redrive --yes",
		}, (*service.Service).Redrive),
		c.lettersCommand(&cobra.Command{
			Use:        "discard [ID...]",
			SuggestFor: []string{"delete", "purge"},
			Short:      "Remove dead letters, and leave their runs as they are",
			Example:    "belfry dlq discard nightly@20300101T020000Z\nbelfry dlq discard --yes",
		}, (*service.Service).Discard),
	)
	return cmd
}

func (c *invocation) dlqListCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List dead letters, and why each is there",
		Example: "belfry dlq list",
		RunE: c.connected(func(ctx context.Context, s *service.Service, _ []string) error {
			if limit < 0 || limit > service.MaxLimit {
				return refuse("--limit %d is outside 1-%d, which is as many letters as can be read at once", limit, service.MaxLimit)
			}
			limit = cmp.Or(limit, service.MaxLimit)
			letters, err := s.DeadLetters(ctx, limit)
			if err != nil {
				return err
			}
			if len(letters) == limit {
				defer c.notes.Printf("The list stops at %d; the queue may hold more.\n", limit)
			}
			return c.printLetters(letters)
		}),
	}
	cmd.Flags().IntVar(&limit, "limit", service.MaxLimit, "list at most this many")
	return cmd
}

func (c *invocation) printLetters(letters []service.Letter) error {
	return printList(c, letters, noLetters, []string{"ID", "JOB", "STATE", "ARRIVED", "OUTCOME", "REASON"}, func(l service.Letter) row {
		if l.Run == "" {
			l.Reason += "; body: " + l.Body
		}
		return row{letterName(l), l.Job, stateLabel(l.State), relative(&l.SentAt), l.Outcome, l.Reason}
	})
}

// letterName prefers the run's ID, which other commands take too.
func letterName(l service.Letter) string { return cmp.Or(l.Run, l.ID) }

func letterNames(ctx context.Context, s *service.Service, _ string) ([]string, error) {
	letters, err := s.DeadLetters(ctx, service.DefaultLimit)
	return mapped(letters, letterName), err
}

// lettersCommand completes a command that acts on the named letters or, given none, on all.
func (c *invocation) lettersCommand(cmd *cobra.Command, act func(*service.Service, context.Context, ...string) ([]service.Letter, error)) *cobra.Command {
	var yes bool
	yesFlag(cmd, &yes)
	cmd.Long = cmd.Short + ".\nAn ID is a letter's or its run's. With none it takes every letter, up to 1,000 at a time."
	cmd.ValidArgsFunction = c.complete(letterNames)
	cmd.RunE = c.connected(func(ctx context.Context, s *service.Service, ids []string) error {
		all := len(ids) == 0
		if all && !yes { // By ID, so that a letter that arrives after the question is left alone.
			letters, err := s.DeadLetters(ctx, service.MaxLimit)
			if err != nil {
				return err
			}
			if ids = mapped(letters, func(l service.Letter) string { return l.ID }); len(ids) == 0 {
				return c.printLetters(letters)
			}
		}
		if err := c.confirm(ctx, yes || !all && len(ids) == 1, cmd.Name()+" "+counted(len(ids), "dead letter")); err != nil {
			return err
		}
		letters, err := act(s, ctx, ids...)
		if err != nil && len(letters) == 0 {
			return err
		}
		if all && len(letters) == service.MaxLimit {
			defer c.notes.Printf("The queue may hold more; repeat the command for those.\n")
		}
		if err == nil && slices.ContainsFunc(letters, func(l service.Letter) bool { return l.Outcome == service.Kept }) {
			err = errors.New("a letter that names no run cannot be redriven; read it, then remove it with `belfry dlq discard ID`")
		}
		return errors.Join(c.printLetters(letters), err)
	})
	return cmd
}
