package belfry

import (
	"context"
	"iter"
	"time"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
)

// RunInfo is a run as history shows it, with the fields of `belfry run show --json`:
// ID, Job, Schedule, State, Attempt, Args, ScheduledAt, StartedAt, FinishedAt,
// Error, Result, Attempts, Steps, Progress, Logs and more.
type RunInfo = service.Run

// State is where a run stands.
type State = jobs.State

// The states of a run. All but the first three are final.
const (
	Scheduled = jobs.Scheduled
	Running   = jobs.Running
	Retrying  = jobs.Retrying
	Succeeded = jobs.Succeeded
	Failed    = jobs.Failed
	Cancelled = jobs.Cancelled
	Skipped   = jobs.Skipped
	Missed    = jobs.Missed
)

// RunOption configures an enqueued run. A [RetryOption] is one.
type RunOption interface{ applyToRun(*service.Request) }

type runOption func(*service.Request)

func (o runOption) applyToRun(r *service.Request) { o(r) }

// At starts the run no earlier than t, which is its slot.
func At(t time.Time) RunOption { return runOption(func(r *service.Request) { r.At = t }) }

// After starts the run no earlier than d from now.
func After(d time.Duration) RunOption { return runOption(func(r *service.Request) { r.After = d }) }

// Key makes the run unique among its job's for as long as it is in history. Enqueueing
// the key again returns the first run, with Duplicate set, so that a failed call is safe to repeat.
func Key(key string) RunOption { return runOption(func(r *service.Request) { r.Key = key }) }

// Request is one run for [Client.EnqueueAll].
type Request struct {
	Job     string
	Args    any
	Options []RunOption
}

// Enqueue creates a run of a job with args, as JSON, which may be nil. Once it returns, the run is durable.
func (c *Client) Enqueue(ctx context.Context, job string, args any, options ...RunOption) (RunInfo, error) {
	runs, err := c.EnqueueAll(ctx, Request{job, args, options})
	if err != nil {
		return RunInfo{}, err
	}
	return runs[0], nil
}

// EnqueueAll creates many runs, in parallel and with batched messages. An [InputError]
// creates none. After any other error some may exist, so give each a [Key].
func (c *Client) EnqueueAll(ctx context.Context, requests ...Request) ([]RunInfo, error) {
	encoded := make([]service.Request, len(requests))
	for i, request := range requests {
		args, err := encodeArgs(request.Args)
		if err != nil {
			return nil, err
		}
		encoded[i] = service.Request{Job: request.Job, Args: args}
		for _, option := range request.Options {
			option.applyToRun(&encoded[i])
		}
	}
	return c.service.Enqueue(ctx, encoded...)
}

// Run returns one run.
func (c *Client) Run(ctx context.Context, id string) (RunInfo, error) { return c.service.Run(ctx, id) }

// Wait returns the run once it is final. A run that did not succeed is no error: look at its State.
func (c *Client) Wait(ctx context.Context, id string) (RunInfo, error) {
	return c.service.Wait(ctx, id, nil)
}

// Cancel stops one run. A waiting run never starts, and a running job's context ends within 2 s.
func (c *Client) Cancel(ctx context.Context, id string) (RunInfo, error) {
	return c.service.Cancel(ctx, id)
}

// Retry gives fresh attempts to a run that ended without succeeding. It resumes from its last checkpoint.
func (c *Client) Retry(ctx context.Context, id string) (RunInfo, error) {
	return c.service.Retry(ctx, id)
}

// RunFilter selects runs. Empty fields select everything.
type RunFilter struct {
	Job, Schedule string
	State         State
	// From and To bound, inclusively, a run's slot or, if no schedule's slot made it, its creation.
	From, To time.Time
}

// Runs yields runs, newest first, reading as it goes. Slots that are staged ahead
// of their time show only when the State is [Scheduled]. On AWS, a new run may take a moment to be listed.
func (c *Client) Runs(ctx context.Context, f RunFilter) iter.Seq2[RunInfo, error] {
	return c.service.AllRuns(ctx, service.RunFilter{Job: f.Job, Schedule: f.Schedule, State: f.State, From: f.From, To: f.To, Limit: firstPage})
}
