package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/units"
)

// maxHashrateStepCount is the maximum number of hashrate changes of a miner group that are drawn individually. With more, the
// panel shows the range and the mean in each of this many equal intervals, because the steps would hide the other groups.
const maxHashrateStepCount = 600

// buildHashratePanel requires hashrateEndTime > 0.
func (b *runPageBuilder) buildHashratePanel() figure.Panel {
	panel := newPanel(newZeroBasedAxis("Hashrate (% of the network's at the start)"), 120)
	meanBoundaries := divideTimeRange(b.hashrateEndTime, maxHashrateStepCount)

	var meanLines []figure.Series
	for _, group := range append([]string{honestGroup}, b.miningAdversaryNames...) {
		label := cmp.Or(group, "Honest miners")
		boundaries := b.listHashrateBoundaries(group)
		if len(boundaries) <= maxHashrateStepCount {
			panel.Series = append(panel.Series, b.buildHashrateSteps(label, group, boundaries))
			continue
		}
		panel.Series = append(panel.Series, b.buildHashrateBand(label+", range", group, boundaries, meanBoundaries))
		meanLines = append(meanLines, b.buildHashrateSteps(label+", mean", group, meanBoundaries))
	}

	if len(meanLines) > 0 {
		// This is in the axis label because an exported figure has no caption.
		panel.Y.Label += ", " + formatDuration(b.hashrateEndTime/maxHashrateStepCount) + " means and ranges"
		panel.Series = append(panel.Series, meanLines...)
	}
	return panel
}

// buildHashrateSteps returns a line with the mean hashrate of group between each pair of consecutive boundaries.
func (b *runPageBuilder) buildHashrateSteps(label, group string, boundaries []units.Time) figure.Series {
	series := newSeries(label, b.selectAdversaryColor(group), figure.StyleSteps)
	hashrates := b.computeMeanHashrates(group, boundaries)
	for i, boundary := range boundaries { // the last boundary repeats the last hashrate, to end its step
		series.AddPoint(b.mapToTimeAxis(boundary), hashrates[min(i, len(hashrates)-1)])
	}
	return series
}

// buildHashrateBand returns an area from the minimum to the maximum hashrate of group between each pair of consecutive
// bandBoundaries. stepBoundaries is the result of listHashrateBoundaries.
func (b *runPageBuilder) buildHashrateBand(label, group string, stepBoundaries, bandBoundaries []units.Time) figure.Series {
	band := newSeries(label, b.selectAdversaryColor(group), figure.StyleArea)
	hashrates := b.computeMeanHashrates(group, stepBoundaries)
	for i := range len(bandBoundaries) - 1 {
		from, until := bandBoundaries[i], bandBoundaries[i+1]
		startedByFrom, _ := slices.BinarySearch(stepBoundaries, from+1)
		startedBeforeUntil, _ := slices.BinarySearch(stepBoundaries, until)
		overlapping := hashrates[startedByFrom-1 : startedBeforeUntil]

		for _, boundary := range []units.Time{from, until} {
			band.AddPoint(b.mapToTimeAxis(boundary), slices.Max(overlapping))
			band.LowerY = append(band.LowerY, slices.Min(overlapping))
		}
	}
	return band
}

// listHashrateBoundaries returns the times, from 0 to hashrateEndTime inclusive, between which the hashrate of group is constant.
func (b *runPageBuilder) listHashrateBoundaries(group string) []units.Time {
	boundaries := append([]units.Time{0, b.hashrateEndTime}, b.collector.hashrateChangeTimesByGroup[group]...)
	slices.Sort(boundaries)
	boundaries = slices.Compact(boundaries)
	return slices.DeleteFunc(boundaries, func(t units.Time) bool { return t > b.hashrateEndTime })
}

// computeMeanHashrates returns the mean hashrate of group between each pair of consecutive boundaries, as a percentage
// of the network's initial hashrate.
func (b *runPageBuilder) computeMeanHashrates(group string, boundaries []units.Time) []float64 {
	percentages := make([]float64, len(boundaries)-1)
	for i := range percentages {
		from, until := boundaries[i], boundaries[i+1]
		hashesSpent := b.chain.ComputeHashesSpent(group, until) - b.chain.ComputeHashesSpent(group, from)
		fraction := hashesSpent / (until - from).Seconds()
		percentages[i] = math.Round(fraction*1e6) / 1e4 // rounding removes the floating-point error of the subtraction
	}
	return percentages
}
