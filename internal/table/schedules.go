package table

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/store"
)

const schedulesGroup = "schedules"

func scheduleKey(name string) store.Key { return store.Key{Partition: "schedule#" + name, Sort: only} }

var readSchedule = reader[jobs.Schedule](func(s *jobs.Schedule, item store.Item) { s.Rev = uint64(item.Rev) })

// PutSchedule saves s, or creates it if it has no revision.
func PutSchedule(s *jobs.Schedule) Op {
	op := put(scheduleKey(s.Name), &s.Rev, s)
	tags := ScheduleQuery{Job: s.Job, Group: s.Group, Source: s.Source, Paused: new(s.Paused()), WithCalendars: len(s.Calendars) > 0}.tags()
	op.write.Entries[store.Listing] = store.Entry{Group: schedulesGroup, Sort: s.Name + tagsStart + strings.Join(tags, "")}
	op.write.Entries[store.Due] = dueEntry(scheduleShards, s.Name, s.Due)
	return op
}

// DropSchedule deletes s.
func DropSchedule(s *jobs.Schedule) Op { return drop(scheduleKey(s.Name), &s.Rev) }

// Schedule reads one schedule.
func (t *Table) Schedule(ctx context.Context, name string) (*jobs.Schedule, error) {
	return readSchedule.one(t.store.Get(ctx, scheduleKey(name)))
}

// Schedules reads schedules, in order.
func (t *Table) Schedules(ctx context.Context, names ...string) ([]*jobs.Schedule, error) {
	return readSchedule.all(t.store.Get(ctx, keysOf(names, scheduleKey)...))
}

// ScheduleQuery selects schedules. Empty fields select everything.
type ScheduleQuery struct {
	// Search is part of a name, in any case.
	Search             string
	Job, Group, Source string
	Paused             *bool
	WithCalendars      bool
	// Prefix is the start of a name.
	Prefix string
	// Except holds names to pass over without reading their schedules.
	Except map[string]bool
	// After is the cursor that the previous page returned, which is a name.
	After string
	Limit int
}

// A listing's key carries tags after the name, so that a filter reads only keys.
// tagsStart sorts below any character of a name, and tagsEnd just above tagsStart.
const tagsStart, tagsEnd = "\x01", "\x02"

func (q ScheduleQuery) tags() []string {
	var tags []string
	for _, tag := range [][2]string{{"J", q.Job}, {"G", q.Group}, {"S", q.Source}} {
		if tag[1] != "" {
			tags = append(tags, tag[0]+jobs.DerivedID(tag[1])[:8])
		}
	}
	if q.Paused != nil && *q.Paused {
		tags = append(tags, "P")
	} else if q.Paused != nil {
		tags = append(tags, "A")
	}
	if q.WithCalendars {
		tags = append(tags, "C")
	}
	return tags
}

// Matches reports whether the query selects s.
func (q ScheduleQuery) Matches(s *jobs.Schedule) bool {
	return q.matchesName(s.Name) && (q.Job == "" || q.Job == s.Job) && (q.Group == "" || q.Group == s.Group) &&
		(q.Source == "" || q.Source == s.Source) && (q.Paused == nil || *q.Paused == s.Paused())
}

func (q *ScheduleQuery) matchesName(name string) bool {
	return strings.HasPrefix(name, q.Prefix) && !q.Except[name] && (q.Search == "" || strings.Contains(strings.ToLower(name), strings.ToLower(q.Search)))
}

// maxKeysSearched bounds the keys that one page reads.
const maxKeysSearched = 100_000

// ScheduleNames returns a page of names in order, from the index alone.
// A page may be short, and only an empty cursor means that nothing is left.
func (t *Table) ScheduleNames(ctx context.Context, q ScheduleQuery) (names []string, cursor string, err error) {
	wanted, span := q.tags(), store.Span{Limit: q.Limit + 1}
	if q.Prefix != "" {
		span.After, span.Before = q.Prefix, q.Prefix+string(unicode.MaxRune)
	}
	for searched := 0; searched < maxKeysSearched; span.Limit = min(span.Limit*8, maxKeysSearched/4) {
		if q.After != "" {
			span.After = q.After + tagsEnd
		}
		refs, err := t.store.Lookup(ctx, store.Listing, []string{schedulesGroup}, span)
		if err != nil {
			return nil, "", err
		}
		for _, ref := range refs {
			name, tags, _ := strings.Cut(ref.Sort, tagsStart)
			if name != q.After && containsAll(tags, wanted) && q.matchesName(name) {
				if len(names) == q.Limit {
					return names, q.After, nil
				}
				names = append(names, name)
			}
			q.After = name
		}
		if searched += len(refs); len(refs) < span.Limit {
			return names, "", nil
		}
	}
	return names, q.After, nil
}

func containsAll(text string, parts []string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

// ListSchedules reads the page of [Table.ScheduleNames].
func (t *Table) ListSchedules(ctx context.Context, q ScheduleQuery) (schedules []*jobs.Schedule, cursor string, err error) {
	names, cursor, err := t.ScheduleNames(ctx, q)
	if err != nil {
		return nil, "", err
	}
	schedules, err = t.matching(ctx, q, names)
	return schedules, cursor, err
}

// AllScheduleNames reads every page of [Table.ScheduleNames].
func (t *Table) AllScheduleNames(ctx context.Context, q ScheduleQuery) (all []string, err error) {
	for q.Limit = maxKeysSearched / 4; ; {
		page, cursor, err := t.ScheduleNames(ctx, q)
		if all, q.After = append(all, page...), cursor; err != nil || cursor == "" {
			return all, err
		}
	}
}

// AllSchedules reads every schedule that a query selects.
func (t *Table) AllSchedules(ctx context.Context, q ScheduleQuery) ([]*jobs.Schedule, error) {
	names, err := t.AllScheduleNames(ctx, q)
	if err != nil {
		return nil, err
	}
	return t.matching(ctx, q, names)
}

// matching checks each schedule against the query, since the index may be stale.
func (t *Table) matching(ctx context.Context, q ScheduleQuery, names []string) ([]*jobs.Schedule, error) {
	found, err := t.Schedules(ctx, names...)
	return slices.DeleteFunc(found, func(s *jobs.Schedule) bool { return s == nil || !q.Matches(s) }), err
}
