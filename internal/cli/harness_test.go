package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

type testArgs struct {
	N    int64  `json:"n,omitempty"`
	Text string `json:"text,omitempty"`
}

type testRun = belfry.Run[testArgs]

func echo(_ context.Context, run *testRun) error {
	run.Log.Info("heard "+run.Args.Text, "n", run.Args.N)
	return run.SetResult(run.Args)
}

// testJobs is echo, count, fail, and block, which waits until it is stopped.
func testJobs() []belfry.Definition {
	return []belfry.Definition{
		belfry.Define("echo", echo, belfry.Description("Say it back")),
		belfry.DefineStateful("count", func(_ context.Context, run *testRun, total *int64) error {
			*total += run.Args.N
			return nil
		}),
		belfry.Define("fail", func(_ context.Context, run *testRun) error {
			if int64(run.Attempt) == run.Args.N {
				return nil
			}
			return errors.New("no luck " + run.Args.Text)
		}, belfry.Attempts(1)),
		belfry.Define("block", func(ctx context.Context, run *testRun) error {
			run.Log.Info("blocking")
			<-ctx.Done()
			return context.Cause(ctx)
		}),
	}
}

// shell runs commands in this process, on one data folder.
type shell struct {
	t           *testing.T
	data        string
	definitions []belfry.Definition
	// answer, if set, is what a person at a terminal types.
	answer string
}

func newShell(t *testing.T) *shell { return &shell{t: t, data: t.TempDir(), definitions: testJobs()} }

// startDev returns a shell whose folder has a dev server, in memory, with [testJobs].
func startDev(t *testing.T, flags ...string) *shell {
	t.Helper()
	sh := newShell(t)
	sh.serve(append([]string{"dev", "--memory", "--grace", "0s"}, flags...)...)
	return sh
}

func (sh *shell) execute(ctx context.Context, out, notes io.Writer, args []string) int {
	return Shell{Definitions: sh.definitions, In: strings.NewReader(sh.answer), Out: out, Err: notes, Interactive: sh.answer != ""}.
		Execute(ctx, slices.Insert(slices.Clone(args), min(len(args), 1), "--data="+sh.data))
}

// exits runs a command, and returns what it printed. The test ends unless it has that status.
func (sh *shell) exits(status int, args ...string) (stdout, stderr string) {
	sh.t.Helper()
	var out, notes bytes.Buffer
	ctx, cancel := context.WithTimeout(sh.t.Context(), patience)
	defer cancel()
	if got := sh.execute(ctx, &out, &notes, args); got != status {
		sh.t.Fatalf("belfry %q exited %d, want %d\n%s%s", args, got, status, &out, &notes)
	}
	return out.String(), notes.String()
}

func (sh *shell) ok(args ...string) (stdout string) {
	sh.t.Helper()
	stdout, _ = sh.exits(exitDone, args...)
	return stdout
}

// decoded runs a command with --json, whose output must be one value and nothing else.
func decoded[T any](sh *shell, status int, args ...string) (value T) {
	sh.t.Helper()
	stdout, _ := sh.exits(status, append(args, "--json")...)
	if err := json.Unmarshal([]byte(stdout), &value); err != nil {
		sh.t.Fatalf("belfry %q --json: %v\n%s", args, err, stdout)
	}
	return value
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

// patience only bounds a test that has already failed.
const patience = time.Minute

// transcript is what a server has printed so far.
type transcript struct {
	mu    sync.Mutex
	lines []string
	ended bool
	grew  *sync.Cond
}

func transcribe(r io.Reader) *transcript {
	tr := new(transcript)
	tr.grew = sync.NewCond(&tr.mu)
	go func() {
		for lines := bufio.NewScanner(r); lines.Scan(); {
			tr.change(func() { tr.lines = append(tr.lines, lines.Text()) })
		}
		tr.end()
	}()
	return tr
}

func (tr *transcript) change(do func()) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	do()
	tr.grew.Broadcast()
}

func (tr *transcript) end() { tr.change(func() { tr.ended = true }) }

func (tr *transcript) printed() []string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return slices.Clone(tr.lines)
}

// await returns the first line that has all the parts.
func (tr *transcript) await(t *testing.T, parts ...string) string {
	t.Helper()
	defer time.AfterFunc(patience, tr.end).Stop()
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for next := 0; ; tr.grew.Wait() {
		for ; next < len(tr.lines); next++ {
			if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(tr.lines[next], part) }) {
				return tr.lines[next]
			}
		}
		if tr.ended {
			t.Fatalf("no line has %q in:\n%s", parts, strings.Join(tr.lines, "\n"))
		}
	}
}

// server is a command that runs until it is stopped.
type server struct {
	*transcript
	// stop is Ctrl-C. It returns the exit status.
	stop func() int
}

func (sh *shell) background(args ...string) server {
	r, w := io.Pipe()
	ctx, cancel := context.WithCancel(context.Background())
	status := make(chan int, 1)
	go func() {
		status <- sh.execute(ctx, w, w, args)
		w.Close()
	}()
	s := server{transcribe(r), sync.OnceValue(func() int {
		cancel()
		return <-status
	})}
	sh.t.Cleanup(func() { s.stop() })
	return s
}

// serve starts dev or console on a free port, and waits until it is ready.
func (sh *shell) serve(args ...string) server {
	sh.t.Helper()
	s := sh.background(append(args, "--addr", "127.0.0.1:0")...)
	s.await(sh.t, "ready")
	return s
}

// asCommand makes the test binary the command, for tests of real processes.
const asCommand = "BELFRY_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	os.Unsetenv("BELFRY_STACK")
	if os.Getenv(asCommand) != "" {
		os.Exit(Main(testJobs()))
	}
	os.Exit(m.Run())
}
