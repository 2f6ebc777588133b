package manifest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/internal/jobs"
)

// pair is a key and its value, neither of them an alias.
type pair struct {
	key, value *yaml.Node
	// stray marks a key without a value between braces, as an unquoted comma makes of {n: 1,000}.
	stray bool
}

const strayAdvice = "between braces, put a space after each colon, and quote a value that holds a comma"

// pairs lists a mapping's own keys, and then those that its merge keys add.
func (r *reader) pairs(n *yaml.Node) []pair {
	if pairs, ok := r.merged[n]; ok {
		return pairs
	}
	pairs := make([]pair, 0, len(n.Content)/2)
	lines := map[string]int{}
	var bases []*yaml.Node
	for both := range slices.Chunk(n.Content, 2) {
		key, value := resolve(both[0]), resolve(both[1])
		switch first, repeated := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			r.failf(key.Line, "a key is %s; if this is text, such as {{name}}, put it in quotes", describe(key))
			continue
		case repeated && key.Tag == "!!merge":
			r.failf(key.Line, "<< is already on line %d; merge several as `<<: [*first, *second]`", first)
			continue
		case repeated:
			r.failf(key.Line, "duplicate key %q, which is already on line %d; remove one, or start a new entry with `- `", clip(key.Value), first)
			continue
		case key.Tag != "!!merge":
			pairs = append(pairs, pair{key, value, n.Style&yaml.FlowStyle != 0 && isNull(value) && value.Value == ""})
		case value.Kind == yaml.SequenceNode:
			bases = value.Content
		default:
			bases = both[1:]
		}
		lines[key.Value] = key.Line
	}
	for _, base := range bases {
		if resolve(base).Kind != yaml.MappingNode {
			r.failf(base.Line, "<< is given %s; give it an alias of keys and values, as in `<<: *defaults`", describe(resolve(base)))
			continue
		}
		for _, p := range r.pairs(resolve(base)) {
			if _, overridden := lines[p.key.Value]; !overridden {
				pairs, lines[p.key.Value] = append(pairs, p), p.key.Line
			}
		}
	}
	if r.aliased[n] {
		r.merged[n] = pairs
	}
	return pairs
}

// text returns a single value as it is typed, whatever YAML would take it for.
func (r *reader) text(e *entry, p pair) (text string, ok bool) {
	if p.value.Kind != yaml.ScalarNode {
		r.note(e, p.key.Line, jobs.Invalid(p.key.Value, "%s holds %s; write one value, in quotes if it has a bracket or a colon", p.key.Value, describe(p.value)))
		return "", false
	}
	if isNull(p.value) {
		return "", true
	}
	return p.value.Value, true
}

// items returns the values of a list, or a single value as a list of one.
func (r *reader) items(e *entry, p pair) (items []*yaml.Node) {
	nodes := []*yaml.Node{p.value}
	if p.value.Kind == yaml.SequenceNode {
		nodes = p.value.Content
	}
	for _, n := range nodes {
		if n = resolve(n); n.Kind != yaml.ScalarNode {
			r.note(e, n.Line, jobs.Invalid(p.key.Value, "%s holds %s; write a plain list, as in [first, second]", p.key.Value, describe(n)))
		} else if !isNull(n) {
			items = append(items, n)
		}
	}
	return items
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "keys and values"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case isNull(n):
		return "empty"
	}
	return fmt.Sprintf("the text %q", clip(strings.TrimSpace(n.Value)))
}
