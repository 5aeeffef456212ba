package adversary

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("eclipse", "Becomes the only neighbor of its victims, and relays no block between them and the rest of the network.",
		func() Config {
			return &Eclipse{Mining: DefaultMining(), Victims: units.Selection{Count: 1}, Mode: eclipseModeStarve}
		})
}

// Eclipse configures an attack that controls which blocks its victims receive. The scenario rewires the
// victims' links before time 0, so outside the attack interval they depend on the adversary's honest relaying.
type Eclipse struct {
	Mining  `yaml:",inline"`
	Victims units.Selection `yaml:"victims" help:"The honest nodes to isolate, or the number of them to draw from the seed. A validator cannot be a victim."`
	Mode    string          `yaml:"mode" enum:"starve,feed" help:"With starve, the adversary mines on the public chain while the victims' work is wasted. With feed, it mines on the victims' chain, which gives them confirmations that no other node receives."`
}

// The values of Eclipse.Mode.
const (
	eclipseModeStarve = "starve"
	eclipseModeFeed   = "feed"
)

// GetVictims implements [Isolator].
func (c *Eclipse) GetVictims() *units.Selection { return &c.Victims }

// Mine implements [Miner].
func (c *Eclipse) Mine(nodeContext Seat, honest miner.Strategy) miner.Strategy {
	strategy := &eclipseStrategy{Strategy: honest, config: c, node: nodeContext.Node, isConfined: map[*chain.Block]bool{}}
	return c.joinPool(nodeContext).wrapStrategy(strategy)
}

// eclipseStrategy is the strategy of one node of an [Eclipse] adversary. It assigns each block that the node
// receives or mines during the attack to the victims' side or the public side, and relays it only to that side.
type eclipseStrategy struct {
	miner.Strategy
	config *Eclipse
	node   units.Node

	// forkPoint is the node's tip at the start of interval, or nil before the first. Both sides may receive it and its ancestors.
	forkPoint *chain.Block
	interval  units.Interval
	// miningTip is the best block of the side that the adversary mines on.
	miningTip *chain.Block
	// isConfined is true for the blocks of the victims' side.
	isConfined map[*chain.Block]bool
}

// ensureForkPoint resets the state on the first call of each attack interval.
func (e *eclipseStrategy) ensureForkPoint(s *miner.Situation) {
	if interval := e.config.findInterval(s.Now); interval != e.interval {
		e.interval = interval
		clear(e.isConfined)
		e.forkPoint = s.Tip
		e.miningTip = s.Tip
	}
}

func (e *eclipseStrategy) Parent(s *miner.Situation) *chain.Block {
	e.ensureForkPoint(s)
	if e.config.Mode == eclipseModeStarve && !e.miningTip.Extends(s.Final) {
		e.miningTip = s.Tip
	}
	return e.miningTip
}

func (e *eclipseStrategy) Learn(s *miner.Situation, block *chain.Block, sender units.Node) {
	e.assignBlockToSide(s, block, e.config.Victims.Contains(sender))
}

func (e *eclipseStrategy) Withhold(s *miner.Situation, block *chain.Block) bool {
	e.assignBlockToSide(s, block, e.minesOnVictimSide())
	return false
}

// Shows relays a block from after the fork point only to the peers on the block's side. It returns false
// for units.NoNode, which stands for all peers, so that the node then calls it for each peer.
func (e *eclipseStrategy) Shows(s *miner.Situation, block *chain.Block, peer units.Node) bool {
	e.ensureForkPoint(s)
	if e.forkPoint.Extends(block) {
		return true
	}
	return peer != units.NoNode && e.config.Victims.Contains(peer) == e.isConfined[block]
}

func (e *eclipseStrategy) minesOnVictimSide() bool { return e.config.Mode == eclipseModeFeed }

// assignBlockToSide records the side of a new block, and makes it miningTip if it is the best block of the side that is mined on.
func (e *eclipseStrategy) assignBlockToSide(s *miner.Situation, block *chain.Block, isVictimSide bool) {
	currentTip := e.Parent(s)
	if isVictimSide == e.minesOnVictimSide() && block.Total.Gt(&currentTip.Total) {
		e.miningTip = block
	}

	if isVictimSide {
		e.isConfined[block] = true
		s.Trace.Emit(&trace.Label{At: s.Now, Kind: trace.LabelConfined, Node: e.node, Block: block.Name})
	}
}
