package belfry_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/belfrytest"
)

func TestEverySlotRunsOnceAndOnTime(t *testing.T) {
	kit := deploy(t, belfry.Define("tick", nothing, belfry.Every(time.Second)))
	kit.Advance(10 * time.Minute)
	runs := kit.Runs(belfry.RunFilter{})
	equal(t, "runs", len(runs), 600)
	for i, run := range runs {
		slot := epoch.Add(time.Duration(i+1) * time.Second)
		if run.State != belfry.Succeeded || run.Attempt != 1 || !run.ScheduledAt.Equal(slot) || !run.StartedAt.Equal(slot) {
			t.Fatalf("slot %v: %+v", slot, run)
		}
	}
}

func TestCase9FixedDelayCountsFromTheEndOfARun(t *testing.T) {
	kit := belfrytest.New(t, belfrytest.Options{Start: epoch.Add(time.Hour - time.Millisecond)},
		belfry.Define("poll", sleeping(5*time.Second), belfry.FixedDelay(time.Minute)))
	kit.Advance(3 * time.Minute)
	equal(t, "starts", starts(kit.Runs(belfry.RunFilter{})...), "1h0m0s 1h1m5s 1h2m10s")
}

func TestFixedDelayPausesResumesAndCounts(t *testing.T) {
	kit := deploy(t, belfry.Define("poll", nothing, belfry.FixedDelay(time.Hour, belfry.Count(3))))
	kit.Advance(30 * time.Minute)
	ok(kit.Client.Pause(t.Context(), "poll"))
	kit.Advance(5 * time.Hour)
	equal(t, "ended at the resume", ok(kit.Client.Resume(t.Context(), "poll")).Ended, false)
	kit.Advance(day)
	wantHistory(t, kit, "0s succeeded, 5h30m1s succeeded, 6h30m1s succeeded")
	equal(t, "ended", ok(kit.Client.Schedule(t.Context(), "poll")).Ended, true)
}

func TestCase13NoBurstAfterAPausedWeekend(t *testing.T) {
	kit := deploy(t, belfry.Define("report", nothing, belfry.Cron("* * * * *")))
	kit.Advance(90 * time.Second)
	ok(kit.Client.Pause(t.Context(), "report"))
	kit.Advance(2 * day)
	ok(kit.Client.Resume(t.Context(), "report"))
	kit.Advance(time.Minute)
	wantHistory(t, kit, "1m0s succeeded, 48h2m0s succeeded")
}

func TestCase15DeploysNeverMoveAnInterval(t *testing.T) {
	job := belfry.Define("weekly", nothing, belfry.Every(168*time.Hour))
	kit := deploy(t, job)
	for range 15 {
		kit.Advance(day)
		kit.Redeploy(job)
	}
	wantHistory(t, kit, "168h0m0s succeeded, 336h0m0s succeeded")
}

func TestCase16AnEditLeavesNoTraceOfTheOldSpec(t *testing.T) {
	friday := epoch.Add(3 * day)
	for _, editAt := range []time.Duration{-2 * time.Hour, 10*time.Hour + 59*time.Minute} {
		kit := deploy(t, belfry.Define("report", nothing, belfry.Cron("30 11 * * 5")))
		kit.AdvanceTo(friday.Add(editAt))
		ok(kit.Client.UpdateSchedule(t.Context(), "report", belfry.Cron("0 11 * * 5")))
		kit.AdvanceTo(friday.Add(day))
		wantHistory(t, kit, "83h0m0s succeeded")
	}
}

func TestAnEditWithdrawsAStagedSlot(t *testing.T) {
	kit := deploy(t, belfry.Define("report", nothing, belfry.Cron("2 0 * * *")))
	kit.Advance(time.Minute)
	ok(kit.Client.UpdateSchedule(t.Context(), "report", belfry.Cron("3 0 * * *")))
	kit.Advance(time.Hour)
	wantHistory(t, kit, "3m0s succeeded")
}

