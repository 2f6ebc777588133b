// Package connect opens the service layer on a dev server, an emulator or a deployed stack.
package connect

import (
	"cmp"
	"context"
	"os"
	"os/user"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"
	"github.com/aws/smithy-go/logging"

	"github.com/belfry/belfry/internal/awsenv"
	"github.com/belfry/belfry/internal/devapi"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/native"
	"github.com/belfry/belfry/internal/service"
	"github.com/belfry/belfry/internal/stack"
	"github.com/belfry/belfry/internal/stack/outputs"
)

// Target says where to connect. If it names no stack, endpoint or data folder, the environment does.
type Target struct {
	Stack, Profile, Region string
	// Endpoint is an emulator's URL. Without a Stack it means the table that `dev --endpoint` makes.
	Endpoint string
	Data     string
	AWS      *aws.Config
	Actor    string
	// Service, if set, is the answer: an engine in this process.
	Service *service.Service
}

// Option edits a Target.
type Option func(*Target)

// DataDir is the dev server's folder.
func (t Target) DataDir() string { return cmp.Or(t.Data, os.Getenv("BELFRY_DATA"), ".belfry") }

// Connection is an open service, and what lies beneath it.
type Connection struct {
	*service.Service
	// Stack and AWS are set for a stack.
	Stack *stack.Config
	AWS   aws.Config
}

// Open connects. It touches AWS only for a stack or an endpoint.
func Open(ctx context.Context, t Target) (*Connection, error) {
	if t.Service != nil {
		return &Connection{Service: t.Service}, nil
	}
	inFunction := false
	if t.Stack == "" && t.Endpoint == "" && t.Data == "" {
		t.Stack, inFunction = os.Getenv("BELFRY_STACK"), os.Getenv(stack.EnvVar) != ""
	}
	c := &Connection{Service: &service.Service{Actor: t.Actor}}
	if c.Actor == "" {
		c.Actor = LocalActor()
	}
	if t.Stack == "" && t.Endpoint == "" && !inFunction {
		dev, err := devapi.Dial(t.DataDir())
		if err != nil {
			return nil, err
		}
		c.Env, c.Letters = engine.New(dev, dev), dev
		return c, nil
	}
	var err error
	if c.AWS, err = t.awsConfig(ctx); err != nil {
		return nil, stack.Explain(err)
	}
	backend, err := c.openBackend(ctx, t)
	if err != nil {
		return nil, err
	}
	c.Env, c.Letters = backend.Env(), backend.Queue
	return c, nil
}

func (t Target) awsConfig(ctx context.Context) (aws.Config, error) {
	switch {
	case t.AWS != nil:
		return *t.AWS, nil
	case t.Endpoint != "":
		return awsenv.EmulatorConfig(t.Endpoint, t.Region)
	}
	// The SDK would print warnings about broken connections, which it then retries.
	return config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(t.Profile), config.WithRegion(t.Region), config.WithLogger(logging.Nop{}))
}

func (c *Connection) openBackend(ctx context.Context, t Target) (_ awsenv.Backend, err error) {
	var resources stack.Config
	switch {
	case t.Stack != "":
		resources, err = outputs.Describe(ctx, c.AWS, t.Stack)
	case t.Endpoint != "":
		return awsenv.Emulated(ctx, c.AWS)
	default:
		resources, err = stack.FromEnv()
	}
	if c.Stack = &resources; resources.DispatcherARN != "" {
		c.Native = nativeSchedules{native.New(scheduler.NewFromConfig(c.AWS), resources), resources.Tick}
	}
	return awsenv.Open(c.AWS, resources), err
}

// LocalActor is user@host, as far as the system will say. It is a record, not a proof.
func LocalActor() string {
	name := "someone"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return name + "@" + cmp.Or(os.Getenv("AWS_LAMBDA_FUNCTION_NAME"), host, "somewhere")
}
