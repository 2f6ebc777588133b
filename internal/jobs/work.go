package jobs

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"time"
)

// Work is what a run has got done. It outlasts attempts.
type Work struct {
	// Checkpoint is JSON that the job saved.
	Checkpoint []byte    `cbor:"1,keyasint,omitempty"`
	Steps      []Step    `cbor:"2,keyasint,omitempty"`
	Progress   Progress  `cbor:"3,keyasint,omitzero"`
	Logs       []LogLine `cbor:"4,keyasint,omitempty"`
}

// Progress is how far a run says that it has got. A zero Total is unknown.
type Progress struct {
	Done  int64  `cbor:"1,keyasint,omitempty" json:"done"`
	Total int64  `cbor:"2,keyasint,omitempty" json:"total,omitempty"`
	Note  string `cbor:"3,keyasint,omitempty" json:"note,omitempty"`
}

// Step is the history of one step of a batch job.
type Step struct {
	Name string `cbor:"1,keyasint" json:"name"`
	// State is running, succeeded, failed or cancelled.
	State State `cbor:"2,keyasint" json:"state"`
	// Outcome is what the step chose to branch on.
	Outcome    string    `cbor:"3,keyasint,omitempty" json:"outcome,omitempty"`
	StartedAt  time.Time `cbor:"4,keyasint,omitzero" json:"started_at"`
	FinishedAt time.Time `cbor:"5,keyasint,omitzero" json:"finished_at,omitzero"`
	Error      string    `cbor:"6,keyasint,omitempty" json:"error,omitempty"`
	Read       int64     `cbor:"7,keyasint,omitempty" json:"read"`
	Written    int64     `cbor:"8,keyasint,omitempty" json:"written"`
	Filtered   int64     `cbor:"9,keyasint,omitempty" json:"filtered"`
	Skipped    int64     `cbor:"10,keyasint,omitempty" json:"skipped"`
	Skips      []Skip    `cbor:"11,keyasint,omitempty" json:"skips,omitempty"`
	Partitions int       `cbor:"12,keyasint,omitempty" json:"partitions,omitempty"`
}

// Skip is an item that a step gave up on.
type Skip struct {
	Key   string `cbor:"1,keyasint" json:"key"`
	Error string `cbor:"2,keyasint" json:"error"`
}

// StepsSize is an upper bound on the stored size of steps, to hold against [MaxStepsBytes].
func StepsSize(steps []Step) int {
	size := 0
	for _, step := range steps {
		size += 160 + len(step.Name) + len(step.Outcome) + len(step.Error)
		for _, skip := range step.Skips {
			size += 10 + len(skip.Key) + len(skip.Error)
		}
	}
	return size
}

// LogLine is one line of a run's own log.
type LogLine struct {
	// Number counts from 1 over the whole run, so a gap shows what was dropped.
	Number  int64     `cbor:"1,keyasint" json:"number"`
	At      time.Time `cbor:"2,keyasint" json:"at"`
	Attempt int       `cbor:"3,keyasint" json:"attempt"`
	Level   string    `cbor:"4,keyasint" json:"level"`
	Text    string    `cbor:"5,keyasint" json:"text"`
}

// Log adds a line, dropping the oldest beyond [MaxLogBytes].
func (w *Work) Log(line LogLine) {
	const overhead = 64
	line.Number, line.Text = 1, Clip(line.Text, 2<<10)
	if len(w.Logs) > 0 {
		line.Number = w.Logs[len(w.Logs)-1].Number + 1
	}
	room, first := MaxLogBytes-overhead-len(line.Text), len(w.Logs)
	for ; first > 0; first-- {
		if room -= overhead + len(w.Logs[first-1].Text); room < 0 {
			break
		}
	}
	w.Logs = append(slices.Clip(w.Logs[first:]), line)
}

// Fan is a step that a run has split into partitions.
type Fan struct {
	Step  string `cbor:"1,keyasint"`
	Count int    `cbor:"2,keyasint"`
	// ParentCreatedAt keeps a run whose key comes round again from adopting the partitions of the last.
	ParentCreatedAt Time `cbor:"3,keyasint"`
}

// Part is the share of a fanned-out step that a partition's run does.
type Part struct {
	Fan   Fan             `cbor:"1,keyasint"`
	Index int             `cbor:"2,keyasint"`
	Data  json.RawMessage `cbor:"3,keyasint,omitempty"`
	// ParentEpoch tells a partition that failed in this life of its parent from one to run again.
	ParentEpoch Time `cbor:"4,keyasint"`
}

// MaxPartBytes bounds a partition's data.
const MaxPartBytes = 16 << 10

// IDs lists the runs of the fan's partitions.
func (f Fan) IDs(parent string) []string {
	ids := make([]string, f.Count)
	for i := range ids {
		ids[i] = DerivedID("partition", parent, f.ParentCreatedAt.Sortable(), f.Step, strconv.Itoa(i))
	}
	return ids
}

// Check refuses work that could outgrow a run's item.
func (w *Work) Check() error {
	if len(w.Steps) > MaxSteps {
		return Invalid("steps", "%d steps is over the limit of %d; split the job", len(w.Steps), MaxSteps)
	}
	return cmp.Or(
		CheckSize("checkpoint", len(w.Checkpoint), MaxCheckpointBytes),
		CheckSize("step history", StepsSize(w.Steps), MaxStepsBytes),
		CheckSize("progress note", len(w.Progress.Note), MaxDescriptionBytes),
	)
}
