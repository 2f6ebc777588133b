package batch_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/batch"
	"github.com/belfry/belfry/belfrytest"
	"github.com/belfry/belfry/internal/jobs"
)

func TestItemsAreFilteredSkippedAndWritten(t *testing.T) {
	var tr trace
	process := func(_ context.Context, _ *run, n int) (string, error) {
		switch n {
		case 2:
			return "", batch.ErrFilter
		case 5:
			return "", batch.Skippable(errors.New("unreadable"))
		}
		return fmt.Sprint("#", n), nil
	}
	write := func(_ context.Context, r *run, chunk []string) error {
		r.Data.Sum += int64(len(chunk))
		if slices.Contains(chunk, "#3") {
			return batch.Skippable(errors.New("unwritable"))
		}
		tr.add(chunk)
		return nil
	}
	got := deploy(t, batch.First("items", batch.Chunks(upTo(8), process, write, batch.Size(5), batch.SkipLimit(2))).Then("report", reportSum)).Run("job", nil)

	wantResult(t, got, "5")
	tr.want(t, "[#1] [#4] [#6 #7 #8]")
	wantCounts(t, got.Steps[0], 8, 5, 1, 2)
	wantEqual(t, "skips", got.Steps[0].Skips, []jobs.Skip{{Key: "3", Error: "unwritable"}, {Key: "5", Error: "unreadable"}})
}

func TestTheSkipLimitSpansAttemptsAndFailsForGood(t *testing.T) {
	kit := deploy(t, batch.First("items", batch.Each(upTo(9), func(_ context.Context, r *run, n int) error {
		if n == 4 && r.Attempt == 1 {
			return errBoom // Not skippable.
		}
		if n%3 == 0 {
			return batch.Skippable(errBoom)
		}
		return nil
	}, batch.SkipLimit(2))))

	got := kit.Run("job", nil)
	wantState(t, got, belfry.Failed, "item 9 is over the skip limit of 2: boom")
	wantCounts(t, got.Steps[0], 8, 6, 0, 2)
	if got.Attempt != 2 {
		t.Errorf("failed on attempt %d, want 2", got.Attempt)
	}
}

func TestAnyNumberOfSkipsFitsInHistory(t *testing.T) {
	skipAll := batch.Each(upTo(40), func(context.Context, *run, int) error {
		return batch.Skippable(errors.New(strings.Repeat("é", 200)))
	}, batch.SkipLimit(40))
	f := batch.First("0", skipAll)
	for n := 1; n < 10; n++ {
		f = f.Then(fmt.Sprint(n), skipAll)
	}
	got := deploy(t, f).Run("job", nil)
	wantState(t, got, belfry.Succeeded, "")
	wantCounts(t, got.Steps[9], 40, 0, 0, 40)
	if kept := got.Steps[0].Skips; len(kept) < 20 || kept[0].Key != "1" {
		t.Errorf("the first step keeps %v", kept)
	}
}

func TestItemAttempts(t *testing.T) {
	var tr trace
	calls := map[int]int{}
	kit := deploy(t, batch.First("items", batch.Each(upTo(4), func(_ context.Context, r *run, n int) error {
		tr.add(n)
		r.Data.Sum += int64(n)
		switch calls[n]++; {
		case n == 1 && calls[n] < 3:
			return errBoom
		case n == 2:
			return batch.Skippable(errBoom)
		case n == 3:
			return batch.Skippable(belfry.Permanent(errBoom))
		}
		return nil
	}, batch.ItemAttempts(3, time.Second), batch.SkipLimit(2))).Then("report", reportSum), belfry.Attempts(1))

	got := kit.Run("job", nil)
	wantResult(t, got, "5")
	tr.want(t, "1 1 1 2 2 2 3 4")
	if took := got.FinishedAt.Sub(*got.StartedAt); took != 4*time.Second {
		t.Errorf("took %v, want four waits", took)
	}
}

func TestAPanicFailsTheAttemptAndKeepsThePosition(t *testing.T) {
	var tr trace
	kit := deploy(t, batch.First("items", batch.Each(upTo(3), func(_ context.Context, r *run, n int) error {
		r.Data.Sum += int64(n)
		if tr.add(n); n == 2 && r.Attempt == 1 {
			panic("oops")
		}
		return nil
	})).Then("report", reportSum), belfry.Attempts(1))

	got := kit.Run("job", nil)
	wantState(t, got, belfry.Failed, "panic: oops")
	if got.Steps[0].Error != "panic: oops" || !strings.Contains(got.Attempts[0].Stack, "items_test.go") {
		t.Errorf("step %+v, stack %s", got.Steps[0], got.Attempts[0].Stack)
	}
	wantResult(t, retry(t, kit, got.ID), "6")
	tr.want(t, "1 2 2 3")
}

func TestACancelSkipsNothingAndKeepsThePosition(t *testing.T) {
	var handled []int
	kit := deploy(t, batch.First("items", batch.Each(upTo(10), func(ctx context.Context, r *run, n int) error {
		if err := r.Sleep(ctx, time.Minute); err != nil {
			return batch.Skippable(err)
		}
		handled = append(handled, n)
		return nil
	}, batch.Size(2), batch.SkipLimit(10))))
	id := kit.Enqueue("job", nil).ID
	kit.Advance(210 * time.Second)
	if got := kit.Get(id).Progress; got != (jobs.Progress{Done: 2, Total: 10, Note: "items"}) {
		t.Errorf("progress %+v", got)
	}

	got := cancel(t, kit, id)
	wantCounts(t, got.Steps[0], 3, 3, 0, 0)
	if got.Steps[0].State != belfry.Cancelled {
		t.Errorf("the step is %s", got.Steps[0].State)
	}
	wantState(t, retry(t, kit, id), belfry.Succeeded, "")
	wantEqual(t, "handled", handled, span(1, 10))
}

