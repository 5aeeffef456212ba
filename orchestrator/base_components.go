package orchestrator

// This file has the components that apply to every scenario.

import (
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

var (
	networkTables = listTables(&trace.Event{}, &trace.Label{})
	chainTables   = listTables(&trace.BestChainBlock{})
	safetyTables  = listTables(&trace.Proposal{}, &trace.Commit{})
)

// newNetworkComponent returns the tables of events, labels and frames.
func newNetworkComponent(env *componentEnv) (component, error) {
	network := component{tables: networkTables}
	if env.scenario.Trace.Messages {
		network.tables = append(listTables(&trace.Message{}), networkTables...)
	}
	return network, nil
}

// newChainComponent returns the scorers of the warmup and of the best chain. It sets env.chainScorer.
func newChainComponent(env *componentEnv) (component, error) {
	chainScorer := analysis.NewChainScorer()
	warmupScorer := analysis.NewWarmupScorer(chainScorer, env.scenario.Warmup)
	env.chainScorer = chainScorer

	return component{
		tables: chainTables,
		observeRow: func(row trace.Row) {
			warmupScorer.Observe(row)
			chainScorer.Observe(row)
		},
		updateSummary: func(summary *analysis.Summary, endTime units.Time) {
			warmupScorer.Score(summary, endTime)
			chainScorer.Score(summary, endTime)
		},
	}, nil
}

// newSafetyComponent returns the safety checker, which fails the run if a property is violated. It sets env.checker.
func newSafetyComponent(env *componentEnv) (component, error) {
	checker := safety.NewChecker(newCheckerConfig(env.scenario))
	env.checker = checker

	updateSummary := func(summary *analysis.Summary, endTime units.Time) {
		summary.Safety = *checker.Finish(endTime)
		if violations := summary.Safety.FirstViolations; len(violations) > 0 && summary.Status != analysis.StatusInvalid {
			summary.DowngradeStatus(analysis.StatusFailed, violations[0].String())
		}
		if caveat := summary.Safety.Caveat; caveat != "" {
			summary.Notes = append(summary.Notes, caveat)
		}
	}
	return component{tables: safetyTables, observeRow: checker.Observe, updateSummary: updateSummary}, nil
}
