package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
)

var templateFuncs = template.FuncMap{
	"link":      link,
	"ago":       timeElement("relative"),
	"stamp":     timeElement("stamp"),
	"clock":     timeElement("clock"),
	"precise":   timeElement("precise"),
	"duration":  duration,
	"number":    humanize.Comma,
	"json":      indentJSON,
	"capital":   capital,
	"label":     label,
	"source":    sourceInWords,
	"firstLine": firstLine,
	"took":      took,
	"states":    func() []jobs.State { return jobs.States },
	"list":      func(values ...any) []any { return values },
	"confirm": func(id, form, action, button, title, text string) confirmation {
		return confirmation{id, form, action, button, title, text}
	},
}

// confirmation is a dialog whose button posts a form to Action.
type confirmation struct{ ID, Form, Action, Button, Title, Text string }

// timeElement writes a time in UTC. The page's script shows it in the viewer's zone, in the given style.
func timeElement(style string) func(time.Time) template.HTML {
	return func(t time.Time) template.HTML {
		t = t.UTC()
		return template.HTML(fmt.Sprintf(`<time datetime="%s" data-style="%s">%s UTC</time>`, t.Format("2006-01-02T15:04:05.000Z"), style, t.Format(time.DateTime)))
	}
}

// duration keeps two units at most.
func duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return humanize.FtoaWithDigits(d.Seconds(), 1) + " s"
	case d < time.Hour:
		return strings.TrimSuffix(fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second), " 0 s")
	case d < 2*day:
		return strings.TrimSuffix(fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute), " 0 min")
	}
	return strings.TrimSuffix(fmt.Sprintf("%d d %d h", d/day, d%day/time.Hour), " 0 h")
}

// took is how long a finished run lasted, from its first start.
func took(r service.Run) string {
	if r.StartedAt == nil || r.FinishedAt == nil {
		return ""
	}
	return duration(r.FinishedAt.Sub(*r.StartedAt))
}

// indentJSON never decodes, so numbers keep every digit.
func indentJSON(value []byte) string {
	// Indenting grows with the square of the depth, so deep nesting is shown as it is stored.
	const maxIndentedBytes = 4 * jobs.MaxStateBytes
	var indented bytes.Buffer
	if indentedSize(value) > maxIndentedBytes || json.Indent(&indented, value, "", "  ") != nil {
		return string(value)
	}
	return indented.String()
}

// indentedSize estimates the size of value once indented.
func indentedSize(value []byte) (size int) {
	depth := 0
	for _, b := range value {
		switch size++; b {
		case '{', '[':
			depth++
			size += 4 * depth
		case '}', ']':
			depth = max(depth-1, 0)
		case ',':
			size += 2 * depth
		}
	}
	return size
}

func capital(value any) string {
	text := fmt.Sprint(value)
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

var labels = map[string]string{
	"tz": "Time zone", "catch_up": "Catch-up", "catch_up_limit": "Catch-up limit", "on_excluded": "On an excluded day",
	"dst_gap": "Daylight-saving gap", "dst_repeat": "Daylight-saving repeat",
}

// label names a setting, given its key.
func label(key string) string {
	if special, ok := labels[key]; ok {
		return special
	}
	return capital(strings.ReplaceAll(key, "_", " "))
}

func sourceInWords(source string) string {
	if file, ok := strings.CutPrefix(source, jobs.SourceFile); ok {
		return "File " + file
	}
	switch source {
	case jobs.SourceRuntime:
		return "Run time"
	case jobs.SourceNative:
		return "EventBridge"
	}
	return capital(source)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return jobs.Clip(line, 240)
}

// plural counts a regular noun.
func plural(n int, noun string) string { return english.Plural(n, noun, "") }

// percent is a share of a whole, as an SVG length.
func percent[N ~int | ~int64](part, whole N) string {
	return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(max(whole, 1)))
}
