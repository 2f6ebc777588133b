package cost_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/belfry/belfry/internal/awsenv"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/queue"
	sqsqueue "github.com/belfry/belfry/internal/queue/sqs"
	"github.com/belfry/belfry/internal/service"
	"github.com/belfry/belfry/internal/store/dynamo"
)

// schedulerLatency is assumed, like the others.
var schedulerLatency = latency{30 * ms, 100 * ms}

// operator is a process with one processor, in the stack's region. It counts its calls to DynamoDB and Scheduler.
type operator struct {
	*process
	calls atomic.Int64
}

func (c *cloud) newOperator() (*operator, *service.Service) {
	o := &operator{process: &process{cloud: c, megabytes: megabytesPerCPU}}
	tables := dynamo.New(dynamoClient{o.process, countingRetryer{dynamodb.New(dynamodb.Options{}).Options().Retryer, &o.calls}}, tableName)
	queues := sqsqueue.New(sqsClient{&letterQueue{process: o.process, hidden: map[string]types.Message{}}, o.process}, map[string]string{queue.Default: queue.Default}, "letters")
	env := awsenv.Backend{Store: tables, Queue: queues, Locks: tables.Locks}.Env()
	return o, &service.Service{Env: env, Actor: "ops@example", Letters: queues, Native: emptyGroup{operator: o}}
}

// countingRetryer counts each call once, however often it is throttled.
type countingRetryer struct {
	aws.Retryer
	calls *atomic.Int64
}

func (r countingRetryer) GetInitialToken() func(error) error {
	r.calls.Add(1)
	return r.Retryer.GetInitialToken()
}

// emptyGroup is EventBridge Scheduler with no schedule but the tick.
type emptyGroup struct {
	service.Native // Nil: there is nothing to save or delete.
	operator       *operator
}

func (g emptyGroup) ask(ctx context.Context) error {
	g.operator.calls.Add(1)
	return g.operator.request(ctx, schedulerLatency)
}

func (g emptyGroup) Get(ctx context.Context, _ string) (*jobs.Schedule, error) {
	return nil, g.ask(ctx)
}
func (g emptyGroup) List(ctx context.Context) ([]*jobs.Schedule, error) { return nil, g.ask(ctx) }

// letterQueue is the dead-letter queue. A message's receipt is its ID.
type letterQueue struct {
	sqsqueue.API // Nil: [sqsClient] has the rest.
	process      *process

	mu      sync.Mutex
	sent    int
	visible []types.Message
	hidden  map[string]types.Message
}

type sqsOption = func(*sqs.Options)

func (q *letterQueue) call(ctx context.Context, do func()) error {
	err := q.process.request(ctx, sqsLatency)
	q.process.cloud.meter.add(sqsRequest, "letters", 1)
	q.mu.Lock()
	defer q.mu.Unlock()
	do()
	return err
}

func (q *letterQueue) SendMessage(ctx context.Context, in *sqs.SendMessageInput, _ ...sqsOption) (*sqs.SendMessageOutput, error) {
	return &sqs.SendMessageOutput{}, q.call(ctx, func() {
		q.sent++
		id := strconv.Itoa(q.sent)
		q.visible = append(q.visible, types.Message{MessageId: &id, ReceiptHandle: &id, Body: in.MessageBody, MessageAttributes: in.MessageAttributes})
	})
}

func (q *letterQueue) ReceiveMessage(ctx context.Context, in *sqs.ReceiveMessageInput, _ ...sqsOption) (*sqs.ReceiveMessageOutput, error) {
	out := &sqs.ReceiveMessageOutput{}
	err := q.call(ctx, func() {
		n := min(len(q.visible), int(in.MaxNumberOfMessages))
		out.Messages, q.visible = slices.Clone(q.visible[:n]), q.visible[n:]
		for _, m := range out.Messages {
			q.hidden[*m.ReceiptHandle] = m
		}
	})
	if len(out.Messages) == 0 {
		err = errors.Join(err, sleep(ctx, time.Duration(in.WaitTimeSeconds)*time.Second))
	}
	return out, err
}

func (q *letterQueue) DeleteMessageBatch(ctx context.Context, in *sqs.DeleteMessageBatchInput, _ ...sqsOption) (*sqs.DeleteMessageBatchOutput, error) {
	return &sqs.DeleteMessageBatchOutput{}, q.call(ctx, func() {
		for _, entry := range in.Entries {
			delete(q.hidden, *entry.ReceiptHandle)
		}
	})
}

// ChangeMessageVisibilityBatch is called only to put letters back.
func (q *letterQueue) ChangeMessageVisibilityBatch(ctx context.Context, in *sqs.ChangeMessageVisibilityBatchInput, _ ...sqsOption) (*sqs.ChangeMessageVisibilityBatchOutput, error) {
	return &sqs.ChangeMessageVisibilityBatchOutput{}, q.call(ctx, func() {
		for _, entry := range in.Entries {
			q.visible = append(q.visible, q.hidden[*entry.ReceiptHandle])
			delete(q.hidden, *entry.ReceiptHandle)
		}
	})
}
