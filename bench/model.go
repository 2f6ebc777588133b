package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// model prints the figures of internal/cost, whose virtual clock runs only under `go test`.
func (b *bench) model(ctx context.Context) error {
	return b.costReport(ctx, "aws", "-test.skip", "Operations", "-scale", "20", "-due", strconv.Itoa(cmp.Or(b.size, 100_000)))
}

// operations times every Client call, command and console page, on dev and on the model.
func (b *bench) operations(ctx context.Context) error {
	return b.costReport(ctx, "operations", "-test.run", "Operations", "-fleet", strconv.Itoa(cmp.Or(b.size, 100_000)))
}

func (b *bench) costReport(ctx context.Context, name string, flags ...string) error {
	report := filepath.Join(b.scratch, name+".md")
	args := []string{"test", "-C", "..", "-count=1", "-timeout=30m", "./internal/cost", "-args", "-report", report}
	cmd := exec.CommandContext(ctx, "go", append(args, flags...)...)
	testErr := quietly(cmd)
	text, err := os.ReadFile(report)
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	return errors.Join(testErr, err)
}
