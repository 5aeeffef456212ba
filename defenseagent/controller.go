package defenseagent

import "github.com/wavetank/wavetank/trace"

// ControlAction is a controller's decision after a round.
type ControlAction struct {
	// Name is the action column of the trace: the name of an [Action], the kind of the governance event that set Params,
	// or any name for parameters that a controller computed itself.
	Name string
	// Params are the parameters of the next round.
	Params Params
}

// Controller selects the parameters of each round. Its decisions must depend only on the observations that it has received,
// so that all nodes with the same chain select the same parameters.
type Controller interface {
	// SelectAction returns the decision after the round of observation: [Observation.ApplyAction] of an action that the mask allows,
	// or any parameters for which [Observation.PermitsParams] is true. It may block, and must not modify observation.Round.
	// An error, a panic or any other decision stops the defense, and makes a live run invalid.
	SelectAction(observation *Observation) (ControlAction, error)
	// Clone returns a controller with the current state, which later calls of SelectAction on the original do not affect.
	// A [Defense] keeps clones as snapshots. After it has resumed from one, it no longer uses the original or any later clone.
	Clone() Controller
}

// Governor is a [Controller] that changes the parameters by the votes in the chain's blocks.
// That requires access to the whole [Defense], which therefore delegates each round to the governor.
type Governor interface {
	Controller
	// RunRound applies the votes in the blocks of round to the parameters of defense, and then evaluates round on defense.
	// It must call [PenaltyEngine.RunRound] on defense exactly once.
	RunRound(defense *Defense, round *Round) (*RoundResult, error)
	// Ballot returns the votes that are open after the latest round.
	Ballot() trace.Ballot
}
