// Package crontab turns a crontab into a belfry.yaml, and says what it could not carry over.
package crontab

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/manifest"
)

// Limits on a crontab. Cron's own limit on a command is 1,000 bytes.
const (
	MaxBytes     = 2 << 20
	MaxLines     = 50_000
	MaxLineBytes = 8 << 10
	MaxVariables = 200
)

// Options say how to read a crontab.
type Options struct {
	// Job runs the commands that the http job cannot. Without it they are left out.
	Job string
	// Zone is that of the crontab's machine.
	Zone string
	// System says whether a user's name stands before each command. If nil, the entries decide.
	System *bool
}

// Note is something that does not carry over as it was. It never holds a credential.
type Note struct {
	// Line is 0 for a note on the whole crontab.
	Line int `json:"line,omitempty"`
	// LeftOut means that the line has no schedule.
	LeftOut bool   `json:"left_out"`
	Text    string `json:"text"`
}

func (n Note) String() string {
	switch {
	case n.LeftOut:
		return fmt.Sprintf("line %d is left out: %s", n.Line, n.Text)
	case n.Line > 0:
		return fmt.Sprintf("line %d: %s", n.Line, n.Text)
	}
	return n.Text
}

// Result is an imported crontab.
type Result struct {
	Schedules []Schedule `json:"schedules"`
	Notes     []Note     `json:"notes"`
}

// Import reads a crontab. A line that it cannot carry over is a [Note], not an error.
func Import(input io.Reader, options Options) (*Result, error) {
	if err := checkOptions(options); err != nil {
		return nil, err
	}
	lines, err := readLines(input)
	if err != nil {
		return nil, err
	}
	im := &importer{
		Result: Result{Schedules: []Schedule{}, Notes: []Note{}}, options: options, usedAsSecret: secretVariables(lines),
		variables: map[string]string{}, withheld: map[string]bool{}, zoneFaults: map[string]error{},
		names: map[string]int{}, taken: map[string]bool{},
	}
	if options.System != nil {
		im.system = *options.System
	} else if im.system = namesUsers(lines); im.system {
		im.general("Each entry seems to name a user before its command, as in /etc/crontab; if not, pass --system=false.")
	}
	for i, line := range lines {
		im.line = i + 1
		if err := im.read(line); err != nil {
			return nil, err
		}
	}
	for _, text := range im.generalNotes {
		im.Notes = append(im.Notes, Note{Text: text})
	}
	return &im.Result, nil
}

func checkOptions(options Options) error {
	if options.Job != "" {
		if err := jobs.CheckName("job", options.Job); err != nil {
			return err
		}
	}
	_, err := loadZone(options.Zone)
	return err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readLines(input io.Reader) ([]string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	if err != nil {
		return nil, jobs.Invalid("file", "cannot read the crontab: %v", err)
	}
	if len(data) > MaxBytes {
		return nil, jobs.Invalid("file", "the crontab is over the limit of %d MiB; split it", MaxBytes>>20)
	}
	text := strings.TrimSuffix(lineEnds.Replace(string(data)), "\n")
	if strings.Count(text, "\n") >= MaxLines {
		return nil, jobs.Invalid("file", "the crontab is over the limit of %d lines; split it", MaxLines)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, jobs.Invalid("file", "line %d is not UTF-8 text; save the crontab as UTF-8", i+1)
		}
		lines[i] = strings.TrimSpace(line)
	}
	return lines, nil
}

// importer holds what the lines so far mean for the next.
type importer struct {
	Result
	options Options
	system  bool
	line    int

	comments []string
	// variables is what cron would export to a command, less the credentials, whose names are withheld.
	variables    map[string]string
	withheld     map[string]bool
	cronZone     string
	usedAsSecret map[string]bool
	// zoneFaults spares each entry under a misspelt zone the search for the one that was meant.
	zoneFaults map[string]error

	// names counts the uses of each stem, and taken holds the names made of them.
	names        map[string]int
	taken        map[string]bool
	generalNotes []string
	// size estimates the entries so far, kept or not, as YAML with their variables written out.
	size int
}

