package scenario

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/units"
)

// Limits on the length of lists. Each adversary and each fault takes time to validate in proportion to the number of nodes.
const (
	maxAdversaries  = 1000
	maxFaults       = 10_000
	maxExpectations = 1000
)

// resolveAndValidate validates what concerns several keys and makes the random draws, and records all problems in decoder.
// isStored skips the checks that matter only for starting a run.
func (s *Scenario) resolveAndValidate(decoder *config.Decoder, isStored bool) {
	// A step is skipped if a key that it depends on is invalid, since its errors would only be consequences.
	runStep := func(step func() error, dependencies ...string) {
		if !slices.ContainsFunc(dependencies, decoder.HasProblem) && !decoder.IsFull() {
			decoder.AddKeyError("", step())
		}
	}

	if err := s.validateListLengths(); err != nil {
		decoder.AddKeyError("", err)
		return
	}
	if !isStored {
		runStep(s.compileExpectations)
	}
	if decoder.HasProblem("") || decoder.HasProblem("consensus") {
		return
	}

	runStep(s.validateDuration, "duration")
	runStep(s.validateWarmup, "duration", "warmup")
	runStep(func() error { return s.buildGraph(decoder.IsKeySet("nodes")) }, "nodes", "network.topology")
	if decoder.HasProblem("nodes") || s.Graph == nil {
		return
	}
	if !decoder.IsKeySet("network.latency") {
		s.selectDefaultLatency()
	}
	if err := s.validateSelectionCost(); err != nil {
		decoder.AddKeyError("", err)
		return
	}

	runStep(s.selectMembers, "pbft.validators")
	runStep(func() error { return s.assignAdversaryNodes(decoder) }, "pbft.validators")
	runStep(func() error { return s.resolveFaults(decoder.HasProblem) }, "pbft.validators")
	runStep(s.resolveEclipses, "adversaries", "pbft.validators")
	runStep(s.assignHashrateShares, "adversaries", "mining.hashrate")
	runStep(s.selectObserver, "adversaries", "faults", "trace.observer")
	if decoder.HasProblem("network.latency.round_trip") {
		// The layout is then not built, and would be the step that reports a missing unit.
		runStep(func() error { return config.WrapKeyError("network.latency", s.Network.CheckDelayUnit(s.Graph, s.Seed)) },
			"network.latency.unit")
	}

	// Each of these depends on all earlier steps.
	finalSteps := []func() error{
		func() error { return s.migrateFormat(decoder.DocumentPath(), decoder.IsKeySet) },
		s.buildLayout,
		func() error { return s.validateUnusedLinkProperties(decoder.IsKeySet) },
		func() error { return s.resolveWorkload(decoder.IsKeySet) },
		s.resolveCommitteeTiming,
		s.resolveProtocol,
		s.validateWorkloadUnderProtocol,
		s.validateFaultsUnderProtocol,
		s.validateAdversariesUnderProtocol,
		func() error { return s.resolveDefense(decoder.IsKeySet) },
		func() error { return s.resolveTrust(decoder.IsKeySet) },
	}
	if !isStored {
		finalSteps = append(finalSteps, s.validateRunnable)
	}
	for _, step := range finalSteps {
		if decoder.Err() == nil {
			runStep(step)
		}
	}
	s.unusedKeyNotes = s.listUnusedKeyNotes()
}

// validateRunnable has the checks that a new run must pass and that do not apply to a stored one, such as limits on resources.
// It needs the resolved scenario.
func (s *Scenario) validateRunnable() error {
	if err := s.validateRunLength(); err != nil {
		return err
	}
	return s.validateMemory()
}

func (s *Scenario) validateListLengths() error {
	validateLength := func(key string, length, maxLength int) error {
		if length > maxLength {
			return config.Errorf(key, "has %d entries, which exceeds the limit of %d", length, maxLength)
		}
		return nil
	}
	return errors.Join(
		validateLength("adversaries", len(s.Adversaries), maxAdversaries),
		validateLength("faults", len(s.Faults), maxFaults),
		validateLength("expect", len(s.Expect), maxExpectations),
	)
}

// validateSelectionCost limits the work of drawing nodes, which takes one pass over all nodes for each adversary and fault.
func (s *Scenario) validateSelectionCost() error {
	selectionCount := len(s.Adversaries) + len(s.Faults)
	if selectionCount*s.Nodes > config.MaxSelectedNodes {
		return config.Errorf("nodes", "%d nodes times %d adversaries and faults exceeds the limit of %d",
			s.Nodes, selectionCount, config.MaxSelectedNodes)
	}
	return nil
}

// resolveSelection checks that the nodes that selection names exist, or replaces its count by nodes drawn from pools.
// A pool is used only after the earlier ones are exhausted. purpose keys the random draw.
func (s *Scenario) resolveSelection(selection *units.Selection, purpose string, pools ...[]units.Node) error {
	if named := selection.Nodes; len(named) > 0 {
		if highest := named[len(named)-1]; int(highest) >= s.Nodes {
			return fmt.Errorf("there is no %s; the %d nodes are n0 to n%d", highest, s.Nodes, s.Nodes-1)
		}
		return nil
	}

	var candidates []units.Node
	for _, pool := range pools {
		start := len(candidates)
		candidates = append(candidates, pool...)
		keyed.Shuffle(keyed.New(s.Seed, "selection").For(purpose).Stream(), candidates[start:])
	}
	if selection.Count > len(candidates) {
		return fmt.Errorf("requests %d nodes, but only %d are available", selection.Count, len(candidates))
	}
	*selection = units.SelectNodes(candidates[:selection.Count]...)
	return nil
}
