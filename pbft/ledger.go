package pbft

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/units"
)

// Ledger supplies, validates and stores the blocks that a replica orders. Its methods pass IDs, whose values are in the
// validator's [BlockStore].
type Ledger interface {
	// Ready reports whether a block is available to decide on in round. Until one is, the replica runs no timer,
	// unless it already has a prepared certificate.
	Ready(round Round) bool
	// Candidate returns the block to propose in round, for which Ready must be true. draft selects a variant of the block.
	Candidate(round Round, draft Draft) chain.ID
	// Judge validates the block that proposer proposed at height, which is the replica's current height or an earlier one.
	Judge(height int64, block chain.ID, proposer units.Node) Judgement
	// Settle finalizes the block of decision, whose certificate has been verified. It returns the blocks from nextHeight,
	// the lowest uncommitted height, up to and including that block, in a slice that is valid until the next call.
	// It returns none if the blocks are unavailable or do not extend the final chain. sender is a peer that has them.
	Settle(nextHeight int64, decision *Decision, sender units.Node) []chain.ID
	// Recall returns a decision with which a peer can commit height. This ledger must already have finalized that height.
	Recall(height int64) *Decision
}

// Judgement is the result of validating a proposed block. An honest validator confuses Valid and Invalid with probability
// Config.ErrorRate, but never accepts an Unfit block.
type Judgement int

const (
	// Unknown means that the block is being fetched. The owner of the ledger calls [Voter.Wake] when it arrives.
	Unknown Judgement = iota
	// Valid means that the correct verdict is Accept.
	Valid
	// Invalid means that the correct verdict is Reject.
	Invalid
	// Unfit means that the block cannot follow the final block at all.
	Unfit
)

// Draft selects a variant of the block to propose. The zero value selects the normal block.
type Draft struct {
	// Rival requests a block that conflicts with the normal one, for equivocation.
	Rival bool
	// Flawed requests an invalid block.
	Flawed bool
}
