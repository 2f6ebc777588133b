package cost_test

import (
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/service"
)

// workload is a steady stream of runs. Its schedules all fall due together.
type workload struct {
	name string
	// spec is empty for runs that are enqueued one by one.
	spec  string
	every time.Duration
	// count is how many runs there are each time.
	count int
	job   func(*cloud) belfry.Definition
	// budget is the most that a run may use. Lower it when the engine gets cheaper.
	budget budget
}

type budget struct{ writes, reads, sqs, lambda float64 }

const day = 24 * time.Hour

var (
	daily       = workload{"100 daily", "20 0 * * *", day, 100, plain, budget{10.16, 4.3, 2.16, 1}}
	hourly      = workload{"100 hourly", "20 * * * *", time.Hour, 100, plain, budget{10.16, 4.3, 2.16, 1}}
	everyMinute = workload{"100 every minute", "* * * * *", time.Minute, 100, plain, budget{8.16, 4.3, 2.16, 1}}
	every5s     = workload{"10 every 5 s", "@every 5s", 5 * time.Second, 10, plain, budget{7.24, 4.17, 2.15, 1}}
	enqueued    = workload{"Enqueued one by one", "", 10 * time.Second, 1, plain, budget{6, 2, 3, 1}}

	workloads = []workload{
		daily, hourly, everyMinute, every5s,
		{"1 hourly", "20 * * * *", time.Hour, 1, plain, budget{11, 6, 3, 1}},
		{"1 every minute", "* * * * *", time.Minute, 1, plain, budget{9, 6, 3, 1}},
		{"1 every 5 s", "@every 5s", 5 * time.Second, 1, plain, budget{7.24, 4.17, 2.15, 1}},
		{"1 every 5 s, stateful", "@every 5s", 5 * time.Second, 1, (*cloud).statefulJob, budget{11.24, 8.17, 2.15, 1}},
		{"1 hourly, stateful", "20 * * * *", time.Hour, 1, (*cloud).statefulJob, budget{15, 10, 3, 1}},
		{"100 hourly, in batches of 10", "20 * * * *", time.Hour, 100, batched, budget{10.16, 4.6, 0.46, 0.15}},
		{"5 hourly, each taking 30 s", "20 * * * *", time.Hour, 5, func(c *cloud) belfry.Definition { return c.job(30 * time.Second) }, budget{13.2, 33.5, 5, 1}},
		enqueued,
	}
)

func plain(c *cloud) belfry.Definition   { return c.job(0) }
func batched(c *cloud) belfry.Definition { return c.job(0, belfry.BatchQueue(batchQueue, 10)) }

// play lets every schedule run once, and then returns the runs of a further span and all that it used.
func (w workload) play(c *cloud, span time.Duration) ([]trace, usage) {
	from := time.Now().Add(5 * time.Minute)
	if w.every >= time.Hour {
		from = from.Add(25 * time.Minute)
	}
	c.deploy(w.job(c), 0)
	if w.spec == "" {
		c.running.Go(func() { w.enqueue(c) })
	} else {
		c.addSchedules(w.count, w.spec)
	}
	c.tick(anyDelay())
	time.Sleep(time.Until(from) - ms)
	c.meter.take()
	time.Sleep(span)
	used := c.meter.take()
	time.Sleep(time.Minute)
	return c.runs.succeeded(c.t, from, from.Add(span), w.count*int(span/w.every)), used
}

func (w workload) enqueue(c *cloud) {
	ctx := c.t.Context()
	client := service.Service{Env: c.newProcess(megabytesPerCPU).env}
	for sleep(ctx, time.Until(time.Now().Truncate(w.every).Add(w.every))) == nil {
		if _, err := client.Enqueue(ctx, service.Request{Job: jobName, Args: []byte(runArgs)}); err != nil && ctx.Err() == nil {
			c.t.Error(err)
		}
	}
}

// perRun is what one more run adds to the bill of an idle stack.
func (w workload) perRun(t *testing.T, tick usage) (used usage) {
	span := max(w.every*time.Duration(*scale), 20*time.Minute)
	simulate(t, func(c *cloud) {
		runs, all := w.play(c, span)
		used = all.plus(-span.Minutes(), tick).per(float64(len(runs)))
	})
	return used
}

func TestBilledRequestsPerRunDoNotGrow(t *testing.T) {
	var tick usage
	simulate(t, func(c *cloud) { tick = c.idleTick() })
	budget{1, 17, 0, 1}.check(t, "an idle tick", tick)
	tick[line{firing, "tick"}] = 1

	perRun := map[string]usage{}
	for _, w := range workloads {
		perRun[w.name] = w.perRun(t, tick)
		w.budget.check(t, w.name, perRun[w.name])
	}
	r := newReport(t)
	writeCharges(r, perRun)
	writeMonths(r, tick, perRun)
	writeAssumptions(r)
}

func (b budget) check(t *testing.T, name string, used usage) {
	// Which of two goroutines draws which latency is not fixed, and that moves a few requests.
	const slack = 0.03
	for of, most := range map[unit]float64{writeUnit: b.writes, readUnit: b.reads, sqsRequest: b.sqs, lambdaRequest: b.lambda} {
		if got := used.total(of); got > most*(1+slack)+1e-9 {
			t.Errorf("%s: %.2f %s, over the budget of %.2f: %s", name, got, of, most, used.itemise(of))
		}
	}
}

func writeCharges(r *report, perRun map[string]usage) {
	r.section("Charges for a million runs (counted)")
	r.printf("Each is what runs add to an idle stack's bill, with default settings and %d bytes of args. Request charges must be within $10, and aim for $5. Lambda time is modelled.\n\n", len(runArgs))
	r.header("Schedules", "Write units a run", "Read units", "SQS requests", "Lambda requests", "Request charges", "Target", "Lambda time")
	for _, w := range workloads {
		u := perRun[w.name]
		r.printf("| %s | %.2f | %.2f | %.2f | %.2f | $%.2f | %s | $%.2f |\n", w.name, u.total(writeUnit), u.total(readUnit), u.total(sqsRequest), u.total(lambdaRequest),
			1e6*u.requestCharges(), verdict(1e6*u.requestCharges(), 10, 5), 1e6*u.dollars(gbSecond))
	}
	r.printf("\n")
	r.header("Schedules", "Write units a run, by item", "Read units", "SQS requests")
	for _, w := range workloads {
		u := perRun[w.name]
		r.printf("| %s | %s | %s | %s |\n", w.name, u.itemise(writeUnit), u.itemise(readUnit), u.itemise(sqsRequest))
	}
}
