package worker_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/dispatch"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/queue"
	"github.com/belfry/belfry/internal/service"
	"github.com/belfry/belfry/internal/store"
	"github.com/belfry/belfry/internal/table"
	"github.com/belfry/belfry/internal/worker"
)

// overtaken is a process to which something happens right after its first read or write of a run, or write of a gate.
type overtaken struct {
	store.Store
	afterRead, afterWrite, afterSeat func() error
}

func (r *rig) overtaken(o overtaken) *service.Service {
	o.Store = r.store
	return &service.Service{Env: engine.New(&o, r.queue), Actor: "test", Letters: r.queue}
}

func once(hook *func() error, kind, partition string, err error) error {
	if do := *hook; do != nil && strings.HasPrefix(partition, kind) {
		*hook = nil
		return do()
	}
	return err
}

func (o *overtaken) Get(ctx context.Context, keys ...store.Key) ([]store.Item, error) {
	items, err := o.Store.Get(ctx, keys...)
	return items, once(&o.afterRead, "run#", keys[0].Partition, err)
}

func (o *overtaken) Write(ctx context.Context, writes ...store.Write) error {
	err := once(&o.afterWrite, "run#", writes[0].Partition, o.Store.Write(ctx, writes...))
	return once(&o.afterSeat, "gate#", writes[0].Partition, err)
}

// every creates a schedule of the job, and returns it as stored.
func (r *rig) every(period string, settings jobs.Settings) *jobs.Schedule {
	settings.Name, settings.Job, settings.Spec = "s", "job", "@every "+period
	ok(r.service.CreateSchedule(r.Context(), settings, service.CreateOptions{}))
	return ok(r.env.Table.Schedule(r.Context(), "s"))
}

func (r *rig) edit(change func(*jobs.Settings)) {
	ok(r.service.UpdateSchedule(r.Context(), "s", func(s *jobs.Settings) error { change(s); return nil }))
}

func (r *rig) missedSlots() (n int64) {
	for _, run := range ok(r.service.Runs(r.Context(), service.RunFilter{Schedule: "s", State: jobs.Missed})).Items {
		n += run.Slots
	}
	return n
}

func TestASlotThatIsCountedAsMissedDoesNotAlsoRun(t *testing.T) {
	withRig(t, func(r *rig) {
		s := r.every("1m", jobs.Settings{CatchUp: jobs.CatchUpAll, CatchUpLimit: 2})
		late := s.NewRun(&jobs.Job{Name: "job"}, s.Next.Add(time.Minute), r.env.Now())
		r.pass(time.Hour)
		r.operate(0)
		ok(r.env.Table.CreateRun(r.Context(), late)) // By a pass that was frozen all that time.
		r.must(r.env.Wake(r.Context(), late))
		r.operate(5 * time.Minute)
		r.want("the late row", ok(r.env.Table.Run(r.Context(), late.ID)), (*jobs.Run)(nil))
	}, belfry.Define("job", counting(new(atomic.Int64))))
}

func TestABackfillRunsAMissedSlotThatASlowPassHasStaged(t *testing.T) {
	withRig(t, func(r *rig) {
		s := r.every("1m", jobs.Settings{})
		late := s.NewRun(&jobs.Job{Name: "job"}, s.Next.Add(time.Minute), r.env.Now())
		r.pass(time.Hour)
		r.operate(0)
		ok(r.env.Table.CreateRun(r.Context(), late))
		ok(r.service.Backfill(r.Context(), "s", service.BackfillRequest{From: late.Slot.Std(), To: late.Slot.Std()}))
		r.operate(2 * time.Minute)
		r.want("state", r.run(late.ID).State, jobs.Succeeded)
	}, belfry.Define("job", counting(new(atomic.Int64))))
}

func TestATickOutwaitsTheLockOfAPassThatDied(t *testing.T) {
	withRig(t, func(r *rig) {
		cursor := r.every("1m", jobs.Settings{}).Next
		r.pass(time.Minute)
		_, dying := r.mortal(1) // Its lock.
		r.want("the first pass fails", dispatch.Tick(r.Context(), dying) != nil, true)
		r.must(dispatch.Handle(r.Context(), r.env, []byte(`{"tick":true}`), "request"))
		r.want("staged", ok(r.env.Table.Schedule(r.Context(), "s")).Next > cursor, true)
	}, belfry.Define("job", counting(new(atomic.Int64))))
}

func TestASlowPassCountsNoSlotOfAPauseAsMissed(t *testing.T) {
	withRig(t, func(r *rig) {
		readEarlier := r.every("1m", jobs.Settings{})
		ok(r.service.Pause(r.Context(), "s", ""))
		r.pass(time.Hour)
		r.must(dispatch.Stage(r.Context(), r.env, readEarlier))
		r.want("missed slots", r.missedSlots(), int64(0))
	}, belfry.Define("job", counting(new(atomic.Int64))))
}

