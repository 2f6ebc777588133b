package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
	"github.com/belfry/belfry/internal/version"
)

// Deploy publishes jobs, retires those that are gone, and makes the schedules that
// code declares match. Code takes over a name that another source has.
func (s *Service) Deploy(ctx context.Context, defined []jobs.Job, d Declaration) error {
	t, now := s.Env.Table, s.Env.Now()
	err := table.Retry(func() error {
		stored, err := t.Jobs(ctx, now)
		if err != nil {
			return err
		}
		former := map[string]*jobs.Job{}
		for _, job := range stored {
			former[job.Name] = job
		}
		var changed []jobs.Job
		for _, job := range defined {
			old := cmp.Or(former[job.Name], &jobs.Job{})
			delete(former, job.Name)
			if job.Rev = old.Rev; !reflect.DeepEqual(job, *old) {
				changed = append(changed, job)
			}
		}
		for _, job := range former {
			if retired := *job; job.RetiredAt == 0 {
				retired.RetiredAt = now
				changed = append(changed, retired)
			}
		}
		return engine.Each(len(changed), func(i int) error { return t.Save(ctx, table.PutJob(&changed[i])) })
	})
	if err != nil {
		return fmt.Errorf("publish jobs: %w", err)
	}
	d.Source, d.Prune, d.Adopt = jobs.SourceCode, true, true
	plan, err := s.Plan(ctx, d)
	if err != nil {
		return err
	}
	return errors.Join(plan.Apply(ctx, nil), t.Beat(ctx, table.DeployPulse, jobs.Pulse{At: now, Version: version.Get()}))
}