var (
	assignment = regexp.MustCompile(`^([A-Za-z_]\w*)\s*=\s*(.*)$`)
	// legend matches the lines that label the columns, which end the stock headers.
	legend = regexp.MustCompile(`(?i)^(m|min|minute)\s+(h|hr|hour)\s|^(\*\s+){5}(user-name|<?command)|^[|│┌.]\s*[|│─-]`)
)

func (im *importer) read(line string) error {
	comments := im.comments
	im.comments = nil
	switch {
	case line == "":
	case len(line) > MaxLineBytes:
		im.leaveOut(fmt.Errorf("it is over the limit of %d KiB", MaxLineBytes>>10))
	case line[0] == '#':
		im.readComment(comments, strings.TrimSpace(strings.Trim(line, "#")))
	case assignment.MatchString(line):
		match := assignment.FindStringSubmatch(line)
		if im.assign(match[1], unquote(match[2])); len(im.variables)+len(im.withheld) > MaxVariables {
			return jobs.Invalid("file", "line %d is over the limit of %d variables; remove some", im.line, MaxVariables)
		}
	default:
		if im.readEntry(line, comments); im.size > manifest.MaxBytes {
			return jobs.Invalid("file", "by line %d the entries, with their variables written out, are over belfry.yaml's limit of %d MiB; split the crontab", im.line, manifest.MaxBytes>>20)
		}
	}
	return nil
}

func (im *importer) readComment(earlier []string, text string) {
	switch e, ok := splitEntry(text); {
	case legend.MatchString(text):
	case ok && e.command != "" && checkSpec(e.spec) == nil:
		im.notef("the entry is commented out, so it has no schedule")
	case credentialIn(text) != "":
		im.notef("the comment seems to hold a credential, so it is in no description")
		im.comments = earlier
	case strings.Trim(text, "-=*_ ") == "" || assignment.MatchString(text):
		im.comments = earlier
	default:
		im.comments = append(earlier, text)
	}
}

func unquote(value string) string {
	if n := len(value); n >= 2 && value[0] == value[n-1] && strings.ContainsAny(value[:1], `"'`) {
		return value[1 : n-1]
	}
	return value
}

// assign takes a variable's value as it is, since cron expands nothing in it.
func (im *importer) assign(name, value string) {
	switch name {
	case "CRON_TZ":
		im.cronZone = value
		return
	case "MAILTO", "MAILFROM", "CONTENT_TYPE", "CONTENT_TRANSFER_ENCODING":
		if value != "" {
			im.notef("%s is not carried over: Belfry sends no mail, and keeps each run's outcome in its history", name)
		}
		return
	case "RANDOM_DELAY":
		im.notef("RANDOM_DELAY is not carried over; set `jitter` on the schedules that need it")
		return
	case "TZ":
		if im.cronZone == "" && im.options.Zone == "" {
			im.notef("TZ is taken as the zone of the entries below. Debian's cron and cronie keep to the machine's zone instead; for those, pass it as --tz")
		}
	}
	delete(im.variables, name)
	delete(im.withheld, name)
	if value != "" && (im.usedAsSecret[name] || credentialIn(name+"=x") != "" || credentialIn(value) != "") {
		im.withheld[name] = true
		im.notef("%s seems to be a credential, so it is not copied; give it to the job as a secret", jobs.Clip(name, 60))
	} else {
		im.variables[name] = value
	}
}

func (im *importer) zone() string {
	return cmp.Or(im.cronZone, im.options.Zone, strings.TrimPrefix(im.variables["TZ"], ":"))
}

func (im *importer) notef(format string, args ...any) {
	im.Notes = append(im.Notes, Note{Line: im.line, Text: fmt.Sprintf(format, args...)})
}

func (im *importer) leaveOut(reason error) {
	im.Notes = append(im.Notes, Note{Line: im.line, LeftOut: true, Text: reason.Error()})
}

// general notes, once, something that holds for many entries.
func (im *importer) general(text string) {
	if !slices.Contains(im.generalNotes, text) {
		im.generalNotes = append(im.generalNotes, text)
	}
}
