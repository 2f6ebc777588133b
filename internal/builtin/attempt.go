package builtin

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/belfry/belfry/internal/jobs"
)

// attempt is what a job needs to know of its run.
type attempt struct {
	runID          string
	idempotencyKey string
	slot           time.Time
	number         int
	now            func() time.Time
}

// labels identify the attempt to whatever it calls.
func (a attempt) labels() map[string]string {
	return map[string]string{
		"Belfry-Run-Id":       a.runID,
		"Belfry-Scheduled-At": a.slot.UTC().Format(time.RFC3339),
		"Belfry-Attempt":      strconv.Itoa(a.number),
		"Idempotency-Key":     a.idempotencyKey,
	}
}

// failure is an error that does not follow the job's backoff.
type failure struct {
	error
	permanent  bool
	retryAfter time.Duration
}

func (f failure) Unwrap() error { return f.error }

func permanentf(format string, args ...any) error {
	return failure{error: fmt.Errorf(format, args...), permanent: true}
}

// bodyText returns a JSON string as it is and any other value as JSON. Null has no text.
func bodyText(value json.RawMessage) (text string, isJSON bool) {
	if len(value) == 0 || json.Unmarshal(value, &text) == nil {
		return text, false
	}
	return string(value), true
}

const maxExcerptBytes = 300

// excerpt makes the start of another system's text fit for one line of an error.
func excerpt(text string) string {
	words := strings.FieldsFunc(jobs.Clip(text, maxExcerptBytes), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return strings.Join(words, " ")
}
