package infra

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
)

// Queue tunes how Lambda reads one queue.
type Queue struct {
	Name string `json:"name"`
	// Batch is the most runs in one invocation, up to 100. Zero keeps what Go declares, or else 1.
	// Above 10, Lambda waits up to a second to fill a batch. "default" never batches.
	Batch int `json:"batch"`
	// Concurrency overrides [Props.Concurrency].
	Concurrency int `json:"-"`
	// MinPollers and MaxPollers turn on provisioned pollers, which scale faster and are
	// billed while idle. MaxPollers then bounds the queue in place of Concurrency.
	MinPollers int `json:"-"`
	MaxPollers int `json:"-"`
}

const (
	defaultQueue = "default"
	maxReceives  = 20
	maxBatch     = 100
)

func (q Queue) provisioned() bool { return q.MinPollers != 0 || q.MaxPollers != 0 }

// planQueues applies props to the queues declared in Go. "default" comes first.
func planQueues(declared []Queue, props Props) ([]Queue, error) {
	queues, names := []Queue{{Name: defaultQueue, Batch: 1}}, []string{defaultQueue}
	for _, q := range declared {
		if !slices.Contains(names, q.Name) {
			queues, names = append(queues, Queue{Name: q.Name, Batch: cmp.Or(q.Batch, 1)}), append(names, q.Name)
		}
	}
	for _, q := range props.Queues {
		i := slices.Index(names, q.Name)
		if i < 0 { // A mistyped name would leave the real queue without its limits.
			return nil, fmt.Errorf("queue %q: no job uses it; the queues are %q", q.Name, names)
		}
		q.Batch = cmp.Or(q.Batch, queues[i].Batch)
		queues[i] = q
	}
	for i := range queues {
		q := &queues[i]
		if !q.provisioned() {
			q.Concurrency = cmp.Or(q.Concurrency, props.Concurrency)
		}
		if problem := q.problem(); problem != "" {
			return nil, fmt.Errorf("queue %q: %s", q.Name, problem)
		}
	}
	return queues, nil
}

func (q Queue) problem() string {
	switch {
	case q.Name == defaultQueue && q.Batch != 1:
		return "it never batches, so that a job can be stopped without harming another; use a named queue"
	case q.Batch < 1 || q.Batch > maxBatch:
		return fmt.Sprintf("batch %d is outside 1-%d", q.Batch, maxBatch)
	case q.Concurrency != 0 && (q.Concurrency < 2 || q.Concurrency > 1000):
		return fmt.Sprintf("concurrency %d is outside Lambda's 2-1000", q.Concurrency)
	case q.provisioned() && q.Concurrency != 0:
		return "Lambda takes provisioned pollers or a concurrency, not both; remove one"
	case q.provisioned() && (q.MinPollers < 2 || q.MinPollers > 200 || q.MaxPollers < q.MinPollers || q.MaxPollers > 10_000):
		return fmt.Sprintf("%d to %d pollers; set MinPollers from 2 to 200, and MaxPollers from that to 10000", q.MinPollers, q.MaxPollers)
	}
	return ""
}

// id is a construct ID.
func (q Queue) id() string {
	if q.Name == defaultQueue {
		return "Queue"
	}
	return "Queue-" + q.Name
}

func (b *Belfry) addQueues(queues []Queue) {
	b.DeadLetters = awssqs.NewQueue(b.scope, new("DeadLetters"), &awssqs.QueueProps{
		Encryption:      awssqs.QueueEncryption_SQS_MANAGED,
		EnforceSSL:      new(true),
		RetentionPeriod: awscdk.Duration_Days(new(14.0)),
	})
	b.Queues = map[string]awssqs.Queue{}
	for _, q := range queues {
		b.Queues[q.Name] = awssqs.NewQueue(b.scope, new(q.id()), &awssqs.QueueProps{
			Encryption: awssqs.QueueEncryption_SQS_MANAGED,
			EnforceSSL: new(true),
			// Lambda demands at least the function's timeout. Its advice of six times that
			// would only slow recovery: the worker sets the visibility of what it claims.
			VisibilityTimeout: duration(b.props.Timeout + 30*time.Second),
			DeadLetterQueue:   &awssqs.DeadLetterQueue{Queue: b.DeadLetters, MaxReceiveCount: number(maxReceives)},
		})
	}
}

func (b *Belfry) addMappings(queues []Queue) {
	for _, q := range queues {
		mapping := &awslambda.EventSourceMappingProps{
			Target:                  b.Worker,
			EventSourceArn:          b.Queues[q.Name].QueueArn(),
			BatchSize:               number(q.Batch),
			MaxConcurrency:          number(q.Concurrency),
			ReportBatchItemFailures: new(true),
		}
		if q.Batch > 10 {
			mapping.MaxBatchingWindow = duration(time.Second)
		}
		if q.provisioned() {
			mapping.ProvisionedPollerConfig = &awslambda.ProvisionedPollerConfig{MinimumPollers: number(q.MinPollers), MaximumPollers: number(q.MaxPollers)}
		}
		awslambda.NewEventSourceMapping(b.scope, new(q.id()+"Mapping"), mapping)
	}
}

func duration(d time.Duration) awscdk.Duration { return awscdk.Duration_Seconds(new(d.Seconds())) }
