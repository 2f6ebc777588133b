package service

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/belfry/belfry/internal/argschema"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/queue"
	"github.com/belfry/belfry/internal/suggest"
)

// Job is a published job.
type Job struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Stateful    bool            `json:"stateful"`
	Queue       string          `json:"queue"`
	ArgsSchema  json.RawMessage `json:"args_schema"`
	Attempts    int             `json:"attempts"`
	// Durations are text such as "1m30s", and empty when unset.
	Backoff        string   `json:"backoff"`
	MaxBackoff     string   `json:"max_backoff,omitempty"`
	Timeout        string   `json:"timeout,omitempty"`
	Retention      string   `json:"retention"`
	PauseOnFailure bool     `json:"pause_on_failure,omitempty"`
	Concurrency    int      `json:"concurrency,omitempty"`
	KeyConcurrency int      `json:"concurrency_per_key,omitempty"`
	Rate           int      `json:"rate,omitempty"`
	RatePer        string   `json:"rate_per,omitempty"`
	OnSuccess      []string `json:"on_success,omitempty"`
	OnFailure      []string `json:"on_failure,omitempty"`
}

func jobView(j *jobs.Job) Job {
	retry := j.Retry.Over(jobs.DefaultRetry)
	return Job{
		Name: j.Name, Description: j.Description, Stateful: j.Stateful, Queue: cmp.Or(j.Queue, queue.Default), ArgsSchema: j.Schema,
		Attempts: retry.Attempts, Backoff: FormatDuration(retry.Backoff), MaxBackoff: FormatDuration(retry.MaxBackoff), PauseOnFailure: retry.Pause,
		Timeout: FormatDuration(j.Timeout), Retention: FormatDuration(j.Kept()), Concurrency: j.Concurrency, KeyConcurrency: j.KeyConcurrency,
		Rate: j.Rate, RatePer: FormatDuration(j.RatePer), OnSuccess: j.OnSuccess, OnFailure: j.OnFailure,
	}
}

// Jobs lists the jobs that the latest deploy defines, by name.
func (s *Service) Jobs(ctx context.Context) ([]Job, error) {
	all, err := s.Env.Table.Jobs(ctx, s.Env.Now())
	return mapped(slices.DeleteFunc(slices.Clone(all), func(j *jobs.Job) bool { return j.RetiredAt != 0 }), jobView), err
}

// Job returns one job.
func (s *Service) Job(ctx context.Context, name string) (Job, error) {
	job, err := s.job(ctx, name)
	if err != nil {
		return Job{}, err
	}
	return jobView(job), nil
}

func (s *Service) job(ctx context.Context, name string) (*jobs.Job, error) {
	job, err := s.Env.Table.Job(ctx, name, s.Env.Now())
	if err != nil || job != nil && job.RetiredAt == 0 {
		return job, err
	}
	return nil, s.unknownJob(ctx, name)
}

func (s *Service) unknownJob(ctx context.Context, name string) error {
	known, err := s.Jobs(ctx)
	if err != nil {
		return err
	}
	advice := suggest.Or(name, mapped(known, func(j Job) string { return j.Name }), "`job list` shows those that are deployed")
	return jobs.Invalid("job", "no job named %q; %s", jobs.Clip(name, 200), advice)
}

// checkArgs returns args as they are stored.
func checkArgs(job *jobs.Job, args []byte) ([]byte, error) {
	const slack = 16 // Indented JSON may shrink to fit.
	if len(args) > slack*jobs.MaxArgsBytes {
		return nil, jobs.CheckSize("args", len(args), jobs.MaxArgsBytes)
	}
	var compact bytes.Buffer
	if args = bytes.TrimSpace(args); len(args) > 0 {
		if err := json.Compact(&compact, args); err != nil {
			return nil, jobs.Invalid("args", `args %q are not JSON (%v); write them like {"key":"value"}`, jobs.Clip(string(args), 60), err)
		}
	}
	if !utf8.Valid(args) {
		return nil, jobs.Invalid("args", "args %q are not UTF-8; convert them", jobs.Clip(string(args), 60))
	}
	if err := jobs.CheckSize("args", compact.Len(), jobs.MaxArgsBytes); err != nil {
		return nil, err
	}
	if err := argschema.Check(job.Schema, compact.Bytes()); err != nil {
		return nil, jobs.Invalid("args", "job %q: %v", job.Name, err)
	}
	if compact.String() == "null" {
		return nil, nil
	}
	return compact.Bytes(), nil
}
