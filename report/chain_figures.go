package report

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/units"
)

const (
	// chainPanelHeightPixels is the height of each panel of the chain and forks figures.
	chainPanelHeightPixels = 115
	// maxIntervalPointCount is the maximum number of mean block intervals in the chain figure.
	maxIntervalPointCount = 90
)

// heightHistory records that a chain reached heights[i] at times[i]. Both slices are in ascending order.
type heightHistory struct {
	times   []units.Time
	heights []int64
}

// recordHeight appends an entry if height is a new maximum. A time before that of the previous entry is raised to it.
func (h *heightHistory) recordHeight(t units.Time, height int64) {
	if lastIndex := len(h.times) - 1; lastIndex >= 0 {
		if height <= h.heights[lastIndex] {
			return
		}
		t = max(t, h.times[lastIndex])
	}
	h.times = append(h.times, t)
	h.heights = append(h.heights, height)
}

// lookupHeight returns the greatest height that was reached at or before t, or 0.
func (h *heightHistory) lookupHeight(t units.Time) float64 {
	entryCount, _ := slices.BinarySearch(h.times, t+1)
	if entryCount == 0 {
		return 0
	}
	return float64(h.heights[entryCount-1])
}

// buildChainFigure plots the chain's height and its block interval. Under hybrid consensus it plots the finality lag
// instead of the height.
func (b *runPageBuilder) buildChainFigure() *figure.Figure {
	var mined, committed heightHistory
	for _, block := range b.chain.BestChain {
		mined.recordHeight(block.At, block.Height)
	}
	for _, round := range b.committee.rounds {
		if round.decision == roundAccepted {
			committed.recordHeight(round.decidedAt, round.height)
		}
	}

	if commits := b.collector.commits; commits != nil {
		committed = commits.heights
	} else if b.scenario.HasOutsideProtocol() {
		return nil
	}

	var heightPanel figure.Panel
	var caption string
	switch {
	case !b.scenario.HasMining():
		heightPanel = b.buildHeightPanel("Height committed (blocks)", committed.times, committed.lookupHeight)
	case b.scenario.HasCommittee() && !b.isKilled:
		// The mined and committed heights would overlap, which would hide a stall of the committee.
		heightPanel = b.buildFinalityLagPanel(&mined, &committed)
		caption = "The first panel is how far finality lags behind the best chain. "
	default:
		heightPanel = b.buildHeightPanel("Height of the best chain (blocks)", mined.times, mined.lookupHeight)
	}

	panels := []figure.Panel{heightPanel}
	switch {
	case b.scenario.HasMining() && len(mined.times) > 0:
		panels = append(panels, b.buildBlockIntervalPanel(mined.times))
		caption += "Intervals are measured in true time, not by header timestamps."
	case !b.scenario.HasMining() && len(committed.times) > 0:
		panels = append(panels, b.buildBlockIntervalPanel(committed.times))
		caption += "Intervals are from one commit to the next."
	}

	plot := b.buildTimePlot(panels...)
	return &figure.Figure{Name: "chain", Title: "Growth of the chain", Caption: caption, IsHalfWidth: true, Chart: plot}
}

// buildHeightPanel plots the step function getValue, which changes only at changeTimes, over the whole run.
func (b *runPageBuilder) buildHeightPanel(axisLabel string, changeTimes []units.Time, getValue func(units.Time) float64) figure.Panel {
	times := slices.Concat([]units.Time{0}, changeTimes, []units.Time{b.endTime})

	series := newSeries("", figure.Blue, figure.StyleSteps)
	series.X = make([]float64, 0, len(times))
	series.Y = make([]float64, 0, len(times))
	for _, t := range times {
		series.AddPoint(b.mapToTimeAxis(t), getValue(t))
	}
	return newPanel(newCountAxis(axisLabel), chainPanelHeightPixels, series)
}

func (b *runPageBuilder) buildFinalityLagPanel(mined, committed *heightHistory) figure.Panel {
	changeTimes := slices.Concat(mined.times, committed.times)
	slices.Sort(changeTimes)

	computeLag := func(t units.Time) float64 { return max(mined.lookupHeight(t)-committed.lookupHeight(t), 0) }
	return b.buildHeightPanel("Mined but not yet committed (blocks)", changeTimes, computeLag)
}

