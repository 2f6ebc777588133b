package service

import (
	"context"
	"fmt"
	"strings"

	"github.com/belfry/belfry/internal/dispatch"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// Pause stops a schedule's slots until it is resumed. Runs that have started go on.
func (s *Service) Pause(ctx context.Context, name, reason string) (Schedule, error) {
	return s.edit(ctx, name, pause(reason))
}

// Resume goes on from a schedule's next slot.
func (s *Service) Resume(ctx context.Context, name string) (Schedule, error) {
	return s.edit(ctx, name, s.resume(ctx))
}

// PauseGroup pauses every schedule of a group.
func (s *Service) PauseGroup(ctx context.Context, group, reason string) ([]Schedule, error) {
	return s.editGroup(ctx, group, pause(reason))
}

// ResumeGroup resumes every schedule of a group.
func (s *Service) ResumeGroup(ctx context.Context, group string) ([]Schedule, error) {
	return s.editGroup(ctx, group, s.resume(ctx))
}

func pause(reason string) dispatch.Change {
	return func(schedule *jobs.Schedule, now jobs.Time) (string, error) {
		if schedule.Paused() {
			return "", nil
		}
		schedule.Pause(reason, now)
		return strings.TrimSuffix("paused: "+reason, ": "), nil
	}
}

func (s *Service) resume(ctx context.Context) dispatch.Change {
	return func(schedule *jobs.Schedule, now jobs.Time) (string, error) {
		if !schedule.Paused() {
			return "", nil
		}
		if schedule.Source == jobs.SourceNative {
			schedule.Pauses = nil
			return "resumed", nil
		}
		timetable, err := s.Env.Table.Timetable(ctx, schedule)
		if err != nil {
			return "", err
		}
		schedule.Resume(timetable, now)
		return "resumed", nil
	}
}

func (s *Service) editGroup(ctx context.Context, group string, change dispatch.Change) ([]Schedule, error) {
	if err := jobs.CheckName("group", group); err != nil {
		return nil, err
	}
	names, err := s.Env.Table.AllScheduleNames(ctx, table.ScheduleQuery{Group: group})
	if err != nil {
		return nil, err
	}
	members := make([]*jobs.Schedule, len(names))
	err = s.writeMany(ctx, len(names), func(i int) (*jobs.Schedule, error) {
		saved, _, err := dispatch.Write(ctx, s.Env, names[i], s.Actor, func(schedule *jobs.Schedule, now jobs.Time) (string, error) {
			if schedule.Group != group { // The index may be stale.
				return "", nil
			}
			return change(schedule, now)
		})
		if err != nil {
			return nil, fmt.Errorf("schedule %q: %w", names[i], err)
		}
		if saved.Group == group {
			members[i] = saved
		}
		return members[i], nil
	})
	if err != nil {
		return nil, err
	}
	if members = present(members); len(members) == 0 {
		return nil, failure(ErrNotFound, "no schedule is in group %q; `schedule list` shows their groups", group)
	}
	return s.scheduleViews(ctx, members...)
}
