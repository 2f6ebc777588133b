package belfry_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/registry"
)

type invoice struct {
	Customer int64
	Note     any
}

func TestArgsComeBackExactly(t *testing.T) {
	var got invoice
	job := belfry.Define("invoices", func(_ context.Context, run *belfry.Run[invoice]) error { got = run.Args; return nil })
	kit := deploy(t, job)
	run := ok(job.Enqueue(t.Context(), kit.Client, invoice{math.MaxInt64, uint64(math.MaxUint64)}, belfry.At(epoch.Add(40*day))))
	equal(t, "starts", starts(ok(kit.Client.Wait(t.Context(), kit.Wait(run.ID).ID))), "960h0m0s")
	equal(t, "args", got, invoice{math.MaxInt64, json.Number("18446744073709551615")})
}

func TestAKeyHoldsForAsLongAsHistory(t *testing.T) {
	kit := deploy(t, belfry.Define("job", nothing, belfry.Retention(day)), belfry.Define("other", nothing, belfry.Cron("@daily")))
	first := kit.Run("job", nil, belfry.Key("march"))
	again := ok(kit.Client.Enqueue(t.Context(), "job", nil, belfry.Key("march")))
	equal(t, "again", fmt.Sprint(again.ID == first.ID, again.Duplicate, again.Attempt), "true true 1")
	equal(t, "another job's", ok(kit.Client.Enqueue(t.Context(), "other", nil, belfry.Key("march"))).Duplicate, false)
	kit.Advance(3 * day)
	equal(t, "history", history(kit, belfry.RunFilter{Job: "job"}), "")
	equal(t, "after expiry", ok(kit.Client.Enqueue(t.Context(), "job", nil, belfry.Key("march"))).Duplicate, false)
}

func TestBadInputNamesItsFixAndStoresNothing(t *testing.T) {
	kit := deploy(t, belfry.Define("invoices", func(context.Context, *belfry.Run[invoice]) error { return nil }))
	enqueue := func(job string, args any, options ...belfry.RunOption) error {
		_, err := kit.Client.EnqueueAll(t.Context(), belfry.Request{Job: "invoices"}, belfry.Request{Job: job, Args: args, Options: options})
		return err
	}
	create := func(name string, schedule belfry.Schedule) error {
		_, err := kit.Client.CreateSchedule(t.Context(), name, "invoices", schedule)
		return err
	}
	for want, err := range map[string]error{
		`did you mean "invoices"?`: enqueue("invoice", nil),
		`did you mean "Customer"?`: enqueue("invoices", json.RawMessage(`{"custmer":1}`)),
		"over the limit of 65536":  enqueue("invoices", invoice{Note: strings.Repeat("x", 1<<16)}),
		"cannot be written":        enqueue("invoices", func() {}),
		"attempts 9999":            enqueue("invoices", nil, belfry.Attempts(9999)),
		"hour 25":                  create("s", belfry.Cron("0 25 * * *")),
		"Asia/Seoul":               create("s", belfry.Cron("@daily", belfry.In("Asia/Soul"))),
		"no time left":             create("s", belfry.Once(epoch.Add(-time.Hour))),
		`no calendar named "x"`:    create("s", belfry.Cron("@daily", belfry.Except("x"))),
		"cannot be printed":        create("a\x1b[2J", belfry.Cron("@daily")),
		"needs a deployed stack":   create("s", belfry.Cron("@daily", belfry.OnEventBridge())),
	} {
		if _, refused := errors.AsType[*belfry.InputError](err); !refused || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an InputError with %q", err, want)
		}
	}
	wantHistory(t, kit, "")
	_, err := kit.Client.Schedule(t.Context(), "s")
	equal(t, "no schedule", errors.Is(err, belfry.ErrNotFound), true)
	equal(t, "first", create("s", belfry.Cron("@daily")), nil)
	equal(t, "second", errors.Is(create("s", belfry.Cron("@hourly")), belfry.ErrExists), true)
}

