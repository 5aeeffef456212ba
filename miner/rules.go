package miner

import (
	"errors"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner/difficulty"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
	"github.com/wavetank/wavetank/workload"
)

// The errors of [Rules.ValidateBlock].
var (
	// ErrWrongTarget means that a block's target is not the result of the difficulty rule.
	ErrWrongTarget = errors.New("the block's target differs from the target that the difficulty rule requires")
	// ErrTimestampTooEarly means that a block's timestamp is below [Rules.MinTimestamp].
	ErrTimestampTooEarly = errors.New("the block's timestamp must exceed the median of the previous 11 timestamps, " +
		"and the parent's timestamp if the difficulty rule sets Ascending")
)

// Rules are the proof-of-work consensus rules of a run. Their results for a block depend only on its ancestors, so the
// nodes of a process share one Rules, which caches the results. It is not safe for concurrent use.
type Rules struct {
	// Store contains every block that a node of this process has mined or accepted.
	Store *chain.Store
	// Genesis is the block at height 0.
	Genesis *chain.Block
	// BlockTime is the target interval between blocks.
	BlockTime units.Time
	// BlockSize is the maximum size of a block, in bytes: see [Rules.ComputeBlockSize].
	BlockSize int
	// Workload supplies the transactions of new blocks. It is nil if the run has none.
	Workload *workload.Source
	// FutureLimit is how far a header's timestamp may be ahead of a node's clock.
	FutureLimit units.Time

	difficultyRule difficulty.Rule
	// genesisDifficulty is mining.initial_difficulty. It sets the unit of difficulty, and leaves the genesis block's target
	// as it is, so every rule starts in its steady state and with the same distance to its limits.
	genesisDifficulty float64
	// constraintsByParentIndex is indexed by the parent's [chain.Block.Index].
	constraintsByParentIndex []childConstraints
	// includedByBlock caches the results of collectIncludedTransactions.
	includedByBlock map[*chain.Block]units.IndexSet
}

// childConstraints caches the minimum timestamp and the target for the children of one block.
type childConstraints struct {
	hasMinTimestamp bool
	minTimestamp    int64
	// targetChangeTimestamp identifies the range of timestamps for which target is valid: it is the result of the rule's
	// Changes for all of them. It is 0 if the target does not depend on the timestamp.
	targetChangeTimestamp int64
	target                chain.Target
	// difficulty is that of target, or 0 if no target has been computed yet.
	difficulty float64
}

// NewRules returns the rules for config, with a new store that contains the genesis block. It panics if the difficulty
// rule fails [difficulty.Rule.CheckContract].
func NewRules(config Config) *Rules {
	blockTimeSeconds := int64(config.BlockTime / units.Second)
	difficultyRule := config.Difficulty.Value.Rule(blockTimeSeconds)
	store, genesis := difficulty.NewGenesis(difficultyRule, blockTimeSeconds)
	if err := difficultyRule.CheckContract(genesis, blockTimeSeconds); err != nil {
		panic("miner: " + err.Error())
	}

	return &Rules{
		Store:             store,
		Genesis:           genesis,
		BlockTime:         config.BlockTime,
		BlockSize:         int(config.BlockSize),
		FutureLimit:       config.ComputeFutureLimit(),
		difficultyRule:    difficultyRule,
		genesisDifficulty: float64(config.InitialDifficulty),
		includedByBlock:   map[*chain.Block]units.IndexSet{},
	}
}

// getConstraints returns the cache entry of parent with its minTimestamp set. The pointer is valid until the next call.
func (r *Rules) getConstraints(parent *chain.Block) *childConstraints {
	for len(r.constraintsByParentIndex) <= parent.Index {
		r.constraintsByParentIndex = append(r.constraintsByParentIndex, childConstraints{})
	}

	constraints := &r.constraintsByParentIndex[parent.Index]
	if !constraints.hasMinTimestamp {
		constraints.hasMinTimestamp = true
		constraints.minTimestamp = parent.MedianTime() + 1
		if r.difficultyRule.Ascending {
			constraints.minTimestamp = max(constraints.minTimestamp, parent.Time+1)
		}
	}
	return constraints
}

// getConstraintsAt is like getConstraints, but also sets target and difficulty for a child with the given timestamp.
func (r *Rules) getConstraintsAt(parent *chain.Block, timestamp int64) *childConstraints {
	constraints := r.getConstraints(parent)
	var targetChangeTimestamp int64
	if r.difficultyRule.Changes != nil {
		targetChangeTimestamp = r.difficultyRule.Changes(parent, timestamp)
	}
	if constraints.difficulty != 0 && constraints.targetChangeTimestamp == targetChangeTimestamp {
		return constraints
	}

	constraints.targetChangeTimestamp = targetChangeTimestamp
	constraints.target = r.difficultyRule.Next(parent, timestamp)
	constraints.difficulty = r.Difficulty(&constraints.target)
	if constraints.difficulty == 0 {
		panic("miner: the difficulty rule returned a target whose Work is 0; create targets with chain.TargetOfBits")
	}
	return constraints
}

// MinTimestamp returns the lowest valid timestamp for a child of parent, in seconds.
func (r *Rules) MinTimestamp(parent *chain.Block) int64 { return r.getConstraints(parent).minTimestamp }

// Next returns the difficulty of a child of parent that has the given timestamp, in seconds.
func (r *Rules) Next(parent *chain.Block, timestamp int64) float64 {
	return r.getConstraintsAt(parent, timestamp).difficulty
}

// IsEpochEnd reports whether height is the last height of an epoch, and whether the difficulty rule has epochs at all.
func (r *Rules) IsEpochEnd(height int64) (isEpochEnd, hasEpochs bool) {
	if r.difficultyRule.Closes == nil {
		return false, false
	}
	return r.difficultyRule.Closes(height), true
}

// Difficulty returns the difficulty of target, which is proportional to its work. At difficulty 1, all miners together
// find one block per block time.
func (r *Rules) Difficulty(target *chain.Target) float64 {
	return float64(r.genesisDifficulty * (target.Work.Float64() / r.Genesis.Work.Float64()))
}

// ValidateBlock returns an error if block, which must be linked to its parent, is permanently invalid. It does not check
// FutureLimit, which depends on a node's clock: see ComputeEarliestAcceptTime.
func (r *Rules) ValidateBlock(block *chain.Block) error {
	switch {
	case block.Time < r.MinTimestamp(block.Prev):
		return ErrTimestampTooEarly
	case block.Target != r.getConstraintsAt(block.Prev, block.Time).target:
		return ErrWrongTarget
	}
	return nil
}

// ComputeEarliestAcceptTime returns the lowest value of a node's clock at which the timestamp of block is within FutureLimit.
func (r *Rules) ComputeEarliestAcceptTime(block *chain.Block) units.Time {
	// A peer can send any timestamp. The clamp keeps its conversion to units.Time from overflowing.
	const maxTimestamp = int64(units.Never / units.Second)
	timestamp := min(max(block.Time, -maxTimestamp), maxTimestamp)
	return units.Time(timestamp)*units.Second - r.FutureLimit
}

// NewBlockRow returns the trace row of block, which was mined at findTime and must be linked to its parent.
func (r *Rules) NewBlockRow(block *chain.Block, findTime units.Time) *trace.Block {
	return &trace.Block{
		At:               findTime,
		ID:               block.Name,
		Parent:           block.Prev.Name,
		Height:           block.Height,
		Miner:            block.Miner,
		TimestampSeconds: block.Time,
		Bits:             block.Bits,
		Difficulty:       r.Difficulty(&block.Target),
		Vote:             uint8(block.Vote),
	}
}
