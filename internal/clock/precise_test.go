package clock_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry/internal/clock"
)

func TestPreciseSleepsThatShareANapEachEndAtTheirOwnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := &clock.Precise{}, time.Now()
		var sleepers sync.WaitGroup
		for _, d := range []time.Duration{0, time.Microsecond, time.Millisecond, time.Hour, time.Hour, time.Hour + time.Microsecond} {
			sleepers.Go(func() {
				if err := c.Sleep(t.Context(), d); err != nil || time.Since(start) != d {
					t.Errorf("a sleep of %v ended after %v, with error %v", d, time.Since(start), err)
				}
			})
		}
		sleepers.Wait()
	})
}

func TestAPreciseSleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := new(clock.Precise).Sleep(ctx, time.Hour); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}
