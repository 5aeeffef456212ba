package redteam

import (
	"context"
	"fmt"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// honestGroup is the name of the honest miners' group in an [analysis.ChainScorer].
const honestGroup = ""

// attackOutcome is the result of one run of one attack.
type attackOutcome struct {
	// totals are those of the attack interval.
	totals analysis.RevenueTotals
	// score and duty are nil if undefined.
	score, duty *float64
}

// measureAttack runs runScenario on the memory engine, and returns the outcome for the mining adversary attackerName.
func measureAttack(ctx context.Context, runScenario *scenario.Scenario, attackerName string) (attackOutcome, error) {
	chainScorer := analysis.NewChainScorer()
	runOptions := orchestrator.Options{Engine: memory.NewLauncher(), SkipDigest: true, OnRow: chainScorer.Observe}
	summary, err := orchestrator.Run(ctx, runScenario, runOptions)
	if err != nil {
		return attackOutcome{}, err
	}
	if summary.Status == analysis.StatusInvalid {
		return attackOutcome{}, fmt.Errorf("the run on seed %d is invalid: %s", runScenario.Seed, summary.Reasons[0])
	}

	metrics := summary.Adversaries[attackerName]
	intervals := summary.ListMeasuredAttackIntervals(metrics)
	outcome := attackOutcome{
		totals: metrics.TotalsInAttack,
		duty:   analysis.ComputeRatio(*metrics.TotalsInAttack.Hashes, computeAvailableHashes(runScenario, attackerName, intervals)),
	}
	if metrics.ProfitInAttackPercent != nil && outcome.duty != nil {
		outcome.score = computeScore(chainScorer, metrics, attackerName, intervals)
	}
	return outcome, nil
}

// computeAvailableHashes returns the hashes that the scenario's crash and hashrate faults leave to the attacker in intervals.
func computeAvailableHashes(runScenario *scenario.Scenario, attackerName string, intervals units.Intervals) float64 {
	availableHashes := 0.0
	for _, nodeID := range getMiningKeys(runScenario, attackerName).Nodes.Nodes {
		for _, interval := range intervals {
			capacitySeconds := node.ComputeHashCapacitySeconds(runScenario.Layout.Faults(), nodeID, interval.From, interval.Until)
			availableHashes += float64(runScenario.HashrateShares[nodeID] * capacitySeconds)
		}
	}
	return availableHashes
}

// computeScore returns a low-variance estimate of the attacker's profit in percent, or nil if it is not finite.
// intervals are the measured parts of its attack intervals.
//
// The profit of one run has a sampling error of about four percentage points, which would dominate the search. The expected
// number of hashes for a block is proportional to its difficulty, so the score derives the advantage from the mean difficulty
// of the attacker's blocks and of the honest ones. Only the penalties are taken from the run's metrics.
func computeScore(
	chainScorer *analysis.ChainScorer, metrics *analysis.AdversaryMetrics, attackerName string, intervals units.Intervals,
) *float64 {
	blockCountByGroup := chainScorer.SumRewards(intervals, nil)
	workByGroup := chainScorer.SumRewards(intervals, func(block *trace.Block) float64 { return block.Difficulty })
	attackerBlocksPerWork := blockCountByGroup[attackerName] / workByGroup[attackerName]
	honestBlocksPerWork := blockCountByGroup[honestGroup] / workByGroup[honestGroup]

	// retainedShare is the share of its rewards that the attacker has after penalties.
	retainedShare := (100 + *metrics.ProfitInAttackPercent) / (100 + *metrics.AdvantageInAttackPercent)
	relativeRevenuePercent := float64(100 * retainedShare * attackerBlocksPerWork / honestBlocksPerWork)
	return trace.FiniteOrNil(relativeRevenuePercent - 100)
}
