package scenario

// This file connects a scenario to the protocol that its key consensus selects.

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// These are the values of the `or_with` tags of the keys that a protocol from another package has: always, and if it uses gossip.
const (
	registeredFeature = "registered"
	gossipFeature     = "gossip"
)

// HasMining reports whether the consensus is pow or hybrid.
func (s *Scenario) HasMining() bool {
	builtin, ok := s.Consensus.Value.(*node.Config)
	return ok && builtin.HasMining
}

// HasCommittee reports whether the consensus is pbft or hybrid.
func (s *Scenario) HasCommittee() bool {
	builtin, ok := s.Consensus.Value.(*node.Config)
	return ok && builtin.HasCommittee
}

// HasOutsideProtocol reports whether the consensus is a protocol that another package has registered.
func (s *Scenario) HasOutsideProtocol() bool {
	_, isBuiltin := s.Consensus.Value.(*node.Config)
	return !isBuiltin
}

// HasGossip reports whether nodes publish messages on the links of network.topology.
func (s *Scenario) HasGossip() bool {
	return s.HasMining() || slices.Contains(listFeatures(s.Consensus.Value), gossipFeature)
}

// listFeatures returns the features that give a scenario further keys under the protocol that protocolConfig configures.
func listFeatures(protocolConfig any) []string {
	switch protocolConfig.(type) {
	case *node.Config:
		return nil
	case protocol.Gossiper:
		return []string{registeredFeature, gossipFeature}
	}
	return []string{registeredFeature}
}

// readConsensus returns the name and the features of the document's protocol, which decide which other keys apply.
// The name is empty if no protocol is registered under it.
func readConsensus(document *config.Document, defaultChoice config.Choice[protocol.Config]) (name string, features []string) {
	text, _ := document.LookupKind("consensus")
	name = cmp.Or(strings.ToLower(text), defaultChoice.Kind)
	for _, kind := range defaultChoice.Kinds() {
		if kind.Name == name {
			return name, listFeatures(kind.New())
		}
	}
	return "", nil
}

// Members returns the nodes that take part in consensus and have direct links, sorted: the validators, or the members of an
// outside protocol. It is empty under pow.
func (s *Scenario) Members() []units.Node { return s.members }

// selectMembers sets s.members. It needs the number of nodes.
func (s *Scenario) selectMembers() error {
	if !s.HasOutsideProtocol() {
		err := s.selectValidators()
		s.members = s.Validators()
		return err
	}

	members := units.ListFirstNodes(s.Nodes)
	if selector, ok := s.Consensus.Value.(protocol.MemberSelector); ok {
		selected, err := selector.SelectMembers(s.Nodes)
		if err != nil {
			return config.WrapKeyError("consensus", err)
		}
		members = units.SelectNodes(slices.Clone(selected)...).Nodes
	}
	switch {
	case len(members) > pbft.MaxValidators:
		return config.Errorf("nodes", "gives the protocol %s %d members (maximum %d), and each has a link to every other",
			s.Consensus.Kind, len(members), pbft.MaxValidators)
	case len(members) > 0 && (members[0] < 0 || int(members[len(members)-1]) >= s.Nodes):
		return config.Errorf("consensus", "the protocol %s selects a member that is not one of the %d nodes", s.Consensus.Kind, s.Nodes)
	}
	s.members = members
	return nil
}

// NewProtocolInstance returns new state of the scenario's protocol, for one process of one run.
// usesSockets is as for [protocol.RunParams].
func (s *Scenario) NewProtocolInstance(usesSockets bool) (*protocol.Instance, error) {
	params := s.buildRunParams()
	params.UsesSockets = usesSockets
	return protocol.NewInstance(s.Consensus, params)
}

// buildRunParams needs the layout.
func (s *Scenario) buildRunParams() protocol.RunParams {
	return protocol.RunParams{
		CPU:             s.CPU.Value.GetCosts(),
		Seed:            s.Seed,
		NodeCount:       s.Nodes,
		Members:         s.members,
		Layout:          s.Layout,
		Workload:        s.Workload,
		BuiltinSettings: node.Settings{Mining: s.Mining, PBFT: s.PBFT, HashrateShares: s.HashrateShares, Observer: s.Trace.Observer.Nodes[0]},
	}
}

// resolveProtocol sets s.ProtocolSpec and s.Period. It needs the layout and the committee's timing.
func (s *Scenario) resolveProtocol() error {
	instance, err := s.NewProtocolInstance(false)
	if err != nil {
		return config.WrapKeyError("consensus", err)
	}
	s.ProtocolSpec = instance.Spec
	s.Period = instance.Spec.Period

	if s.HasOutsideProtocol() && instance.Spec.NeverCommits && s.Duration.Blocks+s.Warmup.Blocks > 0 {
		return config.Errorf("duration", "the protocol %s commits no blocks; give duration and warmup as times", s.Consensus.Kind)
	}
	return nil
}

// BuildWrappedSpec returns the spec of what an [adversary.NodeWrapper] wraps: the protocol or, under hybrid, only its committee.
func (s *Scenario) BuildWrappedSpec() protocol.Spec {
	spec := s.ProtocolSpec
	if s.HasCommittee() {
		spec.MessageKinds = node.ListMessageKinds(false, true)
	}
	return spec
}

// validateAdversariesUnderProtocol calls each [adversary.RunChecker]. It needs the protocol's spec.
func (s *Scenario) validateAdversariesUnderProtocol() error {
	run := adversary.RunInfo{Spec: s.BuildWrappedSpec(), Members: s.members, PBFTTimeout: s.PBFT.Timeout}
	var errs []error
	for name, checker := range s.FilterAdversaries[adversary.RunChecker]() {
		errs = append(errs, config.WrapKeyError(config.JoinKey("adversaries", name), checker.CheckRun(run)))
	}
	return errors.Join(errs...)
}
