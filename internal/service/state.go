package service

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// JobState is what a stateful job keeps. Its Value is null before the first save and after a reset.
type JobState struct {
	Job     string          `json:"job"`
	Value   json.RawMessage `json:"state"`
	Run     string          `json:"run"`
	SavedAt *time.Time      `json:"saved_at"`
	Changes []Change        `json:"changes"`
}

// State returns a job's state.
func (s *Service) State(ctx context.Context, name string) (JobState, error) {
	if err := s.checkStateful(ctx, name); err != nil {
		return JobState{}, err
	}
	state, err := s.Env.Table.State(ctx, name)
	if err != nil {
		return JobState{}, err
	}
	changes, err := s.changes(ctx, table.OfState(name))
	return JobState{Job: name, Value: state.Value, Run: state.Run, SavedAt: optional(state.SavedAt), Changes: changes}, err
}

func (s *Service) checkStateful(ctx context.Context, name string) error {
	job, err := s.job(ctx, name)
	if err == nil && !job.Stateful {
		return jobs.Invalid("job", "job %q keeps no state; only a job made with DefineStateful does", name)
	}
	return err
}

// ResetState returns a job's state to its zero value. A run in progress does not overwrite that.
func (s *Service) ResetState(ctx context.Context, name string) (JobState, error) {
	if err := s.checkStateful(ctx, name); err != nil {
		return JobState{}, err
	}
	err := table.Retry(func() error {
		state, err := s.Env.Table.State(ctx, name)
		if err != nil {
			return err
		}
		what := "reset the state, which was " + cmp.Or(string(state.Value), "empty")
		return s.Env.Table.Save(ctx, table.PutState(name, &jobs.JobState{Rev: state.Rev, SavedAt: s.Env.Now()}), s.record(table.OfState(name), what))
	})
	if err != nil {
		return JobState{}, err
	}
	return s.State(ctx, name)
}
