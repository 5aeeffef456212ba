package defenseagent

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/trace"
)

// PenaltyEngine applies the parameters to the evidence of each round, and maintains the flags and the ledger of rewards.
//
// A shallow copy is a snapshot that costs no allocation: see [PenaltyEngine.RestoreSnapshot]. [PenaltyEngine.Fork] makes a deep copy.
type PenaltyEngine struct {
	ledger
	config *Config

	// paramsByRound contains the parameters of each evaluated round, followed by those of the next round.
	paramsByRound []Params
	// forfeitCountByRound contains the number of blocks that each evaluated round forfeited.
	forfeitCountByRound []int
	latestRound         *Round

	// suspectNumberByOperator is scratch space for estimateProfit. All elements are 0 between calls.
	suspectNumberByOperator []int32
}

// FlagChange is a state transition of one operator's flag.
type FlagChange struct {
	// Kind is a value of [trace.Flag.Kind].
	Kind     string
	Operator detect.OperatorID
	// BlockCount counts the blocks whose penalty share the change freezes, forfeits or returns: the operator's from FromHeight on.
	BlockCount int
	FromHeight int
	// Suspect is the evidence on the operator, or nil if the evidence is too weak for the detector to report.
	Suspect *detect.Suspect
}

// RoundResult is the outcome of evaluating one round and selecting the parameters of the next.
type RoundResult struct {
	FlagChanges []FlagChange
	// Observation is the state after FlagChanges. Its Params are those under which the round was evaluated.
	Observation *Observation
	// Action contains the parameters of the next round.
	Action ControlAction
	// ViolatesBounds is true if Action.Params are outside the ranges or the daily drift limits.
	ViolatesBounds bool
	// GovernanceEvents is empty without a [Governor]. The events' At and Height fields are not set.
	GovernanceEvents []trace.GovernanceEvent
}

// NewPenaltyEngine returns an engine with an empty ledger and the initial parameters of c, which must be resolved.
func NewPenaltyEngine(c *Config) *PenaltyEngine {
	return &PenaltyEngine{
		vestingBlocks: int(c.Vesting.Blocks),
		penaltyShare:  float64(c.Penalty),
		config:        c,
		paramsByRound: []Params{c.InitialParams()},
	}
}

// Params returns the parameters of the next round.
func (e *PenaltyEngine) Params() Params { return e.paramsByRound[len(e.paramsByRound)-1] }

// SetParams replaces the parameters of the next round, even if they violate a bound.
// It reports whether they are within the ranges and the daily drift limits.
func (e *PenaltyEngine) SetParams(params Params) (isWithinBounds bool) {
	isWithinBounds = e.PermitsParams(params)
	e.paramsByRound[len(e.paramsByRound)-1] = params
	return isWithinBounds
}

// OverrideParams is like [PenaltyEngine.SetParams], but does not affect a snapshot that was taken since the latest round.
// It does not check the bounds. The next call of [PenaltyEngine.RunRound] does, when it sets the parameters again.
func (e *PenaltyEngine) OverrideParams(params Params) {
	e.paramsByRound = slices.Clone(e.paramsByRound)
	e.paramsByRound[len(e.paramsByRound)-1] = params
}

// RunRound evaluates round, and sets the parameters of the next round to those that controller selects.
func (e *PenaltyEngine) RunRound(round *Round, controller Controller) (*RoundResult, error) {
	flagChanges := e.EvaluateRound(round)
	observation := e.BuildObservation()
	action, err := controller.SelectAction(observation)
	if err != nil {
		return nil, err
	}

	isWithinBounds := e.SetParams(action.Params)
	return &RoundResult{FlagChanges: flagChanges, Observation: observation, Action: action, ViolatesBounds: !isWithinBounds}, nil
}

// EvaluateRound adds the blocks of round to the ledger, and raises, confirms, releases and clears flags.
// It returns the changes in ascending order of operator. The next round has the same parameters unless they are set again.
func (e *PenaltyEngine) EvaluateRound(round *Round) []FlagChange {
	e.latestRound = round
	e.appendEntries(round.Entries)

	previousForfeitedCount := e.forfeitedCount
	changes := e.updateFlags(listOperatorEvidence(round.Evidence, e.Params()))

	e.forfeitCountByRound = append(e.forfeitCountByRound, e.forfeitedCount-previousForfeitedCount)
	e.paramsByRound = append(e.paramsByRound, e.Params())
	return changes
}

// operatorEvidence is the evidence on one operator in one round.
type operatorEvidence struct {
	operator detect.OperatorID
	// suspect is nil if the detector did not report the operator.
	suspect *detect.Suspect
	// passesThresholds is true if the score exceeds theta and the p-value is significant at alpha.
	passesThresholds bool
}

