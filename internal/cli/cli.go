// Package cli is the belfry command.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/belfry/belfry/internal/connect"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/registry"
	"github.com/belfry/belfry/internal/service"
	"github.com/belfry/belfry/internal/stack"
	"github.com/belfry/belfry/internal/terminal"
)

const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// invocation is one use of the command: its streams and its global flags.
type invocation struct {
	definitions []registry.Definition
	in          io.Reader
	// interactive means that a person can answer questions on in.
	interactive bool
	// out takes the result. Everything else, such as notes, questions and progress, goes to notes.
	out, notes *terminal.Printer

	target connect.Target
	json   bool
	// parsed means that cobra accepted the command line, so a later error is not one of usage.
	parsed bool
}

// Main runs the command line with a program's jobs, and returns its exit status.
func Main(definitions []registry.Definition) int {
	return Shell{
		Definitions: definitions, In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Interactive: term.IsTerminal(int(os.Stdin.Fd())),
	}.Execute(untilSignal(), os.Args[1:])
}

// Shell is what a command line runs in.
type Shell struct {
	Definitions []registry.Definition
	In          io.Reader
	Out, Err    io.Writer
	// Interactive means that a person can answer questions on In.
	Interactive bool
	// Service, if set, is what commands act on, whatever their flags name.
	Service *service.Service
}

// Execute runs one command line, and returns its exit status.
func (sh Shell) Execute(ctx context.Context, args []string) int {
	c := &invocation{
		definitions: sh.Definitions, in: sh.In, interactive: sh.Interactive,
		out: terminal.New(sh.Out), notes: terminal.New(sh.Err), target: connect.Target{Service: sh.Service},
	}
	return c.execute(ctx, args)
}

// untilSignal ends at Ctrl-C or SIGTERM. A further Ctrl-C ends the process; a further
// SIGTERM does not, since supervisors send it to both a process and its group.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		for received := range signals {
			if received == os.Interrupt {
				os.Exit(exitFailed)
			}
		}
	}()
	return ctx
}

func (c *invocation) execute(ctx context.Context, args []string) int {
	root := c.rootCommand()
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra reads os.Args.
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		err = c.out.Err()
	}
	switch {
	case err == nil:
		return exitDone
	case !c.parsed:
		c.complain(err.Error())
		c.notes.Printf("See `%s --help`.\n", cmd.CommandPath())
		return exitUsage
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		c.complain("interrupted")
		return exitFailed
	}
	c.complain(stack.Explain(err).Error())
	if jobs.IsInvalid(err) || errors.Is(err, service.ErrNotFound) || errors.Is(err, service.ErrExists) {
		return exitUsage
	}
	return exitFailed
}

func (c *invocation) complain(message string) {
	first, rest, _ := strings.Cut(message, "\n")
	c.notes.Printf("%s %s\n", terminal.Red.Of("belfry:"), first)
	c.notes.Lines("  ", rest)
}

// refuse returns an error that exits with status 2.
func refuse(format string, args ...any) error { return jobs.Invalid("", format, args...) }

// open connects to what the global flags name.
func (c *invocation) open(ctx context.Context) (*connect.Connection, error) {
	t := c.target
	local := t.Stack == "" && t.Endpoint == "" && (t.Data != "" || os.Getenv("BELFRY_STACK") == "")
	if local && t.Profile+t.Region != "" {
		return nil, refuse("--profile and --region say where a stack is; name it too, with --stack NAME")
	}
	return connect.Open(ctx, t)
}

// connected makes a command's RunE from a function that needs the service.
func (c *invocation) connected(run func(ctx context.Context, s *service.Service, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		connection, err := c.open(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd.Context(), connection.Service, args)
	}
}

// print prints value if --json is set, and otherwise calls text.
func (c *invocation) print(value any, text func()) error {
	if c.json {
		return c.out.JSON(value)
	}
	text()
	return nil
}
