package report

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/units"
)

// bucketsPerOctave makes each bucket of a delayHistogram about 1% wider than the previous one.
const bucketsPerOctave = 64

// delayHistogram counts propagation delays in logarithmic buckets. The key of a delay is bucketsPerOctave * log2(delay),
// rounded to an integer.
type delayHistogram map[int]int64

// recordArrival counts the delay from the mining of a block to arrivalTime. It ignores an unknown block, a block that
// receiver mined itself, and a block of a mining attack, which may have been withheld.
func (h delayHistogram) recordArrival(chain *analysis.ChainScorer, blockID string, receiver units.Node, arrivalTime units.Time) {
	block := chain.LookupBlock(blockID)
	if block == nil {
		return
	}
	miner := chain.GroundTruth.ResolveHonestMiner(block)
	if miner == receiver || miner == units.NoNode {
		return
	}

	delay := max(arrivalTime-block.At, 1)
	bucket := int(math.Round(bucketsPerOctave * math.Log2(float64(delay))))
	h[bucket]++
}

// buildCDFSeries returns the cumulative distribution of the delays, in percent over seconds.
func (h delayHistogram) buildCDFSeries(label string) figure.Series {
	var totalCount int64
	for _, count := range h {
		totalCount += count
	}

	cdf := newSeries(label, figure.Blue, figure.StyleSteps)
	var cumulativeCount int64
	for i, bucket := range slices.Sorted(maps.Keys(h)) {
		delaySeconds := math.Exp2(float64(bucket)/bucketsPerOctave) / float64(units.Second)
		if i == 0 {
			cdf.AddPoint(delaySeconds, 0)
		}
		cumulativeCount += h[bucket]
		cdf.AddPoint(delaySeconds, 100*float64(cumulativeCount)/float64(totalCount))
	}
	return cdf
}

// buildPropagationFigure plots the distribution of the propagation delays of honest blocks. It covers all nodes if the
// scenario sets trace.arrivals, and otherwise only the observer.
func (b *runPageBuilder) buildPropagationFigure() *figure.Figure {
	delays := b.collector.arrivalDelays
	label := "All nodes"
	caption := "How long honest miners' blocks took to reach each other node."
	if !b.scenario.Trace.Arrivals {
		delays = delayHistogram{}
		for _, tip := range b.collector.tipChanges {
			delays.recordArrival(b.chain, tip.ID, tip.Node, tip.At)
		}
		label = "At the observer"
		caption = fmt.Sprintf("How long honest miners' blocks took to become the tip of the observer, %s. "+
			"With trace.arrivals, the curve covers all nodes.", b.scenario.Trace.Observer)
	}
	if len(delays) == 0 {
		return nil
	}

	yAxis := figure.Axis{Label: "Cumulative share of arrivals (%)", IncludedValues: []float64{0, 100}}
	panel := newPanel(yAxis, 200, delays.buildCDFSeries(label))
	if b.summary != nil && b.summary.Chain.PropagationP50Seconds != nil {
		percentiles := newSeries("All nodes: median and 90th percentile", figure.Charcoal, figure.StyleDots)
		percentiles.AddPoint(*b.summary.Chain.PropagationP50Seconds, 50)
		percentiles.AddPoint(ValueOrNaN(b.summary.Chain.PropagationP90Seconds), 90)
		panel.Series = append(panel.Series, percentiles)
	}

	xAxis := newZeroBasedAxis("Delay (seconds)")
	xAxis.AllowsLogScale = true
	plot := &figure.Plot{X: xAxis, Panels: []figure.Panel{panel}}
	return &figure.Figure{Name: "propagation", Title: "Block propagation", Caption: caption, IsHalfWidth: true, Chart: plot}
}
