package table

import (
	"context"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/store"
)

func jobGroup(job string) string { return "runs#" + jobs.Series(job) }

func statusGroup(state jobs.State, job string) string { return string(state) + "#" + jobs.Series(job) }

// hasStatus reports whether a state is rare enough to be worth an index entry.
func hasStatus(state jobs.State) bool {
	return state != "" && state != jobs.Scheduled && state != jobs.Running && state != jobs.Succeeded
}

// RunQuery selects runs. Empty fields select everything.
type RunQuery struct {
	// Jobs is the jobs whose runs to list. It is not consulted for a Series.
	Jobs   []string
	Series string
	State  jobs.State
	// From and To bound [jobs.Run.ListedAt], inclusively.
	From, To jobs.Time
	// Keep is applied on top of the rest.
	Keep func(*jobs.Run) bool
	// After is the cursor that the previous page returned.
	After string
	Limit int
}

// Which index a cursor belongs to.
const (
	inOrder = "h"
	inDue   = "d"
)

// maxPassedOver bounds the runs that one page reads and rejects.
const maxPassedOver = 2000

// ListRuns returns a page of runs, newest first, but scheduled and running ones soonest first.
// A page may be short, and only an empty cursor means that nothing is left.
func (t *Table) ListRuns(ctx context.Context, q RunQuery, now jobs.Time) (runs []*jobs.Run, cursor string, err error) {
	source, position := "", ""
	if q.After != "" {
		source, position = q.After[:1], q.After[1:]
	}
	if q.Series == "" && (q.State == jobs.Scheduled || q.State == jobs.Running) && source != inDue {
		if q.State == jobs.Running { // Those between hops come first.
			if runs, cursor, err = t.pageRuns(ctx, q, inOrder, position, now); err != nil || cursor != "" {
				return runs, cursor, err
			}
			q.Limit -= len(runs)
		}
		source, position = inDue, ""
	}
	if source != inDue {
		source = inOrder
	}
	rest, cursor, err := t.pageRuns(ctx, q, source, position, now)
	return append(runs, rest...), cursor, err
}

func (t *Table) pageRuns(ctx context.Context, q RunQuery, source, position string, now jobs.Time) ([]*jobs.Run, string, error) {
	var kept []*jobs.Run
	for size, passedOver := q.Limit+1, 0; passedOver < maxPassedOver; size = min(q.Limit+1-len(kept)+2*passedOver, max(q.Limit+1, 500)) {
		runs, positions, err := t.readRuns(ctx, q, source, position, size, now)
		if err != nil {
			return nil, "", err
		}
		for i, r := range runs {
			switch {
			case r == nil || !q.matches(r, source, now):
				passedOver++
			case len(kept) == q.Limit:
				return kept, source + position, nil
			default:
				kept = append(kept, r)
			}
			position = positions[i]
		}
		if len(runs) < size {
			return kept, "", nil
		}
	}
	return kept, source + position, nil
}

func (q *RunQuery) matches(r *jobs.Run, source string, now jobs.Time) bool {
	if expires := r.ExpiresAt(); expires != 0 && expires < now {
		return false
	}
	if q.Series == "" && q.State == jobs.Running && r.Leased() != (source == inDue) {
		return false
	}
	return (q.State == "" || r.State == q.State) && (q.Series != "" || slices.Contains(q.Jobs, r.Job)) &&
		r.ListedAt() >= q.From && (q.To == 0 || r.ListedAt() <= q.To) && (q.Keep == nil || q.Keep(r))
}

// readRuns reads the next candidates, and where each stands in its index.
func (t *Table) readRuns(ctx context.Context, q RunQuery, source, position string, size int, now jobs.Time) (runs []*jobs.Run, positions []string, err error) {
	if q.Series != "" {
		items, err := t.store.Range(ctx, runPrefix+q.Series, q.newestFirst(position, size, func(t jobs.Time) string {
			return strings.TrimSuffix(jobs.SlotStamp(t), "Z")
		}))
		for _, item := range items {
			positions = append(positions, item.Sort)
		}
		runs, err = readRun.all(items, err)
		return runs, positions, err
	}
	index, groups, span := store.Due, runShards, store.Span{After: position, Limit: size}
	if source == inOrder {
		index, groups, span = store.Listing, nil, q.newestFirst(position, size, jobs.Time.Sortable)
		for _, job := range q.Jobs {
			if hasStatus(q.State) || q.State == jobs.Running {
				index, groups = store.Status, append(groups, statusGroup(q.State, job))
			} else {
				groups = append(groups, jobGroup(job))
			}
		}
	} else if q.State == jobs.Running {
		span.Before = now.Add(jobs.Lease + 2*jobs.TickEvery).Sortable() // A heartbeat keeps a run due.
	}
	refs, err := t.store.Lookup(ctx, index, groups, span)
	if err != nil {
		return nil, nil, err
	}
	for _, ref := range refs {
		positions = append(positions, ref.Sort)
	}
	runs, err = readRun.all(t.store.Get(ctx, keysOf(refs, refKey)...))
	return runs, positions, err
}

// newestFirst needs a prefix function that sorts just below every key of its time.
func (q *RunQuery) newestFirst(position string, size int, prefix func(jobs.Time) string) store.Span {
	span := store.Span{After: only, Before: position, Descending: true, Limit: size}
	if q.From != 0 {
		span.After = prefix(q.From)
	}
	if q.To != 0 && position == "" {
		span.Before = prefix(q.To) + "\x7f"
	}
	return span
}

// SlotsBetween returns in order the rows of a series that account for slots from
// first to last, with any missed row that starts earlier and reaches first.
func (t *Table) SlotsBetween(ctx context.Context, series string, first, last jobs.Time) ([]*jobs.Run, error) {
	covering, err := t.MissedOver(ctx, series, first)
	if err != nil {
		return nil, err
	}
	rows := present([]*jobs.Run{covering})
	span := store.Span{After: jobs.SlotStamp(first - 1), Before: jobs.SlotStamp(last) + "\x7f", Limit: 1000}
	for {
		page, err := readRun.all(t.store.Range(ctx, runPrefix+series, span))
		if rows = append(rows, page...); len(page) < span.Limit {
			return slices.DeleteFunc(rows, func(r *jobs.Run) bool { return r.Origin == jobs.FromTrigger }), err
		}
		span.After = runKey(page[len(page)-1].ID).Sort
	}
}
