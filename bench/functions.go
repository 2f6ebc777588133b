package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/belfry/belfry/bench/lambda"
	"github.com/belfry/belfry/internal/jobs"
)

// function is a Lambda build.
type function struct {
	title, path string
	// records means that it is Belfry's worker, whose runs must be in the table afterwards.
	records bool
}

func (b *bench) lambda(ctx context.Context) error {
	build := func(name string) (string, error) {
		return b.goProgram(ctx, name, ".", "-trimpath", "-tags=lambda.norpc", "-ldflags=-s -w", "./lambda/"+name)
	}
	barePath, bareErr := build("bare")
	workerPath, workerErr := build("worker")
	if err := errors.Join(bareErr, workerErr); err != nil {
		return err
	}
	host, err := lambda.NewHost(b.scratch)
	if err != nil {
		return err
	}
	defer host.Close()
	bare, worker := function{"Bare Go function", barePath, false}, function{"Belfry's worker", workerPath, true}
	if err := compareStarts(ctx, host, bare, worker); err != nil {
		return err
	}
	batches := []int{1, 10, jobs.MaxBatch}
	if b.size != 0 {
		batches = []int{b.size}
	}
	return measureBatches(ctx, host, worker, batches)
}

func (f function) invoke(ctx context.Context, host *lambda.Host, batch int, delay time.Duration) (invocation lambda.Invocation, peakMB float64, err error) {
	invocation, err = host.Invoke(ctx, f.path, batch, delay, func(pid int) (err error) {
		peakMB, err = residentMB(pid, "VmHWM")
		return err
	})
	if err == nil && f.records {
		err = host.CheckRecorded(ctx, invocation)
	}
	return invocation, peakMB, err
}

func compareStarts(ctx context.Context, host *lambda.Host, bare, worker function) error {
	const starts = 201
	times, requests := map[function][]time.Duration{}, map[function]int{}
	for range starts {
		for _, f := range []function{bare, worker} {
			invocation, _, err := f.invoke(ctx, host, 1, 0)
			if err != nil {
				return err
			}
			times[f], requests[f] = append(times[f], invocation.Took), invocation.Requests
		}
	}
	heading("Worker start to first result (measured on loopback)")
	paragraph(sprintf("From starting the process to its answer for one message: the median of %d starts of each, in turn. Both have DynamoDB and SQS clients, and reach a table that answers at once, over TLS. "+
		"The bare function writes one item; Belfry claims, runs and records a run that is already due, of a schedule that has run before. Fetching the code and starting a sandbox are left out.", starts))
	header("Function", "Binary", "Requests", "Time")
	median := func(f function) float64 { return percentile(times[f], 0.5).Seconds() * 1000 }
	for _, f := range []function{bare, worker} {
		info, err := os.Stat(f.path)
		if err != nil {
			return err
		}
		row(f.title, sprintf("%.1f MB", float64(info.Size())/(1<<20)), sprintf("%d", requests[f]), sprintf("%.1f ms", median(f)))
	}
	ratio := target{what: "Time against the bare function's", got: median(worker) / median(bare), suffix: "×", atMost: true}
	printTargets(ratio.bounded(1.5, 1.1))
	return nil
}

func measureBatches(ctx context.Context, host *lambda.Host, worker function, batches []int) error {
	const delay = 5 * time.Millisecond
	heading("Worker memory with a batch of no-op runs (measured on loopback)")
	paragraph(sprintf("The table answers after %v, so that requests overlap. Processor time includes the start and TLS handshakes.", delay))
	header("Batch", "Peak memory", "Processor time a request", "Log bytes a run")
	var full target
	for _, batch := range batches {
		invocation, peakMB, err := worker.invoke(ctx, host, batch, delay)
		if err != nil {
			return err
		}
		row(sprintf("%d", batch), megabytes(peakMB), sprintf("%.2f ms", invocation.CPU.Seconds()*1000/float64(invocation.Requests)), sprintf("%d", invocation.LogBytes/batch))
		full = target{what: sprintf("Memory with a batch of %d", batch), got: peakMB, suffix: " MB", atMost: true}
	}
	printTargets(full.bounded(64, 32))
	return nil
}
