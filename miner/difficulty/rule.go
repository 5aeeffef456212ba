package difficulty

import (
	"errors"
	"fmt"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/config"
)

// Config contains the scenario keys of one kind of mining.difficulty.
type Config interface {
	// Rule returns the difficulty rule for a chain whose intended block interval is blockTimeSeconds.
	Rule(blockTimeSeconds int64) Rule
}

// Register adds a rule as the kind name of mining.difficulty. help is its description in the schema, and defaults returns
// a pointer to a new config that contains the default values.
func Register(name, help string, defaults func() Config) { config.Register(name, help, defaults) }

// Rule is a difficulty adjustment algorithm. Only Next is required.
type Rule struct {
	// Next returns the target of a child of parent that has the given timestamp, in seconds. The result must depend only
	// on parent, its ancestors and timestamp.
	Next func(parent *chain.Block, timestamp int64) chain.Target
	// Lookback is the number of blocks below parent that Next may read.
	Lookback int64
	// Changes returns the first timestamp after the given one at which the result of Next for parent may differ. It is nil
	// if the target does not depend on the child's timestamp.
	Changes func(parent *chain.Block, timestamp int64) int64
	// Ascending requires a block's timestamp to exceed its parent's, in addition to the median of the previous 11 blocks.
	Ascending bool
	// Closes reports whether height is the last height of an epoch. It is nil if the rule has no epochs.
	Closes func(height int64) bool
	// FutureLimitSeconds is how far ahead of a node's clock the rule's chain allows a timestamp to be. It is the default of
	// mining.future_limit. The value 0 selects 12 block times, which is the two hours of Bitcoin, Bitcoin Cash and Bitcoin Gold.
	FutureLimitSeconds int64
}

// CheckContract evaluates r on genesis and returns an error if r violates the requirements of [Rule]. Nodes cache the
// first result of Next for each parent, so a rule with an undeclared input would run without an error, but would not
// behave as written.
func (r Rule) CheckContract(genesis *chain.Block, blockTimeSeconds int64) error {
	if r.Next == nil {
		return errors.New("the difficulty rule has no Next function")
	}

	onTimeTarget := r.Next(genesis, blockTimeSeconds)
	if r.Next(genesis, blockTimeSeconds) != onTimeTarget {
		return errors.New("the difficulty rule returned two different targets for the same parent and timestamp; " +
			"Next must be stateless and must not use random numbers")
	}

	const earlyTimestamp = 1
	lateTimestamp := 1000 * blockTimeSeconds
	if r.Changes == nil && (r.Next(genesis, earlyTimestamp) != onTimeTarget || r.Next(genesis, lateTimestamp) != onTimeTarget) {
		return errors.New("the difficulty rule's target depends on the child's timestamp, so the rule must set Changes")
	}

	// With a much easier target a run fills the memory with blocks, and with a much harder one it mines none.
	const maxDifficultyRatio = 1000
	difficultyRatio := onTimeTarget.Work.Float64() / genesis.Work.Float64()
	if difficultyRatio < 1.0/maxDifficultyRatio || difficultyRatio > maxDifficultyRatio {
		return fmt.Errorf("after blocks that were all on time, the difficulty rule sets %.3g times their difficulty "+
			"(maximum change: a factor of %d); scale the parent's target, and create the result with chain.TargetOfBits",
			difficultyRatio, maxDifficultyRatio)
	}
	return nil
}

// genesisBits is the compact target of the genesis block. It is far enough from the limits of every rule that the
// difficulty can both rise and fall.
const genesisBits = 0x1a7fffff

// NewGenesis returns a new store and its genesis block, which has height 0 and timestamp 0. Below the genesis block, at
// negative heights, the store contains enough blocks at intervals of blockTimeSeconds for rule to start in equilibrium.
func NewGenesis(rule Rule, blockTimeSeconds int64) (store *chain.Store, genesis *chain.Block) {
	const medianTimeBlockCount = 11
	oldestHeight := -rule.Lookback - medianTimeBlockCount
	header := chain.Header{Height: oldestHeight, Time: oldestHeight * blockTimeSeconds, Target: chain.TargetOfBits(genesisBits)}

	store, tip := chain.NewStore(header)
	for tip.Height < 0 {
		header.Parent = tip.ID
		header.Height = tip.Height + 1
		header.Time = tip.Time + blockTimeSeconds
		tip = store.InternHeader(header)
	}
	return store, tip
}
