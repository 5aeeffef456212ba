// Package nodefactory builds the nodes of a scenario: those of its protocol, wrapped by the adversaries and the defense that apply
// to them. Every engine and every worker of a cluster calls it, so all processes build the same nodes.
package nodefactory

import (
	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/defenseagent/deployment"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// NewEngineConfig returns the config of the engine of one process of one run, with new state.
// usesSockets is as for [protocol.RunParams].
func NewEngineConfig(s *scenario.Scenario, usesSockets bool) (engine.Config, error) {
	instance, err := s.NewProtocolInstance(usesSockets)
	if err != nil {
		return engine.Config{}, err
	}

	f := &factory{
		scenario:       s,
		instance:       instance,
		adversaryNames: s.AdversaryNames(),
		poolSchedules:  make([]adversary.PoolSchedule, len(s.Adversaries)),
		defensePeers:   deployment.NewPeers(&s.Defense),
	}
	if builtin, ok := instance.Protocol.(*node.SharedState); ok {
		builtin.NewBehavior = f.newBehavior
	}
	return engine.Config{Layout: s.Layout, Protocol: instance, TraceMessages: s.Trace.Messages, NewNode: f.newNode}, nil
}

// factory builds the nodes of one process.
type factory struct {
	scenario       *scenario.Scenario
	instance       *protocol.Instance
	adversaryNames []string
	poolSchedules  []adversary.PoolSchedule // in the order of adversaryNames
	defensePeers   *deployment.Peers
}

// forEachAdversary calls visit with each adversary that controls the node id. At most one of them mines, and one does not.
func (f *factory) forEachAdversary(id units.Node, visit func(adversary.Config, adversary.Seat)) {
	s := f.scenario
	for i, name := range f.adversaryNames {
		attacker := s.Adversaries[name].Value
		if !attacker.Common().Nodes.Contains(id) {
			continue
		}
		key := keyed.New(s.Seed, "adversary").For(name)
		nodeContext := adversary.Seat{Node: id, Layout: s.Layout, Key: key, PoolSchedule: &f.poolSchedules[i]}
		if s.HasMining() {
			nodeContext.Mining = &s.Mining
		}
		if s.HasCommittee() {
			nodeContext.PBFT = &s.PBFT
		}
		visit(attacker, nodeContext)
	}
}

// newNode builds one node of any protocol.
func (f *factory) newNode(id units.Node, host protocol.Host) protocol.CompleteNode {
	newNode := protocol.NodeFactory(f.instance.NewHonestNode)
	if f.scenario.HasOutsideProtocol() {
		f.forEachAdversary(id, func(attacker adversary.Config, nodeContext adversary.Seat) {
			newNode = attacker.(adversary.NodeWrapper).WrapNode(nodeContext, f.instance.Spec, newNode)
		})
	}
	return f.instance.NewHostedNode(id, host, newNode)
}

// newBehavior builds the miner and the voter of one node of a built-in protocol.
func (f *factory) newBehavior(env *protocol.Env) node.Behavior {
	s, id := f.scenario, env.ID()
	behavior := node.NewHonestBehavior()
	behavior.Mining = s.Mining.Churn.NewStrategy(s.Seed, id)
	isAttacking := func(units.Time) bool { return false }

	f.forEachAdversary(id, func(attacker adversary.Config, nodeContext adversary.Seat) {
		switch attacker := attacker.(type) {
		case adversary.Miner:
			behavior.Mining = adversary.BuildStrategy(attacker, nodeContext, behavior.Mining)
			isAttacking = attacker.Common().Attacks
		case adversary.Voter:
			behavior.Voting = adversary.BuildVoting(attacker, nodeContext, behavior.Voting)
		case adversary.NodeWrapper:
			behavior.Voting = adversary.WrapReplica(attacker, nodeContext, env, s.BuildWrappedSpec(), behavior.Voting)
		}
	})

	behavior.Mining = f.defensePeers.WrapStrategy(id, behavior.Mining, isAttacking)
	return behavior
}
