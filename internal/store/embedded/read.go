package embedded

import (
	"cmp"
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/belfry/belfry/internal/store"
)

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, keys ...store.Key) ([]store.Item, error) {
	if err := cmp.Or(store.CheckKeys(keys...), ctx.Err()); err != nil {
		return nil, err
	}
	items := make([]store.Item, len(keys))
	s.mu.RLock()
	defer s.mu.RUnlock()
	for i, key := range keys {
		r, err := s.load(key)
		if err != nil {
			return nil, err
		}
		items[i] = r.item(key)
	}
	return items, nil
}

// load needs s.mu held, except on the committing goroutine.
func (s *Store) load(key store.Key) (*record, error) {
	if s.durable == nil {
		return nil, errClosed
	}
	r := s.cache.get(key)
	if r != nil {
		return r, nil
	}
	value, closer, err := s.durable.Get(appendItemKey(make([]byte, 0, 2+len(key.Partition)+len(key.Sort)), key))
	if errors.Is(err, pebble.ErrNotFound) {
		r, err = missing, nil
	} else if err == nil {
		r, err = decodeRecord(key, value)
		err = cmp.Or(err, closer.Close())
	}
	if err != nil {
		return nil, err
	}
	s.cache.put(key, r)
	return r, nil
}

// Range implements [store.Store].
func (s *Store) Range(ctx context.Context, partition string, span store.Span) ([]store.Item, error) {
	if err := cmp.Or(store.CheckRange(partition, span), ctx.Err()); err != nil || span.Empty() {
		return nil, err
	}
	if span.After == "" && span.Before == "" && !span.Descending && span.Limit > smallPartition {
		if items, small, err := s.rangeSmall(partition); small || err != nil {
			return items, err
		}
	}
	if span.Limit <= smallPartition {
		s.mu.RLock()
		defer s.mu.RUnlock()
		return s.loadRange(partition, span)
	}
	var items []store.Item
	err := s.scan([][]byte{partitionPrefix(partition)}, span, func(walks []*walk) error {
		return walks[0].items(partition, span.Limit, func(key store.Key, r *record) { items = append(items, r.item(key)) })
	})
	return items, err
}

// smallPartition is the most items for which the cache remembers what a partition holds.
const smallPartition = 4

// rangeSmall reads a whole partition if it is small, since opening an iterator costs ten times a cached read.
func (s *Store) rangeSmall(partition string) (items []store.Item, small bool, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.durable == nil {
		return nil, false, errClosed
	}
	index := s.cache.get(contentsKey(partition))
	if index == nil {
		if items, err = s.loadRange(partition, store.Span{Limit: smallPartition + 1}); err != nil {
			return nil, false, err
		}
		index = &record{}
		for _, item := range items {
			index.contents = append(index.contents, item.Sort)
		}
		s.cache.put(contentsKey(partition), index)
		return items, len(items) <= smallPartition, nil
	}
	if len(index.contents) > smallPartition {
		return nil, false, nil
	}
	for _, sort := range index.contents {
		key := store.Key{Partition: partition, Sort: sort}
		r, err := s.load(key)
		if err != nil {
			return nil, false, err
		}
		items = append(items, r.item(key))
	}
	return items, true, nil
}

// loadRange is [Store.load] for a few items in a row.
func (s *Store) loadRange(partition string, span store.Span) (items []store.Item, err error) {
	if s.durable == nil {
		return nil, errClosed
	}
	w, err := s.newWalk(partitionPrefix(partition), span)
	if err != nil {
		return nil, err
	}
	err = w.items(partition, span.Limit, func(key store.Key, r *record) {
		items = append(items, r.item(key))
		s.cache.put(key, r)
	})
	return items, cmp.Or(err, w.iter.Close())
}

// Lookup implements [store.Store].
func (s *Store) Lookup(ctx context.Context, index store.Index, groups []string, span store.Span) ([]store.Ref, error) {
	groups, err := store.CheckLookup(index, groups, span)
	if err := cmp.Or(err, ctx.Err()); err != nil || span.Empty() {
		return nil, err
	}
	return s.lookup(index, groups, span)
}

func (s *Store) lookup(index store.Index, groups []string, span store.Span) (refs []store.Ref, err error) {
	prefixes := make([][]byte, len(groups))
	for i, group := range groups {
		prefixes[i] = appendGroup(nil, index, group)
	}
	err = s.scan(prefixes, span, func(walks []*walk) error {
		cursors := make([]store.Cursor, len(walks))
		for i, w := range walks {
			cursors[i] = func() (store.Ref, bool) {
				if !w.next() {
					return store.Ref{}, false
				}
				return decodeRef(w.suffix()), true
			}
		}
		refs = store.Merge(cursors, span)
		return nil
	})
	return refs, err
}

// scan gives use one walk per prefix, all of the same moment. Commits go on meanwhile.
func (s *Store) scan(prefixes [][]byte, span store.Span, use func([]*walk) error) (err error) {
	s.mu.RLock()
	if s.durable == nil {
		s.mu.RUnlock()
		return errClosed
	}
	s.readers.Add(1)
	defer s.readers.Done()
	walks := make([]*walk, 0, len(prefixes))
	for _, prefix := range prefixes {
		var w *walk
		if w, err = s.newWalk(prefix, span); err != nil {
			break
		}
		walks = append(walks, w)
	}
	s.mu.RUnlock()

	if err == nil {
		err = use(walks)
	}
	for _, w := range walks {
		err = cmp.Or(err, w.iter.Close()) // Close returns what ended a walk early.
	}
	return err
}
