package report

import (
	"math"
	"slices"

	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/units"
)

// maxAttackPhaseCount is the maximum number of phases of an attack that are highlighted individually. With more,
// the attack intervals are highlighted instead.
const maxAttackPhaseCount = 80

// buildDifficultyFigure plots the best chain's difficulty and, if it is known, each miner group's hashrate.
func (b *runPageBuilder) buildDifficultyFigure() *figure.Figure {
	if len(b.chain.BestChain) == 0 {
		return nil
	}
	plot := b.buildTimePlot(b.buildDifficultyPanel())

	if b.hashrateEndTime == 0 {
		for _, name := range b.miningAdversaryNames {
			if intervals := b.lookupAdversary(name).ListIntervals().Clamp(0, b.endTime); len(intervals) > 0 {
				plot.Highlights = append(plot.Highlights, b.buildAttackHighlight(name, intervals, b.mapToTimeAxis))
			}
		}
		return &figure.Figure{Name: "difficulty", Title: "Difficulty", Caption: "The difficulty of the best chain.", Chart: plot}
	}

	plot.Panels = append(plot.Panels, b.buildHashratePanel())
	for _, name := range b.miningAdversaryNames {
		if highlight, hasStarted := b.buildAttackPhaseHighlight(name); hasStarted {
			plot.Highlights = append(plot.Highlights, highlight)
		}
	}

	caption := "Difficulty is that of the best chain. Hashrate is ground truth, which no node can observe."
	if b.isKilled {
		caption += " It ends at its last stored change."
	}
	return &figure.Figure{Name: "difficulty", Title: "Difficulty and hashrate", Caption: caption, Chart: plot}
}

// buildDifficultyPanel requires a non-empty best chain.
func (b *runPageBuilder) buildDifficultyPanel() figure.Panel {
	// A block's difficulty applies from the time at which its parent was found.
	difficulty := newSeries("", figure.Charcoal, figure.StyleSteps)
	var parentTime units.Time
	for _, block := range b.chain.BestChain {
		difficulty.AddPoint(b.mapToTimeAxis(parentTime), block.Difficulty)
		parentTime = block.At
	}
	tip := b.chain.BestChain[len(b.chain.BestChain)-1]
	difficulty.AddPoint(b.mapToTimeAxis(tip.At), tip.Difficulty)

	axis := figure.Axis{Label: "Difficulty (all miners = 1)", IncludedValues: []float64{0.95, 1.05}, AllowsLogScale: true}
	return newPanel(axis, 150, difficulty)
}

// buildAttackPhaseHighlight highlights the attack phases of a mining adversary: the parts of its attack intervals
// in which its hashrate is in the upper half of its range. If the hashrate is almost constant or there are too
// many phases, it highlights the whole attack. hasStarted is false if the attack starts at or after hashrateEndTime.
func (b *runPageBuilder) buildAttackPhaseHighlight(adversaryName string) (highlight figure.Highlight, hasStarted bool) {
	intervals := b.lookupAdversary(adversaryName).ListIntervals().Clamp(0, b.hashrateEndTime)
	if len(intervals) == 0 {
		return figure.Highlight{}, false
	}

	boundaries := b.listHashrateBoundaries(adversaryName)
	for _, interval := range intervals {
		boundaries = append(boundaries, interval.From, interval.Until)
	}
	slices.Sort(boundaries)
	boundaries = slices.Compact(boundaries)

	hashrates := b.computeMeanHashrates(adversaryName, boundaries)
	minHashrate, maxHashrate := math.Inf(1), math.Inf(-1)
	for i, hashrate := range hashrates {
		if intervals.Contains(boundaries[i]) {
			minHashrate, maxHashrate = min(minHashrate, hashrate), max(maxHashrate, hashrate)
		} else {
			hashrates[i] = math.Inf(-1) // honest mining is no attack phase
		}
	}
	phases := b.findIntervalsAbove((minHashrate+maxHashrate)/2, hashrates, boundaries)

	isAlmostConstant := minHashrate > 0.99*maxHashrate
	if isAlmostConstant || len(phases) == 0 || len(phases) > maxAttackPhaseCount {
		return b.buildAttackHighlight(adversaryName, intervals, b.mapToTimeAxis), true
	}
	return figure.Highlight{
		Label:     adversaryName + ": attacking at high hashrate",
		Color:     b.selectAdversaryColor(adversaryName),
		Intervals: phases,
	}, true
}

// findIntervalsAbove returns the maximal intervals of the time axis in which a step function exceeds threshold.
// The function has the value values[i] from boundaries[i] to boundaries[i+1].
func (b *runPageBuilder) findIntervalsAbove(threshold float64, values []float64, boundaries []units.Time) []figure.Interval {
	var intervals []figure.Interval
	for i, value := range values {
		if value <= threshold {
			continue
		}

		to := b.mapToTimeAxis(boundaries[i+1])
		if i > 0 && values[i-1] > threshold {
			intervals[len(intervals)-1].To = to
		} else {
			intervals = append(intervals, figure.Interval{From: b.mapToTimeAxis(boundaries[i]), To: to})
		}
	}
	return intervals
}
