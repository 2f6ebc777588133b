package batch_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/batch"
	"github.com/belfry/belfry/belfrytest"
)

type part struct{ From, To int }

func thirds(context.Context, *run) ([]part, error) { return []part{{1, 10}, {11, 20}, {21, 30}}, nil }

func eachOfPart(handle func(context.Context, *run, int) error) func(part) step {
	return func(p part) step {
		return batch.Each(reading(batch.Slice(span(p.From, p.To), self)), handle, batch.Size(4), batch.SkipLimit(1))
	}
}

func partitionsOf(kit *belfrytest.Kit, parent string) []belfry.RunInfo {
	return slices.DeleteFunc(kit.Runs(belfry.RunFilter{}), func(r belfry.RunInfo) bool { return r.Parent != parent })
}

func TestPartitionsShareAStepAndJoin(t *testing.T) {
	// Each checkpoint in turn, the parent's and the partitions', is followed by a crash.
	for crashAfter := range 18 {
		var tr trace
		var handled []int
		split := func(ctx context.Context, r *run) ([]part, error) {
			tr.add("split")
			return thirds(ctx, r)
		}
		handle := func(_ context.Context, r *run, n int) error {
			switch handled = append(handled, n); n % 10 {
			case 1:
				return batch.ErrFilter
			case 2:
				return batch.Skippable(errBoom)
			}
			r.Data.Sum++
			return nil
		}
		join := func(_ context.Context, r *run, copies []data) error {
			tr.add(copies)
			r.Data.Sum += int64(len(copies))
			return nil
		}
		kit := deploy(t, batch.
			First("before", batch.Func(func(_ context.Context, r *run) error {
				tr.add("before")
				r.Data.Sum = 100
				return nil
			})).
			Then("fan", batch.Partitions(split, eachOfPart(handle), join)).
			Then("report", reportSum))
		kit.CrashAfterCheckpoint(crashAfter)

		got := kit.Run("job", nil)
		wantResult(t, got, "103")
		tr.want(t, "before split [{108} {108} {108}]")
		wantEqual(t, "handled", slices.Sorted(slices.Values(handled)), span(1, 30))
		wantCounts(t, got.Steps[1], 30, 24, 3, 3)
		if s := got.Steps[1]; s.Partitions != 3 || len(s.Skips) != 3 || len(partitionsOf(kit, got.ID)) != 3 {
			t.Errorf("crash after %d: step %+v", crashAfter, s)
		}
	}
}

func TestARetryRerunsOnlyTheFailedPartition(t *testing.T) {
	var tr trace
	var handled []int
	broken := true
	hooks := tr.hooks()
	hooks.BeforeChunk, hooks.AfterChunk = nil, nil
	kit := deploy(t, batch.First("fan", batch.Partitions(thirds, eachOfPart(func(_ context.Context, _ *run, n int) error {
		if n == 17 && broken {
			return errBoom
		}
		handled = append(handled, n)
		return nil
	}), nil)).With(hooks), belfry.Attempts(2))

	got := kit.Run("job", nil)
	wantState(t, got, belfry.Failed, "1 of 3 partitions did not succeed")
	wantCounts(t, got.Steps[0], 26, 26, 0, 0)
	if got.Attempt != 1 || !strings.Contains(got.Steps[0].Error, "item 17: boom") {
		t.Errorf("attempt %d, step %+v", got.Attempt, got.Steps[0])
	}

	broken, handled = false, nil
	got = retry(t, kit, got.ID)
	wantState(t, got, belfry.Succeeded, "")
	wantEqual(t, "handled", handled, span(17, 20))
	wantCounts(t, got.Steps[0], 30, 30, 0, 0)
	tr.want(t, "job( step( )step failed )job failed )step )job")
}

