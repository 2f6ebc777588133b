package lambda

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// stage stores n schedules, each with a run in history and one that is due, and returns the event that wakes those.
func (h *Host) stage(ctx context.Context, n int) (event []byte, ids []string, err error) {
	now := jobs.At(time.Now())
	created := now.Add(-time.Hour)
	ids, messages := make([]string, n), make([]events.SQSMessage, n)
	err = engine.Each(n, func(i int) error {
		s := &jobs.Schedule{Settings: jobs.Settings{Name: jobs.NewID(), Job: "bench", Spec: "@at " + now.Second().Std().Format(time.RFC3339)}, Anchor: created}
		timetable, err := table.Calendars{}.Timetable(s)
		if err != nil {
			return err
		}
		s.Retime(jobs.Timetable{}, timetable, created)
		r := s.Plan(&jobs.Job{Name: s.Job}, timetable, nil, now.Add(-time.Minute))[0]
		ids[i], messages[i] = r.ID, events.SQSMessage{MessageId: s.Name, ReceiptHandle: s.Name, Body: jobs.EncodeMessage(r.ID, r.Wake)}
		previous := s.NewRun(&jobs.Job{Name: s.Job}, created.Second(), created)
		gate := &jobs.Gate{Limit: jobs.Limit{Max: 1, WholeRun: true}}
		gate.Enter(previous, created)
		previous.End(jobs.Succeeded, "", created)
		for _, op := range []table.Op{table.PutSchedule(s), table.PutRun(previous), table.PutGate(r.OverlapGate(), gate, created), table.PutRun(r)} {
			if err := h.table.Save(ctx, op); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	event, err = json.Marshal(events.SQSEvent{Records: messages})
	return event, ids, err
}

// CheckRecorded fails unless each run of an invocation succeeded at its first attempt.
func (h *Host) CheckRecorded(ctx context.Context, invocation Invocation) error {
	return engine.Each(len(invocation.runs), func(i int) error {
		r, err := h.table.Run(ctx, invocation.runs[i])
		if err == nil && (r == nil || r.State != jobs.Succeeded || r.Attempt != 1) {
			err = fmt.Errorf("the table has run %s as %+v", invocation.runs[i], r)
		}
		return err
	})
}
