package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/queue"
)

// Letter is a message in the dead-letter queue.
type Letter struct {
	ID     string    `json:"id"`
	SentAt time.Time `json:"sent_at"`
	Reason string    `json:"reason"`
	Body   string    `json:"body"`
	// Run, Job and State are empty if the message names no run in history.
	Run   string     `json:"run"`
	Job   string     `json:"job"`
	State jobs.State `json:"state"`
	// Outcome is what a redrive did.
	Outcome string `json:"outcome,omitempty"`
}

// The outcomes of a redrive.
const (
	Retried   = "retried"
	Resent    = "sent again"
	Discarded = "discarded"
	// Kept letters name no run, so someone must read them and then discard them.
	Kept = "kept"
)

var errNoLetters = errors.New("this client cannot read the dead-letter queue")

// DeadLetters lists up to limit letters, oldest first.
func (s *Service) DeadLetters(ctx context.Context, limit int) ([]Letter, error) {
	if s.Letters == nil {
		return nil, errNoLetters
	}
	stored, err := s.Letters.Letters(ctx, pageSize(limit))
	if err != nil {
		return nil, err
	}
	letters := make([]Letter, len(stored))
	var ids []string
	var naming []*Letter
	for i, l := range stored {
		message, err := jobs.ParseMessage(l.Body)
		letters[i] = Letter{ID: l.ID, SentAt: l.SentAt.UTC(), Reason: cmp.Or(l.Reason, likelyReason(err)), Body: l.Body}
		if err == nil {
			ids, naming = append(ids, message.Run), append(naming, &letters[i])
		}
	}
	runs, err := s.Env.Table.Runs(ctx, ids...)
	for i, r := range runs {
		if l := naming[i]; r != nil {
			l.Run, l.Job, l.State = r.ID, r.Job, r.State
		}
	}
	return letters, err
}

// likelyReason explains a letter that AWS moved, which carries no reason, from how its body parses.
func likelyReason(parseErr error) string {
	switch {
	case errors.Is(parseErr, jobs.ErrNewerMessage):
		return parseErr.Error()
	case parseErr != nil:
		return "not a worker's message: most likely an event that the dispatcher failed on, with the error in its body"
	}
	return fmt.Sprintf("received %d times without being settled: the worker was throttled, crashed or could not reach the table", queue.MaxReceives)
}

// pick returns the letters that have one of the IDs, or whose run has, or all if there are no IDs.
func (s *Service) pick(ctx context.Context, ids []string) ([]Letter, error) {
	letters, err := s.DeadLetters(ctx, MaxLimit)
	if err != nil || len(ids) == 0 {
		return letters, err
	}
	for _, id := range ids {
		if id == "" || !slices.ContainsFunc(letters, func(l Letter) bool { return l.ID == id || l.Run == id }) {
			return nil, failure(ErrNotFound, "no dead letter has the ID or run %q; `dlq list` shows them", jobs.Clip(id, 300))
		}
	}
	return slices.DeleteFunc(letters, func(l Letter) bool { return !slices.Contains(ids, l.ID) && !slices.Contains(ids, l.Run) }), nil
}

// Redrive gives the failed runs of letters fresh attempts, and removes the letters.
// IDs name letters or runs; with none it takes the oldest [MaxLimit].
func (s *Service) Redrive(ctx context.Context, ids ...string) ([]Letter, error) {
	letters, err := s.pick(ctx, ids)
	if err != nil {
		return nil, err
	}
	first := map[string]int{} // A run with two letters is retried once.
	for i, l := range slices.Backward(letters) {
		first[l.Run] = i
	}
	err = engine.Each(len(letters), func(i int) (err error) {
		l, outcome := &letters[i], Discarded
		_, parseErr := jobs.ParseMessage(l.Body)
		switch {
		case parseErr != nil:
			outcome = Kept
		case l.Run == "" || first[l.Run] != i:
		case l.State == jobs.Failed:
			outcome = Retried
			_, err = s.reopen(ctx, l.Run, "redriven")
		case !l.State.Final():
			outcome = Resent
			var r *jobs.Run
			if r, err = s.run(ctx, l.Run); err == nil {
				err = s.Env.Wake(ctx, r)
			}
		}
		if l.Outcome = outcome; err != nil {
			l.Outcome = Kept
		}
		return err
	})
	return letters, errors.Join(err, s.discard(ctx, letters))
}

// Discard removes letters, chosen as for [Service.Redrive]. Their runs only gain a record of that.
func (s *Service) Discard(ctx context.Context, ids ...string) ([]Letter, error) {
	letters, err := s.pick(ctx, ids)
	if err != nil {
		return nil, err
	}
	for i := range letters {
		letters[i].Outcome = Discarded
	}
	if err := s.discard(ctx, letters); err != nil {
		return nil, err
	}
	return letters, engine.Each(len(letters), func(i int) (err error) {
		if letters[i].Run != "" {
			_, err = s.updateRun(ctx, letters[i].Run, func(r *jobs.Run) bool {
				r.Record(s.Actor, "discarded its dead letter", s.Env.Now())
				return true
			})
		}
		return err
	})
}

func (s *Service) discard(ctx context.Context, letters []Letter) error {
	var ids []string
	for _, l := range letters {
		if l.Outcome != Kept {
			ids = append(ids, l.ID)
		}
	}
	return s.Letters.Discard(ctx, ids...)
}
