package report

import (
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// RunSnapshot contains the current metrics of a run.
type RunSnapshot struct {
	orchestrator.Progress

	// MinedBlockCount includes stale blocks.
	MinedBlockCount int
	// TipDifficulty is the difficulty of the observer's tip, or nil before its first block.
	TipDifficulty *float64

	AcceptedRoundCount, RejectedRoundCount, TimedOutRoundCount int
	// CommittedHeight is the greatest height of an accepted round, or that a registered protocol has committed.
	CommittedHeight int64

	// IsolatedNodeCount is the number of nodes that are currently crashed or partitioned off.
	IsolatedNodeCount int
	// FlaggedOperatorCount is the number of operators that are currently flagged or confirmed.
	FlaggedOperatorCount int
	// TrustScoreByNode contains the latest score of each validator that has one.
	TrustScoreByNode map[units.Node]float64
}

// TakeSnapshot returns the current metrics. The collector must have received the run's rows up to progress.
func (c *RunCollector) TakeSnapshot(progress orchestrator.Progress) RunSnapshot {
	snapshot := RunSnapshot{Progress: progress, MinedBlockCount: len(c.blocks), TrustScoreByNode: map[units.Node]float64{}}

	if len(c.tipChanges) > 0 {
		tipID := c.tipChanges[len(c.tipChanges)-1].ID
		if tip := c.chain.LookupBlock(tipID); tip != nil {
			snapshot.TipDifficulty = &tip.Difficulty
		}
	}

	if c.commits != nil {
		snapshot.CommittedHeight = progress.Height
	}
	for _, round := range c.committee.rounds {
		switch round.decision {
		case roundAccepted:
			snapshot.AcceptedRoundCount++
			snapshot.CommittedHeight = max(snapshot.CommittedHeight, round.height)
		case roundRejected:
			snapshot.RejectedRoundCount++
		case roundTimedOut:
			snapshot.TimedOutRoundCount++
		}
	}

	for node := range units.Node(c.scenario.Nodes) {
		if isNodeIsolated(c.scenario, node, progress.Now) {
			snapshot.IsolatedNodeCount++
		}
	}
	for _, interval := range c.buildFlagIntervals() {
		if interval.until == units.Never {
			snapshot.FlaggedOperatorCount++
		}
	}
	for _, validator := range c.committee.validators {
		if validator.latestTrustScore != nil {
			snapshot.TrustScoreByNode[validator.node] = validator.latestTrustScore.Score
		}
	}
	return snapshot
}

// isNodeIsolated reports whether a fault of the scenario s has node crashed or partitioned off at time t, in either direction.
func isNodeIsolated(s *scenario.Scenario, node units.Node, t units.Time) bool {
	for _, fault := range s.Faults {
		scope, effect := fault.Value.Where(), fault.Value.Effect()
		if scope.IsActive(t) && scope.Nodes.Contains(node) && (effect.Down || (effect.Cut && s.Layout.CoversAllPeers(fault.Value))) {
			return true
		}
	}
	return false
}

// BuildLivePage returns the page of a run in progress. The collector must have received the run's rows up to progress.
func (c *RunCollector) BuildLivePage(progress orchestrator.Progress) *Page {
	builder := c.newPageBuilder(progress.Now, c.buildObserverChain())
	builder.isRunning = true

	page := builder.page
	page.Status = "running"
	page.Severity = SeverityNeutral
	page.IsLive = true
	page.ProgressFraction = &progress.Fraction

	if progress.Now == 0 {
		page.Verdict = "The run is starting. Figures appear after its first " + formatDuration(c.scenario.Period) + " of virtual time."
	} else {
		page.Verdict = fmt.Sprintf("%d%% of %s done.", int(100*progress.Fraction), c.scenario.Duration)
	}
	page.Caveat = "These results are preliminary: the run may still fail or become invalid."
	if c.scenario.HasMining() {
		page.Caveat += fmt.Sprintf(" The best chain is that of the observer, %s.", c.scenario.Trace.Observer)
	}

	builder.summarizeActiveFaults()
	builder.addLiveMetrics(c.TakeSnapshot(progress))
	builder.addFiguresAndTables()
	return page
}

func (b *runPageBuilder) summarizeActiveFaults() {
	var descriptions []string
	for _, fault := range b.scenario.Faults {
		if fault.Value.Where().IsActive(b.endTime) {
			descriptions = append(descriptions, fmt.Sprintf("%s of %s", fault.Kind, netem.NewFrameFilter(fault.Value).DescribeTarget()))
		}
	}
	if len(descriptions) > 0 {
		b.page.addFinding("Active faults: %s.", strings.Join(descriptions, "; "))
	}
}

func (b *runPageBuilder) addLiveMetrics(snapshot RunSnapshot) {
	b.page.addKeyMetric("Virtual time", formatDuration(snapshot.Now), "since the start")
	b.page.addKeyMetric("Peers", fmt.Sprint(b.scenario.Nodes), fmt.Sprintf("%d crashed or partitioned off", snapshot.IsolatedNodeCount))
	if b.scenario.HasMining() {
		b.page.addKeyMetric("Height", fmt.Sprint(snapshot.Height), FormatCount(snapshot.MinedBlockCount, "block")+" mined")
	}
	if b.scenario.HasCommittee() {
		b.page.addKeyMetric("Committed", fmt.Sprint(snapshot.CommittedHeight), "heights in "+FormatCount(len(b.committee.rounds), "round"))
	}
	if b.collector.commits != nil {
		b.page.addKeyMetric("Committed", fmt.Sprint(snapshot.CommittedHeight), "heights")
	}
	if b.scenario.HasDefense() {
		b.page.addKeyMetric("Flagged", fmt.Sprint(snapshot.FlaggedOperatorCount), "operators currently flagged")
	}
}
