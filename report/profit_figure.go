package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// profitIntervalCount is the number of equal intervals into which the profit figure divides an attack.
const profitIntervalCount = 300

// buildProfitFigure plots each mining adversary's cumulative reward per hash during its attack, relative to that of the honest miners.
func (b *runPageBuilder) buildProfitFigure() *figure.Figure {
	if len(b.miningAdversaryNames) == 0 || len(b.chain.BestChain) == 0 || b.collector.areLabelsMissing || b.isInvalidRun() {
		return nil
	}

	caption := "Each point covers the attack from its start, or from the end of a warmup. " +
		"The first 5% of that interval is omitted, because a few blocks dominate the ratio there."

	var series []figure.Series
	if b.scenario.HasDefense() {
		series = b.buildProfitSeries(", before penalties", figure.StyleDashed, nil)
		if b.isRunning {
			caption += " Penalties are counted when the run ends."
		} else {
			netSeries := b.buildProfitSeries(", after penalties", figure.StyleLine, b.collector.defense.ComputeNetReward)
			series = append(series, netSeries...)
			caption += " A penalty counts at the time of its block, regardless of when it was decided."
		}
	} else {
		series = b.buildProfitSeries("", figure.StyleLine, nil)
	}

	if !slices.ContainsFunc(series, func(s figure.Series) bool { return len(s.Y) > 0 }) {
		return nil // no attack was measured
	}

	hasUndefinedValue := func(s figure.Series) bool { return slices.ContainsFunc(s.Y, math.IsNaN) }
	if slices.ContainsFunc(series, hasUndefinedValue) {
		caption += " There is no line while the attacker has spent nothing, or the honest miners have earned nothing."
	}

	panel := figure.Panel{Y: newZeroBasedAxis("Reward per hash above the honest miners' (%)"), Series: series}
	return &figure.Figure{Name: "profit", Title: "Profit over time", Caption: caption, Chart: b.buildTimePlot(panel)}
}

// buildProfitSeries returns a series for each mining adversary, with its gain in percent since the start of its attack.
// computeReward returns the reward of a block. If it is nil, each block has a reward of 1.
func (b *runPageBuilder) buildProfitSeries(
	labelSuffix string, style figure.Style, computeReward func(*trace.Block) float64,
) []figure.Series {
	warmupEnd := analysis.NewWarmupScorer(b.chain, b.scenario.Warmup).FindEndTime()

	// Each list of intervals takes one pass over the chain, which the adversaries with that list share.
	listIntervals := func(adversaryIndex int) units.Intervals {
		return b.lookupAdversary(b.miningAdversaryNames[adversaryIndex]).ListIntervals().Clamp(warmupEnd, b.endTime)
	}
	indexesByIntervals := map[string][]int{}
	series := make([]figure.Series, len(b.miningAdversaryNames))
	for i, name := range b.miningAdversaryNames {
		series[i] = newSeries(name+labelSuffix, b.selectAdversaryColor(name), style)
		key := fmt.Sprint(listIntervals(i))
		indexesByIntervals[key] = append(indexesByIntervals[key], i)
	}

	for _, indexes := range indexesByIntervals {
		intervals := listIntervals(indexes[0])
		totalRewardByGroup := map[string]float64{}
		var previousTime units.Time
		for _, sampleTime := range listProfitSampleTimes(intervals) {
			for group, reward := range b.chain.SumRewards(intervals.Clamp(previousTime, sampleTime), computeReward) {
				totalRewardByGroup[group] += reward
			}
			elapsedIntervals := intervals.Clamp(0, sampleTime)
			for _, i := range indexes {
				gainPercent := b.chain.ComputeGainPercent(b.miningAdversaryNames[i], totalRewardByGroup, elapsedIntervals)
				series[i].AddPoint(b.mapToTimeAxis(sampleTime), ValueOrNaN(gainPercent))
			}
			previousTime = sampleTime
		}
	}
	return series
}

// listProfitSampleTimes returns evenly spaced times in the last 95% of the time that intervals span, or nil if there are none.
func listProfitSampleTimes(intervals units.Intervals) []units.Time {
	if len(intervals) == 0 {
		return nil
	}
	from, until := intervals[0].From, intervals[len(intervals)-1].Until
	sampleTimes := divideTimeRange(until-from, profitIntervalCount)
	for i := range sampleTimes {
		sampleTimes[i] += from
	}
	return sampleTimes[len(sampleTimes)/20:]
}
