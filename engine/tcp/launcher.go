package tcp

import (
	"context"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/nodefactory"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
)

// NewLauncher returns a launcher that runs each node on a libp2p host of this process, on loopback.
func NewLauncher() orchestrator.Launcher {
	return orchestrator.Launcher{Name: p2p.EngineName, Start: startEngine}
}

// NewSingleCoreLauncher is [NewLauncher] for a process that executes only this run: see [LimitToOneCore].
func NewSingleCoreLauncher() orchestrator.Launcher {
	return orchestrator.Launcher{Name: p2p.EngineName, Start: startSingleCoreEngine}
}

// startEngine returns an engine for all the nodes of s, once their hosts are connected.
func startEngine(ctx context.Context, s *scenario.Scenario) (engine.Engine, error) {
	const usesSockets = true
	engineConfig, err := nodefactory.NewEngineConfig(s, usesSockets)
	if err != nil {
		return nil, err
	}

	transport, err := Listen(ctx, Config{}, engineConfig)
	if err != nil {
		return nil, err
	}
	if err := transport.Connect(ctx, transport.ListenAddresses()); err != nil {
		transport.Close()
		return nil, err
	}
	return engine.New(engineConfig, transport), nil
}

func startSingleCoreEngine(ctx context.Context, s *scenario.Scenario) (engine.Engine, error) {
	startedEngine, err := startEngine(ctx, s)
	if err != nil {
		return nil, err
	}
	return LimitToOneCore(startedEngine), nil
}