func TestACancelReachesPartitions(t *testing.T) {
	var handled []int
	kit := deploy(t, batch.First("fan", batch.Partitions(thirds, eachOfPart(func(ctx context.Context, r *run, n int) error {
		if err := r.Sleep(ctx, time.Minute); err != nil {
			return err
		}
		handled = append(handled, n)
		return nil
	}), nil)))
	id := kit.Enqueue("job", nil).ID
	kit.Advance(90 * time.Second)
	cancel(t, kit, id)
	kit.Advance(2 * time.Second)

	var states []belfry.State
	for _, partition := range partitionsOf(kit, id) {
		states = append(states, partition.State)
	}
	wantEqual(t, "partitions", states, slices.Repeat([]belfry.State{belfry.Cancelled}, 3))
	wantState(t, retry(t, kit, id), belfry.Succeeded, "")
	wantEqual(t, "handled", slices.Sorted(slices.Values(handled)), span(1, 30))
}

func TestPartitionLimits(t *testing.T) {
	splitInto := func(parts ...string) func(context.Context, *run) ([]string, error) {
		return func(context.Context, *run) ([]string, error) { return parts, nil }
	}
	idle := func(string) step { return failing(0) }
	nested := func(string) step { return batch.Partitions(splitInto("a"), idle, nil) }
	for want, fan := range map[string]step{
		"1001 partitions is over the limit": batch.Partitions(splitInto(make([]string, 1001)...), idle, nil),
		"part: 20002 bytes is over":         batch.Partitions(splitInto(strings.Repeat("x", 20000)), idle, nil),
		"cannot have partitions":            batch.Partitions(splitInto("a"), nested, nil),
	} {
		wantState(t, deploy(t, batch.First("fan", fan)).Run("job", nil), belfry.Failed, want)
	}
	for _, n := range []int{0, 1000} {
		got := deploy(t, batch.First("fan", batch.Partitions(splitInto(make([]string, n)...), idle, nil))).Run("job", nil)
		if got.State != belfry.Succeeded || got.Steps[0].Partitions != n {
			t.Errorf("%d partitions: %s, %+v", n, got.State, got.Steps)
		}
	}
}

// Each shard or file numbers its own items, and a gateway would drop the second charge under a key.
func TestItemKeysDifferBetweenPartitions(t *testing.T) {
	owners := map[string]string{}
	shards := func(context.Context, *run) ([]string, error) { return []string{"east", "west"}, nil }
	kit := deploy(t, batch.First("fan", batch.Partitions(shards, func(shard string) step {
		return batch.Each(upTo(2), func(ctx context.Context, r *run, n int) error {
			if owners[r.ItemKey()] = fmt.Sprint(shard, n); r.Attempt == 1 {
				belfrytest.Crash(ctx)
			}
			return nil
		})
	}, nil)))

	wantState(t, kit.Run("job", nil), belfry.Succeeded, "")
	wantEqual(t, "owners of keys", slices.Sorted(maps.Values(owners)), []string{"east1", "east2", "west1", "west2"})
}

func TestADeployThatWouldLoseAPartitionsWorkFailsTheRun(t *testing.T) {
	type renamed struct{ First, Last int }
	count := func(_ context.Context, r *run, n int) error {
		if r.Data.Sum++; n == 17 && r.Attempt == 1 {
			return belfry.Permanent(errBoom)
		}
		return nil
	}
	for want, changed := range map[string]step{
		`unknown field "From"`: batch.Partitions(func(context.Context, *run) ([]renamed, error) { return nil, nil },
			func(p renamed) step { return eachOfPart(count)(part{p.First, p.Last}) }, nil),
		"before the step had a join": batch.Partitions(thirds, eachOfPart(count), func(context.Context, *run, []data) error { return nil }),
	} {
		original := batch.First("fan", batch.Partitions(thirds, eachOfPart(count), nil))
		kit := deploy(t, original)
		id := kit.Run("job", nil).ID
		kit.Redeploy(batch.Define("job", batch.First("fan", changed)))
		wantState(t, retry(t, kit, id), belfry.Failed, want)

		kit.Redeploy(batch.Define("job", original))
		got := retry(t, kit, id)
		wantState(t, got, belfry.Succeeded, "")
		wantCounts(t, got.Steps[0], 30, 30, 0, 0)
	}
}
