package orchestrator

import (
	"fmt"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// BuildDefenseNotes returns a note for each reason why a run's recall does not measure the detector: the observer did not receive
// the whole best chain, or that chain is too short to be scored. chainScorer must have observed the final best chain, and
// observerTipID is the observer's tip at endTime, when the run of s stopped.
func BuildDefenseNotes(s *scenario.Scenario, chainScorer *analysis.ChainScorer, observerTipID string, endTime units.Time) []string {
	var notes []string
	chainHeight := int64(len(chainScorer.BestChain))

	if observedHeight := chainScorer.FindForkHeight(observerTipID); observedHeight < chainHeight-analysis.ConvergenceDepth {
		notes = append(notes, fmt.Sprintf("the defense observed only the first %d of the best chain's %d blocks on %s (trace.observer): %s",
			observedHeight, chainHeight, s.Trace.Observer, describeObserverLag(s, chainScorer, endTime)))
	}
	if firstScoredHeight := int64(s.Defense.FirstScoredHeight()); chainHeight < firstScoredHeight {
		notes = append(notes, fmt.Sprintf(
			"the defense scored no operator: with a defense.window of %d, scoring starts at height %d, and the chain ended at height %d",
			s.Defense.WindowBlocks, firstScoredHeight, chainHeight))
	}
	return notes
}

// describeObserverLag returns the reason why the observer lacks the end of the final best chain, which must not be empty.
func describeObserverLag(s *scenario.Scenario, chainScorer *analysis.ChainScorer, endTime units.Time) string {
	observer := s.Trace.Observer.Nodes[0]
	tipMiner := chainScorer.GroundTruth.ResolveMiner(chainScorer.BestTip())
	lastInstant := endTime - 1

	degradingFaultKind := ""
	for _, fault := range s.Faults {
		scope, effect := fault.Value.Where(), fault.Value.Effect()
		affectsObserver, affectsMiner := scope.Nodes.Contains(observer), scope.Nodes.Contains(tipMiner)
		cutsInboundLinks := effect.Cut && netem.NewFrameFilter(fault.Value).MatchesLink(tipMiner, observer)
		switch {
		case !scope.IsActive(lastInstant):
		case effect.Down && affectsObserver:
			return "that node was down at the end of the run"
		case cutsInboundLinks && affectsObserver != affectsMiner && s.Layout.CoversAllPeers(fault.Value):
			return "a partition separated that node from the miner of the last block at the end of the run"
		case effect.Cut && !s.Layout.CoversAllPeers(fault.Value) && (affectsObserver || affectsMiner):
			degradingFaultKind = fault.Kind
		case (effect.Loss > 0 || effect.Stretch > 0 || effect.Delay > 0 || effect.Skew != 0) && (affectsObserver || affectsMiner):
			degradingFaultKind = fault.Kind
		}
	}
	for name, eclipse := range s.FilterAdversaries[adversary.Isolator]() {
		if eclipse.Common().Attacks(lastInstant) && eclipse.GetVictims().Contains(observer) {
			return fmt.Sprintf("that node was eclipsed by %s at the end of the run", name)
		}
	}

	linkDelay := s.Mining.ComputeHopDelay(s.Layout.ComputeDelayQuantile(0.5, 0), s.Layout.ComputeDelayQuantile(0.5, int(s.Mining.BlockSize)))
	switch {
	case chainScorer.IsBestTipWithheld():
		return "the chain ends in a private branch that was published as the run stopped"
	case degradingFaultKind != "":
		return fmt.Sprintf("a %s fault affected that node or the miner of the last block at the end of the run", degradingFaultKind)
	case linkDelay >= s.Mining.BlockTime:
		return fmt.Sprintf("the network cannot keep up, since a block takes %s on the slowest link and mining.block_time is %s",
			linkDelay, s.Mining.BlockTime)
	default:
		return "that node had not received or accepted the other blocks when the run stopped"
	}
}
