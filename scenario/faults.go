package scenario

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

// resolveFaults resolves each fault whose keys were decoded without a problem.
func (s *Scenario) resolveFaults(hasProblem func(path string) bool) error {
	listLinkedNodes := s.newLinkedNodeLister()
	var errs []error
	for i, choice := range s.Faults {
		path := fmt.Sprint("faults.", i)
		if !hasProblem(path) {
			errs = append(errs, config.WrapKeyError(path, s.resolveFault(path, choice.Value, listLinkedNodes)))
		}
	}
	return errors.Join(errs...)
}

// resolveFault validates the fault at a key path, and selects its nodes. The default is all nodes.
func (s *Scenario) resolveFault(path string, fault netem.Fault, listLinkedNodes linkedNodeLister) error {
	scope, effect := fault.Where(), fault.Effect()
	switch {
	case effect == netem.Effect{}:
		return errors.New("changes nothing with these values")
	case s.Duration.Time > 0 && scope.At >= s.Duration.Time:
		return config.Errorf("at", "%s is not before the end of the run at %s", scope.At, s.Duration)
	case scope.Nodes.IsEmpty() && effect.Cut:
		return config.Errorf("nodes", "is required: the nodes to disconnect from the others")
	}
	if scope.Nodes.IsEmpty() {
		scope.Nodes.Nodes = units.ListFirstNodes(s.Nodes)
	}

	// Without gossip, a node outside the committee is idle, so a fault on it would have no effect.
	activeNodes, role := units.ListFirstNodes(s.Nodes), "node"
	if !s.HasGossip() {
		activeNodes, role = s.Members(), "validator"
	}
	if scope.Nodes.Count > len(activeNodes) {
		return config.Errorf("nodes", "requests %d, but there are only %d %ss", scope.Nodes.Count, len(activeNodes), role)
	}
	if err := s.resolveSelection(&scope.Nodes, path, activeNodes); err != nil {
		return config.WrapKeyError("nodes", err)
	}

	unaffectedCount := len(slices.DeleteFunc(slices.Clone(activeNodes), scope.Nodes.Contains))
	switch {
	case unaffectedCount == len(activeNodes):
		return config.Errorf("nodes", "names no validator, and under consensus %s the other nodes do nothing; the validators are %s",
			s.Consensus.Kind, config.TruncateText(units.Selection{Nodes: activeNodes}.String()))
	case effect.Cut && unaffectedCount == 0:
		return config.Errorf("nodes", "names every %s, so the other side of the partition is empty", role)
	}
	return s.resolveLinkScope(path, fault, listLinkedNodes)
}

// validateFaultsUnderProtocol rejects the faults that the protocol would not notice. It needs the protocol's spec.
func (s *Scenario) validateFaultsUnderProtocol() error {
	var errs []error
	for i, choice := range s.Faults {
		err := s.validateMessageKinds(choice.Value)
		switch effect := choice.Value.Effect(); {
		case effect.Surge != 0 && !s.HasMining():
			err = config.Errorf("kind", "does nothing under consensus %s, where no node mines", s.Consensus.Kind)
		case effect.Skew != 0 && !s.ProtocolSpec.ReadsClock:
			err = config.Errorf("kind", "does nothing under consensus %s, where no node reads its clock", s.Consensus.Kind)
		}
		errs = append(errs, config.WrapKeyError(fmt.Sprint("faults.", i), err))
	}
	return errors.Join(errs...)
}
