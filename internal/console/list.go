package console

import (
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
)

// What the pages that list things share: paging, filters and the selection.

// pager links a page of a list to its neighbours. A link is empty if there is no such page.
type pager struct{ First, Next string }

func pagerOf(r *http.Request, next string) (p pager) {
	at := func(after string) string {
		query := maps.Clone(r.Form)
		query.Set("after", after)
		maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
		return (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()
	}
	if r.Form.Get("after") != "" {
		p.First = at("")
	}
	if next != "" {
		p.Next = at(next)
	}
	return p
}

// hasAny reports whether the request gives a value for one of the keys.
func hasAny(r *http.Request, keys ...string) bool {
	for _, key := range keys {
		if r.Form.Get(key) != "" {
			return true
		}
	}
	return false
}

// including adds a value that the choices lack, so that a menu can show what is chosen.
func including(choices []string, value string) []string {
	if value == "" || slices.Contains(choices, value) {
		return choices
	}
	return append(slices.Clip(choices), value)
}

// selection returns the ticked IDs, of which there is at least one.
func selection(r *http.Request) ([]string, error) {
	ids := slices.Compact(slices.Sorted(slices.Values(r.Form["id"])))
	switch {
	case len(ids) == 0:
		return nil, jobs.Invalid("id", "Nothing is selected. Tick at least one row.")
	case len(ids) > service.MaxLimit:
		return nil, jobs.Invalid("id", "%d rows are selected, and the limit is %d. Select fewer.", len(ids), service.MaxLimit)
	}
	return ids, nil
}
