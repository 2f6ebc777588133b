// Package service is everything that a person or a program can ask of Belfry.
// The Client, the CLI and the console all call it, on either backend.
//
// Refused input is a [jobs.InputError], and stores nothing.
package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/queue"
	"github.com/belfry/belfry/internal/table"
)

// The kinds of error that callers branch on.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
	// ErrState reports a request that does not suit a run's state, such as retrying one that is running.
	ErrState = errors.New("not possible in this state")
)

type kindError struct {
	kind error
	text string
}

func (e kindError) Error() string { return e.text }
func (e kindError) Unwrap() error { return e.kind }

func failure(kind error, format string, args ...any) error {
	return kindError{kind, fmt.Sprintf(format, args...)}
}

// Service is safe for concurrent use.
type Service struct {
	Env *engine.Env
	// Actor is who changes are recorded under.
	Actor string
	// Letters and Native are nil where there are none.
	Letters queue.DeadLetters
	Native  Native
}

// Change is who did what, and when.
type Change struct {
	At   time.Time `json:"at"`
	By   string    `json:"by"`
	What string    `json:"what"`
}

func changeView(c jobs.Change) Change { return Change{c.At.Std(), c.By, c.What} }

func (s *Service) changes(ctx context.Context, subject table.Subject) ([]Change, error) {
	const shown = 20
	stored, err := s.Env.Table.Changes(ctx, subject, shown)
	return mapped(stored, func(c *jobs.Change) Change { return changeView(*c) }), err
}

func (s *Service) record(subject table.Subject, what string) table.Op {
	return table.PutChange(subject, jobs.Change{At: s.Env.Now(), By: s.Actor, What: what})
}

// together makes reads that do not depend on each other.
func together(reads ...func() error) error {
	return engine.Each(len(reads), func(i int) error { return reads[i]() })
}

// mapped never returns nil, so that an empty list is [] in JSON.
func mapped[T, U any](from []T, convert func(T) U) []U {
	to := make([]U, len(from))
	for i, value := range from {
		to[i] = convert(value)
	}
	return to
}

func optional(t jobs.Time) *time.Time {
	if t == 0 {
		return nil
	}
	return new(t.Std())
}
