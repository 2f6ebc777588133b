package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
)

const bigNumber = "9223372036854775807"

func wantKeys(t *testing.T, object map[string]json.RawMessage, keys string) {
	t.Helper()
	for key := range strings.FieldsSeq(keys) {
		if _, ok := object[key]; !ok {
			t.Errorf("no key %q in %s", key, object)
		}
	}
}

func TestScheduleFromCreateToDelete(t *testing.T) {
	sh := startDev(t)
	wantText(t, sh.ok("schedule", "create", "야간", "--job", "echo", "--spec", "0 2 29 2 *", "--tz", "Asia/Seoul", "--jitter", "5m",
		"--args", `{"n":`+bigNumber+`}`, "--description", "leap"), "02:00", "Asia/Seoul", "-02-29 02:00:00 KST")
	wantKeys(t, decoded[map[string]json.RawMessage](sh, 0, "schedule", "show", "야간"), "name job spec tz args description paused next")

	if paused := decoded[service.Schedule](sh, 0, "schedule", "pause", "야간", "--reason", "upgrade"); !paused.Paused || paused.Next != nil {
		t.Errorf("paused is %+v", paused)
	}
	got := decoded[service.Schedule](sh, 0, "schedule", "update", "야간", "--attempts", "2", "--jitter", "")
	if fmt.Sprint(got.Options) != "map[attempts:2]" || !got.Paused || got.Zone != "Asia/Seoul" || got.Description != "leap" || !strings.Contains(string(got.Args), bigNumber) {
		t.Errorf("the update changed more or less than it named: %+v", got)
	}
	wantText(t, sh.ok("schedule", "trigger", "야간", "--wait"), "succeeded", bigNumber)
	wantText(t, sh.ok("schedule", "show", "야간"), "paused", "upgrade", "succeeded", "created")
	wantText(t, sh.ok("schedule", "resume", "야간"), "Resumed", "KST")

	sh.ok("schedule", "delete", "야간")
	sh.exits(exitUsage, "schedule", "show", "야간")
	wantText(t, sh.ok("run", "list", "--schedule", "야간"), "succeeded")
}

func TestUpdatePausesAndResumes(t *testing.T) {
	sh := startDev(t)
	sh.ok("schedule", "create", "a", "--job", "echo", "--spec", "@yearly")
	sh.exits(exitUsage, "schedule", "update", "a", "--paused", "--spec", "never")
	if decoded[service.Schedule](sh, 0, "schedule", "show", "a").Paused {
		t.Error("a refused update paused it")
	}
	if got := decoded[service.Schedule](sh, 0, "schedule", "update", "a", "--paused", "--group", "g"); !got.Paused || got.Group != "g" {
		t.Errorf("after --paused it is %+v", got)
	}
	if got := decoded[service.Schedule](sh, 0, "schedule", "update", "a", "--paused=false"); got.Paused || got.Group != "g" {
		t.Errorf("after --paused=false it is %+v", got)
	}
}

func TestBulkChangesAskFirst(t *testing.T) {
	sh := startDev(t)
	for name, group := range map[string]string{"a": "billing", "b": "billing", "c": "other"} {
		sh.ok("schedule", "create", name, "--job", "echo", "--spec", "@yearly", "--group", group)
	}
	wantPaused := func(want ...string) {
		t.Helper()
		got := mapped(decoded[[]service.Schedule](sh, 0, "schedule", "list", "--paused"), func(s service.Schedule) string { return s.Name })
		if !slices.Equal(got, want) {
			t.Fatalf("paused are %q, want %q", got, want)
		}
	}
	_, stderr := sh.exits(exitUsage, "schedule", "pause", "--group", "billing")
	wantText(t, stderr, "2 schedules", "--yes")
	sh.answer = "\n"
	sh.exits(exitFailed, "schedule", "pause", "--group", "billing")
	sh.exits(exitFailed, "schedule", "pause", "a", "c")
	wantPaused()

	sh.answer = "Y\r\n"
	decoded[[]service.Schedule](sh, 0, "schedule", "pause", "--group", "billing")
	wantPaused("a", "b")
	sh.answer = ""
	decoded[[]service.Schedule](sh, 0, "schedule", "resume", "a", "c", "--yes")
	wantPaused("b")
	deleted := mapped(decoded[[]service.Schedule](sh, 0, "schedule", "delete", "c", "a", "c", "--yes"), func(s service.Schedule) string { return s.Name })
	if !slices.Equal(deleted, []string{"c", "a"}) {
		t.Errorf("deleted %q, want each once and in the order given", deleted)
	}
}

func TestListsFollowPages(t *testing.T) {
	sh := startDev(t)
	c := new(invocation)
	c.target.Data = sh.data
	connection, err := c.open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	const total = service.MaxLimit + 10
	if err := engine.Each(total, func(i int) error {
		_, err := connection.CreateSchedule(t.Context(), jobs.Settings{Name: fmt.Sprintf("s%04d", i), Job: "echo", Spec: "@yearly"}, service.CreateOptions{})
		return err
	}); err != nil {
		t.Fatal(err)
	}
	for flags, want := range map[string]int{"": total, "--limit 1005": 1005, "--limit 3": 3, "--search s1009": 1, "--job count": 0} {
		if got := decoded[[]service.Schedule](sh, 0, strings.Fields("schedule list "+flags)...); len(got) != want || got == nil {
			t.Errorf("list %s has %d, want %d", flags, len(got), want)
		}
	}
	_, stderr := sh.exits(exitDone, "schedule", "list", "--limit", "3")
	wantText(t, stderr, "--limit")
	if offers := sh.ok("__complete", "schedule", "show", "s100"); !strings.HasPrefix(offers, "s1000\n") || strings.Count(offers, "s") != 10 {
		t.Errorf("completing s100 offers %q", offers)
	}
}

func TestBackfillPreviewsAndAsks(t *testing.T) {
	sh := startDev(t)
	sh.ok("schedule", "create", "daily", "--job", "echo", "--spec", "0 0 * * *", "--tz", "Asia/Seoul", "--paused")
	backfill := []string{"schedule", "backfill", "daily", "--from", "2020-03-01", "--to", "2020-03-03"}
	_, stderr := sh.exits(exitUsage, append(backfill, "--yes")...)
	wantText(t, stderr, "--force")

	backfill = append(backfill, "--force")
	wantText(t, sh.ok(append(backfill, "--dry-run")...), "Sun 2020-03-01 00:00:00 KST", "3 of 3 slots")
	stdout, stderr := sh.exits(exitUsage, backfill...)
	wantText(t, stdout+stderr, "Tue 2020-03-03", "--yes")
	if runs := sh.ok("run", "list", "--json"); runs != "[]\n" {
		t.Fatalf("a preview made %s", runs)
	}

	slots := decoded[[]service.BackfillSlot](sh, 0, append(backfill, "--yes")...)
	for _, slot := range slots {
		sh.ok("run", "wait", slot.Run)
	}
	wantText(t, sh.ok(backfill...), "succeeded", "0 of 3 slots")
	wantText(t, sh.ok("schedule", "backfill", "daily", "--from", "2190-01-01", "--to", "2190-01-31"), "no past slot")
}
