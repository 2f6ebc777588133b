package manifest

import (
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Limits on a file as it is written.
const (
	MaxBytes = 8 << 20
	// maxMarks is checked before parsing, because the parser builds its whole tree, at about
	// 200 bytes a value, before any of it can be counted. A mark makes at most two values.
	maxMarks = maxValues / 2
)

// Limits on a file as it would be with every alias written out.
const (
	maxValues        = 2_000_000
	maxExpandedBytes = 64 << 20
	maxDepth         = 100
)

var (
	tooDeep      = fmt.Sprintf("values are nested more than %d deep; flatten them", maxDepth)
	tooManyMarks = fmt.Sprintf("the file is over the limit of %d commas, colons and other marks that can start a value; split it, or keep large data elsewhere", maxMarks)
)

// countMarks counts the characters that can start a value. Only the parser can tell those in text or comments from the rest.
func countMarks(data []byte) (marks int) {
	for i, b := range data {
		switch b {
		case ',', ':', '?', '[', '{':
			marks++
		case '-':
			if next, _ := utf8.DecodeRune(data[i+1:]); unicode.IsSpace(next) {
				marks++
			}
		}
	}
	return marks
}

// extent is the size of a node with its aliases written out.
type extent struct{ values, bytes, depth int }

var knownTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!map", "!!seq", "!!merge"}

// measure refuses a tree that is unsafe to walk. It visits each node once, however many aliases it has.
func (r *reader) measure(n *yaml.Node, depth int) (extent, *Fault) {
	size := extent{values: 1, bytes: len(n.Value)}
	if n.Kind == yaml.AliasNode {
		var measured bool
		if size, measured = r.anchored[n.Alias]; !measured {
			return size, &Fault{n.Line, fmt.Sprintf("alias %q is inside the value that it names; move it out", clip(n.Value))}
		}
		r.aliased[n.Alias] = true
	} else if !slices.Contains(knownTags, n.Tag) {
		r.failf(n.Line, "the tag %q is not supported; if it is text, put the value in quotes", clip(n.Tag))
		n.Tag = "!!str" // One fault is enough.
	}
	if depth+size.depth > maxDepth {
		return size, &Fault{n.Line, tooDeep}
	}
	for _, child := range n.Content {
		inner, fault := r.measure(child, depth+1)
		if fault != nil {
			return size, fault
		}
		size = extent{size.values + inner.values, size.bytes + inner.bytes, max(size.depth, inner.depth+1)}
		if size.values > maxValues || size.bytes > maxExpandedBytes {
			return size, &Fault{child.Line, fmt.Sprintf("the file is over the limit of %d values or %d MiB, with any aliases expanded; split it, or use fewer aliases",
				maxValues, maxExpandedBytes>>20)}
		}
	}
	if n.Anchor != "" {
		r.anchored[n] = size
	}
	return size, nil
}
