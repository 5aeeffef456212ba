package deployment

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Peers adds replicas of the defense and governance votes to the nodes of one process. It is not safe for concurrent use.
type Peers struct {
	config *defenseagent.Config
	// blockByID is shared by all replicas, to store each block once. A replica reads only the blocks of its own chain.
	blockByID map[string]*trace.Block
}

// NewPeers returns the shared state of one process's nodes. c must be resolved if it enables the defense.
func NewPeers(c *defenseagent.Config) *Peers {
	return &Peers{config: c, blockByID: map[string]*trace.Block{}}
}

// WrapStrategy returns the strategy of node, extended with a replica under defense.every_node, and with votes under defense.govern.
// isAttacking reports whether node acts as a mining adversary at a given time.
func (p *Peers) WrapStrategy(node units.Node, strategy miner.Strategy, isAttacking func(units.Time) bool) miner.Strategy {
	var replicaAgent *defenseagent.Agent
	if p.config.EveryNode {
		replicaAgent = defenseagent.NewReplicaAgent(p.config, NewController(p.config, nil), p.blockByID)
		strategy = &replicaStrategy{
			Strategy:  strategy,
			agent:     replicaAgent,
			blockByID: p.blockByID,
			output:    attestingOutput{attester: attester{node: node, agent: replicaAgent}},
		}
	}

	if p.config.Govern {
		strategy = &votingStrategy{
			Strategy:     strategy,
			maxShadowFPR: float64(p.config.Governance.ApproveFPR),
			isAttacking:  isAttacking,
			replicaAgent: replicaAgent,
		}
	}
	return strategy
}

// votingStrategy adds governance votes to the blocks of a strategy, except while the node is attacking.
type votingStrategy struct {
	miner.Strategy
	// maxShadowFPR is the highest false positive rate at which the node approves a proposal.
	maxShadowFPR float64
	isAttacking  func(units.Time) bool

	// replicaAgent supplies the ballot. If it is nil, the node votes on receivedBallot, which is the latest ballot command.
	replicaAgent   *defenseagent.Agent
	receivedBallot trace.Ballot
}

// Hear implements [miner.Strategy]. It stores a ballot, and forwards any other command.
func (s *votingStrategy) Hear(minerContext *miner.Situation, command trace.Row) {
	if ballot, ok := command.(*trace.Ballot); ok {
		s.receivedBallot = *ballot
		return
	}
	s.Strategy.Hear(minerContext, command)
}

// Vote implements [miner.Strategy].
func (s *votingStrategy) Vote(minerContext *miner.Situation) chain.Vote {
	vote := s.Strategy.Vote(minerContext)
	if s.isAttacking(minerContext.Now) {
		return vote
	}

	ballot := s.receivedBallot
	if s.replicaAgent != nil {
		ballot = s.replicaAgent.Ballot()
	}
	if ballot.Open && ballot.ShadowFPR <= s.maxShadowFPR {
		vote |= chain.Approve
	}
	if ballot.Alarm {
		vote |= chain.RollBack
	}
	return vote
}

// replicaStrategy runs a defense on its node's best chain, and emits an attestation for each round.
type replicaStrategy struct {
	miner.Strategy
	agent     *defenseagent.Agent
	blockByID map[string]*trace.Block
	output    attestingOutput
	// latestTip is the tip at the agent's latest step.
	latestTip *chain.Block
}

// Parent implements [miner.Strategy]. The node calls it after each change of its tip, so it also steps the agent.
func (s *replicaStrategy) Parent(minerContext *miner.Situation) *chain.Block {
	if minerContext.Tip != s.latestTip && s.agent.Err() == nil {
		s.latestTip = minerContext.Tip
		s.stepAgent(minerContext)
	}
	return s.Strategy.Parent(minerContext)
}

// stepAgent advances the agent to minerContext.Tip. All times are 0, since no attestation depends on them.
func (s *replicaStrategy) stepAgent(minerContext *miner.Situation) {
	for block := minerContext.Tip; block.Height > 0 && s.blockByID[block.Name] == nil; block = block.Prev {
		s.blockByID[block.Name] = minerContext.Rules.NewBlockRow(block, 0)
	}

	s.output.nodeTrace = minerContext.Trace
	s.agent.SetTip(s.blockByID[minerContext.Tip.Name])
	s.agent.Step(0, &s.output)
	if err := s.agent.Err(); err != nil {
		minerContext.Trace.Emit(&trace.Attestation{Node: s.output.attester.node, Failure: err.Error()})
	}
}

// attestingOutput is the [trace.AgentOutput] of a replica. It emits attestations to nodeTrace instead of the replica's rows.
type attestingOutput struct {
	attester  attester
	nodeTrace interface{ Emit(row trace.Row) }
}

// Emit implements [trace.AgentOutput].
func (o *attestingOutput) Emit(row trace.Row) {
	attestation := o.attester.addRow(row)
	if attestation != nil {
		o.nodeTrace.Emit(attestation)
	}
}

// SendCommand implements [trace.AgentOutput]. It does nothing, because a defense sends no commands.
func (*attestingOutput) SendCommand(units.Node, trace.Row) {}
