package batch_test

import (
	"context"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/batch"
	"github.com/belfry/belfry/belfrytest"
	"github.com/belfry/belfry/internal/registry"
)

func failing(attempts int) step {
	return batch.Func(func(_ context.Context, r *run) error {
		if r.Attempt > attempts {
			return nil
		}
		r.Data.Sum = -1
		return errBoom
	})
}

func TestARetryKeepsTheDataAndResultOfFinishedSteps(t *testing.T) {
	var tr trace
	kit := deploy(t, batch.First("set", batch.Func(func(_ context.Context, r *run) error {
		tr.add("set")
		r.Data.Sum = math.MaxInt64
		return r.SetResult("early")
	})).Then("flaky", failing(1)).Then("get", batch.Func(func(_ context.Context, r *run) error {
		tr.add(r.Data.Sum)
		return nil
	})), belfry.Attempts(1))

	got := kit.Run("job", nil)
	wantState(t, got, belfry.Failed, `step "flaky": boom`)
	if s := got.Steps[1]; s.State != belfry.Failed || s.Error != "boom" || s.StartedAt.IsZero() || s.FinishedAt.IsZero() {
		t.Errorf("the failed step is %+v", s)
	}
	got = retry(t, kit, got.ID)
	wantResult(t, got, `"early"`)
	if s := got.Steps[1]; s.State != belfry.Succeeded || s.Error != "" {
		t.Errorf("the retried step is %+v", s)
	}
	tr.want(t, "set 9223372036854775807")
}

func TestBranchesSurviveACrash(t *testing.T) {
	for outcome, want := range map[string]string{"": "small report", "other": "small report", "big": "big report", "empty": ""} {
		var tr trace
		kit := deploy(t, batch.
			First("look", batch.Func(func(_ context.Context, r *run) error {
				r.SetOutcome(outcome)
				return nil
			})).On("empty", batch.End).On("big", "big").
			Then("small", tr.step("small")).GoTo("report").
			Then("big", tr.step("big")).
			Then("report", tr.step("report")))
		kit.CrashAfterCheckpoint(1)

		if got := kit.Run("job", nil); got.State != belfry.Succeeded || got.Steps[0].Outcome != outcome {
			t.Errorf("outcome %q: run %+v", outcome, got)
		}
		tr.want(t, want)
	}
}

func (tr *trace) hooks() hooks {
	before := func(what string) func(context.Context, *run) error {
		return func(context.Context, *run) error {
			tr.add(what)
			return nil
		}
	}
	after := func(what string) func(context.Context, *run, error) error {
		return func(_ context.Context, _ *run, err error) error {
			if tr.add(what); err != nil {
				tr.add("failed")
			}
			return nil
		}
	}
	return hooks{
		BeforeJob: before("job("), AfterJob: after(")job"),
		BeforeStep: before("step("), AfterStep: after(")step"),
		BeforeChunk: before("["), AfterChunk: before("]"),
		OnSkip: func(_ context.Context, _ *run, skip batch.Skip) error {
			tr.add("skip:", skip.Key, ":", skip.Item, ":", skip.Err)
			return nil
		},
	}
}

func TestHooks(t *testing.T) {
	var tr trace
	kit := deploy(t, batch.First("items", batch.Each(upTo(3), func(_ context.Context, _ *run, n int) error {
		if n == 2 {
			return batch.Skippable(errBoom)
		}
		tr.add(n)
		return nil
	}, batch.Size(2), batch.SkipLimit(1))).Then("flaky", failing(1)).With(tr.hooks()))

	wantState(t, kit.Run("job", nil), belfry.Succeeded, "")
	tr.want(t, "job( step( [ 1 skip:2:2:boom ] [ 3 ] )step step( )step failed )job failed )step )job")
}

func TestAFailedAfterStepDoesNotRepeatItsStep(t *testing.T) {
	var tr trace
	kit := deploy(t, batch.First("one", tr.step("one")).On("enough", batch.End).Then("two", tr.step("two")).With(hooks{
		AfterStep: func(_ context.Context, r *run, _ error) error {
			if tr.add("after"); r.Attempt == 1 {
				return errBoom
			}
			r.SetOutcome("enough")
			return nil
		},
	}))
	wantState(t, kit.Run("job", nil), belfry.Succeeded, "")
	tr.want(t, "one after after")
}

func TestAYieldIsNoFailureAndFollowsProgress(t *testing.T) {
	var tr trace
	slow := batch.Func(func(ctx context.Context, r *run) error {
		tr.add(r.Step().Name)
		return r.Sleep(ctx, 35*time.Second)
	})
	job := batch.Define("job", batch.First("a", slow).Then("b", slow).With(tr.hooks()))
	// Even an invocation that is late from its start does one step.
	late := belfry.Use(func(ctx context.Context, r *belfry.Execution, next func(context.Context) error) error {
		if err := r.Sleep(ctx, 61*time.Second); err != nil {
			return err
		}
		return next(ctx)
	})
	got := belfrytest.New(t, belfrytest.Options{FunctionTimeout: 2 * time.Minute}, job, late).Run("job", nil)
	if got.Attempt != 1 || got.Attempts[0].Continuations != 1 {
		t.Errorf("attempts %+v", got.Attempts)
	}
	tr.want(t, "job( step( a )step step( b )step )job")
}

