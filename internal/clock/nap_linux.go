package clock

import (
	"syscall"
	"time"
)

// nap blocks its thread for up to d.
func nap(d time.Duration) { _ = syscall.Nanosleep(new(syscall.NsecToTimespec(int64(max(d, 0)))), nil) }
