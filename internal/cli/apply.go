package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/internal/manifest"
	"github.com/belfry/belfry/internal/service"
	"github.com/belfry/belfry/internal/terminal"
)

// application is one use of a file.
type application struct {
	*invocation
	manifest.Options
	dryRun, yes bool
	// text takes the diff.
	text *terminal.Printer
}

// applied is what `apply --json` prints.
type applied struct {
	Source    string         `json:"source"`
	DryRun    bool           `json:"dry_run"`
	Changes   []service.Diff `json:"changes"`
	Unchanged int            `json:"unchanged"`
}

func (c *invocation) applyCommand() *cobra.Command {
	var path string
	a := &application{invocation: c, text: c.out}
	cmd := &cobra.Command{
		Use:   "apply -f FILE",
		Short: "Make schedules and calendars match a belfry.yaml",
		Long: `Make schedules and calendars match a belfry.yaml. It checks the whole file and shows the difference
before it changes anything. Pauses, state and history stay, and applying twice changes nothing.

--prune deletes what this file made and no longer lists. On a terminal, it asks first.`,
		Example: "belfry apply -f belfry.yaml --dry-run\nbelfry apply -f belfry.yaml --prune --stack Billing",
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := c.loadFile(path)
			if err != nil {
				return err
			}
			connection, err := c.open(cmd.Context())
			if err != nil {
				return errors.Join(file.Err(), err)
			}
			if c.json {
				a.text = c.notes
			}
			result, err := a.apply(cmd.Context(), connection.Service, file)
			if err != nil {
				return err
			}
			return c.print(result, func() {})
		},
	}
	cmd.Flags().StringVarP(&path, "file", "f", "", "the `file` to apply, or - for standard input")
	cmd.Flags().BoolVar(&a.dryRun, "dry-run", false, "only show the difference")
	cmd.Flags().BoolVar(&a.Prune, "prune", false, "delete what this file made and no longer lists")
	cmd.Flags().BoolVar(&a.Adopt, "adopt", false, "take over names that another source has")
	yesFlag(cmd, &a.yes)
	_ = errors.Join(cmd.MarkFlagRequired("file"), cmd.MarkFlagFilename("file", "yaml", "yml")) // It is there.
	return cmd
}

// applyAtStart is `dev -f`. It deletes nothing, and leaves standard output to the server's log.
func (c *invocation) applyAtStart(ctx context.Context, s *service.Service, path string) error {
	file, err := c.loadFile(path)
	if err != nil {
		return err
	}
	_, err = (&application{invocation: c, text: c.notes}).apply(ctx, s, file)
	return err
}

func (c *invocation) loadFile(path string) (*manifest.File, error) {
	if path == "-" {
		return manifest.Read(c.in, "stdin", time.Now())
	}
	return manifest.Load(path, time.Now())
}

func (a *application) apply(ctx context.Context, s *service.Service, file *manifest.File) (*applied, error) {
	plan, err := file.Plan(ctx, s, a.Options)
	if err != nil {
		return nil, err
	}
	drift, err := a.drift(ctx, plan, file.Declaration.Source)
	if err != nil {
		return nil, err
	}
	deletes := countActions(plan.Diffs, service.Delete)
	// In a script, --prune is itself the consent.
	asks := deletes != "" && a.interactive && !a.yes && !a.dryRun
	if !a.json || asks {
		a.printDiffs(plan.Diffs)
	}
	if err := a.confirm(ctx, !asks, "delete "+deletes); err != nil {
		return nil, err
	}
	if !a.dryRun {
		if err := a.write(ctx, plan); err != nil {
			return nil, fmt.Errorf("%w; some changes may have been made, so apply again to finish", err)
		}
	}
	if !a.json {
		a.printSummary(plan)
	}
	for _, note := range drift {
		a.notes.Printf("%s\n", note)
	}
	return &applied{file.Declaration.Source, a.dryRun, plan.Diffs, plan.Unchanged}, nil
}

// drift says where the schedules will still differ from the file once it is applied.
func (a *application) drift(ctx context.Context, plan *service.Plan, source string) (notes []string, err error) {
	var undeclared []string
	if !a.Prune && source != manifest.UnnamedSource {
		undeclared, err = plan.Undeclared(ctx)
	}
	note := func(names []string, format string) {
		if len(names) == 1 {
			notes = append(notes, fmt.Sprintf(format, strconv.Quote(names[0])))
		} else if len(names) > 1 {
			notes = append(notes, fmt.Sprintf(format, fmt.Sprintf("%q and %d more", names[0], len(names)-1)))
		}
	}
	note(undeclared, "No longer in the file, and kept: %s. To delete, use `apply --prune`.")
	note(plan.NotPaused, "Not paused, as `paused` applies only to a new schedule: %s. Use `schedule pause`.")
	note(plan.StillPaused, "Still paused, as applying resumes nothing: %s. Use `schedule resume`.")
	return notes, err
}

// manyChanges is more than a person reads, and enough to be worth a progress bar.
const manyChanges = 100

func (a *application) write(ctx context.Context, plan *service.Plan) error {
	if len(plan.Diffs) <= manyChanges {
		return plan.Apply(ctx, nil)
	}
	bar := a.notes.Progress("Applying")
	defer bar.Close()
	return plan.Apply(ctx, bar.Set)
}
