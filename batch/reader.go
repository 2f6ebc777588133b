package batch

import (
	"context"
	"fmt"

	"github.com/belfry/belfry"
)

// Reader is a source of items that can resume after any one of them, by its key.
// Make one with [SQL], [ByKey], [Pages], [Slice] or [Seq], or with package dynamo.
//
// A key is unique in its reader, and handling an item must not change it. It can be a
// number, a string, bytes, a time, or a struct of those with exported fields.
type Reader[T any] struct {
	// read gives each the pages after position, and returns its error.
	read  func(ctx context.Context, position []byte, size int, each func(page[T]) error) error
	total int64
}

// page is a [Page] without the type of its keys.
type page[T any] struct {
	items []T
	key   func(index int) any
	next  any
}

// Page is one reply of a source that [Pages] reads.
type Page[T, K any] struct {
	Items []T
	// Keys has each item's key.
	Keys []K
	// Next is the key to read on after, even if there are no items. It is nil on the last page.
	Next *K
}

func (p Page[T, K]) untyped() page[T] {
	untyped := page[T]{items: p.Items, key: func(i int) any { return p.Keys[i] }}
	if p.Next != nil {
		untyped.next = *p.Next
	}
	return untyped
}

// ByKey reads any source that can list items in order of a key. read returns about limit
// items whose keys follow after, which is nil at the start. An empty list is the end.
func ByKey[T, K any](key func(T) K, read func(ctx context.Context, after *K, limit int) ([]T, error)) Reader[T] {
	return ordered(func(ctx context.Context, after *K, limit int) ([]T, []K, error) {
		items, err := read(ctx, after, limit)
		keys := make([]K, len(items))
		for i, item := range items {
			keys[i] = key(item)
		}
		return items, keys, err
	})
}

// ordered reads one item ahead, since a key that two pages shared would lose the second item unseen.
func ordered[T, K any](read func(ctx context.Context, after *K, limit int) ([]T, []K, error)) Reader[T] {
	equal := equality[K]()
	return Pages(func(ctx context.Context, after *K, limit int) (Page[T, K], error) {
		items, keys, err := read(ctx, after, limit+1)
		n := len(items)
		if err != nil || n == 0 {
			return Page[T, K]{}, err
		}
		if n > limit {
			if n--; equal(keys[n-1], keys[n]) {
				return Page[T, K]{}, sharedKey(keys[n])
			}
		}
		return Page[T, K]{items[:n], keys[:n], &keys[n-1]}, nil
	})
}

// Pages reads a source that says itself where its next page starts, and whose pages
// may be empty or longer than limit. after is nil at the start, and is then
// a page's Next or, when the step resumes, the key of any item.
func Pages[T, K any](read func(ctx context.Context, after *K, limit int) (Page[T, K], error)) Reader[T] {
	equal := equality[K]()
	return Reader[T]{read: func(ctx context.Context, position []byte, size int, each func(page[T]) error) error {
		after, err := decodeKey[K](position)
		if err != nil {
			return err
		}
		for {
			p, err := read(ctx, after, size)
			if err == nil {
				err = p.check(after, equal)
			}
			if err != nil {
				return fmt.Errorf("read: %w", err)
			}
			if err := each(p.untyped()); err != nil || p.Next == nil {
				return err
			}
			after = p.Next
		}
	}}
}

func (p Page[T, K]) check(after *K, equal func(a, b K) bool) error {
	if len(p.Keys) != len(p.Items) {
		return belfry.Permanent(fmt.Errorf("a page has %d items and %d keys; give each item one", len(p.Items), len(p.Keys)))
	}
	stuck := after != nil && p.Next != nil && equal(*after, *p.Next)
	for i, key := range p.Keys {
		if i > 0 && equal(p.Keys[i-1], key) {
			return sharedKey(key)
		}
		stuck = stuck || after != nil && equal(*after, key)
	}
	if stuck {
		return belfry.Permanent(fmt.Errorf("the page after key %s has that key again; return only what follows it", label(*after)))
	}
	return nil
}

func sharedKey(key any) error {
	return belfry.Permanent(fmt.Errorf("two items have the key %s, so a checkpoint could not tell them apart; add something unique to the key", label(key)))
}