func TestAnEditDoesNotLeaveTwoRunsWaitingForEachOther(t *testing.T) {
	var calls atomic.Int64
	withRig(t, func(r *rig) {
		r.every("10s", jobs.Settings{Overlap: jobs.OverlapAllow, Count: 3})
		r.operate(25 * time.Second) // The second run has the job's seat, and waits for its rate.
		r.edit(func(s *jobs.Settings) { s.Overlap = jobs.OverlapSkip })
		r.operate(10 * time.Minute) // The third takes the schedule's seat, which the second now needs.
		r.want("calls", calls.Load(), int64(3))
	}, belfry.Define("job", counting(&calls), belfry.Concurrency(1), belfry.Rate(1, time.Minute)))
}

func TestAQueueKeepsItsOrderPastManyCancelledSlots(t *testing.T) {
	var slots []time.Time
	withRig(t, func(r *rig) {
		first := time.Now().Add(time.Second)
		r.every("1s", jobs.Settings{Overlap: jobs.OverlapQueue, CatchUp: jobs.CatchUpAll, Count: 20})
		for n := range 18 {
			ok(r.service.Cancel(r.Context(), jobs.SlotID("s", jobs.At(first).Add(time.Duration(n+1)*time.Second))))
		}
		r.pass(time.Second + time.Millisecond)
		r.queue.Poll(queue.Default, 100) // The first slot's message is lost.
		r.operate(5 * time.Minute)
		r.want("both ran, in order", len(slots) == 2 && slots[0].Equal(first), true)
	}, belfry.Define("job", func(_ context.Context, run *plainRun) error {
		slots = append(slots, run.Slot)
		return nil
	}))
}

func TestASlotThatTwoTimetablesShareOutlastsAThird(t *testing.T) {
	withRig(t, func(r *rig) {
		slot := r.every("1m", jobs.Settings{CatchUp: jobs.CatchUpAll}).Anchor.Add(time.Minute)
		_, env := r.mortal(1) // Its edit, and no staging.
		_, _ = (&service.Service{Env: env}).UpdateSchedule(r.Context(), "s", func(s *jobs.Settings) error { s.Spec = "@every 30s"; return nil })
		r.pass(2 * time.Minute)
		r.edit(func(s *jobs.Settings) { s.Spec = "@every 7m" })
		r.operate(time.Minute)
		r.want("state", r.run(jobs.SlotID("s", slot)).State, jobs.Succeeded)
	}, belfry.Define("job", counting(new(atomic.Int64))))
}

func TestAShortHistoryDoesNotLetARepeatedFiringRunAgain(t *testing.T) {
	var calls atomic.Int64
	withRig(t, func(r *rig) {
		firing := fmt.Appendf(nil, `{"job":"job","schedule":"nightly","at":%q}`, time.Now().UTC().Format(time.RFC3339))
		for range 2 {
			r.must(dispatch.Handle(r.Context(), r.env, firing, "request"))
			r.operate(time.Second)
			r.pass(24 * time.Hour)
			r.must(r.store.Expire(time.Now()))
		}
		r.want("calls", calls.Load(), int64(1))
	}, belfry.Define("job", counting(&calls), belfry.Retention(time.Hour)))
}

func TestABackfillKeepsTheCountOfAFormerTimetable(t *testing.T) {
	withRig(t, func(r *rig) {
		from := time.Now().Add(10 * time.Minute)
		r.every("1m", jobs.Settings{})
		r.pass(time.Hour)
		r.operate(5 * time.Second)
		before := r.missedSlots()
		r.edit(func(s *jobs.Settings) { s.Spec = "@every 7m30s" })
		ok(r.service.Backfill(r.Context(), "s", service.BackfillRequest{From: from.Add(10 * time.Minute), To: from.Add(15 * time.Minute)}))
		r.want("missed slots", r.missedSlots(), before) // The one new slot, at 22:30, was none of them.
	}, belfry.Define("job", counting(new(atomic.Int64))))
}

