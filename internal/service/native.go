package service

import (
	"context"
	"slices"

	"github.com/belfry/belfry/internal/dispatch"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// Native is the EventBridge schedules of a stack. Each has [jobs.SourceNative] and a revision.
type Native interface {
	// Get returns nil if there is none.
	Get(ctx context.Context, name string) (*jobs.Schedule, error)
	List(ctx context.Context) ([]*jobs.Schedule, error)
	// Save creates a schedule that has no revision, and otherwise updates it.
	Save(ctx context.Context, s *jobs.Schedule) error
	Delete(ctx context.Context, name string) error
	// Protect returns an error if the name is the tick's.
	Protect(name string) error
}

func (s *Service) nativeSchedules(ctx context.Context) ([]*jobs.Schedule, error) {
	if s.Native == nil {
		return nil, nil
	}
	return s.Native.List(ctx)
}

var nativeFields = []string{"job", "spec", "tz", "args", "description", "start", "end"}

func (s *Service) saveNative(ctx context.Context, stored *jobs.Schedule, change dispatch.Change) (*jobs.Schedule, error) {
	schedule := new(*stored)
	what, err := change(schedule, s.Env.Now())
	if err != nil || what == "" {
		return stored, err
	}
	for _, c := range diffFields(&stored.Settings, &schedule.Settings) {
		if !slices.Contains(nativeFields, c.Key) {
			return nil, jobs.Invalid(c.Key, "an EventBridge schedule has no %s; leave it out, or use one of Belfry's own", c.Key)
		}
	}
	if what == dispatch.Deleted {
		err = s.Native.Delete(ctx, schedule.Name)
	} else if err = s.Native.Save(ctx, schedule); err == nil {
		if saved, _ := s.Native.Get(ctx, schedule.Name); saved != nil { // It shows the expression as EventBridge has it.
			schedule = saved
		}
	}
	if err != nil {
		return nil, err
	}
	return schedule, s.Env.Table.Save(ctx, s.record(table.OfSchedule(schedule.Name), what))
}
