package belfry

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/belfry/belfry/internal/connect"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
)

// Errors that a [Client] returns, to test with errors.Is.
var (
	// ErrNotFound means that there is no such run, schedule or calendar.
	ErrNotFound = service.ErrNotFound
	// ErrExists means that a schedule has that name.
	ErrExists = service.ErrExists
	// ErrState means that a run's state does not allow the request.
	ErrState = service.ErrState
)

// InputError reports refused input, such as an unknown job or a bad spec. Nothing was stored.
// Field is the setting at fault, and Problem names the value and the fix.
type InputError = jobs.InputError

// Client enqueues runs, manages schedules and reads history. It is safe for concurrent use.
type Client struct{ service *service.Service }

// firstPage is small, since a caller often wants only the first few of a list.
const firstPage = 20

// ConnectOption tells [Connect] where to go.
type ConnectOption = connect.Option

// Connect returns a client of the stack or dev server that the options name. Failing
// that it uses the first of: BELFRY_STACK; BELFRY_CONFIG, which the construct sets;
// and the dev server of BELFRY_DATA, or of ".belfry". Only a stack makes it touch AWS.
func Connect(ctx context.Context, options ...ConnectOption) (*Client, error) {
	var target connect.Target
	for _, option := range options {
		option(&target)
	}
	connection, err := connect.Open(ctx, target)
	if err != nil {
		return nil, err
	}
	return &Client{connection.Service}, nil
}

// Stack connects to the deployed CloudFormation stack of that name.
func Stack(name string) ConnectOption { return func(t *connect.Target) { t.Stack = name } }

// AWSConfig replaces the SDK's default configuration.
func AWSConfig(config aws.Config) ConnectOption { return func(t *connect.Target) { t.AWS = &config } }

// DevServer connects to the `belfry dev` that runs on a data folder.
func DevServer(dataDir string) ConnectOption { return func(t *connect.Target) { t.Data = dataDir } }

// As is who the client's changes are recorded under. The default is user@host.
func As(actor string) ConnectOption { return func(t *connect.Target) { t.Actor = actor } }

// JobInfo is a deployed job's description, args schema and options.
type JobInfo = service.Job

// Jobs lists the deployed jobs.
func (c *Client) Jobs(ctx context.Context) ([]JobInfo, error) { return c.service.Jobs(ctx) }

// JobState reads a stateful job's state into v. It leaves v alone if none is saved.
func (c *Client) JobState(ctx context.Context, job string, v any) error {
	state, err := c.service.State(ctx, job)
	if err != nil {
		return err
	}
	return jobs.Decode(state.Value, v)
}

// ResetJobState returns a stateful job's state to its zero value.
func (c *Client) ResetJobState(ctx context.Context, job string) error {
	_, err := c.service.ResetState(ctx, job)
	return err
}
