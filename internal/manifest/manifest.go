// Package manifest reads belfry.yaml into a [service.Declaration].
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
)

// File is a belfry.yaml that is well-formed YAML. It may still have faults.
type File struct {
	Declaration service.Declaration

	name string
	// entries holds where each schedule and calendar stands, by kind and then by index.
	entries map[string][]*entry
	faults  []Fault
	// listsSchedules is false if the list is absent, as in a file that was cut short.
	listsSchedules bool
}

// Load reads the file at path. The time decides how far the repeats in an .ics file are followed.
// A file that parses comes back even if it has faults, so that [File.Plan] can report them with its own.
func Load(path string, now time.Time) (*File, error) {
	input, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer input.Close()
	f, err := Read(input, path, now)
	if err != nil || f.Declaration.Source != UnnamedSource {
		return f, err
	}
	if info, err := input.Stat(); err == nil && info.Mode().IsRegular() && filepath.Dir(path) != "/dev" {
		if f.Declaration.Source, err = sourceOf(path); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Read is [Load] for a stream, which has no source of its own unless it names one.
// Paths in it are relative to the folder of name.
func Read(input io.Reader, name string, now time.Time) (*File, error) {
	root, err := parse(input, name)
	if err != nil {
		return nil, err
	}
	r := &reader{
		File:     &File{name: name, entries: map[string][]*entry{}, Declaration: service.Declaration{Source: UnnamedSource}},
		now:      now,
		anchored: map[*yaml.Node]extent{},
		aliased:  map[*yaml.Node]bool{},
		merged:   map[*yaml.Node][]pair{},
		ics:      map[string]icsFile{},
	}
	if _, fault := r.measure(root, 0); fault != nil {
		return nil, newFaults(name, *fault)
	}
	r.readTop(root)
	return r.File, nil
}

// Err returns the faults that can be seen without knowing the jobs, as [*Faults], or nil.
func (f *File) Err() error { return newFaults(f.name, f.faults...) }

func unreadable(path string, err error) error {
	return jobs.Invalid("file", "cannot read %q: %v", path, withoutPath(err))
}

func withoutPath(err error) error {
	if wrapper, ok := errors.AsType[*fs.PathError](err); ok {
		return wrapper.Err
	}
	return err
}

// reader turns a measured tree into a File, and goes on past faults.
type reader struct {
	*File
	now      time.Time
	anchored map[*yaml.Node]extent
	aliased  map[*yaml.Node]bool
	merged   map[*yaml.Node][]pair
	ics      map[string]icsFile
}

var topKeys = []string{"source", "schedules", "calendars"}

// extensionPrefix starts a top-level key that only holds anchors, as in a Compose file.
const extensionPrefix = "x-"

func (r *reader) readTop(root *yaml.Node) {
	if root.Kind != yaml.MappingNode {
		r.failf(root.Line, "the file holds %s; start it with `schedules:`, and list them under that", describe(root))
		return
	}
	top := &entry{faulted: map[string]bool{}}
	for _, p := range r.pairs(root) {
		switch key := p.key.Value; {
		case key == "source":
			if name, ok := r.text(top, p); ok {
				r.note(top, p.key.Line, jobs.CheckName("source", name))
				r.Declaration.Source = jobs.SourceFile + strings.TrimPrefix(name, jobs.SourceFile)
			}
		case key == "schedules":
			r.listsSchedules = p.value.Kind == yaml.SequenceNode
			r.eachEntry(service.KindSchedule, p, r.readSchedule)
		case key == "calendars" && p.value.Kind == yaml.SequenceNode && len(p.value.Content) > jobs.MaxCalendars:
			r.failf(p.key.Line, "%d calendars are over the limit of %d; remove some", len(p.value.Content), jobs.MaxCalendars)
		case key == "calendars":
			r.eachEntry(service.KindCalendar, p, r.readCalendar)
		case strings.HasPrefix(key, extensionPrefix), r.aliased[p.value], r.overwhelmed():
		case slices.Contains(scheduleKeys, key):
			r.failf(p.key.Line, "%q belongs to a schedule; indent it under an entry of `schedules:`", key)
		default:
			r.failf(p.key.Line, "unknown key %q; %s", clip(key), advise(key, topKeys,
				"the top level takes source, schedules, calendars, and x-NAME to hold anchors"))
		}
	}
}

func (r *reader) eachEntry(kind string, list pair, read func(*entry)) {
	if isNull(list.value) {
		return
	}
	if list.value.Kind != yaml.SequenceNode {
		r.failf(list.key.Line, "%ss holds %s; write a list, and start each %[1]s with `- name:`", kind, describe(list.value))
		return
	}
	for _, item := range list.value.Content {
		if r.overwhelmed() {
			return
		}
		node := resolve(item)
		if node.Kind != yaml.MappingNode {
			r.failf(item.Line, "a %s is %s; write its keys, starting with `- name:`", kind, describe(node))
			continue
		}
		e := &entry{kind: kind, line: item.Line, pairs: r.pairs(node), faulted: map[string]bool{}}
		if name, ok := e.find("name"); ok {
			e.name, _ = r.text(e, name)
		}
		r.entries[kind] = append(r.entries[kind], e)
		read(e)
	}
}

// entry is one schedule or calendar as it is written.
type entry struct {
	kind, name string
	line       int
	pairs      []pair
	// faulted holds the keys that have a fault, so that each is reported once.
	faulted map[string]bool
}

func (e *entry) find(key string) (pair, bool) {
	i := slices.IndexFunc(e.pairs, func(p pair) bool { return p.key.Value == key })
	if i < 0 {
		return pair{}, false
	}
	return e.pairs[i], true
}

func (e *entry) lineOf(key string) int {
	if p, ok := e.find(key); ok {
		return p.key.Line
	}
	return e.line
}

// fault says which entry has the problem, unless the problem does.
func (e *entry) fault(line int, problem string) Fault {
	label := e.kind
	if e.name != "" {
		label = fmt.Sprintf("%s %q", e.kind, jobs.Clip(e.name, 200))
	}
	if !strings.HasPrefix(problem, label) {
		problem = label + ": " + problem
	}
	return Fault{cmp.Or(line, e.line), problem}
}
