package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// runPageBuilder builds the page of a run from the rows up to endTime. The resulting page shares no memory with the
// collector, so it can be rendered while the collector receives more rows.
type runPageBuilder struct {
	page *Page

	collector *RunCollector
	scenario  *scenario.Scenario
	committee *committeeStats
	// chain is a shallow copy of the collector's scorer, in which BestChain is the best chain as known at endTime.
	chain *analysis.ChainScorer
	// colorIndexByAdversary is nil until the first figure needs a color.
	colorIndexByAdversary map[string]int

	endTime units.Time
	// axisUnit is the unit of every time axis.
	axisUnit timeUnit
	// hashrateEndTime is the time up to which the hashrate is known. It is endTime, except that it is 0 if the labels
	// are missing, and the time of the last stored hashrate change if the run was killed.
	hashrateEndTime units.Time

	// summary is nil unless the run has ended and is valid.
	summary *analysis.Summary
	// isRunning is true for the live page of a run in progress.
	isRunning bool
	// isKilled is true if the run directory has no summary, so that the last rows of each table may be missing.
	isKilled bool

	// miningAdversaryNames lists the mining adversaries. When the run has ended, those whose attack never began count as honest,
	// and are in unstartedMinerNames instead.
	miningAdversaryNames, unstartedMinerNames []string
	// hasEnded is true if endTime is the time at which the run stopped.
	hasEnded bool
	// freshIdentityAdversaryNames lists the mining adversaries that use a new operator name for each block.
	freshIdentityAdversaryNames []string
}

// BuildFinalPage returns the page of a run whose rows the collector has received. It reads the manifest, the scenario
// text and the summary from the run directory.
func (c *RunCollector) BuildFinalPage(directory string) (*Page, error) {
	manifest, err := trace.ReadManifest(directory)
	if err != nil {
		return nil, err
	}
	scenarioYAML, err := os.ReadFile(filepath.Join(directory, trace.ScenarioFile))
	if err != nil {
		return nil, err
	}
	summary, err := readSummary(directory, manifest.Completed)
	if err != nil {
		return nil, err
	}

	var builder *runPageBuilder
	if summary == nil {
		builder = c.newKilledRunPageBuilder()
	} else {
		builder = c.newEndedRunPageBuilder(summary, manifest.Completed)
	}
	if summary != nil && manifest.Completed {
		builder.fillValidRunPage(summary)
	} else {
		builder.fillInvalidRunPage(summary)
	}

	page := builder.page
	page.ScenarioYAML = string(scenarioYAML)
	if c.areLabelsMissing {
		page.MissingDataNote = "the directory has no labels.jsonl, so no figure shows hashrate, attack phases or profit; " +
			"the adversaries are identified from its scenario"
		page.addFinding("Note: %s.", page.MissingDataNote)
	}

	program := fmt.Sprintf("wavetank %s on the %s engine and the %s clock", manifest.Build, manifest.Engine, manifest.Clock)
	page.addProvenance("Run by", program)
	return page, nil
}

// readSummary reads the summary in a run directory. If the file does not exist and isRunCompleted is false, it returns
// nil and no error.
func readSummary(directory string, isRunCompleted bool) (*analysis.Summary, error) {
	var summary analysis.Summary
	err := trace.ReadJSON(filepath.Join(directory, trace.SummaryFile), &summary)
	switch {
	case err == nil:
		return &summary, nil
	case !isRunCompleted && errors.Is(err, fs.ErrNotExist):
		return nil, nil
	default:
		return nil, err
	}
}

// newPageBuilder returns a builder whose page has only its kind, title and subtitle.
func (c *RunCollector) newPageBuilder(endTime units.Time, bestChain []*trace.Block) *runPageBuilder {
	chain := *c.chain
	chain.BestChain = bestChain

	builder := &runPageBuilder{
		page:      &Page{Kind: "run", Title: c.scenario.Name, Subtitle: formatRunSubtitle(c.scenario, endTime)},
		collector: c,
		scenario:  c.scenario,
		committee: &c.committee,
		chain:     &chain,
		endTime:   endTime,
		axisUnit:  selectTimeUnit(endTime),
	}
	if !c.areLabelsMissing {
		builder.hashrateEndTime = endTime
	}

	for _, name := range c.scenario.AdversaryNames() {
		miner, isMiner := c.scenario.Adversaries[name].Value.(adversary.Miner)
		if !isMiner {
			continue
		}
		builder.miningAdversaryNames = append(builder.miningAdversaryNames, name)
		if miner.Holds().Identities == "fresh" {
			builder.freshIdentityAdversaryNames = append(builder.freshIdentityAdversaryNames, name)
		}
	}
	return builder
}

// newEndedRunPageBuilder returns a builder for a valid or invalid run that has written its summary.
func (c *RunCollector) newEndedRunPageBuilder(summary *analysis.Summary, isRunCompleted bool) *runPageBuilder {
	bestChain := c.chain.BestChain
	if len(bestChain) == 0 && !isRunCompleted { // a run that lost its nodes has no final best chain
		bestChain = c.buildObserverChain()
	}
	endTime := max(analysis.TimeFromSeconds(summary.DurationSeconds), c.latestTime)
	builder := c.newPageBuilder(endTime, bestChain)
	builder.separateUnstartedAttacks()
	return builder
}

