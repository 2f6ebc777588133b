package service_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/belfry/belfry/internal/clock"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	localqueue "github.com/belfry/belfry/internal/queue/local"
	"github.com/belfry/belfry/internal/service"
	"github.com/belfry/belfry/internal/store/memory"
)

// Most of the service is tested through the Client, the CLI and the console. These cases cannot be reached from there.

func newService(t *testing.T) *service.Service {
	stored := memory.New()
	s := &service.Service{Env: engine.New(stored, localqueue.New(clock.System{}, stored))}
	check(t, s.Deploy(t.Context(), []jobs.Job{{Name: "job"}}, service.Declaration{}))
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func yearly(name string) jobs.Settings { return jobs.Settings{Name: name, Job: "job", Spec: "@yearly"} }

func TestApplyLeavesANameThatWasTakenAfterItsPlan(t *testing.T) {
	s, ctx := newService(t), t.Context()
	plan, err := s.Plan(ctx, service.Declaration{Source: jobs.SourceFile + "f", Schedules: []service.Declared{{Settings: yearly("taken")}, {Settings: yearly("free")}}})
	check(t, err)
	_, err = s.CreateSchedule(ctx, yearly("taken"), service.CreateOptions{})
	check(t, err)
	if err := plan.Apply(ctx, nil); !jobs.IsInvalid(err) {
		t.Errorf("Apply = %v, want the name refused", err)
	}
	for name, want := range map[string]string{"taken": jobs.SourceRuntime, "free": jobs.SourceFile + "f"} {
		if got, err := s.Schedule(ctx, name); got.Source != want {
			t.Errorf("%s has source %q and error %v, want %q", name, got.Source, err, want)
		}
	}
}

// eventBridge is a stack's group, whose tick is named "tick".
type eventBridge struct {
	held  map[string]*jobs.Schedule
	lists int
}

func (e *eventBridge) Get(_ context.Context, name string) (*jobs.Schedule, error) {
	return e.held[name], nil
}

func (e *eventBridge) List(context.Context) ([]*jobs.Schedule, error) {
	e.lists++
	return slices.Collect(maps.Values(e.held)), nil
}

func (e *eventBridge) Save(_ context.Context, s *jobs.Schedule) error {
	e.held[s.Name] = &jobs.Schedule{Rev: 1, Source: jobs.SourceNative, Settings: s.Settings, Pauses: s.Pauses}
	return nil
}

func (e *eventBridge) Delete(_ context.Context, name string) error {
	delete(e.held, name)
	return nil
}

func (e *eventBridge) Protect(name string) error {
	if name == "tick" {
		return jobs.Invalid("name", "it is the tick")
	}
	return nil
}

func newStack(t *testing.T, native string) (*service.Service, *eventBridge) {
	s, group := newService(t), &eventBridge{held: map[string]*jobs.Schedule{}}
	s.Native = group
	_, err := s.CreateSchedule(t.Context(), yearly(native), service.CreateOptions{EventBridge: true})
	check(t, err)
	return s, group
}

func TestChangesToANativeScheduleGoToEventBridge(t *testing.T) {
	s, group := newStack(t, "native")
	ctx := t.Context()
	if _, err := s.CreateSchedule(ctx, yearly("native"), service.CreateOptions{}); !errors.Is(err, service.ErrExists) {
		t.Errorf("taking its name gave %v", err)
	}
	if _, err := s.Pause(ctx, "native", ""); err != nil || !group.held["native"].Paused() {
		t.Errorf("pausing gave %v, and left %+v", err, group.held["native"])
	}
	if _, err := s.Pause(ctx, "tick", ""); !jobs.IsInvalid(err) {
		t.Errorf("pausing the tick gave %v", err)
	}
	_, err := s.DeleteSchedule(ctx, "native")
	check(t, err)
	if _, err := s.Schedule(ctx, "native"); !errors.Is(err, service.ErrNotFound) {
		t.Errorf("after its deletion, reading it gave %v", err)
	}
}

func TestPagesShareOneListOfEventBridge(t *testing.T) {
	s, group := newStack(t, "cc")
	for _, name := range "abcdefg" {
		_, err := s.CreateSchedule(t.Context(), yearly(string(name)), service.CreateOptions{})
		check(t, err)
	}
	var names []string
	for schedule, err := range s.AllSchedules(t.Context(), service.ScheduleFilter{Limit: 1}) {
		check(t, err)
		names = append(names, schedule.Name)
	}
	if got := fmt.Sprint(names); got != "[a b c cc d e f g]" || group.lists != 1 {
		t.Errorf("listed %s, asking EventBridge %d times", got, group.lists)
	}
}
