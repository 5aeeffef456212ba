package adversary

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("timestamp", "Writes false timestamps in its block headers, to manipulate the difficulty rule.",
		func() Config { return &Timestamp{Mining: DefaultMining(), Mode: timestampModeBackdate} })
}

// Timestamp configures an attack that manipulates the difficulty with false block timestamps.
type Timestamp struct {
	Mining `yaml:",inline"`
	Mode   string     `yaml:"mode" enum:"backdate,future,warp" help:"With backdate, timestamps are early. With future, they are late. With warp, the time warp attack, which needs a majority of the hashrate, the adversary builds only on its own blocks and backdates all but the last of each epoch."`
	Offset units.Time `yaml:"offset,omitempty" min:"1s" max:"3650d" help:"The distance of the timestamp from the node's clock. Default: the largest that other nodes accept immediately. They accept a block with a later timestamp once their clocks allow it."`
}

// The values of Timestamp.Mode.
const (
	timestampModeBackdate = "backdate"
	timestampModeFuture   = "future"
	timestampModeWarp     = "warp"
)

// Check implements [config.Checker].
func (c *Timestamp) Check() error {
	if c.Mode == timestampModeWarp && c.Offset != 0 {
		return config.Errorf("offset", "does nothing in a time warp, which always uses the earliest valid timestamp; remove it")
	}
	return nil
}

// Mine implements [Miner].
func (c *Timestamp) Mine(nodeContext Seat, honest miner.Strategy) miner.Strategy {
	if c.Mode == timestampModeWarp {
		member := c.joinPool(nodeContext)
		return member.wrapStrategy(&timeWarpStrategy{Strategy: honest, member: member})
	}
	return &timestampStrategy{Strategy: honest, config: c}
}

// timestampStrategy is the strategy of one node of a [Timestamp] adversary in the modes backdate and future.
type timestampStrategy struct {
	miner.Strategy
	config *Timestamp
}

// Stamp returns the node's clock shifted by the offset, but never less than the earliest valid timestamp.
func (t *timestampStrategy) Stamp(s *miner.Situation, parent *chain.Block) int64 {
	minTimestamp := s.Rules.MinTimestamp(parent)

	offset := t.config.Offset
	switch t.config.Mode {
	case timestampModeBackdate:
		if offset == 0 {
			return minTimestamp
		}
		offset = -offset
	case timestampModeFuture:
		if offset == 0 {
			offset = s.Rules.FutureLimit
		}
	}
	return max(s.ClockSeconds()+int64(offset/units.Second), minTimestamp)
}

// timeWarpStrategy keeps the median time past close to the start of the attack, so that under Bitcoin's rule each
// epoch appears to have lasted since then. It builds only on its own blocks, because six honest timestamps among
// eleven consecutive blocks would advance the median irreversibly.
type timeWarpStrategy struct {
	miner.Strategy
	member *poolMember
	// branchTip is the last block of the adversary's own branch, or nil before the attack. On a node that does not lead
	// the pool it follows the best chain, from which the node continues if it becomes the leader.
	branchTip *chain.Block
	// interval is the attack interval of branchTip. Each one starts a new branch.
	interval units.Interval
}

// fallbackEpochBlocks is the epoch length that the time warp uses under a difficulty rule without epochs.
const fallbackEpochBlocks = 144

// Parent stays on the adversary's branch regardless of its deficit, unless the branch conflicts with a final
// block. A majority always catches up, and a minority cannot carry out a time warp at all.
func (w *timeWarpStrategy) Parent(s *miner.Situation) *chain.Block {
	interval := w.member.attack.findInterval(s.Now)
	if interval != w.interval || !w.member.isLeader(s.Now) || !w.branchTip.Extends(s.Final) {
		w.interval = interval
		w.branchTip = s.Tip
	}
	return w.branchTip
}

// Withhold records block as the tip of the branch, and publishes it immediately.
func (w *timeWarpStrategy) Withhold(_ *miner.Situation, block *chain.Block) bool {
	w.branchTip = block
	return false
}

// Stamp returns the honest timestamp for the last block of an epoch, and the earliest valid one for any other block.
func (w *timeWarpStrategy) Stamp(s *miner.Situation, parent *chain.Block) int64 {
	height := parent.Height + 1
	isEpochEnd, hasEpochs := s.Rules.IsEpochEnd(height)
	if isEpochEnd || (!hasEpochs && height%fallbackEpochBlocks == 0) {
		return w.Strategy.Stamp(s, parent)
	}
	return s.Rules.MinTimestamp(parent)
}