// separateUnstartedAttacks makes the page treat the nodes of the attacks that had not started by b.endTime as honest.
func (b *runPageBuilder) separateUnstartedAttacks() {
	b.hasEnded = true
	b.chain.GroundTruth.SetEndTime(b.endTime)

	var startedNames []string
	for _, name := range b.miningAdversaryNames {
		if b.lookupAdversary(name).StartTime() < b.endTime {
			startedNames = append(startedNames, name)
		} else {
			b.unstartedMinerNames = append(b.unstartedMinerNames, name)
		}
	}
	b.miningAdversaryNames = startedNames
}

// newKilledRunPageBuilder returns a builder for a run whose tables are truncated at different times.
//
// With mining, the page ends at the last tip change or the last block, whichever is earlier, because blocks after
// the last tip change would appear stale. The hashrate ends at its last stored change, because an attack whose
// end was not stored would appear to continue.
func (c *RunCollector) newKilledRunPageBuilder() *runPageBuilder {
	var endTime units.Time
	switch {
	case !c.scenario.HasMining():
		endTime = c.latestTime
	case len(c.tipChanges) > 0 && len(c.blocks) > 0:
		endTime = min(c.tipChanges[len(c.tipChanges)-1].At, c.blocks[len(c.blocks)-1].At)
	}

	var hashrateEndTime units.Time
	for _, changeTimes := range c.hashrateChangeTimesByGroup {
		lastChangeTime := changeTimes[len(changeTimes)-1]
		hashrateEndTime = max(hashrateEndTime, min(lastChangeTime, endTime))
	}

	builder := c.newPageBuilder(endTime, c.buildObserverChain())
	builder.isKilled = true
	builder.hashrateEndTime = hashrateEndTime
	return builder
}

func formatRunSubtitle(s *scenario.Scenario, endTime units.Time) string {
	parts := []string{FormatCount(s.Nodes, "node"), s.Consensus.Kind + " consensus"}
	if s.HasMining() {
		parts = append(parts, s.Mining.Difficulty.Kind+" difficulty")
	}
	if s.HasCommittee() {
		parts = append(parts, FormatCount(len(s.Validators()), "validator"))
	}
	if s.HasDefense() {
		parts = append(parts, s.Defense.Controller.Kind+" defense")
	}
	parts = append(parts, formatDuration(endTime)+" of virtual time", fmt.Sprint("seed ", s.Seed))
	return strings.Join(parts, " · ")
}

// addFiguresAndTables adds each figure and table for which the run has data. A build method returns nil, or a table
// without rows, if there are none.
func (b *runPageBuilder) addFiguresAndTables() {
	if b.endTime > 0 {
		b.page.AddFigures(
			b.buildThroughputFigure(),
			b.buildLatencyFigure(),
			b.buildResourceFigure(),
			b.buildDifficultyFigure(),
			b.buildProfitFigure(),
			b.buildFlagsFigure(),
			b.buildControllerFigure(),
			b.buildGovernanceFigure(),
			b.buildVerdictsFigure(),
			b.buildTrustFigure(),
			b.buildWaitsFigure(),
			b.buildChainFigure(),
			b.buildForksFigure(),
		)
	}
	b.page.AddFigures(b.buildPropagationFigure(), b.buildTopologyFigure())

	b.page.addTable(b.buildFlagTable())
	b.page.addTable(b.buildGovernanceTable())
	b.page.addTable(b.buildCommitteeChangeTable())
	b.page.addTable(b.buildFaultTable())
	b.page.addTable(b.buildPeerTable())
}

// isInvalidRun reports whether the run is invalid or was killed, so that the page must not show results.
func (b *runPageBuilder) isInvalidRun() bool {
	return b.summary == nil && !b.isRunning
}

// lookupAdversary returns the common settings of the adversary with the given name.
func (b *runPageBuilder) lookupAdversary(name string) *adversary.Base {
	return b.scenario.Adversaries[name].Value.Common()
}

// findMiningAdversary returns the name of the mining adversary that controls node, or honestGroup.
func (b *runPageBuilder) findMiningAdversary(node units.Node) string {
	return b.resolveAdversaryName(b.chain.GroundTruth.FindMiningLabel(node))
}

// findVotingAdversary returns the name of the adversary that controls the votes of node, or honestGroup.
func (b *runPageBuilder) findVotingAdversary(node units.Node) string {
	return b.resolveAdversaryName(b.chain.GroundTruth.FindVotingLabel(node))
}

// resolveAdversaryName returns the name in an adversary label, or honestGroup if label is nil or its attack never began.
func (b *runPageBuilder) resolveAdversaryName(label *trace.Label) string {
	if label == nil || (b.hasEnded && label.At >= b.endTime) {
		return honestGroup
	}
	return label.Name
}

// selectAdversaryColor returns the color of the adversary with the given name, or honestColor for honestGroup.
func (b *runPageBuilder) selectAdversaryColor(name string) figure.Color {
	if name == honestGroup {
		return honestColor
	}
	if b.colorIndexByAdversary == nil {
		b.colorIndexByAdversary = b.assignColorIndexes()
	}
	return adversaryColors[b.colorIndexByAdversary[name]%len(adversaryColors)]
}

// assignColorIndexes numbers the adversaries. Those that mine come first, so that the most common type of attack has the first color.
func (b *runPageBuilder) assignColorIndexes() map[string]int {
	indexByName := map[string]int{}
	for _, name := range slices.Concat(b.miningAdversaryNames, b.scenario.AdversaryNames()) {
		if _, isAssigned := indexByName[name]; !isAssigned {
			indexByName[name] = len(indexByName)
		}
	}
	return indexByName
}
