package report

import (
	"slices"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// honestGroup is the name of the miner group of the honest miners, and the adversary name of an honest node.
const honestGroup = ""

// RunCollector accumulates the data for a run's page. It retains the blocks and the rounds, but only aggregates of
// the larger tables. It accepts rows in the order in which the run emits them, or table by table in the order of
// [LoadRunPage]. It is not safe for concurrent use.
type RunCollector struct {
	scenario *scenario.Scenario
	// latestTime is the greatest time of any block, tip change, event or round so far.
	latestTime units.Time

	chain      *analysis.ChainScorer
	defense    *analysis.DefenseScorer
	governance analysis.GovernanceScorer
	committee  committeeStats
	// commits is nil unless the run has a registered protocol that commits.
	commits *memberCommits

	blocks []*trace.Block
	// loads has a row for each height of a run with a workload, once that has ended.
	loads []*trace.Load
	// tipChanges are those of the observer node.
	tipChanges []*trace.TipChange
	// deepestReorgs contains the deepest reorg of an honest node in each period that had one.
	deepestReorgs []*trace.Event
	// hashrateChangeTimesByGroup contains the distinct times, in ascending order, at which each miner group's hashrate changed.
	hashrateChangeTimesByGroup map[string][]units.Time
	// arrivalDelays is empty unless the scenario sets trace.arrivals.
	arrivalDelays delayHistogram

	// areLabelsMissing is true if the directory of a run with mining has no labels file, so that no hashrate is known.
	areLabelsMissing bool
}

// NewRunCollector returns an empty collector for a run of the scenario s.
func NewRunCollector(s *scenario.Scenario) *RunCollector {
	// The adversary labels are derived from the scenario, because the stored ones may be missing or not yet written.
	chain := analysis.NewChainScorer()
	for _, label := range orchestrator.BuildAdversaryLabels(s) {
		chain.Observe(label)
	}

	return &RunCollector{
		scenario:                   s,
		chain:                      chain,
		defense:                    analysis.NewDefenseScorer(chain, s.Defense.Theta, float64(s.Defense.Alpha)),
		committee:                  newCommitteeStats(s),
		commits:                    newMemberCommits(s),
		hashrateChangeTimesByGroup: map[string][]units.Time{},
		arrivalDelays:              delayHistogram{},
	}
}

// Observe records a trace row or a label. It ignores the row types that the page does not use.
func (c *RunCollector) Observe(row trace.Row) {
	switch row := row.(type) {
	case *trace.Vote:
		c.committee.recordVote(row)
	case *trace.TrustScore:
		c.committee.recordTrustScore(row)
	case *trace.Round:
		c.committee.recordRound(row)
		c.latestTime = max(c.latestTime, row.At)
	case *trace.Commit:
		if c.commits != nil {
			c.commits.recordCommit(row)
			c.latestTime = max(c.latestTime, row.At)
		}
	case *trace.Load:
		c.loads = append(c.loads, row)
	case *trace.CommitteeChange:
		c.committee.recordChange(row)
	case *trace.Arrival:
		c.arrivalDelays.recordArrival(c.chain, row.Block, row.Node, row.At)
	case *trace.Block:
		c.chain.Observe(row)
		c.blocks = append(c.blocks, row)
		c.latestTime = max(c.latestTime, row.At)
	case *trace.BestChainBlock:
		c.chain.Observe(row)
	case *trace.TipChange:
		c.tipChanges = append(c.tipChanges, row)
		c.latestTime = max(c.latestTime, row.At)
	case *trace.Label:
		c.recordLabel(row)
	case *trace.Event:
		c.latestTime = max(c.latestTime, row.At)
		if row.Kind == trace.EventReorg && c.chain.GroundTruth.IsHonestUntil(row.Node, row.At+1) {
			c.recordReorg(row)
		}
	case *trace.Flag, *trace.DefenseStep, *trace.GovernanceEvent, *trace.Penalty:
		c.defense.Observe(row)
		c.governance.Observe(row)
	}
}

func (c *RunCollector) recordLabel(label *trace.Label) {
	if label.Kind == trace.LabelAdversary { // NewRunCollector has derived these from the scenario
		return
	}
	c.chain.Observe(label)

	if label.Kind == trace.LabelHashrate {
		group := c.chain.GroundTruth.MinerGroup(label.Node)
		changeTimes := c.hashrateChangeTimesByGroup[group]
		if len(changeTimes) == 0 || changeTimes[len(changeTimes)-1] < label.At {
			c.hashrateChangeTimesByGroup[group] = append(changeTimes, label.At)
		}
	}
}

// recordReorg keeps reorg if it is the first of its period or is deeper than the earlier ones of that period.
func (c *RunCollector) recordReorg(reorg *trace.Event) {
	period := c.scenario.Period
	lastIndex := len(c.deepestReorgs) - 1
	switch {
	case lastIndex < 0 || c.deepestReorgs[lastIndex].At/period != reorg.At/period:
		c.deepestReorgs = append(c.deepestReorgs, reorg)
	case reorg.Count > c.deepestReorgs[lastIndex].Count:
		c.deepestReorgs[lastIndex] = reorg
	}
}

// buildObserverChain returns the observer's best chain in ascending order of height. It substitutes for the final best
// chain while that is unknown.
func (c *RunCollector) buildObserverChain() []*trace.Block {
	var blocks []*trace.Block
	// The tables of a killed run are truncated at different times, so the last tip changes may refer to unknown blocks.
	for _, tip := range slices.Backward(c.tipChanges) {
		block := c.chain.LookupBlock(tip.ID)
		for block != nil && block.Height == tip.Height-int64(len(blocks)) {
			blocks = append(blocks, block)
			block = c.chain.LookupBlock(block.Parent)
		}
		if len(blocks) > 0 {
			break
		}
	}

	slices.Reverse(blocks)
	return blocks
}

// flagInterval is a time interval in which an operator was flagged or confirmed.
type flagInterval struct {
	operator string
	// kind is trace.FlagRaised or trace.FlagConfirmed.
	kind string
	// until is units.Never if the interval has not ended.
	from, until units.Time
}

// buildFlagIntervals returns the intervals of the flags that no reorg reverted, in order of their start.
func (c *RunCollector) buildFlagIntervals() []flagInterval {
	var intervals []flagInterval
	openIndexByOperator := map[string]int{}
	for _, flag := range c.defense.Flags {
		if index, ok := openIndexByOperator[flag.Operator]; ok {
			intervals[index].until = flag.At
			delete(openIndexByOperator, flag.Operator)
		}
		if flag.Kind == trace.FlagRaised || flag.Kind == trace.FlagConfirmed {
			openIndexByOperator[flag.Operator] = len(intervals)
			intervals = append(intervals, flagInterval{operator: flag.Operator, kind: flag.Kind, from: flag.At, until: units.Never})
		}
	}
	return intervals
}
