package main

import (
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/clock"
)

// stageClock is the clock of `belfry dev`, but stands still while a trial is set up.
// That spares the minutes between staging and a slot.
type stageClock struct {
	clock.Precise
	setting atomic.Pointer[setting]
}

type setting struct{ at, started time.Time }

func (c *stageClock) stopAt(t time.Time)  { c.setting.Store(&setting{at: t}) }
func (c *stageClock) runFrom(t time.Time) { c.setting.Store(&setting{t, time.Now()}) }

func (c *stageClock) Now() time.Time {
	s := c.setting.Load()
	if s.started.IsZero() {
		return s.at
	}
	return s.at.Add(time.Since(s.started))
}
