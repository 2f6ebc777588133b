package service

import (
	"context"
	"time"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// Preview is what a spec means, and when it fires.
type Preview struct {
	Description string      `json:"description"`
	Zone        string      `json:"tz"`
	Times       []time.Time `json:"times"`
}

// PreviewSpec returns the first n slots that a schedule made at a time would have.
// For a fixed delay they are those of runs that take no time.
func PreviewSpec(settings jobs.Settings, calendars table.Calendars, after time.Time, n int) (Preview, error) {
	if n < 1 || n > jobs.MaxBackfill {
		return Preview{}, jobs.Invalid("n", "cannot list %d times; ask for 1 to %d", n, jobs.MaxBackfill)
	}
	s := &jobs.Schedule{Settings: settings, Anchor: jobs.At(after)}
	timetable, err := calendars.Timetable(s)
	if err != nil {
		return Preview{}, err
	}
	if settings.Count > 0 {
		n = min(n, settings.Count)
	}
	preview := Preview{Description: timetable.Describe(), Zone: timetable.Location().String(), Times: []time.Time{}}
	for slot := timetable.After(s.Anchor); slot != 0 && len(preview.Times) < n; slot = timetable.After(max(slot, slot.Add(timetable.Delay())-1)) {
		preview.Times = append(preview.Times, slot.Std())
	}
	return preview, nil
}

// Preview is [PreviewSpec] with the stored calendars.
func (s *Service) Preview(ctx context.Context, settings jobs.Settings, after time.Time, n int) (Preview, error) {
	calendars, err := s.calendarsOf(ctx, settings)
	if err != nil {
		return Preview{}, err
	}
	return PreviewSpec(settings, calendars, after, n)
}
