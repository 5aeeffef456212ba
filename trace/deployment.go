package trace

import "github.com/wavetank/wavetank/units"

func init() { registerRowTypes(&GovernanceEvent{}, &Ballot{}, &Attestation{}) }

// The values of [GovernanceEvent.Kind].
const (
	// GovernanceAdvised records a change in the parameters that the agent recommends. It is not binding.
	GovernanceAdvised = "advised"
	// GovernanceProposed starts a proposal's shadow period, in which its parameters are evaluated but not enforced.
	GovernanceProposed = "proposed"
	// GovernanceShadowed ends the shadow period and opens the vote.
	GovernanceShadowed = "shadowed"
	// GovernancePassed ends a successful vote and starts the grace period.
	GovernancePassed = "passed"
	// GovernanceRejected ends an unsuccessful vote.
	GovernanceRejected = "rejected"
	// GovernanceActivated ends the grace period. The proposal's parameters are in force from then on.
	GovernanceActivated = "activated"
	// GovernanceAlarmRaised opens the vote on a rollback.
	GovernanceAlarmRaised = "alarm"
	// GovernanceAlarmCleared ends an alarm without a rollback.
	GovernanceAlarmCleared = "calm"
	// GovernanceRolledBack ends an alarm by restoring the previous parameters.
	GovernanceRolledBack = "rolled_back"
	// GovernanceWithdrawn cancels a proposal that was in progress when a rollback occurred.
	GovernanceWithdrawn = "withdrawn"
)

// GovernanceEvent is a state transition in the governance of the defense's parameters.
type GovernanceEvent struct {
	At units.Time `json:"t_us"`
	// Height is the height of the round that recorded the event, and DecidedHeight is the height of the block that caused it.
	Height        int64  `json:"height"`
	DecidedHeight int64  `json:"decided_height"`
	Kind          string `json:"kind"`
	// ProposalNumber counts from 1. It is 0 for GovernanceAdvised.
	ProposalNumber int64 `json:"proposal"`
	// Theta, Alpha and Cooldown are the advised or proposed parameters or, after a rollback, the restored ones.
	Theta    float64 `json:"theta"`
	Alpha    float64 `json:"alpha"`
	Cooldown int64   `json:"cooldown"`
	// FPR is the penalized share of the known-honest miners' blocks, and PenalizedShare is that of all blocks.
	// Both cover the shadow period, or the blocks on which an alarm is based.
	FPR            *float64 `json:"fpr"`
	PenalizedShare *float64 `json:"penalised"`
	// IntervalGrowth is the relative increase of the block interval since the activation.
	IntervalGrowth *float64 `json:"delay"`
	// VoteCount counts the votes in favor among the BlockCount blocks of a vote.
	VoteCount  int64 `json:"votes"`
	BlockCount int64 `json:"blocks"`
}

// Table implements [Row].
func (*GovernanceEvent) Table() Table { return "governance" }

// Ballot is the command that notifies miners of the governance votes that are open.
type Ballot struct {
	// Open is true during the vote on a proposal. ShadowFPR is the false positive rate measured in that proposal's shadow period.
	Open      bool
	ShadowFPR float64
	// Alarm is true during the vote on a rollback.
	Alarm bool
}

// Table implements [Row].
func (*Ballot) Table() Table { return TableUnstored }

// Attestation reports a digest of all decisions of Node's own defense in the round that ends with Block.
// The orchestrator compares the digests of different nodes for the same block.
type Attestation struct {
	Node   units.Node
	Height int64
	Block  string
	Digest [32]byte
	// Failure is the error that stopped the defense of Node. If it is not empty, Height, Block and Digest are not set.
	Failure string
}

// Table implements [Row].
func (*Attestation) Table() Table { return TableUnstored }
