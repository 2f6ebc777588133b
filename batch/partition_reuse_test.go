package batch_test

import (
	"context"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/batch"
	"github.com/belfry/belfry/belfrytest"
)

func TestAKeyThatComesRoundAgainGetsNewPartitions(t *testing.T) {
	handled := 0
	count := func(context.Context, *run, int) error {
		handled++
		return nil
	}
	// The kit expires history only when a tick has work.
	tick := belfry.Define("tick", func(context.Context, *belfry.Run[belfry.NoArgs]) error { return nil }, belfry.Cron("@hourly"))
	kit := belfrytest.New(t, belfrytest.Options{}, tick, batch.Define("job", batch.First("fan", batch.Partitions(thirds, eachOfPart(count), nil))))
	kit.Run("job", nil, belfry.Key("monthly"))
	kit.Advance(31 * 24 * time.Hour)
	kit.Run("job", nil, belfry.Key("monthly"))
	if handled != 60 {
		t.Errorf("two runs handled %d items, want 60", handled)
	}
}
