package cluster

import (
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/orchestrator"
)

// NewLauncher returns a launcher that runs each node on a libp2p host in one of the workers that join through listener. It
// can start only one run.
func NewLauncher(listener *ControlListener) orchestrator.Launcher {
	return orchestrator.Launcher{Name: p2p.EngineName, WorkerCount: listener.WorkerCount, Start: listener.Start}
}