func TestCase17JitterSurvivesASave(t *testing.T) {
	schedule := belfry.Cron("20 12 * * *", belfry.Jitter(50*time.Second))
	start := func(saveAfter time.Duration) time.Duration {
		kit := deploy(t, belfry.Define("sync", nothing))
		ok(kit.Client.CreateSchedule(t.Context(), "sync", "sync", schedule))
		if kit.Advance(12*time.Hour + 20*time.Minute + saveAfter); saveAfter > 0 {
			ok(kit.Client.PutSchedule(t.Context(), "sync", "sync", schedule))
			ok(kit.Client.UpdateSchedule(t.Context(), "sync", schedule, belfry.Description("saved again")))
		}
		kit.Advance(time.Hour)
		wantHistory(t, kit, "12h20m0s succeeded")
		run := kit.Runs(belfry.RunFilter{})[0]
		return run.StartedAt.Sub(run.ScheduledAt)
	}
	jitter := start(0)
	if jitter <= 0 || jitter >= 50*time.Second {
		t.Fatalf("jitter is %v", jitter)
	}
	equal(t, "jitter after a save", start(jitter/2), jitter)
}

func TestCase26AStagedSlotTakesTheNewArgs(t *testing.T) {
	var got []string
	kit := deploy(t, belfry.Define("greet", func(_ context.Context, run *belfry.Run[string]) error {
		got = append(got, run.Args)
		return nil
	}, belfry.Cron("0 12 * * *", belfry.Args("old"))))
	kit.Advance(11*time.Hour + 58*time.Minute)
	equal(t, "staged", history(kit, belfry.RunFilter{State: belfry.Scheduled}), "12h0m0s scheduled")
	ok(kit.Client.Pause(t.Context(), "greet"))
	kit.Advance(time.Minute)
	ok(kit.Client.Resume(t.Context(), "greet"))
	ok(kit.Client.UpdateSchedule(t.Context(), "greet", belfry.Args("new")))
	kit.Advance(time.Hour)
	equal(t, "args", fmt.Sprint(got), "[new]")
}

func TestStartEndAndCount(t *testing.T) {
	for name, tt := range map[string]struct {
		schedule belfry.Schedule
		want     string
	}{
		"bounds": {belfry.Every(time.Hour, belfry.Start(epoch.Add(90*time.Minute)), belfry.End(epoch.Add(150*time.Minute))), "1h30m0s succeeded, 2h30m0s succeeded"},
		"count":  {belfry.Every(time.Second, belfry.Count(2)), "1s succeeded, 2s succeeded"},
		"once":   {belfry.Once(epoch.Add(5 * time.Hour)), "5h0m0s succeeded"},
	} {
		t.Run(name, func(t *testing.T) {
			kit := deploy(t, belfry.Define("job", nothing, tt.schedule))
			kit.Advance(day)
			wantHistory(t, kit, tt.want)
			if next := ok(kit.Client.Schedule(t.Context(), "job")).Next; next != nil {
				t.Errorf("an ended schedule fires next at %v", next)
			}
		})
	}
}

func TestExceptsAddUpAndAnUpdateReplacesThem(t *testing.T) {
	kit := deploy(t,
		belfry.DefineCalendar(belfry.Calendar{Name: "second", Dates: []string{"2030-01-02"}}),
		belfry.DefineCalendar(belfry.Calendar{Name: "third", Dates: []string{"2030-01-03"}}),
		belfry.Define("job", nothing, belfry.Cron("@daily", belfry.Except("second"), belfry.Except("third"))))
	equal(t, "the next day", ok(kit.Client.Schedule(t.Context(), "job")).Next.Day(), 4)
	equal(t, "the next day, updated", ok(kit.Client.UpdateSchedule(t.Context(), "job", belfry.Except("second"))).Next.Day(), 3)
}

func TestACalendarMovesASlotAndItsEditsApply(t *testing.T) {
	kit := deploy(t, belfry.Define("payroll", nothing))
	holidays := belfry.Calendar{Name: "office", Weekdays: []string{"sat", "sun"}}
	equal(t, "error", kit.Client.PutCalendar(t.Context(), holidays), nil)
	ok(kit.Client.CreateSchedule(t.Context(), "pay", "payroll", belfry.Cron("0 0 6 * *", belfry.Except("office"), belfry.ExcludedPrevious)))
	equal(t, "Sunday the 6th moves to", ok(kit.Client.Schedule(t.Context(), "pay")).Next.Day(), 4)

	holidays.Dates = []string{"2030-01-04"}
	equal(t, "error", kit.Client.PutCalendar(t.Context(), holidays), nil)
	kit.Advance(10 * day)
	wantHistory(t, kit, "48h0m0s succeeded")
	contains(t, "deleting it", fmt.Sprint(kit.Client.DeleteCalendar(t.Context(), "office")), `schedule "pay" names it`)
}

