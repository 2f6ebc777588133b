package argschema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/suggest"
)

// Bounds on what a message quotes.
const (
	maxShownBytes = 80
	maxShownSteps = 12
	maxShownKeys  = 12
)

// mismatch is a value that does not fit. Its path is gathered on the way out, so args that fit pay nothing for it.
type mismatch struct {
	innermostFirst []string
	problem        string
}

func mismatchf(format string, args ...any) *mismatch {
	return &mismatch{problem: fmt.Sprintf(format, args...)}
}

func (m *mismatch) at(step string) *mismatch {
	m.innermostFirst = append(m.innermostFirst, step)
	return m
}

func (m *mismatch) atIndex(i int) *mismatch { return m.at(fmt.Sprintf("[%d]", i)) }

func (m *mismatch) atKey(key string) *mismatch {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	if key == "" || strings.ContainsFunc(key, odd) {
		return m.at("[" + quote(key) + "]")
	}
	return m.at("." + clip(key))
}

func (m *mismatch) String() string {
	steps := slices.Clone(m.innermostFirst)
	if len(steps) > maxShownSteps {
		steps = append(steps[:maxShownSteps], "…")
	}
	slices.Reverse(steps)
	return "args" + strings.Join(steps, "") + ": " + m.problem
}

func (n *node) unknownKey(key string) *mismatch {
	names := slices.Sorted(maps.Keys(n.Properties))
	if len(names) == 0 {
		return mismatchf("unknown key %s; remove it, as no keys are taken here", quote(key))
	}
	return mismatchf("unknown key %s; %s", quote(key), suggest.Or(key, names, "the keys are "+quoteAll(names)))
}

// wanted says what fits n, as the object of "give".
func (n *node) wanted() string {
	switch {
	case n == nil:
		return "a value"
	case n.Description != "":
		return n.Description
	case n.Enum != nil:
		return "one of " + quoteAll(n.Enum)
	case n.Pattern != "":
		return "a string that matches " + n.Pattern
	case n.Format == formatTime:
		return `an RFC 3339 time such as "2030-01-31T09:00:00Z"`
	case n.ContentEncoding == "base64":
		return "a string in padded base64"
	case n.ContentSchema != nil && n.ContentSchema.Maximum != "":
		return fmt.Sprintf("a whole number from %s to %s, inside a string", n.ContentSchema.Minimum, n.ContentSchema.Maximum)
	case n.ContentSchema != nil:
		return n.ContentSchema.wanted() + ", as JSON inside a string"
	case len(n.Type) == 0:
		return "a value"
	}
	switch n.Type[0] {
	case typeBoolean:
		return "true or false"
	case typeInteger:
		return "a whole number"
	case typeArray, typeObject:
		return "an " + n.Type[0]
	}
	return "a " + n.Type[0]
}

func show(token jsontext.Token) string {
	switch token.Kind() {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "the string " + quote(token.String())
	case '0':
		return "the number " + clip(token.String())
	}
	return token.String()
}

func clip(text string) string { return jobs.Clip(text, maxShownBytes) }

func quote(text string) string { return strconv.Quote(clip(text)) }

func quoteAll(texts []string) string {
	var shown []string
	for _, text := range texts[:min(len(texts), maxShownKeys)] {
		shown = append(shown, quote(text))
	}
	if len(texts) > maxShownKeys {
		shown = append(shown, "…")
	}
	return strings.Join(shown, ", ")
}
