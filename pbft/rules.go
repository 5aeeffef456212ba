package pbft

import (
	"github.com/wavetank/wavetank/internal/defect"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/units"
	"github.com/wavetank/wavetank/workload"
)

// maxTimeoutDoublings limits a round's timeout to 64 times Config.Timeout.
const maxTimeoutDoublings = 6

// Rules is the protocol parameters that all validators of a run have in common. Each validator has its own copy,
// in which it also records the blocks that it has, and the reconfigurations that it has received and applied.
type Rules struct {
	Config
	// InitialCommittee is the committee of height 1.
	InitialCommittee *Committee
	// Workload supplies the transactions of the committee's own blocks. It is nil if they have none.
	Workload *workload.Source
	// Blocks contains the values of the blocks that this validator is deciding on.
	Blocks BlockStore

	// verdictErrorKey and invalidProposalKey are the keys of the draws for Config.ErrorRate and Config.InvalidProposals.
	verdictErrorKey    keyed.Key
	invalidProposalKey keyed.Key
	// nonceKey is the key of the draws for Header.Nonce.
	nonceKey keyed.Key

	// committeeLog is shared by all the copies of the rules in a process.
	committeeLog *committeeLog
	// receivedChangeCount is the number of reconfigurations that this validator has received, whether applied yet or not.
	receivedChangeCount int
	// epochs are the committees that this validator has applied, in ascending order of height.
	epochs []committeeEpoch
	// catchUpHeight is the height that this validator jumped to when it last caught up across a reconfiguration, or 0.
	// The validator does not know the committees below that height, so it does not vote there.
	catchUpHeight int64
}

// NewRules returns the rules of the run that has seed. config must be resolved: its validators listed and its timing set.
func NewRules(config Config, seed int64) *Rules {
	committee := NewCommittee(config.Validators.Nodes)
	if config.Defect == defect.SmallQuorum {
		committee.Quorum = 2*committee.MaxFaulty + 1
	}

	return &Rules{
		Config:             config,
		InitialCommittee:   committee,
		verdictErrorKey:    keyed.New(seed, "pbft errors"),
		invalidProposalKey: keyed.New(seed, "pbft flaws"),
		nonceKey:           keyed.New(seed, "pbft nonces"),
		committeeLog:       &committeeLog{},
	}
}

// ComputeRoundTimeout returns how long round may last. The timeout doubles every f+1 views: faulty proposers can explain
// f consecutive failures, and one more indicates that the timeout is too short.
func (r *Rules) ComputeRoundTimeout(round Round) units.Time {
	viewsPerDoubling := int64(r.InitialCommittee.MaxFaulty + 1)
	return r.Timeout << min(round.View/viewsPerDoubling, maxTimeoutDoublings)
}

// HasVerdictError reports whether the honest validator node gives the wrong verdict in round, which has probability Config.ErrorRate.
func (r *Rules) HasVerdictError(node units.Node, round Round) bool {
	return round.DrawUniform(r.verdictErrorKey.With(int64(node))) < float64(r.ErrorRate)
}

// hasInvalidProposal reports whether an honest proposer creates an invalid block in round, which has probability Config.InvalidProposals.
func (r *Rules) hasInvalidProposal(round Round) bool {
	return round.DrawUniform(r.invalidProposalKey) < float64(r.InvalidProposals)
}

// NewSyntheticHeader returns the header, without a parent or a body, of the block that is created for round and draft.
func (r *Rules) NewSyntheticHeader(round Round, draft Draft) Header {
	return Header{Height: round.Height, Nonce: r.drawNonce(round, draft.Rival), IsFlawed: draft.Flawed}
}

// IsConflictingBlock reports whether block, which must not be nil, was created for round from a draft that has Rival set.
func (r *Rules) IsConflictingBlock(round Round, block *Block) bool {
	return block.header.Nonce == r.drawNonce(round, true)
}

func (r *Rules) drawNonce(round Round, isConflicting bool) int64 {
	counter := 2 * uint64(round.View)
	if isConflicting {
		counter++
	}
	return int64(r.nonceKey.With(round.Height).At(counter))
}