// listOperatorEvidence returns the evidence on each operator of each suspect, in ascending order of operator.
func listOperatorEvidence(evidence *detect.Evidence, params Params) []operatorEvidence {
	var evidenceList []operatorEvidence
	discoveryCount := evidence.CountDiscoveries(params.Alpha)
	for rank := range evidence.Suspects {
		suspect := &evidence.Suspects[rank]
		passesThresholds := rank < discoveryCount && suspect.Score > params.Theta
		for _, operator := range suspect.Operators {
			evidenceList = append(evidenceList, operatorEvidence{operator: operator, suspect: suspect, passesThresholds: passesThresholds})
		}
	}
	slices.SortFunc(evidenceList, func(a, b operatorEvidence) int { return cmp.Compare(a.operator, b.operator) })
	return evidenceList
}

// updateFlags replaces e.flags with the flags that are open after the latest round, and returns the changes.
// It merges the previous flags with evidenceList, which are both in ascending order of operator.
func (e *PenaltyEngine) updateFlags(evidenceList []operatorEvidence) (changes []FlagChange) {
	previousFlags := e.flags
	e.flags = make([]operatorFlag, 0, len(previousFlags))

	for len(previousFlags) > 0 || len(evidenceList) > 0 {
		// The lowest remaining operator has a flag, evidence, or both.
		hasFlag := len(previousFlags) > 0 && (len(evidenceList) == 0 || previousFlags[0].operator <= evidenceList[0].operator)
		hasEvidence := len(evidenceList) > 0 && (len(previousFlags) == 0 || evidenceList[0].operator <= previousFlags[0].operator)

		var evidence operatorEvidence
		if hasEvidence {
			evidence = evidenceList[0]
			evidenceList = evidenceList[1:]
		}

		var change FlagChange
		if hasFlag {
			change = e.reviewFlag(previousFlags[0], evidence)
			previousFlags = previousFlags[1:]
		} else if evidence.passesThresholds {
			change = e.raiseFlag(evidence)
		}
		if change.Kind != "" {
			changes = append(changes, change)
		}
	}

	e.updateFlagIndex()
	return changes
}

// raiseFlag appends a flag for evidence.operator to e.flags, which freezes the operator's unvested rewards.
func (e *PenaltyEngine) raiseFlag(evidence operatorEvidence) FlagChange {
	flag := operatorFlag{
		operator:          evidence.operator,
		raisedHeight:      e.latestRound.Height,
		cooldownEndHeight: e.latestRound.Height + e.Params().CooldownBlocks,
		fromHeight:        e.computeFirstUnvestedHeight(),
	}
	e.flags = append(e.flags, flag)

	return FlagChange{
		Kind:       trace.FlagRaised,
		Operator:   flag.operator,
		BlockCount: e.countFrozenBlocks(flag),
		FromHeight: flag.fromHeight,
		Suspect:    evidence.suspect,
	}
}

// reviewFlag applies evidence, which is the zero value if there is none, to a flag of the previous round.
// It appends the flag to e.flags if it stays open. The result has an empty Kind if the flag's state does not change.
func (e *PenaltyEngine) reviewFlag(flag operatorFlag, evidence operatorEvidence) FlagChange {
	height := e.latestRound.Height
	if height < flag.cooldownEndHeight {
		e.flags = append(e.flags, flag)
		return FlagChange{}
	}

	change := FlagChange{Operator: flag.operator, FromHeight: flag.fromHeight, Suspect: evidence.suspect}
	if !evidence.passesThresholds {
		change.Kind = trace.FlagReleased
		if flag.isConfirmed {
			change.Kind = trace.FlagCleared
		}
		change.BlockCount = e.countFrozenBlocks(flag)
		return change
	}

	// A confirmed flag forfeits the operator's new blocks in each round, but only its confirmation is a state change.
	if !flag.isConfirmed {
		change.Kind = trace.FlagConfirmed
	}
	change.BlockCount = e.forfeitFrozenBlocks(flag)
	flag.isConfirmed = true
	flag.fromHeight = height + 1
	e.flags = append(e.flags, flag)
	return change
}

// finalizeLedger adds the blocks after the last round, and forfeits those whose operator has a confirmed flag.
func (e *PenaltyEngine) finalizeLedger(pendingEntries []LedgerEntry) {
	e.appendEntries(pendingEntries)
	for _, flag := range e.flags {
		if flag.isConfirmed {
			e.forfeitFrozenBlocks(flag)
		}
	}
}

// Fork returns an engine that has the same state as e, and shares no mutable memory with it.
func (e *PenaltyEngine) Fork() PenaltyEngine {
	fork := *e
	fork.rewards = slices.Clone(e.rewards)
	fork.flagIndexByOperator = slices.Clone(e.flagIndexByOperator)
	fork.paramsByRound = slices.Clone(e.paramsByRound)
	fork.forfeitCountByRound = slices.Clone(e.forfeitCountByRound)
	fork.suspectNumberByOperator = nil
	return fork
}

// RestoreSnapshot makes a shallow copy of an engine usable, by reverting what later rounds wrote to the memory that it shares.
// That invalidates the original and all later copies. It does nothing to the zero value.
func (e *PenaltyEngine) RestoreSnapshot() {
	if e.config != nil {
		e.revertLaterWrites(e.config.computeMaxCooldownBlocks())
	}
}