func TestMistakesInDefinitions(t *testing.T) {
	for want, definition := range map[string]belfry.Definition{
		"defined twice":          belfry.Bundle(belfry.Define("a", nothing), belfry.Define("a", nothing)),
		"give each a name":       belfry.Define("a", nothing, belfry.Cron("@daily"), belfry.Cron("@hourly")),
		`did you mean "mail"?`:   belfry.Bundle(belfry.Define("a", nothing, belfry.OnSuccess("mial")), belfry.Define("mail", nothing)),
		"in a circle":            belfry.Bundle(belfry.Define("a", nothing, belfry.OnSuccess("b")), belfry.Define("b", nothing, belfry.OnFailure("a"))),
		"concurrency 0":          belfry.Define("a", nothing, belfry.Concurrency(0)),
		"takes a string":         belfry.Define("a", nothing, belfry.ConcurrencyPerKey(1, strings.ToLower)),
		"default queue cannot":   belfry.Define("a", nothing, belfry.BatchQueue("default", 10)),
		"use BatchQueue for bot": belfry.Bundle(belfry.Define("a", nothing, belfry.BatchQueue("q", 10)), belfry.Define("b", nothing, belfry.Queue("q"))),
	} {
		_, err := registry.New(definition)
		contains(t, "error", fmt.Sprint(err), want)
	}
}

func TestListsPageAndFilter(t *testing.T) {
	kit := deploy(t,
		belfry.Define("a", nothing, belfry.Every(time.Second)),
		belfry.Define("b", failing(belfry.Permanent(errBusy)), belfry.Every(2*time.Second)),
		belfry.Define("c", sleeping(time.Hour), belfry.Every(3*time.Second, belfry.OverlapAllow)))
	kit.Advance(2 * time.Minute)
	from, to := epoch.Add(10*time.Second), epoch.Add(20*time.Second)
	for _, tt := range []struct {
		filter belfry.RunFilter
		want   int
	}{
		{belfry.RunFilter{}, 220},
		{belfry.RunFilter{Job: "a"}, 120},
		{belfry.RunFilter{Schedule: "b"}, 60},
		{belfry.RunFilter{State: belfry.Failed}, 60},
		{belfry.RunFilter{State: belfry.Succeeded}, 120},
		{belfry.RunFilter{State: belfry.Running}, 40},
		{belfry.RunFilter{State: belfry.Scheduled, Job: "b"}, 90},
		{belfry.RunFilter{Job: "a", From: from, To: to}, 11},
		{belfry.RunFilter{Schedule: "a", From: from, To: to}, 11},
	} {
		equal(t, fmt.Sprintf("%+v", tt.filter), len(kit.Runs(tt.filter)), tt.want)
	}
}

func TestAJobSchedulesAndTriggersAtRunTime(t *testing.T) {
	kit := deploy(t, belfry.Define("remind", nothing), belfry.Define("sign-up", func(ctx context.Context, run *plainRun) error {
		_, err := run.Client().PutSchedule(ctx, "reminder", "remind", belfry.Every(day, belfry.Paused()))
		return err
	}))
	kit.Run("sign-up", nil)
	kit.Advance(2 * day)
	ok(kit.Client.Trigger(t.Context(), "reminder"))
	equal(t, "history", history(kit, belfry.RunFilter{Schedule: "reminder"}), "48h0m0s succeeded")
}

func TestADelayPastTheLastYearIsRefused(t *testing.T) {
	kit := deploy(t, belfry.Define("job", nothing))
	for _, delay := range []time.Duration{math.MaxInt64, math.MinInt64} {
		_, err := kit.Client.Enqueue(t.Context(), "job", nil, belfry.After(delay))
		contains(t, "error", fmt.Sprint(err), "outside the years")
	}
}

func TestBackfillSeesSlotsBehindManyTriggers(t *testing.T) {
	kit := deploy(t, belfry.Define("job", nothing, belfry.Cron("@daily", belfry.OverlapAllow)))
	kit.Advance(day + time.Hour)
	for range 1100 {
		ok(kit.Client.Trigger(t.Context(), "job"))
	}
	kit.Advance(2 * day)
	var were []belfry.State
	for _, slot := range ok(kit.Client.Backfill(t.Context(), "job", belfry.Backfill{From: epoch.Add(day), To: epoch.Add(3 * day), DryRun: true})) {
		were = append(were, slot.Was)
	}
	equal(t, "history", fmt.Sprint(were), "[succeeded succeeded succeeded]")
}