// buildBlockIntervalPanel plots the mean and the longest interval of each group of consecutive blockTimes, which must not be empty.
func (b *runPageBuilder) buildBlockIntervalPanel(blockTimes []units.Time) figure.Panel {
	typicalInterval := blockTimes[len(blockTimes)-1] / units.Time(len(blockTimes))
	if b.scenario.HasMining() {
		typicalInterval = b.scenario.Mining.BlockTime
	}
	intervalUnit := selectTimeUnit(typicalInterval)
	blocksPerPoint := len(blockTimes)/maxIntervalPointCount + 1

	intervals := newSeries("", figure.Charcoal, figure.StyleSteps)
	longestIntervals := newSeries(fmt.Sprint("Longest of ", blocksPerPoint), figure.SkyBlue, figure.StyleSteps)
	var groupStart units.Time
	var meanInterval, longestInterval float64
	addPoints := func() {
		intervals.AddPoint(b.mapToTimeAxis(groupStart), meanInterval)
		longestIntervals.AddPoint(b.mapToTimeAxis(groupStart), longestInterval)
	}
	addGroup := func(group []units.Time) {
		groupEnd := group[len(group)-1]
		meanInterval = intervalUnit.convertTime(groupEnd-groupStart) / float64(len(group))
		longestInterval = intervalUnit.convertTime(findLongestInterval(groupStart, group))
		addPoints()
		groupStart = groupEnd
	}
	for group := range slices.Chunk(blockTimes, blocksPerPoint) {
		addGroup(group)
	}
	// The time after the last block is only a lower bound on an interval, so it is drawn only if it is unusually long.
	if intervalUnit.convertTime(b.endTime-groupStart) > longestInterval {
		addGroup([]units.Time{b.endTime})
	}
	addPoints() // ends the last step

	panel := newPanel(newZeroBasedAxis("Block interval ("+intervalUnit.name+")"), chainPanelHeightPixels, intervals)
	if blocksPerPoint > 1 {
		panel.Y.AllowsLogScale = true
		panel.Y.Label += fmt.Sprint(", means of ", blocksPerPoint)
		panel.Series = append(panel.Series, longestIntervals)
	}

	if b.scenario.HasMining() {
		targetInterval := intervalUnit.convertTime(b.scenario.Mining.BlockTime)
		targetLine := newSeries("Target interval", figure.Gray, figure.StyleDashed)
		targetLine.AddPoint(0, targetInterval)
		targetLine.AddPoint(b.mapToTimeAxis(b.endTime), targetInterval)
		panel.Series = append(panel.Series, targetLine)
	}
	return panel
}

// findLongestInterval returns the maximum difference between consecutive elements of times, which are preceded by startTime.
func findLongestInterval(startTime units.Time, times []units.Time) (longest units.Time) {
	previous := startTime
	for _, t := range times {
		longest = max(longest, t-previous)
		previous = t
	}
	return longest
}

// buildForksFigure plots the cumulative number of stale blocks, and the depth of the honest nodes' reorgs.
func (b *runPageBuilder) buildForksFigure() *figure.Figure {
	if len(b.collector.blocks) == 0 {
		return nil
	}

	staleBlocks := newSeries("", figure.Charcoal, figure.StyleSteps)
	staleBlocks.AddPoint(0, 0)
	staleCount := 0.0
	for _, block := range b.collector.blocks {
		// Unless the run has completed, a block above the observer's tip may still be in flight.
		mayBeInFlight := b.summary == nil && block.Height > int64(len(b.chain.BestChain))
		if !b.chain.IsOnBestChain(block) && block.At <= b.endTime && !mayBeInFlight {
			staleCount++
			staleBlocks.AddPoint(b.mapToTimeAxis(block.At), staleCount)
		}
	}
	staleBlocks.AddPoint(b.mapToTimeAxis(b.endTime), staleCount)

	reorgDepths := newSeries("", figure.Blue, figure.StyleStems)
	for _, reorg := range b.collector.deepestReorgs {
		if reorg.At <= b.endTime {
			reorgDepths.AddPoint(b.mapToTimeAxis(reorg.At), float64(reorg.Count))
		}
	}

	caption := "A stale block was mined but is not on the best chain. A reorg removes blocks from an honest node's chain."
	if staleCount == 0 && len(b.collector.deepestReorgs) == 0 && b.summary != nil {
		caption = "There were no forks: every mined block is on the best chain."
	}
	plot := b.buildTimePlot(
		newPanel(newCountAxis("Stale blocks (cumulative)"), chainPanelHeightPixels, staleBlocks),
		newPanel(newCountAxis("Depth of reorgs (blocks)"), chainPanelHeightPixels, reorgDepths),
	)
	return &figure.Figure{Name: "forks", Title: "Forks", Caption: caption, IsHalfWidth: true, Chart: plot}
}
