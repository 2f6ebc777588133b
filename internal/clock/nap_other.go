//go:build !linux

package clock

import "time"

// nap leaves the wait to Go's timers, which are precise here.
func nap(time.Duration) {}
