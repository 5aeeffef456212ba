package orchestrator

import (
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// newWorkloadComponent returns the component of a scenario with transactions. Without them it has no tables either, so the digest
// of such a run does not depend on this component.
func newWorkloadComponent(env *componentEnv) (component, error) {
	s := env.scenario
	if !s.Workload.IsEnabled() {
		return component{}, nil
	}

	tracker := &workloadTracker{
		componentEnv:    env,
		scorer:          analysis.NewWorkloadScorer(s.Workload, s.Seed),
		commits:         newCommittedChain(nil),
		proposerByBlock: map[string]units.Node{},
	}
	return component{
		tables:        listTables(&trace.BlockBody{}, &trace.Load{}),
		derivers:      []trace.Agent{tracker},
		updateSummary: tracker.updateSummary,
	}, nil
}

// workloadTracker is the deriver of the load table, and computes the workload section of the summary.
type workloadTracker struct {
	*componentEnv
	scorer *analysis.WorkloadScorer
	// commits contains any node's first commits, because the load table cannot depend on who is honest.
	commits *committedChain
	// proposerByBlock contains the last validator that proposed each block.
	proposerByBlock map[string]units.Node
}

// Observe implements [trace.Agent].
func (w *workloadTracker) Observe(row trace.Row) {
	w.scorer.Observe(row)
	w.commits.Observe(row)
	if proposal, ok := row.(*trace.Proposal); ok {
		w.proposerByBlock[proposal.Block] = proposal.Node
	}
}

// Step implements [trace.Agent]. It does nothing, because the chain is known only at the end of the run.
func (*workloadTracker) Step(units.Time, trace.AgentOutput) {}

// Finish implements [Finisher]. It emits the load table.
func (w *workloadTracker) Finish(_ units.Time, output trace.AgentOutput) {
	w.scorer.EmitLoadRows(w.listConfirmations(w.commits.firstCommits), output.Emit)
}

func (w *workloadTracker) updateSummary(summary *analysis.Summary, endTime units.Time) {
	chain := w.listConfirmations(w.checker.CollectFirstCommits())
	w.scorer.Score(summary, chain, endTime)

	startTime := summary.MeasurementStart()
	countByProposer := map[units.Node]int64{}
	for _, confirmation := range chain {
		if confirmation.At > startTime {
			countByProposer[w.proposerByBlock[confirmation.Block]] += w.scorer.CountTransactions(confirmation.Block)
		}
	}
	setProposerUtilization(summary, w.scenario, countByProposer, endTime-startTime)
}

// listConfirmations returns the blocks of firstCommits or, if the protocol never commits, those of the final best chain.
func (w *workloadTracker) listConfirmations(firstCommits []*trace.Commit) (chain []analysis.Confirmation) {
	if w.scenario.ProtocolSpec.NeverCommits {
		for _, block := range w.chainScorer.BestChain {
			chain = append(chain, analysis.Confirmation{At: block.At, Block: block.ID})
		}
		return chain
	}

	for _, commit := range firstCommits {
		chain = append(chain, analysis.Confirmation{At: commit.At, Block: commit.Block})
	}
	return chain
}
