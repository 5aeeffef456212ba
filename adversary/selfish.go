package adversary

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("selfish", "Withholds its blocks, and publishes them just in time to make the other miners' blocks stale.",
		func() Config { return &Selfish{Mining: DefaultMining()} })
}

// Selfish configures the selfish mining attack of Eyal and Sirer. The share of ties that it wins (gamma
// in their paper) is not a parameter: it results from the network's delays.
type Selfish struct {
	Mining `yaml:",inline"`
}

// Mine implements [Miner].
func (c *Selfish) Mine(nodeContext Seat, honest miner.Strategy) miner.Strategy {
	member := c.joinPool(nodeContext)
	return member.wrapStrategy(&selfishStrategy{Strategy: honest, member: member})
}

// selfishStrategy is the strategy of one node of a [Selfish] adversary.
type selfishStrategy struct {
	privateChainStrategy
	member *poolMember
}

// Release publishes as few blocks as are needed to match or override the public chain.
func (st *selfishStrategy) Release(s *miner.Situation) []*chain.Block {
	privateTip := st.privateTip
	if privateTip == nil {
		return nil
	}

	switch {
	case s.Tip == privateTip || s.Tip.Total.Gt(&privateTip.Total) || !privateTip.Extends(s.Final):
		// The private chain has become the public chain, has less work than it, or conflicts with a final block.
		st.discardPrivateChain()
		return nil
	case !st.member.isLeader(s.Now):
		return st.takeWithheldBlocks(privateTip.Height)
	case privateTip.Extends(s.Tip):
		// No public block conflicts with the private chain.
		return nil
	case privateTip.Height-s.Tip.Height <= 1:
		// With a lead of 0 this starts a race. With a lead of 1 it is the last chance of a certain win.
		return st.takeWithheldBlocks(privateTip.Height)
	default:
		return st.takeWithheldBlocks(s.Tip.Height)
	}
}

// Shows does not relay a block that competes with the private chain. Links deliver in order, so a
// relayed competitor would arrive first and win every race.
func (st *selfishStrategy) Shows(_ *miner.Situation, block *chain.Block, _ units.Node) bool {
	return st.privateTip == nil || block.Height > st.privateTip.Height || st.privateTip.Extends(block)
}
