package orchestrator

import (
	"context"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/scenario"
)

// Launcher starts one kind of engine. Each engine's package has its own NewLauncher function, so that a program links only
// the engines that it uses.
type Launcher struct {
	// Name and WorkerCount are recorded in the manifest.
	Name        string
	WorkerCount int
	// Speed is the ratio of virtual time to wall-clock time, or 0 if the engine does not follow the wall clock.
	// It is recorded in the manifest.
	Speed float64
	// Start creates the nodes of s. The caller must close the returned engine.
	Start func(ctx context.Context, s *scenario.Scenario) (engine.Engine, error)
}
