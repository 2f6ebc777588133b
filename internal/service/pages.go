package service

import (
	"iter"

	"github.com/belfry/belfry/internal/jobs"
)

// Page is part of a list. Next is the After that continues it, and is empty at the end.
// A page may be short, or even empty, before then.
type Page[T any] struct {
	Items []T
	Next  string
}

// Bounds on a page.
const (
	DefaultLimit = 50
	MaxLimit     = 1000
)

func pageSize(limit int) int {
	if limit <= 0 {
		return DefaultLimit
	}
	return min(limit, MaxLimit)
}

func checkCursor(cursor string) error {
	if cursor != "" && jobs.CheckName("page", cursor) != nil && !jobs.IsID(cursor) {
		return jobs.Invalid("after", "%q does not continue a list; start from its first page", jobs.Clip(cursor, 60))
	}
	return nil
}

// follow yields the items of every page from after on. The first page has first items,
// and later ones grow up to most, since a caller often wants only the first few.
func follow[T any](after string, first, most int, read func(after string, limit int) (Page[T], error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for after, limit := after, min(max(first, 1), most); ; limit = min(4*limit, most) {
			page, err := read(after, limit)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if after = page.Next; after == "" {
				return
			}
		}
	}
}
