package table

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/store"
)

const runPrefix = "run#"

func runKey(id string) store.Key {
	series, stamp := jobs.SplitID(id)
	return store.Key{Partition: runPrefix + series, Sort: cmp.Or(stamp, only)}
}

var readRun = reader[jobs.Run](func(r *jobs.Run, item store.Item) {
	r.Rev, r.ID = uint64(item.Rev), item.Partition[len(runPrefix):]
	if item.Sort != only {
		r.ID += "@" + item.Sort
	}
})

// PutRun saves r, or creates it if it has no revision.
func PutRun(r *jobs.Run) Op {
	op := put(runKey(r.ID), &r.Rev, r)
	listed := r.ListedAt().Sortable() + r.ID
	op.write.Entries[store.Listing] = store.Entry{Group: jobGroup(r.Job), Sort: listed}
	if hasStatus(r.State) || r.State == jobs.Running && !r.Leased() {
		op.write.Entries[store.Status] = store.Entry{Group: statusGroup(r.State, r.Job), Sort: listed}
	}
	op.write.Entries[store.Due] = dueEntry(runShards, r.ID, r.LookAt())
	op.write.Expires = r.StoredUntil().Std()
	return op
}

// DropRun deletes r.
func DropRun(r *jobs.Run) Op { return drop(runKey(r.ID), &r.Rev) }

// Run reads one run.
func (t *Table) Run(ctx context.Context, id string) (*jobs.Run, error) {
	return readRun.one(t.store.Get(ctx, runKey(id)))
}

// RunAndPrevious reads a run and, for the same request and read unit, the row before it in its series.
func (t *Table) RunAndPrevious(ctx context.Context, id string) (r, previous *jobs.Run, err error) {
	key := runKey(id)
	if key.Sort == only {
		r, err = t.Run(ctx, id)
		return r, nil, err
	}
	rows, err := t.RunsBefore(ctx, id+"\x01", 2)
	if len(rows) == 0 || rows[0].ID != id {
		return nil, nil, err
	}
	if len(rows) > 1 {
		previous = rows[1]
	}
	return rows[0], previous, nil
}

// Runs reads runs, in order.
func (t *Table) Runs(ctx context.Context, ids ...string) ([]*jobs.Run, error) {
	return readRun.all(t.store.Get(ctx, keysOf(ids, runKey)...))
}

// RivalRun returns the run that a failed Save met, nil if it is gone.
// It reports false if err is anything but a conflict on a run.
func RivalRun(err error) (*jobs.Run, bool) {
	conflict, ok := errors.AsType[*store.ConflictError](err)
	if !ok || !strings.HasPrefix(conflict.Current.Partition, runPrefix) {
		return nil, false
	}
	r, err := readRun.decode(conflict.Current)
	return r, err == nil
}

// CreateRun saves a new run. If its ID is taken, it returns the run that has it.
func (t *Table) CreateRun(ctx context.Context, r *jobs.Run) (existing *jobs.Run, err error) {
	unsure := false
	err = Retry(func() error {
		err := t.Save(ctx, PutRun(r))
		if existing, _ = RivalRun(err); existing != nil {
			return nil
		}
		unsure = unsure || errors.Is(err, store.ErrUnsure)
		return err
	})
	if unsure && existing != nil && existing.CreatedAt == r.CreatedAt {
		return nil, nil // It is this one, whose reply was lost.
	}
	return existing, err
}

// UpdateRun saves change of a copy of r, unless that reports false, and returns
// the run as it then stands, nil if it is gone. After a conflict change is given
// the current run, in which an earlier try may already show.
func (t *Table) UpdateRun(ctx context.Context, r *jobs.Run, change func(*jobs.Run) bool) (*jobs.Run, error) {
	err := Retry(func() error {
		if r == nil {
			return nil
		}
		changed := *r
		if !change(&changed) {
			return nil
		}
		err := t.Save(ctx, PutRun(&changed))
		if err == nil {
			r = &changed
		} else if rival, ok := RivalRun(err); ok {
			r = rival
		}
		return err
	})
	return r, err
}

// RunsBefore returns up to limit rows of id's series that come before it, nearest first.
func (t *Table) RunsBefore(ctx context.Context, id string, limit int) ([]*jobs.Run, error) {
	key := runKey(id)
	return readRun.all(t.store.Range(ctx, key.Partition, store.Span{After: only, Before: key.Sort, Descending: true, Limit: limit}))
}

// FindBefore searches back from id in its series for a row that is wanted, and returns nil if there is none.
// It reads no further page once it has met a row that rules out all before it.
func (t *Table) FindBefore(ctx context.Context, id string, wanted, rulesOut func(*jobs.Run) bool) (*jobs.Run, error) {
	for limit := 8; limit <= jobs.MaxBackfill; limit *= 4 {
		earlier, err := t.RunsBefore(ctx, id, limit)
		if i := slices.IndexFunc(earlier, wanted); i >= 0 {
			return earlier[i], nil
		}
		if len(earlier) < limit || slices.ContainsFunc(earlier, rulesOut) {
			return nil, err
		}
		id = earlier[limit-1].ID
	}
	return nil, nil
}

// MissedOver returns the missed row that starts before a slot and reaches it, or nil.
func (t *Table) MissedOver(ctx context.Context, series string, slot jobs.Time) (*jobs.Run, error) {
	return t.FindBefore(ctx, jobs.SlotID(series, slot), func(r *jobs.Run) bool { return r.Through >= slot }, (*jobs.Run).Judged)
}

// SlotsFrom returns in order up to limit rows of a series that account for slots
// from first on. A missed row that starts earlier and reaches first comes on top of those.
func (t *Table) SlotsFrom(ctx context.Context, series string, first jobs.Time, limit int) ([]*jobs.Run, error) {
	covering, err := t.MissedOver(ctx, series, first)
	if err != nil {
		return nil, err
	}
	rows := present([]*jobs.Run{covering})
	span := store.Span{After: jobs.SlotStamp(first - 1), Limit: limit}
	later, err := readRun.all(t.store.Range(ctx, runPrefix+series, span))
	for _, r := range later {
		if r.Origin != jobs.FromTrigger {
			rows = append(rows, r)
		}
	}
	return rows, err
}

// PutReceipt creates a marker that lets one delivery, however often it is repeated, make one run.
func PutReceipt(requestID string, expires jobs.Time) Op {
	op := put(store.Key{Partition: "receipt#" + jobs.DerivedID(requestID), Sort: only}, new(uint64), true)
	op.write.Expires = expires.Std()
	return op
}
