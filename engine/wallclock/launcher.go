package wallclock

import (
	"context"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
)

// NewLauncher returns a launcher that runs the nodes on the wall clock, accelerated by the factor speed. After the warm-up,
// onReady receives the libp2p address at which an observer can join.
func NewLauncher(speed float64, onReady func(address string)) orchestrator.Launcher {
	return orchestrator.Launcher{
		Name:  p2p.EngineName,
		Speed: speed,
		Start: func(ctx context.Context, s *scenario.Scenario) (engine.Engine, error) {
			return startEngine(ctx, s, speed, onReady)
		},
	}
}
