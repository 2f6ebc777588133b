package service

import (
	"context"
	"time"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/table"
)

// Health is when the dispatcher last passed and the jobs were last published.
type Health struct {
	LastTick *time.Time `json:"last_tick"`
	// Silent means that the dispatcher should have passed by now.
	Silent            bool       `json:"silent"`
	TickError         string     `json:"tick_error,omitempty"`
	DispatcherVersion string     `json:"dispatcher_version,omitempty"`
	DeployedAt        *time.Time `json:"deployed_at"`
	WorkerVersion     string     `json:"worker_version,omitempty"`
}

// Health reads the traces that ticks and deploys leave.
func (s *Service) Health(ctx context.Context) (Health, error) {
	var tick, deploy *jobs.Pulse
	err := together(
		func() (err error) { tick, err = s.Env.Table.Pulse(ctx, table.TickPulse); return err },
		func() (err error) { deploy, err = s.Env.Table.Pulse(ctx, table.DeployPulse); return err },
	)
	var health Health
	var alive jobs.Time
	if deploy != nil {
		health.DeployedAt, health.WorkerVersion, alive = optional(deploy.At), deploy.Version, deploy.At
	}
	if tick != nil {
		health.LastTick, health.TickError, health.DispatcherVersion, alive = optional(tick.At), tick.Error, tick.Version, tick.At
	}
	health.Silent = s.Env.Now().Sub(alive) > jobs.LookAhead
	return health, err
}
