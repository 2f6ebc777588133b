package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/service"
)

func savedAs(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func belfryYAML(t testing.TB, text string) string {
	t.Helper()
	return savedAs(t, filepath.Join(t.TempDir(), "belfry.yaml"), text)
}

func declaring(names ...string) string {
	var text strings.Builder
	text.WriteString("schedules:\n")
	for i, name := range names {
		fmt.Fprintf(&text, "  - name: %s\n    job: echo\n    spec: \"%d %d * * *\"\n    tz: Asia/Seoul\n    args: {n: 9007199254740993}\n", name, i%60, i%24)
	}
	return text.String()
}

func wantScheduleNames(sh *shell, want ...string) {
	sh.t.Helper()
	got := mapped(decoded[[]service.Schedule](sh, exitDone, "schedule", "list"), func(s service.Schedule) string { return s.Name })
	if !slices.Equal(got, want) {
		sh.t.Errorf("the schedules are %q, want %q", got, want)
	}
}

func TestApplyShowsADiffAndSettles(t *testing.T) {
	sh, path := startDev(t), belfryYAML(t, declaring("a", "정산"))
	wantText(t, sh.ok("apply", "-f", path, "--dry-run"), "+ schedule 정산", "spec: 1 1 * * *", "Would create 2 schedules")
	wantScheduleNames(sh)

	wantText(t, sh.ok("apply", "-f", path), "Created 2 schedules")
	wantText(t, sh.ok("schedule", "show", "a", "--json"), "9007199254740993")
	if again := decoded[applied](sh, exitDone, "apply", "-f", path); len(again.Changes) != 0 || again.Unchanged != 2 {
		t.Errorf("applying again gave %+v", again)
	}

	sh.ok("schedule", "pause", "a")
	savedAs(t, path, strings.Replace(declaring("a"), "    tz: Asia/Seoul\n", "    paused: false\n", 1))
	stdout, stderr := sh.exits(exitDone, "apply", "-f", path)
	wantText(t, stdout, "~ schedule a", "tz: Asia/Seoul → (unset)")
	wantText(t, stderr, `No longer in the file, and kept: "정산"`, `Still paused`)
	if !decoded[service.Schedule](sh, exitDone, "schedule", "show", "a").Paused {
		t.Error("applying resumed a paused schedule")
	}
}

func TestApplyChangesNothingIfAnyEntryIsWrong(t *testing.T) {
	sh, path := startDev(t), belfryYAML(t, declaring("a")+"  - {name: b, job: ecko, spec: '@daily', atempts: 2}\n")
	_, stderr := sh.exits(exitUsage, "apply", "-f", path)
	wantText(t, stderr, path+":7:", `did you mean "echo"?`, `did you mean "attempts"?`)
	wantScheduleNames(sh)

	_, stderr = newShell(t).exits(exitUsage, "apply", "-f", path)
	wantText(t, stderr, `did you mean "attempts"?`)
	sh.exits(exitUsage, "apply", "-f", path+".absent")
	sh.exits(exitUsage, "apply", "-f", t.TempDir())
}

func TestPruneTakesOnlyItsOwnAndAsksAPerson(t *testing.T) {
	sh, mine, theirs := startDev(t), belfryYAML(t, declaring("a", "b", "c")), belfryYAML(t, declaring("theirs"))
	sh.ok("apply", "-f", mine)
	sh.ok("apply", "-f", theirs, "--prune")
	sh.ok("schedule", "create", "typed", "--job", "echo", "--spec", "@daily")

	for _, cut := range []string{"", "schedules:\n", "schedules:\n  - name: a\n"} {
		sh.exits(exitUsage, "apply", "-f", savedAs(t, mine, cut), "--prune", "--yes")
	}
	savedAs(t, mine, declaring("a", "b"))
	sh.answer = "n\n"
	stdout, stderr := sh.exits(exitFailed, "apply", "-f", mine, "--prune")
	wantText(t, stdout+stderr, "- schedule c", "Delete 1 schedule?")
	wantScheduleNames(sh, "a", "b", "c", "theirs", "typed")

	sh.answer = "y\n"
	decoded[applied](sh, exitDone, "apply", "-f", mine, "--prune")
	wantScheduleNames(sh, "a", "b", "theirs", "typed")

	sh.answer = ""
	sh.ok("apply", "-f", savedAs(t, mine, "schedules: []"), "--prune")
	wantScheduleNames(sh, "theirs", "typed")
}

func TestApplyTakesAnotherSourcesNameOnlyIfTold(t *testing.T) {
	sh, first, second := startDev(t), belfryYAML(t, declaring("a")), belfryYAML(t, declaring("a"))
	sh.ok("apply", "-f", first)
	_, stderr := sh.exits(exitUsage, "apply", "-f", second)
	wantText(t, stderr, second+":2:", "--adopt")
	sh.ok("apply", "-f", second, "--adopt")
	sh.ok("apply", "-f", savedAs(t, first, "schedules: []"), "--prune")
	wantScheduleNames(sh, "a")
}

func TestDevAppliesAFileAsItStarts(t *testing.T) {
	wantScheduleNames(startDev(t, "-f", belfryYAML(t, declaring("a"))), "a")
	_, stderr := newShell(t).exits(exitUsage, "dev", "--memory", "--addr", "127.0.0.1:0", "-f", belfryYAML(t, "schedule: []"))
	wantText(t, stderr, `did you mean "schedules"?`)
}

func TestALongValueShowsWhereItChanged(t *testing.T) {
	same := strings.Repeat("가", 200)
	from, to := whereTheyDiffer(same+"old"+same, same+"new"+same)
	wantText(t, from, "가old가")
	wantText(t, to, "가new가")
}

func TestSchemaPrintsThePublishedFile(t *testing.T) {
	published, err := os.ReadFile("../../docs/belfry.schema.json")
	if got := newShell(t).ok("schema"); err != nil || got != string(published) {
		t.Errorf("got %.80q, and reading the file gave %v", got, err)
	}
}
