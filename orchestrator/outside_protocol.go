package orchestrator

import (
	"fmt"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// newOutsideProtocolComponent returns the component of a protocol that another package has registered. It has the protocol's own
// tables, and derives the best chain, the height and the commit metrics from the nodes' commits.
func newOutsideProtocolComponent(env *componentEnv) (component, error) {
	s := env.scenario
	if !s.HasOutsideProtocol() {
		return component{}, nil
	}

	outside := component{tables: listTables(s.ProtocolSpec.Tables...)}
	if s.ProtocolSpec.NeverCommits {
		// The chain component would report an empty chain as converged, with one long block interval.
		outside.updateSummary = func(summary *analysis.Summary, _ units.Time) { summary.Chain = analysis.ChainMetrics{} }
		return outside, nil
	}

	committers := s.Members()
	if len(committers) == 0 {
		committers = units.ListFirstNodes(s.Nodes)
	}
	chain := newCommittedChain(committers)

	outside.derivers = []trace.Agent{chain}
	outside.updateProgress = func(progress *Progress) { progress.Height = chain.getHeight() }
	outside.checkPeriod = newStallCondition(s, chain)
	outside.updateSummary = func(summary *analysis.Summary, endTime units.Time) {
		summary.Commits = analysis.ComputeCommitMetrics(env.checker.CollectFirstCommits(), summary.MeasurementStart(), endTime)
		chain.setChainMetrics(summary, env.checker.FaultyValidators(), endTime)
	}
	return outside, nil
}

// newStallCondition returns the condition that fails a run of s whose chain has stopped growing.
//
// An overrun is not enough: the expected duration assumes one height per period, but a correct protocol may take a whole progress
// timeout for each, or wait for a fault to end. So the chain must also have been idle for maxOverrunFactor progress timeouts and for
// its recovery timeout, unless the run exceeds the limits on its length.
func newStallCondition(s *scenario.Scenario, chain *committedChain) haltCondition {
	checkOverrun := newOverrunCondition(s)
	return func(now units.Time) *haltReason {
		if !isOverrun(s, now) {
			return nil
		}
		if now/s.Period >= scenario.MaxPeriods || now >= maxVirtualTime {
			return checkOverrun(now)
		}

		lastCommitTime := chain.getLastCommitTime()
		idleStart := max(lastCommitTime, findLastFaultEnd(s, now))
		idleTime := now - idleStart
		recoveryTimeout := s.ProtocolSpec.ComputeRecoveryTimeout(idleStart - lastCommitTime)
		if idleTime/maxOverrunFactor < s.ProtocolSpec.ProgressTimeout || idleTime < recoveryTimeout {
			return nil
		}
		message := fmt.Sprintf("stalled: %s not reached after %s; the protocol %s has been at height %d since %s",
			s.Duration, now, s.Consensus.Kind, chain.getHeight(), lastCommitTime)
		return &haltReason{status: analysis.StatusFailed, message: message}
	}
}

// findLastFaultEnd returns the latest end time among the temporary faults of s that have started by now, or 0 if there is none.
func findLastFaultEnd(s *scenario.Scenario, now units.Time) units.Time {
	var lastEndTime units.Time
	for _, fault := range s.Faults {
		scope := fault.Value.Where()
		if scope.At <= now && scope.EndTime() != units.Never {
			lastEndTime = max(lastEndTime, scope.EndTime())
		}
	}
	return lastEndTime
}
