package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// maxOperatorLaneCount is the maximum number of operators with a lane each. With more, each miner group has one lane.
const maxOperatorLaneCount = 24

// flagLaneKey identifies a lane of the flags figure.
type flagLaneKey struct {
	group string
	// operator is empty in a lane for the whole group.
	operator string
}

// compareFlagLanes orders lanes by descending group name, which puts the honest miners last, and then by operator.
// Shorter operator names come first, so that n2 precedes n10.
func compareFlagLanes(a, b flagLaneKey) int {
	return cmp.Or(
		cmp.Compare(b.group, a.group),
		cmp.Compare(len(a.operator), len(b.operator)),
		cmp.Compare(a.operator, b.operator),
	)
}

// mapOperatorsToGroups returns the true miner group of each operator name in the blocks and the flags.
func (b *runPageBuilder) mapOperatorsToGroups() map[string]string {
	groupByOperator := map[string]string{}
	addOperator := func(block *trace.Block) {
		if _, ok := groupByOperator[block.Miner]; !ok {
			groupByOperator[block.Miner] = b.resolveBlockGroup(block)
		}
	}

	for _, block := range b.collector.blocks {
		addOperator(block)
	}
	for _, flag := range b.collector.defense.Flags { // a killed run may have stored a flag but none of the operator's blocks
		addOperator(&trace.Block{Miner: flag.Operator})
	}
	return groupByOperator
}

// resolveBlockGroup returns the miner group that found block. If the block has a synthetic operator name and its label is
// missing, the result names every adversary with fresh identities, because honest miners never use synthetic names.
func (b *runPageBuilder) resolveBlockGroup(block *trace.Block) string {
	if node := b.chain.GroundTruth.ResolveMiner(block); node != units.NoNode {
		return b.findMiningAdversary(node)
	}
	return cmp.Or(strings.Join(b.freshIdentityAdversaryNames, " or "), "unknown")
}

// buildFlagsFigure shows the intervals in which each operator was flagged or confirmed.
func (b *runPageBuilder) buildFlagsFigure() *figure.Figure {
	if !b.scenario.HasDefense() || len(b.collector.blocks) == 0 {
		return nil
	}
	intervalsByLane, isGrouped := b.assignFlagLanes()
	if len(intervalsByLane) == 0 {
		return nil
	}

	colorByFlagKind := map[string]figure.Color{trace.FlagRaised: figure.Amber, trace.FlagConfirmed: figure.Charcoal}
	chart := &figure.LaneChart{
		X: b.buildTimeAxis(),
		Legend: []figure.LegendEntry{
			newSwatch("Not flagged", figure.LaneBackground),
			newSwatch("Flagged: penalty held", colorByFlagKind[trace.FlagRaised]),
			newSwatch("Confirmed: penalty forfeited", colorByFlagKind[trace.FlagConfirmed]),
		},
	}
	for _, key := range slices.SortedFunc(maps.Keys(intervalsByLane), compareFlagLanes) {
		lane := figure.Lane{Label: key.operator + " " + formatGroundTruth(key.group), LabelColor: b.selectAdversaryColor(key.group)}
		for _, interval := range intervalsByLane[key] {
			lane.AddCell(b.mapToTimeAxis(interval.from), b.mapToTimeAxis(min(interval.until, b.endTime)), colorByFlagKind[interval.kind])
		}
		chart.Lanes = append(chart.Lanes, lane)
	}

	caption := "When each operator was flagged. The attacker names are ground truth, which the defense cannot observe."
	if isGrouped {
		caption = "When any operator of each group was flagged. The groups are ground truth, which the defense cannot observe."
	}
	return &figure.Figure{Name: "flags", Title: "Flags", Caption: caption, Chart: chart}
}

