package report

import (
	"fmt"
	"math"

	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const (
	// maxThroughputIntervalCount is the number of equal intervals in the throughput figure, unless that would leave fewer than
	// minHeightsPerInterval in each.
	maxThroughputIntervalCount = 60
	minHeightsPerInterval      = 4
	// latencyPointCount is the number of points of the latency distribution.
	latencyPointCount = 120
)

// summarizeWorkload adds the headline and the key metrics of a run with transactions.
func (b *runPageBuilder) summarizeWorkload() {
	metrics := b.summary.Workload
	if metrics.Throughput == nil {
		return
	}

	b.page.addFinding("Of %s transactions offered per second, %s were confirmed, with a median latency of %s.",
		formatRate(*metrics.OfferedRate), formatRate(*metrics.Throughput), formatSeconds(metrics.LatencyP50Seconds))
	b.summarizeBottleneck()
	b.page.addKeyMetric("Throughput", formatRate(*metrics.Throughput),
		fmt.Sprintf("transactions per second; %d pending at the end", *metrics.Backlog))
	b.page.addKeyMetric("Latency", formatSeconds(metrics.LatencyP50Seconds),
		"median; 99th percentile "+formatSeconds(metrics.LatencyP99Seconds))
}

// formatRate returns a number of transactions per second with at least four significant digits.
func formatRate(rate float64) string {
	if rate >= 1000 {
		return fmt.Sprintf("%.0f", rate)
	}
	return fmt.Sprintf("%.4g", rate)
}

// buildThroughputFigure plots the rate of confirmed transactions beside the offered rate, and the backlog.
func (b *runPageBuilder) buildThroughputFigure() *figure.Figure {
	loads := b.collector.loads
	if len(loads) == 0 {
		return nil
	}

	offeredRate := b.scenario.Workload.Rate
	confirmed := newSeries("Confirmed", figure.Blue, figure.StyleSteps)
	backlog := newSeries("", figure.Charcoal, figure.StyleLine)
	backlog.AddPoint(0, 0)
	intervalCount := min(max(len(loads)/minHeightsPerInterval, 1), maxThroughputIntervalCount)
	boundaries := divideTimeRange(b.endTime, intervalCount)
	var totalCount int64
	var rate float64
	for i, end := range boundaries[1:] {
		var count int64
		for ; len(loads) > 0 && loads[0].At <= end; loads = loads[1:] {
			count += loads[0].Count
		}
		totalCount += count
		rate = float64(count) / (end - boundaries[i]).Seconds()
		confirmed.AddPoint(b.mapToTimeAxis(boundaries[i]), rate)
		backlog.AddPoint(b.mapToTimeAxis(end), max(math.Floor(offeredRate*end.Seconds())-float64(totalCount), 0))
	}
	confirmed.AddPoint(b.mapToTimeAxis(b.endTime), rate) // ends the last step

	offered := newSeries("Offered", figure.Gray, figure.StyleDashed)
	offered.AddPoint(0, offeredRate)
	offered.AddPoint(b.mapToTimeAxis(b.endTime), offeredRate)

	plot := b.buildTimePlot(
		newPanel(newZeroBasedAxis("Transactions per second"), chainPanelHeightPixels, confirmed, offered),
		newPanel(newCountAxis("Backlog (transactions)"), chainPanelHeightPixels, backlog),
	)
	caption := fmt.Sprintf("Means over intervals of %s. A backlog that keeps growing means that the offered rate is above saturation.",
		formatDuration(boundaries[1]))
	return &figure.Figure{Name: "throughput", Title: "Throughput", Caption: caption, IsHalfWidth: true, Chart: plot}
}

// listMeasuredLoads returns the rows of the heights that were confirmed after the warmup.
func (b *runPageBuilder) listMeasuredLoads() []*trace.Load {
	if b.summary == nil {
		return nil
	}
	loads := b.collector.loads
	for len(loads) > 0 && loads[0].At <= b.summary.MeasurementStart() {
		loads = loads[1:]
	}
	return loads
}

// buildLatencyFigure plots the distribution of the latencies of the transactions that were confirmed after the warmup.
func (b *runPageBuilder) buildLatencyFigure() *figure.Figure {
	var loads []*trace.Load
	var maxLatency units.Time
	var totalCount int64
	for _, load := range b.listMeasuredLoads() {
		if load.MinLatency != nil && load.MedianLatency != nil && load.MaxLatency != nil {
			loads = append(loads, load)
			maxLatency = max(maxLatency, *load.MaxLatency)
			totalCount += load.Count
		}
	}
	if totalCount == 0 {
		return nil
	}

	unit := selectTimeUnit(maxLatency)
	distribution := newSeries("", figure.Blue, figure.StyleLine)
	for _, latency := range divideTimeRange(maxLatency, latencyPointCount) {
		var count float64
		for _, load := range loads {
			count += float64(load.Count) * estimateShareWithin(load, latency)
		}
		distribution.AddPoint(unit.convertTime(latency), 100*count/float64(totalCount))
	}

	percentiles := newSeries("Exact median and 99th percentile", figure.Charcoal, figure.StyleDots)
	unitsPerSecond := unit.convertTime(units.Second)
	percentiles.AddPoint(unitsPerSecond*ValueOrNaN(b.summary.Workload.LatencyP50Seconds), 50)
	percentiles.AddPoint(unitsPerSecond*ValueOrNaN(b.summary.Workload.LatencyP99Seconds), 99)

	yAxis := figure.Axis{Label: "Cumulative share of transactions (%)", IncludedValues: []float64{0, 100}}
	panel := newPanel(yAxis, 0, distribution, percentiles)
	plot := &figure.Plot{X: newZeroBasedAxis("Latency (" + unit.name + ")"), Panels: []figure.Panel{panel}}
	caption := "From submission to confirmation, without the pending transactions. The curve is interpolated within each block."
	return &figure.Figure{Name: "latency", Title: "Transaction latency", Caption: caption, IsHalfWidth: true, Chart: plot}
}

// estimateShareWithin returns the share of a block's transactions whose latency is at most latency. It interpolates linearly between
// the minimum, the median and the maximum.
func estimateShareWithin(load *trace.Load, latency units.Time) float64 {
	interpolate := func(low, high units.Time) float64 {
		if latency >= high {
			return 1
		}
		return float64(max(latency-low, 0)) / float64(max(high-low, 1))
	}
	return (interpolate(*load.MinLatency, *load.MedianLatency) + interpolate(*load.MedianLatency, *load.MaxLatency)) / 2
}
