package table

import (
	"context"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/store"
)

// A gate and its line share a partition, so that one consistent query reads both.
const gatePrefix = "gate#"

var (
	readGate   = reader[jobs.Gate](func(g *jobs.Gate, item store.Item) { g.Rev = uint64(item.Rev) })
	readWaiter = reader[jobs.Waiter](func(w *jobs.Waiter, item store.Item) { w.Rev, w.Place = uint64(item.Rev), item.Sort })
)

// PutGate saves g. One that nobody has used for two or three years expires.
func PutGate(name string, g *jobs.Gate, now jobs.Time) Op {
	op := put(store.Key{Partition: gatePrefix + name, Sort: only}, &g.Rev, g)
	// Rounded up, as the embedded store indexes this too.
	op.write.Expires = now.Std().Truncate(jobs.MaxWait).Add(3 * jobs.MaxWait)
	return op
}

// PutWaiter saves a place in a gate's line.
func PutWaiter(gate string, w *jobs.Waiter) Op { return put(waiterKey(gate, w), &w.Rev, w) }

// DropWaiter deletes a place in a gate's line.
func DropWaiter(gate string, w *jobs.Waiter) Op { return drop(waiterKey(gate, w), &w.Rev) }

func waiterKey(gate string, w *jobs.Waiter) store.Key {
	return store.Key{Partition: gatePrefix + gate, Sort: w.Place}
}

// Gate reads a gate, which is empty until first used, and the head of its line.
// A line shorter than limit is whole.
func (t *Table) Gate(ctx context.Context, name string, limit int) (*jobs.Gate, []*jobs.Waiter, error) {
	items, err := t.store.Range(ctx, gatePrefix+name, store.Span{Limit: limit + 1})
	gate := &jobs.Gate{}
	if len(items) > 0 && items[0].Sort == only {
		gate, err = readGate.decode(items[0])
		items = items[1:]
	}
	line, err := readWaiter.all(items, err)
	return gate, line, err
}

// Waiter reads the stored version of w, or returns w if there is none.
func (t *Table) Waiter(ctx context.Context, gate string, w *jobs.Waiter) (*jobs.Waiter, error) {
	stored, err := readWaiter.one(t.store.Get(ctx, waiterKey(gate, w)))
	if stored == nil {
		stored = w
	}
	return stored, err
}
