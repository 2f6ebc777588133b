package batch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/jobs"
)

// checkpoint is where a run stands. It is saved in one write with the steps' history.
type checkpoint struct {
	// Key is the root of item keys. A partition derives its own from its parent's.
	Key    string          `json:"batch"`
	Data   json.RawMessage `json:"data,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	place
}

// place is the step to do, or [End], and how far into it the run is.
type place struct {
	Step string `json:"step"`
	// Kind is unset until the step has begun.
	Kind     kind              `json:"kind,omitempty"`
	Position []byte            `json:"position,omitempty"`
	Parts    []json.RawMessage `json:"parts,omitempty"`
	// Worked means that only the AfterStep hook is left.
	Worked bool `json:"worked,omitempty"`
}

// wayOut ends each error about a checkpoint that a deploy has stranded.
const wayOut = "deploy code that fits and retry the run, or start a new one"

func (r *Run[A, D]) load(saved []byte) error {
	if json.Unmarshal(saved, &r.saved) != nil || r.saved.Key == "" {
		return belfry.Permanent(errors.New("the run's checkpoint is not a batch job's; " + wayOut))
	}
	return errors.Join(r.resetData(r.saved.Data), r.attempt.SetResult(r.saved.Result))
}

func (r *Run[A, D]) resetData(saved []byte) error {
	r.Data = *new(D)
	return decode("data", saved, &r.Data)
}

// change returns what brings the run's work up to date.
func (r *Run[A, D]) change() (_ func(*jobs.Work), err error) {
	if r.saved.Data, err = encode("data", &r.Data); err != nil {
		return nil, err
	}
	encoded, err := encode("checkpoint", &r.saved)
	return func(w *jobs.Work) {
		w.Checkpoint = encoded
		if r.step.Name == "" {
			return
		}
		w.Steps = slices.Clone(w.Steps)
		if i := stepIndex(w.Steps, r.step.Name); i >= 0 {
			w.Steps[i] = r.step
		} else {
			w.Steps, w.Progress = append(w.Steps, r.step), jobs.Progress{Note: r.step.Name}
		}
		if r.step.Read > 0 {
			w.Progress.Done = r.step.Read
		}
	}, err
}

func (r *Run[A, D]) save(ctx context.Context) error {
	change, err := r.change()
	if err != nil {
		return err
	}
	return r.attempt.Save(ctx, change)
}

// advance saves work that the run never has to do again.
func (r *Run[A, D]) advance(ctx context.Context) error {
	err := r.save(ctx)
	r.advanced = r.advanced || err == nil
	return err
}

func stepIndex(steps []StepInfo, name string) int {
	return slices.IndexFunc(steps, func(s StepInfo) bool { return s.Name == name })
}

func encode(what string, v any) ([]byte, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, belfry.Permanent(fmt.Errorf("encode the %s: %w", what, err))
	}
	return data, nil
}

// decode leaves v alone if there is no data. Numbers in an `any` keep every digit.
// It refuses a field that v lacks: renamed by a deploy, a total or a range would go on from zero.
func decode(what string, data []byte, v any) error {
	if len(data) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return belfry.Permanent(fmt.Errorf("the saved %s no longer fits %T (%w); %s", what, v, err, wayOut))
	}
	return nil
}
