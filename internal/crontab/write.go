package crontab

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const header = `# Imported from a crontab. As under cron, runs may overlap, missed slots are not made up and
# failures are not retried. Remove overlap, catch_up and attempts to get Belfry's defaults.
`

// Text is a string of args, which must read back as it was.
type Text string

// MarshalYAML quotes what the encoder would not write faithfully: several
// lines, which may start with a tab, and a number too large for it to know as one.
func (t Text) MarshalYAML() (any, error) {
	if text := string(t); json.Valid([]byte(text)) && !strings.ContainsAny(text, `{["`) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}, nil
	}
	return string(t), nil
}

// YAML returns the result as a belfry.yaml. It ends with the lines that were left out, so that they are not forgotten.
func (r *Result) YAML() ([]byte, error) {
	const listKey = "schedules:\n"
	out := bytes.NewBufferString(header + listKey)
	for _, s := range r.Schedules {
		// One at a time, because an encoder keeps every event that it has written.
		var entry bytes.Buffer
		encoder := yaml.NewEncoder(&entry)
		encoder.SetIndent(2)
		if err := cmp.Or(encoder.Encode(map[string][]Schedule{"schedules": {s}}), encoder.Close()); err != nil {
			return nil, fmt.Errorf("write YAML: %w", err)
		}
		out.Write(entry.Bytes()[len(listKey):])
	}
	for _, note := range r.Notes {
		if note.LeftOut {
			fmt.Fprintf(out, "# Crontab %s\n", strings.Join(strings.Fields(note.String()), " "))
		}
	}
	return out.Bytes(), nil
}
