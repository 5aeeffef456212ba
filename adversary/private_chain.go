package adversary

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner"
)

// privateChainStrategy mines on a private chain and withholds every block. A strategy that
// embeds it implements Release to decide when to publish.
type privateChainStrategy struct {
	miner.Strategy
	// privateTip is the block to mine on, or nil to mine on the public tip.
	privateTip *chain.Block
	// withheldBlocks are the unpublished blocks of the private chain, oldest first.
	withheldBlocks []*chain.Block
}

func (p *privateChainStrategy) Parent(s *miner.Situation) *chain.Block {
	if p.privateTip == nil {
		return s.Tip
	}
	return p.privateTip
}

func (p *privateChainStrategy) Withhold(_ *miner.Situation, block *chain.Block) bool {
	p.privateTip = block
	p.withheldBlocks = append(p.withheldBlocks, block)
	return true
}

// discardPrivateChain drops the withheld blocks and resumes mining on the public tip.
func (p *privateChainStrategy) discardPrivateChain() {
	p.privateTip = nil
	p.withheldBlocks = nil
}

// takeWithheldBlocks removes and returns the withheld blocks up to and including maxHeight.
func (p *privateChainStrategy) takeWithheldBlocks(maxHeight int64) []*chain.Block {
	count := 0
	for count < len(p.withheldBlocks) && p.withheldBlocks[count].Height <= maxHeight {
		count++
	}

	blocks := p.withheldBlocks[:count]
	p.withheldBlocks = p.withheldBlocks[count:]
	return blocks
}