func TestABackfillOpensASlotThatIsFoldedMeanwhile(t *testing.T) {
	withRig(t, func(r *rig) {
		s, job := r.every("1h", jobs.Settings{}), &jobs.Job{Name: "job"}
		timetable := ok(r.env.Table.Timetable(r.Context(), s))
		r.pass(3*time.Hour + time.Minute)
		ok(r.service.Pause(r.Context(), "s", ""))
		first, rest := s.NewMissed(job, s.Next, s.Next, 1, r.env.Now()), s.NewMissed(job, s.Next.Add(time.Hour), s.Next.Add(2*time.Hour), 2, r.env.Now())
		for _, row := range ok(r.env.Table.SlotsFrom(r.Context(), "s", s.Next, 10)) {
			r.must(r.env.Table.Save(r.Context(), table.DropRun(row)))
		}
		first.FollowedUp()
		rest.FollowedUp()
		r.must(r.env.Table.Save(r.Context(), table.PutRun(first), table.PutRun(rest)))
		var folded sync.Once
		fold := func(int, int) {
			folded.Do(func() {
				first.Absorb(rest, timetable)
				r.must(r.env.Table.Save(r.Context(), table.PutRun(first), table.DropRun(rest)))
			})
		}
		ok(r.service.Backfill(r.Context(), "s", service.BackfillRequest{From: rest.Slot.Std(), To: rest.Through.Std(), Progress: fold}))
		r.operate(time.Second)
		r.want("state", r.run(rest.ID).State, jobs.Succeeded)
		r.want("missed slots", r.missedSlots(), int64(1))
	}, belfry.Define("job", counting(new(atomic.Int64))))
}

func TestARedriveLeavesARunThatWasCancelledMeanwhile(t *testing.T) {
	withRig(t, func(r *rig) {
		id := r.enqueue("job")
		r.operate(time.Second)
		operator := r.overtaken(overtaken{afterRead: func() error {
			ok(r.service.Retry(r.Context(), id))
			ok(r.service.Cancel(r.Context(), id))
			return nil
		}})
		_, err := operator.Redrive(r.Context())
		r.want("refused", errors.Is(err, service.ErrState), true)
		r.want("state", r.run(id).State, jobs.Cancelled)
	}, belfry.Define("job", func(context.Context, *plainRun) error { return errors.New("down") }, belfry.Attempts(1)))
}

func TestARunWhoseReplyWasLostIsNoDuplicateOfItself(t *testing.T) {
	withRig(t, func(r *rig) {
		client := r.overtaken(overtaken{afterWrite: func() error { return store.ErrUnsure }})
		run := ok(client.Enqueue(r.Context(), service.Request{Job: "job", Key: "once"}))[0]
		r.want("duplicate", run.Duplicate, false)
	}, belfry.Define("job", counting(new(atomic.Int64))))
}

func TestAWorkerThatFreezesAfterItsClaimDoesNotStartTheJob(t *testing.T) {
	var calls atomic.Int64
	withRig(t, func(r *rig) {
		r.enqueue("job")
		frozen := r.overtaken(overtaken{afterWrite: func() error {
			r.operate(3 * time.Minute)
			return nil
		}})
		r.handle(frozen.Env, r.queue.Poll(queue.Default, 1)...)
		r.want("calls", calls.Load(), int64(1))
	}, belfry.Define("job", counting(&calls)))
}

func TestTheArgsOfJobsThatFollowFailuresStaySmall(t *testing.T) {
	const depth = 30
	var calls atomic.Int64
	failing := func(context.Context, *belfry.Run[json.RawMessage]) error {
		if calls.Add(1) == depth {
			return nil
		}
		return errors.New(strings.Repeat("\x01", jobs.MaxErrorBytes))
	}
	withRig(t, func(r *rig) {
		r.handlers["cleanup"].Job.OnFailure = []string{"cleanup"}
		args := `"` + strings.Repeat("<", jobs.MaxArgsBytes-2) + `"`
		id := ok(r.service.Enqueue(r.Context(), service.Request{Job: "job", Args: []byte(args)}))[0].ID
		r.operate(0)
		var given worker.Failure
		r.must(json.Unmarshal(ok(r.service.Runs(r.Context(), service.RunFilter{Job: "cleanup"})).Items[0].Args, &given))
		r.want("given the run and its args", given.Run == id && string(given.Args) == args, true)
		r.operate(depth * time.Second)
		r.want("calls", calls.Load(), int64(depth))
	}, belfry.Define("job", failing, belfry.Attempts(1), belfry.OnFailure("cleanup")), belfry.Define("cleanup", failing, belfry.Attempts(1)))
}

func TestAFixedDelayThatIsEditedDuringAClaimKeepsOneSlotInHand(t *testing.T) {
	var calls atomic.Int64
	withRig(t, func(r *rig) {
		ok(r.service.CreateSchedule(r.Context(), jobs.Settings{Name: "s", Job: "job", Spec: "@delay 10s"}, service.CreateOptions{}))
		r.operate(0)
		r.pass(15 * time.Second) // The second slot is late.
		slow := r.overtaken(overtaken{afterSeat: func() error {
			r.edit(func(s *jobs.Settings) { s.Spec = "@delay 1m" })
			return nil
		}})
		r.handle(slow.Env, r.queue.Poll(queue.Default, 1)...)
		r.want("calls before the new delay has passed", calls.Load(), int64(1))
		r.operate(time.Minute)
		r.want("calls", calls.Load(), int64(2))
	}, belfry.Define("job", counting(&calls)))
}
