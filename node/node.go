package node

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Behavior contains the parts of a node that an adversary can replace.
type Behavior struct {
	// Mining makes the decisions of the node's miner.
	Mining miner.Strategy
	// Voting creates the node's voter, if the node is a validator.
	Voting Voting
}

// NewHonestBehavior returns the behavior of a node that follows the protocol.
func NewHonestBehavior() Behavior {
	return Behavior{Mining: miner.Honest{}, Voting: pbft.NewHonestVoter}
}

// Node is the [protocol.CompleteNode] of the built-in protocols. Mining and voting adversaries differ from honest nodes only in
// their [Behavior].
type Node struct {
	// The fields that every step reads come first, so that they share cache lines.
	shared *SharedState
	env    *protocol.Env
	id     units.Node
	// voter is nil if the run has no committee.
	voter voter
	view  chain.View
	// minerContext is reused for every call of the miner. Its Tip is the tip as of the last handleChainChange.
	minerContext miner.Situation
	faultEffects netem.NodeEffects
	miner        miner.Miner
	sync         syncState
	// lastWithheldBlock is the latest block that the miner did not publish when it found it, or nil.
	lastWithheldBlock *chain.Block
	// ownBlocksAcceptTime is the clock value from which the blocks that the miner has future-dated are all acceptable.
	ownBlocksAcceptTime units.Time

	behavior Behavior
	// rejectedCount is the number of invalid messages and blocks that the node has dropped.
	rejectedCount int64
}

// NewNode implements [protocol.Protocol].
func (s *SharedState) NewNode(env *protocol.Env) protocol.Node {
	id := env.ID()
	behavior := s.NewBehavior(env)
	n := &Node{
		shared:   s,
		env:      env,
		id:       id,
		miner:    miner.New(id, s.HashrateShares[id], behavior.Mining, s.Seed, env.Host().Emit),
		sync:     syncState{deadline: units.Never, downloadDeadline: units.Never},
		behavior: behavior,

		ownBlocksAcceptTime: -units.Never,
	}

	n.sync.downloads = n.sync.downloadBuffer[:0]

	hasCommittee := s.Keyring != nil
	if n.hasMining() {
		n.view = chain.NewView(s.MiningRules.Genesis, hasCommittee)
		n.minerContext = miner.Situation{Tip: n.view.Tip(), Rules: s.MiningRules}
	}
	if hasCommittee {
		n.voter = newVoter(n)
	}
	return n
}

// hasMining reports whether the run has a proof-of-work chain. Without one, the node has no view and no block protocol.
func (n *Node) hasMining() bool { return n.shared.MiningRules != nil }

// Start implements [protocol.Node].
func (n *Node) Start(now units.Time) {
	if n.voter != nil {
		n.voter.startVoting(now)
	}
}

// Crash implements [protocol.Crasher]. It does nothing, because the replica discards its volatile state when it restarts.
func (*Node) Crash(units.Time) {}

// Deadline implements [protocol.Node].
func (n *Node) Deadline() units.Time {
	deadline := min(n.miner.Deadline(), n.sync.deadline, n.sync.downloadDeadline)
	if n.voter != nil {
		deadline = min(deadline, n.voter.getDeadline())
	}
	return deadline
}

// Tick implements [protocol.Node].
func (n *Node) Tick(now units.Time) {
	if now >= n.sync.downloadDeadline {
		n.replaceExpiredDownloads(now)
	}
	if now >= n.sync.deadline {
		n.processPendingBlocks(now)
	}
	if now >= n.miner.Deadline() {
		n.handleMinerDeadline(now)
	}
	if n.voter != nil && now >= n.voter.getDeadline() {
		n.voter.handleTick(now)
	}
}

// Receive implements [protocol.Node].
func (n *Node) Receive(now units.Time, from units.Node, message protocol.Message) {
	isValid := n.handleBlockMessage(now, from, message)
	if !isValid && n.voter != nil {
		isValid = n.voter.handleMessage(now, from, message.(pbft.Message))
	}
	if !isValid {
		n.rejectedCount++
	}
}

// HandleCommand implements [protocol.CommandHandler].
func (n *Node) HandleCommand(now units.Time, command trace.Row) {
	if n.hasMining() {
		n.miner.Hear(n.buildMinerContext(now), command)
		n.updateMiningJob(now)
	}
	if n.voter != nil {
		n.voter.handleCommand(command)
	}
}

// Stop implements [protocol.Stopper].
func (n *Node) Stop(now units.Time) {
	finalState := &trace.NodeFinalState{Node: n.id, Live: !n.faultEffects.IsDown, Refused: n.rejectedCount}
	if n.hasMining() {
		tip := n.findAcceptableTip(now)
		finalState.Tip = tip.Name
		finalState.Work = tip.Total.Bytes32()
		finalState.Final = n.view.Final().Height
		if withheldTip := n.findLeadingWithheldTip(now); withheldTip != nil {
			finalState.WithheldTip = withheldTip.Name
			finalState.WithheldWork = withheldTip.Total.Bytes32()
		}
	}
	if n.voter != nil {
		finalState.Refused += n.voter.getRejectedCount()
	}
	n.env.Host().Emit(finalState)
}
