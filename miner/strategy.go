package miner

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Situation is the input to every method of a [Strategy]: the node's current view of time and of the chain. The node
// reuses the value, so a strategy must copy any field that it needs later.
type Situation struct {
	// Now is the virtual time of the run.
	Now units.Time
	// Clock is the node's local time: Now plus the offsets of its clock skew faults.
	Clock units.Time
	// Tip is the last block of the node's best chain, which does not include withheld blocks.
	Tip *chain.Block
	// Final is the node's highest final block. A branch that does not contain it can never become the best chain.
	Final *chain.Block
	// Rules are the consensus rules of the run.
	Rules *Rules
	// Trace receives the labels in which an attack records its actions as ground truth for scoring.
	Trace interface{ Emit(row trace.Row) }
}

// ClockSeconds returns Clock in seconds, rounded toward negative infinity. A negative clock skew can make it negative.
func (s *Situation) ClockSeconds() int64 {
	seconds := s.Clock / units.Second
	if seconds*units.Second > s.Clock {
		seconds--
	}
	return int64(seconds)
}

// Strategy makes the decisions of one miner. An adversary embeds the strategy that it is given and overrides some methods.
//
// The node queries the strategy again whenever its tip changes, it finds a block, it receives a command, or the time that
// Power returned is reached. It may call a method more than once with the same minerContext value.
type Strategy interface {
	// Release returns the withheld blocks that the node should publish now, oldest first.
	Release(minerContext *Situation) []*chain.Block
	// Parent returns the block to mine on.
	Parent(minerContext *Situation) *chain.Block
	// Power returns the factor, at least 0, by which to multiply the miner's hashrate while it mines on parent. until is
	// the latest time at which Power must be called again: a time after minerContext.Now, or units.Never.
	Power(minerContext *Situation, parent *chain.Block) (fraction float64, until units.Time)
	// Stamp returns the timestamp, in seconds, for a child of parent that is found now.
	Stamp(minerContext *Situation, parent *chain.Block) int64
	// Name returns the operator name for the header of a block that was just found. ownName is the node's real name.
	Name(minerContext *Situation, ownName string) string
	// Vote returns the signaling bits for the header of a block that was just found.
	Vote(minerContext *Situation) chain.Vote
	// Withhold reports whether block, which was just found, stays unpublished until Release returns it.
	Withhold(minerContext *Situation, block *chain.Block) bool
	// Learn is called for each block that the node accepts from a peer.
	Learn(minerContext *Situation, block *chain.Block, from units.Node)
	// Shows reports whether the node may send block to peer, as an announcement or in response to a request. For an
	// announcement it is first called with units.NoNode, which means all peers, and only if that returns false is it
	// called for each neighbor.
	Shows(minerContext *Situation, block *chain.Block, peer units.Node) bool
	// Hear is called with each command that an agent sends to the node.
	Hear(minerContext *Situation, command trace.Row)
}

// Honest is the strategy that mines on the best chain with its full hashrate, and publishes every block immediately.
type Honest struct{}

// Release implements [Strategy].
func (Honest) Release(*Situation) []*chain.Block { return nil }

// Parent implements [Strategy].
func (Honest) Parent(minerContext *Situation) *chain.Block { return minerContext.Tip }

// Power implements [Strategy].
func (Honest) Power(*Situation, *chain.Block) (fraction float64, until units.Time) {
	return 1, units.Never
}

// Stamp implements [Strategy]. It returns the node's clock, or the minimum valid timestamp if future-dated ancestors have
// moved that past the clock.
func (Honest) Stamp(minerContext *Situation, parent *chain.Block) int64 {
	return max(minerContext.ClockSeconds(), minerContext.Rules.MinTimestamp(parent))
}

// Name implements [Strategy].
func (Honest) Name(_ *Situation, ownName string) string { return ownName }

// Vote implements [Strategy].
func (Honest) Vote(*Situation) chain.Vote { return 0 }

// Withhold implements [Strategy].
func (Honest) Withhold(*Situation, *chain.Block) bool { return false }

// Learn implements [Strategy].
func (Honest) Learn(*Situation, *chain.Block, units.Node) {}

// Shows implements [Strategy].
func (Honest) Shows(*Situation, *chain.Block, units.Node) bool { return true }

// Hear implements [Strategy].
func (Honest) Hear(*Situation, trace.Row) {}
