package adversary

import (
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// This file has the optional interfaces through which an adversary takes part in resolving a scenario.

// RunChecker is an adversary whose keys are valid only for some protocols or networks.
type RunChecker interface {
	Config
	// CheckRun returns an error, normally from config.Errorf, if the adversary cannot act as configured in run.
	CheckRun(run RunInfo) error
}

// RunInfo describes a resolved scenario to a [RunChecker].
type RunInfo struct {
	// Spec is that of the part of the protocol that a [NodeWrapper] wraps.
	protocol.Spec
	Members []units.Node
	// PBFTTimeout is 0 unless the consensus is pbft or hybrid.
	PBFTTimeout units.Time
}

// Isolator is a mining adversary whose nodes are the only neighbors of its victims. The scenario rewires the graph accordingly.
type Isolator interface {
	Miner
	// GetVictims returns the value of the adversary's key victims, in which the scenario replaces a count by drawn nodes.
	GetVictims() *units.Selection
}
