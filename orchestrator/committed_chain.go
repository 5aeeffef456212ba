package orchestrator

import (
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// committedChain derives the final best chain of a run without mining, which has the first block that was committed at each height.
// Any node's commit counts, because the chain is part of the trace and so cannot depend on who is honest.
type committedChain struct {
	// firstCommits contains the first commit of each height, from height 1.
	firstCommits []*trace.Commit
	// heightByValidator is the height that each validator last committed. When the run stops, the crashed validators are deleted.
	heightByValidator map[units.Node]int64
}

func newCommittedChain(validators []units.Node) *committedChain {
	heightByValidator := map[units.Node]int64{}
	for _, validator := range validators {
		heightByValidator[validator] = 0
	}
	return &committedChain{heightByValidator: heightByValidator}
}

// getHeight returns the number of heights that any node has committed.
func (c *committedChain) getHeight() int64 { return int64(len(c.firstCommits)) }

// getLastCommitTime returns the time at which the chain reached its height, which is 0 for an empty chain.
func (c *committedChain) getLastCommitTime() units.Time {
	if len(c.firstCommits) == 0 {
		return 0
	}
	return c.firstCommits[len(c.firstCommits)-1].At
}

// Observe implements [trace.Agent].
func (c *committedChain) Observe(row trace.Row) {
	switch row := row.(type) {
	case *trace.Commit:
		c.heightByValidator[row.Node] = row.Height
		if row.Height == c.getHeight()+1 {
			c.firstCommits = append(c.firstCommits, row)
		}
	case *trace.NodeFinalState:
		if !row.Live {
			delete(c.heightByValidator, row.Node)
		}
	}
}

// Step implements [trace.Agent]. It does nothing, because the chain is emitted only by Finish.
func (*committedChain) Step(units.Time, trace.AgentOutput) {}

// Finish implements [Finisher]. It emits the best chain.
func (c *committedChain) Finish(_ units.Time, output trace.AgentOutput) {
	for _, commit := range c.firstCommits {
		output.Emit(&trace.BestChainBlock{Height: commit.Height, ID: commit.Block})
	}
}

// setChainMetrics overwrites the height, the block intervals and the convergence in summary.Chain. summary.Safety must be set.
func (c *committedChain) setChainMetrics(summary *analysis.Summary, faultyValidators units.Selection, endTime units.Time) {
	chainHeight := c.getHeight()
	summary.Chain.Height = chainHeight

	commitTimes := make([]units.Time, chainHeight)
	for i, commit := range c.firstCommits {
		commitTimes[i] = commit.At
	}
	summary.Chain.SetBlockIntervals(commitTimes, summary.MeasurementStart(), endTime)

	// Convergence is undefined if no validator is both live and honest.
	summary.Chain.Converged = nil
	isConverged := !summary.Safety.HasViolation(safety.PropertyAgreement)
	for validator, height := range c.heightByValidator {
		if !faultyValidators.Contains(validator) {
			isConverged = isConverged && height >= chainHeight-analysis.ConvergenceDepth
			summary.Chain.Converged = &isConverged
		}
	}
}
