package memory

import (
	"context"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/nodefactory"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// EngineName is the name of this engine in flags and manifests.
const EngineName = "memory"

// NewLauncher returns the launcher of the memory engine.
func NewLauncher() orchestrator.Launcher {
	return orchestrator.Launcher{Name: EngineName, Start: startEngine}
}

// startEngine builds the nodes of s. For the largest networks that takes seconds, so it builds no more once ctx is canceled.
func startEngine(ctx context.Context, s *scenario.Scenario) (engine.Engine, error) {
	const usesSockets = false
	engineConfig, err := nodefactory.NewEngineConfig(s, usesSockets)
	if err != nil {
		return nil, err
	}
	shard := engine.New(engineConfig.RestrictToNodes(func(units.Node) bool { return ctx.Err() == nil }), nil)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return shard, nil
}
