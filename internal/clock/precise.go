package clock

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"
)

// Precise is the real clock, with sleeps that end on time. On Linux, Go's timers are up to a millisecond late.
type Precise struct {
	System
	// naps lets all who wake at one slot share one thread, and go on together.
	naps singleflight.Group
}

const longestNap = 1500 * time.Microsecond

// Sleep implements [Clock].
func (p *Precise) Sleep(ctx context.Context, d time.Duration) error {
	end := time.Now().Add(d)
	if err := p.System.Sleep(ctx, d-longestNap); err != nil || d <= 0 {
		return err
	}
	_, _, _ = p.naps.Do("", func() (any, error) {
		nap(time.Until(end))
		return nil, nil
	})
	return p.System.Sleep(ctx, time.Until(end)) // The nap may have been another's, or cut short.
}
