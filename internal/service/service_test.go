package service_test

import (
	"context"
	"fmt"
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

// countedGroup is an EventBridge group with one schedule.
type countedGroup struct {
	service.Native
	lists int
}

func (g *countedGroup) List(context.Context) ([]*jobs.Schedule, error) {
	g.lists++
	return []*jobs.Schedule{{Rev: 1, Source: jobs.SourceNative, Settings: yearly("cc")}}, nil
}

func TestPagesShareOneListOfEventBridge(t *testing.T) {
	s, group := newService(t), &countedGroup{}
	for _, name := range "abcdefg" {
		_, err := s.CreateSchedule(t.Context(), yearly(string(name)), service.CreateOptions{})
		check(t, err)
	}
	s.Native = group
	var names []string
	for schedule, err := range s.AllSchedules(t.Context(), service.ScheduleFilter{Limit: 1}) {
		check(t, err)
		names = append(names, schedule.Name)
	}
	if got := fmt.Sprint(names); got != "[a b c cc d e f g]" || group.lists != 1 {
		t.Errorf("listed %s, asking EventBridge %d times", got, group.lists)
	}
}