func TestAFunctionStepHasItsOwnCheckpoint(t *testing.T) {
	var tr trace
	count := batch.Func(func(ctx context.Context, r *run) error {
		var n int
		if err := r.Restore(&n); err != nil || n == 2 {
			return err
		}
		tr.add(r.Step().Name, n)
		r.Data.Sum++
		if err := r.Checkpoint(ctx, n+1); err != nil {
			return err
		}
		return belfry.ErrYield
	})
	wantResult(t, deploy(t, batch.First("a", count).Then("b", count).Then("report", reportSum)).Run("job", nil), "4")
	tr.want(t, "a0 a1 b0 b1")

	misuse := batch.Each(upTo(1), func(ctx context.Context, r *run, n int) error { return r.Checkpoint(ctx, n) })
	wantState(t, deploy(t, batch.First("items", misuse)).Run("job", nil), belfry.Failed, "only a batch.Func step")
}

func TestADeployThatStrandsARunFailsItClearly(t *testing.T) {
	var handled []int
	items := batch.Each(upTo(4), func(_ context.Context, r *run, n int) error {
		if n == 3 && r.Attempt == 1 {
			return belfry.Permanent(errBoom)
		}
		handled = append(handled, n)
		return nil
	})
	type other struct{ Sum string }
	type renamed struct{ Total int64 }
	ignore := func(context.Context, *run, string) error { return nil }
	for want, changed := range map[string]belfry.Definition{
		`step "items", which the job no longer has`: batch.Define("job", batch.First("renamed", items)),
		`its kind was "items"`:                      batch.Define("job", batch.First("items", reportSum)),
		"the saved position, 2, no longer fits":     batch.Define("job", batch.First("items", batch.Each(reading(batch.Slice([]string{"a"}, self)), ignore))),
		"the saved data no longer fits": batch.Define("job", batch.First("items",
			batch.Func(func(context.Context, *batch.Run[belfry.NoArgs, other]) error { return nil }))),
		`unknown field "Sum"`: batch.Define("job", batch.First("items",
			batch.Func(func(context.Context, *batch.Run[belfry.NoArgs, renamed]) error { return nil }))),
	} {
		handled = nil
		kit := deploy(t, batch.First("items", items))
		id := kit.Run("job", nil).ID
		kit.Redeploy(changed)
		got := retry(t, kit, id)
		wantState(t, got, belfry.Failed, want)
		if got.Attempt != 2 {
			t.Errorf("%s: failed on attempt %d, not at once", want, got.Attempt)
		}

		kit.Redeploy(batch.Define("job", batch.First("items", items)))
		wantState(t, retry(t, kit, id), belfry.Succeeded, "")
		wantEqual(t, "handled", handled, span(1, 4))
	}
}

func TestAPlainJobsCheckpointIsRefused(t *testing.T) {
	kit := belfrytest.New(t, belfrytest.Options{}, belfry.Define("job", func(ctx context.Context, r *belfry.Run[belfry.NoArgs]) error {
		if err := r.Checkpoint(ctx, map[string]int{"page": 7}); err != nil {
			return err
		}
		return errBoom
	}))
	id := kit.Enqueue("job", nil).ID
	kit.Redeploy(batch.Define("job", batch.First("report", reportSum)))
	wantState(t, kit.Wait(id), belfry.Failed, "not a batch job's")
}

func TestAFinishedStepThatADeployMovesLaterIsNotRepeated(t *testing.T) {
	var tr trace
	kit := deploy(t, batch.First("a", tr.step("a")).Then("b", failing(1)))
	id := kit.Enqueue("job", nil).ID
	kit.Redeploy(batch.Define("job", batch.First("b", tr.step("b")).Then("a", tr.step("a")).Then("c", tr.step("c"))))
	wantState(t, kit.Wait(id), belfry.Succeeded, "")
	tr.want(t, "a b c")
}

func TestMistakesAreReportedAtTheStart(t *testing.T) {
	type hidden struct{ Totals []struct{ sum int } }
	ignore := func(context.Context, *run, int) error { return nil }
	first := batch.First("first", reportSum)
	for want, job := range map[string]belfry.Definition{
		"0 steps":                batch.Define("job", flow{}),
		"name is taken":          batch.Define("job", first.Then("first", reportSum)),
		"the name is empty":      batch.Define("job", first.Then("", reportSum)),
		"it has no function":     batch.Define("job", first.Then("next", step{})),
		`did you mean "second"`:  batch.Define("job", first.On("x", "secnd").Then("second", reportSum)),
		"branches back":          batch.Define("job", first.Then("second", reportSum).GoTo("first")),
		"two branches":           batch.Define("job", first.On("x", batch.End).On("x", "second").Then("second", reportSum)),
		"chunk size 0":           batch.Define("job", first.Then("items", batch.Each(upTo(1), ignore, batch.Size(0)))),
		"at least one attempt":   batch.Define("job", first.Then("items", batch.Each(upTo(1), ignore, batch.ItemAttempts(0, 0)))),
		"skip limit -1":          batch.Define("job", first.Then("items", batch.Each(upTo(1), ignore, batch.SkipLimit(-1)))),
		"concurrency 0 is below": batch.Define("job", first, belfry.Concurrency(0)),
		"field Totals.sum is not exported": batch.Define("job", batch.First("first",
			batch.Func(func(_ context.Context, r *batch.Run[belfry.NoArgs, hidden]) error {
				return r.SetResult(r.Data.Totals[0].sum)
			}))),
	} {
		if _, err := registry.New(job); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), `job "job"`) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