func TestAChunkTooSlowForOneInvocationIsCutShort(t *testing.T) {
	var processed, written []int
	slow := batch.Chunks(upTo(100), func(ctx context.Context, r *run, n int) (int, error) {
		processed = append(processed, n)
		return n, r.Sleep(ctx, 5*time.Second)
	}, func(_ context.Context, _ *run, chunk []int) error {
		written = append(written, chunk...)
		return nil
	})
	kit := belfrytest.New(t, belfrytest.Options{FunctionTimeout: time.Minute}, batch.Define("job", batch.First("slow", slow), belfry.Attempts(1)))
	wantState(t, kit.Run("job", nil), belfry.Succeeded, "")
	wantEqual(t, "processed", processed, span(1, 100))
	wantEqual(t, "written", written, span(1, 100))
}

// A charge and its refund leave the data as it was, yet a checkpoint between them would count the refund twice.
func TestAChunkWhoseChangesCancelOutIsNotDivided(t *testing.T) {
	amounts := []int64{500, 0, -500}
	items := batch.Chunks(upTo(3), func(_ context.Context, r *run, n int) (int, error) {
		r.Data.Sum += amounts[n-1]
		return n, nil
	}, func(_ context.Context, r *run, chunk []int) error {
		switch {
		case slices.Contains(chunk, 2):
			return batch.Skippable(errBoom)
		case chunk[0] == 3 && r.Attempt == 1:
			return errBoom
		}
		return nil
	}, batch.SkipLimit(1))
	wantResult(t, deploy(t, batch.First("items", items).Then("report", reportSum)).Run("job", nil), "0")
}

func TestItemKeysAreStableAndDistinct(t *testing.T) {
	owners := map[string]string{}
	claim := func(r *run, key string, n int) {
		owner := fmt.Sprint(r.ID, r.Step().Name, n)
		if was, ok := owners[key]; ok && was != owner || len(key) != 24 {
			t.Errorf("key %q is for %s and for %s", key, was, owner)
		}
		owners[key] = owner
	}
	items := batch.Chunks(upTo(6), func(_ context.Context, r *run, n int) (int, error) {
		if claim(r, r.ItemKey(), n); n == 2 {
			return 0, batch.ErrFilter
		}
		return n, nil
	}, func(ctx context.Context, r *run, chunk []int) error {
		for i, key := range r.ItemKeys() {
			claim(r, key, chunk[i])
		}
		if r.Attempt == 1 {
			belfrytest.Crash(ctx)
		}
		return nil
	}, batch.Size(4))
	kit := deploy(t, batch.First("a", items).Then("b", items))
	kit.Run("job", nil)
	kit.Run("job", nil)
	if len(owners) != 2*2*6 {
		t.Errorf("%d keys for 6 items in 2 steps of 2 runs: %v", len(owners), owners)
	}
}

// Items divisible by 5 are filtered; by 7, skipped by the processor; by 11, by the writer.
func TestCountsAndDataAreExactWhateverFails(t *testing.T) {
	const n = 60
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		faults, written := 12, map[int]bool{}
		trouble := func(ctx context.Context, r *run) error {
			if faults == 0 || random.IntN(12) > 0 {
				return nil
			}
			switch faults--; random.IntN(4) {
			case 0:
				belfrytest.Crash(ctx)
			case 1:
				panic("oops")
			case 2:
				return r.Sleep(ctx, time.Duration(20+random.IntN(40))*time.Second)
			}
			return errBoom
		}
		perItem := int64(seed % 2) // Whether the processor changes the data too.
		process := func(ctx context.Context, r *run, item int) (int, error) {
			r.Data.Sum += 1_000_000 * perItem
			switch {
			case item%5 == 0:
				return 0, batch.ErrFilter
			case item%7 == 0:
				return 0, batch.Skippable(errBoom)
			}
			return item, trouble(ctx, r)
		}
		write := func(ctx context.Context, r *run, chunk []int) error {
			for _, item := range chunk {
				if r.Data.Sum += int64(item); item%11 == 0 {
					return batch.Skippable(errBoom)
				}
			}
			for _, item := range chunk {
				written[item] = true
			}
			return trouble(ctx, r)
		}
		items := batch.Chunks(upTo(n), process, write, batch.Size(1+random.IntN(20)), batch.SkipLimit(11), batch.ItemAttempts(1+random.IntN(2), 0))
		job := batch.Define("job", batch.First("items", items).Then("report", reportSum), belfry.Attempts(20), belfry.Backoff(0))
		got := belfrytest.New(t, belfrytest.Options{FunctionTimeout: time.Minute}, job).Run("job", nil)

		want := slices.DeleteFunc(span(1, n), func(item int) bool { return item%5 == 0 || item%7 == 0 || item%11 == 0 })
		sum := 1_000_000 * perItem * (n - 7)
		for _, item := range want {
			sum += int64(item)
		}
		wantResult(t, got, fmt.Sprint(sum))
		wantCounts(t, got.Steps[0], n, int64(len(want)), 12, 11)
		wantEqual(t, "written", slices.Sorted(maps.Keys(written)), want)
		if t.Failed() || len(got.Steps[0].Skips) != 11 {
			t.Fatalf("seed %d: %+v", seed, got.Steps[0])
		}
	}
}