// assignFlagLanes returns the lanes of the flags figure with their intervals. isGrouped is true if there is one lane per
// miner group instead of one per operator. Adversaries without a flag have empty lanes, so that missed attacks are visible.
func (b *runPageBuilder) assignFlagLanes() (intervalsByLane map[flagLaneKey][]flagInterval, isGrouped bool) {
	groupByOperator := b.mapOperatorsToGroups()
	intervals := b.collector.buildFlagIntervals()

	intervalsByLane = map[flagLaneKey][]flagInterval{}
	for _, name := range b.miningAdversaryNames {
		for _, node := range b.lookupAdversary(name).Nodes.Nodes {
			if groupByOperator[node.String()] == name {
				intervalsByLane[flagLaneKey{group: name, operator: node.String()}] = nil
			}
		}
	}
	for _, interval := range intervals {
		key := flagLaneKey{group: groupByOperator[interval.operator], operator: interval.operator}
		intervalsByLane[key] = append(intervalsByLane[key], interval)
	}

	isGrouped = len(intervalsByLane) > maxOperatorLaneCount
	if isGrouped {
		clear(intervalsByLane)
		for _, interval := range intervals {
			key := flagLaneKey{group: groupByOperator[interval.operator]}
			intervalsByLane[key] = append(intervalsByLane[key], interval)
		}
	}

	// An adversary has no lane yet if it was never flagged, and either the lanes are grouped or it uses synthetic names.
	hasLaneByGroup := map[string]bool{}
	for key := range intervalsByLane {
		hasLaneByGroup[key.group] = true
	}
	for _, group := range groupByOperator {
		if group != honestGroup && !hasLaneByGroup[group] {
			intervalsByLane[flagLaneKey{group: group}] = nil
		}
	}
	return intervalsByLane, isGrouped
}

// controllerParameter describes how the controller figure displays one of the defense's parameters.
type controllerParameter struct {
	axisLabel string
	// constantFormat is the caption sentence that replaces the panel if the parameter never changes.
	constantFormat string
	getValue       func(*trace.DefenseStep) float64
}

var controllerParameters = []controllerParameter{
	{
		axisLabel:      "Theta: the score above which an operator may be flagged",
		constantFormat: " Theta stays at %.4g.",
		getValue:       func(step *trace.DefenseStep) float64 { return step.Theta },
	},
	{
		axisLabel:      "Alpha: the false discovery rate (%)",
		constantFormat: " Alpha stays at %.4g%%.",
		getValue:       func(step *trace.DefenseStep) float64 { return 100 * step.Alpha },
	},
	{
		axisLabel:      "Cooldown (blocks)",
		constantFormat: " The cooldown stays at %.0f blocks.",
		getValue:       func(step *trace.DefenseStep) float64 { return float64(step.Cooldown) },
	},
}

// buildControllerFigure plots each defense parameter that changed, and the penalties that were held and forfeited.
func (b *runPageBuilder) buildControllerFigure() *figure.Figure {
	if len(b.collector.defense.Steps) == 0 {
		return nil
	}

	caption := fmt.Sprintf("The parameters that the %s controller set at each step, and the resulting penalties.",
		b.scenario.Defense.Controller.Kind)
	if b.scenario.Defense.Govern {
		caption = "The active parameters, which only the miners' votes change, and the resulting penalties."
	}

	var panels []figure.Panel
	for _, parameter := range controllerParameters {
		series := b.buildDefenseStepSeries("", figure.Blue, parameter.getValue)
		if slices.Min(series.Y) == slices.Max(series.Y) {
			caption += fmt.Sprintf(parameter.constantFormat, series.Y[0])
		} else {
			panels = append(panels, newPanel(figure.Axis{Label: parameter.axisLabel}, 80, series))
		}
	}

	getHeld := func(step *trace.DefenseStep) float64 { return step.Frozen }
	getForfeited := func(step *trace.DefenseStep) float64 { return step.Forfeited }
	held := b.buildDefenseStepSeries("Held under a flag", figure.Amber, getHeld)
	forfeited := b.buildDefenseStepSeries("Forfeited so far", figure.Charcoal, getForfeited)
	panels = append(panels, newPanel(newCountAxis("Ledger (block rewards)"), 110, held, forfeited))

	return &figure.Figure{Name: "controller", Title: "Controller and ledger", Caption: caption, Chart: b.buildTimePlot(panels...)}
}

// buildDefenseStepSeries returns a step function of getValue over the defense's steps.
func (b *runPageBuilder) buildDefenseStepSeries(label string, color figure.Color, getValue func(*trace.DefenseStep) float64) figure.Series {
	series := newSeries(label, color, figure.StyleSteps)
	for _, step := range b.collector.defense.Steps {
		series.AddPoint(b.mapToTimeAxis(step.At), getValue(step))
	}
	return series
}
