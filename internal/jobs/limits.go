package jobs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Limits on input. Those on a run add up to less than DynamoDB's item limit.
const (
	MaxNameLength        = 128
	MaxKeyBytes          = 1024
	MaxDescriptionBytes  = 2 << 10
	MaxArgsBytes         = 64 << 10
	MaxResultBytes       = 32 << 10
	MaxCheckpointBytes   = 64 << 10
	MaxStateBytes        = 256 << 10
	MaxErrorBytes        = 4 << 10
	MaxStackBytes        = 4 << 10
	MaxLogBytes          = 16 << 10
	MaxStepsBytes        = 64 << 10
	MaxSteps             = 100
	MaxPartitions        = 1000
	MaxAttempts          = 250
	MaxHops              = 10_000
	MaxConcurrency       = 1000
	MaxCatchUp           = 1000
	MaxBackfill          = 10_000
	MaxCount             = 1_000_000
	MaxJobs              = 500
	MaxCalendars         = 200
	MaxChained           = 20
	MaxScheduleCalendars = 10
	// MaxWait bounds every duration that a user sets.
	MaxWait = 366 * 24 * time.Hour
)

// InputError reports input that was refused. Nothing was stored.
type InputError struct {
	// Field is the setting at fault, as YAML spells it, or empty.
	Field   string
	Problem string
}

func (e *InputError) Error() string { return e.Problem }

// Invalid returns an [InputError].
func Invalid(field, format string, args ...any) error {
	return &InputError{Field: field, Problem: fmt.Sprintf(format, args...)}
}

// IsInvalid reports whether err is the caller's fault.
func IsInvalid(err error) bool {
	_, ok := errors.AsType[*InputError](err)
	return ok
}

// CheckName accepts a name in any script. The field is "name", "group" and so on.
func CheckName(field, name string) error {
	switch {
	case name == "":
		return Invalid(field, "the %s is empty; give one such as \"nightly-report\"", field)
	case len(name) > MaxNameLength*utf8.UTFMax || utf8.RuneCountInString(name) > MaxNameLength:
		return Invalid(field, "%s %q is longer than %d characters; shorten it", field, Clip(name, 40), MaxNameLength)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return Invalid(field, "%s %q has a character that cannot be printed; remove it", field, name)
	case strings.TrimSpace(name) != name:
		return Invalid(field, "%s %q starts or ends with a space; remove it", field, name)
	}
	return nil
}

// CheckSize refuses a value of more than limit bytes.
func CheckSize(field string, size, limit int) error {
	if size > limit {
		return Invalid(field, "%s: %d bytes is over the limit of %d; keep large data elsewhere and pass a reference", field, size, limit)
	}
	return nil
}

func checkWait(field string, d time.Duration) error {
	if d < 0 || d > MaxWait {
		return Invalid(field, "%s %v is outside 0 to 366 days", field, d)
	}
	return nil
}

func checkRange(field string, n, limit int) error {
	if n < 0 || n > limit {
		return Invalid(field, "%s %d is outside 1-%d", field, n, limit)
	}
	return nil
}

// appendRecent adds an item and keeps only so many of the latest, in a new slice, as copies share the old one.
func appendRecent[T any](list []T, item T, kept int) []T {
	return slices.Concat(list[max(0, len(list)+1-kept):], []T{item})
}

// Clip shortens text to about limit bytes of valid UTF-8.
func Clip(text string, limit int) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.ToValidUTF8(text, "?")
}