func TestAGroupPausesAndResumesTogether(t *testing.T) {
	hourly := func(name, group string) belfry.Schedule {
		return belfry.Cron("@hourly", belfry.Named(name), belfry.Group(group))
	}
	kit := deploy(t, belfry.Define("job", nothing, hourly("a", "billing"), hourly("청구서", "billing"), hourly("c", "other")))
	equal(t, "paused", len(ok(kit.Client.PauseGroup(t.Context(), "billing"))), 2)
	kit.Advance(90 * time.Minute)
	ok(kit.Client.ResumeGroup(t.Context(), "billing"))
	kit.Advance(time.Hour)
	equal(t, "a member", history(kit, belfry.RunFilter{Schedule: "청구서"}), "2h0m0s succeeded")
	equal(t, "another", history(kit, belfry.RunFilter{Schedule: "c"}), "1h0m0s succeeded, 2h0m0s succeeded")
}

func TestADeployKeepsPausesAndPrunesOnlyItsOwn(t *testing.T) {
	kit := deploy(t, belfry.Define("job", nothing, belfry.Cron("@daily"), belfry.Cron("@weekly", belfry.Named("dropped"))))
	ok(kit.Client.CreateSchedule(t.Context(), "by-hand", "job", belfry.Cron("@monthly")))
	ok(kit.Client.Pause(t.Context(), "job"))
	kit.Redeploy(belfry.Define("job", nothing, belfry.Cron("@hourly")))
	var got []string
	for s, err := range kit.Client.Schedules(t.Context(), belfry.ScheduleFilter{}) {
		got = append(got, fmt.Sprint(s.Name, " ", s.Spec, " ", s.Source, " ", s.Paused, " ", err))
	}
	equal(t, "schedules", fmt.Sprint(got), "[by-hand @monthly runtime false <nil> job @hourly code true <nil>]")
}

func TestARunWaitsForTheDeployOfItsJob(t *testing.T) {
	job := belfry.Define("new", nothing)
	kit := deploy(t, job)
	run := kit.Enqueue("new", nil, belfry.After(time.Minute))
	kit.Redeploy()
	kit.Advance(time.Hour)
	contains(t, "waiting", kit.Get(run.ID).Waiting, `defines job "new"`)
	kit.Redeploy(job)
	run = kit.Wait(run.ID)
	equal(t, "outcome", fmt.Sprint(run.State, run.Attempt), "succeeded1")
}

func TestADeadlineAlertsForASlowRunAndForItsFailure(t *testing.T) {
	kit := deploy(t, belfry.Define("billing", func(ctx context.Context, run *plainRun) error {
		if run.Slot.Hour() == 1 {
			return nil
		}
		_ = run.Sleep(ctx, 20*time.Minute)
		return belfry.Permanent(fmt.Errorf("card declined"))
	}, belfry.Cron("0 1,2 * * *", belfry.Deadline(10*time.Minute))))
	kit.Advance(3 * time.Hour)
	var got []string
	for _, alert := range kit.Alerts() {
		got = append(got, fmt.Sprint(alert.Schedule, " ", alert.Slot.Hour(), " ", alert.State, " ", alert.Error))
	}
	equal(t, "alerts", fmt.Sprintf("%q", got), `["billing 2 running " "billing 2 failed card declined"]`)
}

func TestDaylightSavingOptionsReachTheSchedule(t *testing.T) {
	kit := deploy(t, belfry.Define("job", nothing,
		belfry.Cron("30 2 10 3 *", belfry.Named("gap"), belfry.In("America/New_York"), belfry.GapSkip),
		belfry.Cron("30 1 3 11 *", belfry.Named("repeat"), belfry.In("America/New_York"), belfry.RepeatBoth)))
	equal(t, "the year of the first slot after the gap", ok(kit.Client.Schedule(t.Context(), "gap")).Next.Year(), 2031)
	passes := ok(kit.Client.Schedule(t.Context(), "repeat")).Upcoming
	equal(t, "the time between the passes", passes[1].Sub(passes[0]), time.Hour)
}
