package local

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/belfry/belfry/internal/awsenv"
	"github.com/belfry/belfry/internal/clock"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/lock"
	"github.com/belfry/belfry/internal/queue"
	localqueue "github.com/belfry/belfry/internal/queue/local"
	"github.com/belfry/belfry/internal/registry"
	"github.com/belfry/belfry/internal/store"
	"github.com/belfry/belfry/internal/store/embedded"
	"github.com/belfry/belfry/internal/store/memory"
)

// Queue is every side of a queue.
type Queue interface {
	queue.Queue
	queue.Source
	queue.DeadLetters
}

// Backend is a store and a queue for an [Engine].
type Backend struct {
	Store store.Store
	Queue Queue
	// Shared means that other processes may work on it too.
	Shared bool
	Close  func() error

	locks  lock.Store
	expire func(now time.Time) error
}

// Env returns an engine's view of the backend.
func (b *Backend) Env() *engine.Env {
	env := engine.New(b.Store, b.Queue)
	env.Clock = &clock.Precise{}
	if b.locks != nil {
		env.Locks = b.locks
	}
	return env
}

// Embedded opens the durable store in a data folder.
func Embedded(dataDir string, r *registry.Registry) (*Backend, error) {
	s, err := embedded.Open(filepath.Join(dataDir, "store"))
	if err != nil {
		return nil, err
	}
	return &Backend{Store: s, Queue: inProcess(s, r), Close: s.Close, expire: s.Expire}, nil
}

// Memory returns a backend that keeps nothing.
func Memory(r *registry.Registry) *Backend {
	s := memory.New()
	return &Backend{Store: s, Queue: inProcess(s, r), Close: func() error { return nil }, expire: s.Expire}
}

// Emulated opens an emulator's DynamoDB and SQS, creating what is missing.
func Emulated(ctx context.Context, cfg aws.Config, r *registry.Registry) (*Backend, error) {
	b, err := awsenv.Emulated(ctx, cfg, slices.Sorted(maps.Keys(r.Queues()))...)
	if err != nil {
		return nil, err
	}
	return &Backend{Store: b.Store, Queue: routed{b.Queue, r.Queues()}, Shared: true, Close: func() error { return nil }, locks: b.Locks}, nil
}

func inProcess(letters store.Store, r *registry.Registry) Queue {
	return routed{localqueue.New(clock.System{}, letters), r.Queues()}
}

// routed sends to the default queue what is meant for one that nothing polls any more.
type routed struct {
	Queue
	polled map[string]int
}

func (r routed) Send(ctx context.Context, name string, messages ...queue.Message) error {
	if r.polled[name] == 0 {
		name = queue.Default
	}
	return r.Queue.Send(ctx, name, messages...)
}
