package worker_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/clock"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/queue"
	"github.com/belfry/belfry/internal/store"
)

const roundTrip = 5 * time.Millisecond

// distant is a store whose every call takes a round trip.
type distant struct{ store.Store }

func (d distant) Get(ctx context.Context, keys ...store.Key) ([]store.Item, error) {
	_ = clock.System{}.Sleep(ctx, roundTrip)
	return d.Store.Get(ctx, keys...)
}

func (d distant) Range(ctx context.Context, partition string, span store.Span) ([]store.Item, error) {
	_ = clock.System{}.Sleep(ctx, roundTrip)
	return d.Store.Range(ctx, partition, span)
}

func (d distant) Write(ctx context.Context, writes ...store.Write) error {
	_ = clock.System{}.Sleep(ctx, roundTrip)
	return d.Store.Write(ctx, writes...)
}

// serve hands each message to a worker the moment that it is due. No dispatcher makes up for a lost call.
func (r *rig) serve(env *engine.Env) {
	go func() {
		for {
			deliveries, err := r.queue.Receive(r.Context(), queue.Default, 1)
			if err != nil {
				return
			}
			go r.handle(env, deliveries...)
		}
	}()
}

func TestOnlyAReadAndTheClaimAreLeftForTheSlot(t *testing.T) {
	var late atomic.Int64
	withRig(t, func(r *rig) {
		r.every("10s", jobs.Settings{Count: 3})
		r.serve(engine.New(distant{r.store}, r.queue))
		r.pass(time.Minute)
		r.want("lateness of three runs", time.Duration(late.Load()), 3*2*roundTrip)
	}, belfry.Define("job", func(_ context.Context, run *plainRun) error {
		late.Add(int64(time.Since(run.Slot)))
		return nil
	}))
}

func TestAChangeJustBeforeTheSlotStillCounts(t *testing.T) {
	type args struct{ N int64 }
	for name, c := range map[string]struct {
		change func(r *rig, id string)
		sum    int64
	}{
		"pause and resume": {func(r *rig, _ string) {
			ok(r.service.Pause(r.Context(), "s", ""))
			r.pass(time.Second)
			ok(r.service.Resume(r.Context(), "s"))
		}, 1},
		"cancel":   {func(r *rig, id string) { ok(r.service.Cancel(r.Context(), id)) }, 1},
		"delete":   {func(r *rig, _ string) { ok(r.service.DeleteSchedule(r.Context(), "s")) }, 0},
		"new args": {func(r *rig, _ string) { r.edit(func(s *jobs.Settings) { s.Args = []byte(`{"N":10}`) }) }, 20},
		"trigger":  {func(r *rig, _ string) { ok(r.service.Trigger(r.Context(), "s")) }, 3},
	} {
		t.Run(name, func(t *testing.T) {
			var sum atomic.Int64
			withRig(t, func(r *rig) {
				first := jobs.SlotID("s", r.env.Now().Add(10*time.Second))
				r.every("10s", jobs.Settings{Count: 2, Args: []byte(`{"N":1}`)})
				r.serve(r.env)
				r.pass(10*time.Second - time.Millisecond)
				gate, _, err := r.env.Table.Gate(r.Context(), "schedule:s", 1)
				r.want("the slot has its seat", err == nil && len(gate.Seats) == 1, true)
				c.change(r, first)
				r.pass(15 * time.Second)
				r.want("the sum of the args that ran", sum.Load(), c.sum)
			}, belfry.Define("job", func(_ context.Context, run *belfry.Run[args]) error {
				sum.Add(run.Args.N)
				return nil
			}))
		})
	}
}

func TestEachRunOfAQueueCallsTheNext(t *testing.T) {
	var calls atomic.Int64
	withRig(t, func(r *rig) {
		r.every("1s", jobs.Settings{Overlap: jobs.OverlapQueue, Count: 4})
		r.serve(r.env)
		r.pass(41 * time.Second)
		r.want("runs that ended", calls.Load(), int64(4))
	}, belfry.Define("job", func(ctx context.Context, run *plainRun) error {
		defer calls.Add(1)
		return run.Sleep(ctx, 10*time.Second)
	}))
}

func TestACancelledSlotCallsTheOneThatWaitsForIt(t *testing.T) {
	var calls atomic.Int64
	withRig(t, func(r *rig) {
		r.every("1s", jobs.Settings{Overlap: jobs.OverlapQueue, Count: 2})
		r.pass(2 * time.Second)
		messages := r.queue.Poll(queue.Default, 2)
		r.handle(r.env, messages[1])
		r.want("calls before the first slot's message", calls.Load(), int64(0))
		ok(r.service.Cancel(r.Context(), jobs.SlotID("s", r.env.Now().Add(-time.Second))))
		r.serve(r.env)
		r.pass(time.Second)
		r.want("calls", calls.Load(), int64(1))
	}, belfry.Define("job", counting(&calls)))
}
