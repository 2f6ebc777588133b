package cli

import (
	"cmp"
	"iter"
	"math"

	"github.com/belfry/belfry/internal/service"
	"github.com/belfry/belfry/internal/terminal"
)

// collect takes limit items of a list, or all if limit is zero. more says that it stopped short.
// list is told how many to read at first.
func collect[T any](limit int, list func(first int) iter.Seq2[T, error]) (items []T, more bool, _ error) {
	if limit < 0 {
		return nil, false, refuse("--limit %d is negative; give how many to list, or 0 for all", limit)
	}
	limit, items = cmp.Or(limit, math.MaxInt), []T{}
	for item, err := range list(min(limit, service.MaxLimit) + 1) {
		if err != nil {
			return nil, false, err
		}
		if len(items) == limit {
			return items, true, nil
		}
		items = append(items, item)
	}
	return items, false, nil
}

// printList prints a JSON array or a table. In place of an empty table it notes ifEmpty.
func printList[T any](c *invocation, items []T, ifEmpty string, header []string, cells func(T) row) error {
	switch {
	case c.json:
		return terminal.JSONList(c.out, items)
	case len(items) == 0:
		c.notes.Printf("%s\n", ifEmpty)
	default:
		c.out.Table(header, mapped(items, cells))
	}
	return nil
}

// section prints a further table of a `show` command, if it has rows.
func section[T any](c *invocation, items []T, header []string, cells func(T) row) {
	if len(items) > 0 {
		c.out.Printf("\n")
		c.out.Table(header, mapped(items, cells))
	}
}

func (c *invocation) printChanges(changes []service.Change) {
	section(c, changes, []string{"CHANGED", "BY", "WHAT"}, func(change service.Change) row {
		return row{relative(&change.At), change.By, change.What}
	})
}

func (c *invocation) noteMore(more bool, shown int) {
	if more && !c.json {
		c.notes.Printf("These are the first %d. For more, raise --limit; 0 lists all.\n", shown)
	}
}
