package adversary

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("hopper", "Mines only while the difficulty is low, like a miner that can switch to other chains.",
		func() Config {
			return &Hopper{Mining: DefaultMining(), Threshold: 1, Amplitude: 1, MeanWindowBlocks: 432}
		})
}

// Hopper configures coin hopping: an attack on a difficulty rule that reacts to the difficulty, whereas [Wave] follows a schedule.
type Hopper struct {
	Mining           `yaml:",inline"`
	Threshold        units.Ratio `yaml:"threshold" above:"0%" max:"1000%" help:"The adversary uses all its hashrate while the next block's difficulty is below this fraction of the trailing mean."`
	Amplitude        units.Share `yaml:"amplitude" help:"The fraction of its hashrate that it switches off at other times."`
	MeanWindowBlocks int64       `yaml:"memory" min:"1" help:"The time constant, in blocks, of the exponential trailing mean. A very large value models a fixed price on another chain."`
}

// Mine implements [Miner].
func (c *Hopper) Mine(_ Seat, honest miner.Strategy) miner.Strategy {
	return &hopperStrategy{Strategy: honest, config: c}
}

// hopperStrategy is the strategy of one node of a [Hopper] adversary.
type hopperStrategy struct {
	miner.Strategy
	config *Hopper
	// meanByBlockIndex caches computeMeanDifficulty by Block.Index, so that each branch has its own mean. 0 means not yet computed.
	meanByBlockIndex []float64
}

func (h *hopperStrategy) Power(s *miner.Situation, parent *chain.Block) (fraction float64, until units.Time) {
	nextDifficulty := s.Rules.Next(parent, h.Stamp(s, parent))
	meanDifficulty := h.computeMeanDifficulty(s.Rules, parent)
	if nextDifficulty < float64(h.config.Threshold)*meanDifficulty {
		return 1, units.Never
	}
	return 1 - float64(h.config.Amplitude), units.Never
}

// computeMeanDifficulty returns the exponential moving average of the difficulty on the chain that ends at block.
// The average starts at 1 regardless of mining.initial_difficulty, so that the price that a long memory models does not depend on it.
func (h *hopperStrategy) computeMeanDifficulty(rules *miner.Rules, block *chain.Block) float64 {
	if block.Height <= 0 {
		return 1
	}

	for len(h.meanByBlockIndex) <= block.Index {
		h.meanByBlockIndex = append(h.meanByBlockIndex, 0)
	}
	if h.meanByBlockIndex[block.Index] == 0 {
		parentMean := h.computeMeanDifficulty(rules, block.Prev)
		difficulty := rules.Difficulty(&block.Target)
		h.meanByBlockIndex[block.Index] = parentMean + (difficulty-parentMean)/float64(h.config.MeanWindowBlocks)
	}
	return h.meanByBlockIndex[block.Index]
}
