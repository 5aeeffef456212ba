package report

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/report/figure"
)

const (
	// saturatedShare is the utilization from which a resource counts as saturated. A proposer's uplink never reaches 1, because it is
	// idle while the votes travel.
	saturatedShare = 0.7
	// minDrawnShare is the utilization that some resource must reach for the figure to be drawn.
	minDrawnShare = 0.01
)

// computeBlockFill returns the mean share of a block's capacity that was used after the warmup, and whether there is such a block.
func (b *runPageBuilder) computeBlockFill() (share float64, ok bool) {
	loads := b.listMeasuredLoads()
	var transactionCount int64
	for _, load := range loads {
		transactionCount += load.Count
	}
	return float64(transactionCount) / float64(int64(len(loads))*b.scenario.Workload.Capacity), len(loads) > 0
}

// summarizeBottleneck names the resource that is saturated or, if none is, states that the blocks are full.
func (b *runPageBuilder) summarizeBottleneck() {
	const fullBlockShare = 0.95
	uses := b.summary.Utilization.ListUses()
	blockFill, hasBlocks := b.computeBlockFill()
	capacityKey := "workload.batch_size"
	if b.scenario.HasMining() {
		capacityKey = "mining.block_size"
	}

	switch {
	case len(uses) > 0 && uses[0].Share >= saturatedShare:
		b.page.addFinding("The busiest resource was the %s, which worked for %.0f%% of the time.", uses[0].Label, 100*uses[0].Share)
	case hasBlocks && blockFill >= fullBlockShare:
		b.page.addFinding("The blocks were full, and no resource worked for %.0f%% of the time, so a higher %s may raise the throughput.",
			100*saturatedShare, capacityKey)
	}
}

// buildResourceFigure shows the utilization of each resource as a bar.
func (b *runPageBuilder) buildResourceFigure() *figure.Figure {
	if b.summary == nil {
		return nil
	}
	uses := b.summary.Utilization.ListUses()
	if blockFill, hasBlocks := b.computeBlockFill(); hasBlocks {
		uses = append(uses, analysis.ResourceUse{Label: "capacity of a block", Share: blockFill})
	}
	if !slices.ContainsFunc(uses, func(use analysis.ResourceUse) bool { return use.Share >= minDrawnShare }) {
		return nil
	}

	chart := &figure.LaneChart{X: figure.Axis{Label: "Utilization (%)", IncludedValues: []float64{0, 100}, IsTight: true}}
	for _, use := range uses {
		lane := figure.Lane{Label: fmt.Sprintf("%s: %.0f%%", use.Label, 100*use.Share), LabelColor: figure.Charcoal, HasGapBelow: true}
		color := figure.Blue
		if use.Share >= saturatedShare {
			color = figure.Red
		}
		lane.AddCell(0, 100*use.Share, color)
		chart.Lanes = append(chart.Lanes, lane)
	}
	caption := fmt.Sprintf("Each limited resource, at the node where it was busiest. Red marks %.0f%% or more.", 100*saturatedShare)
	return &figure.Figure{Name: "resources", Title: "Resources", Caption: caption, Chart: chart}
}
