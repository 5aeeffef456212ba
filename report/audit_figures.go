package report

import (
	"fmt"
	"math"

	"github.com/wavetank/wavetank/audit"
	"github.com/wavetank/wavetank/report/figure"
)

// maxColoredOperatorCount is the maximum number of flagged operators that have a line in the activity figure or a
// highlight in the difficulty figure.
const maxColoredOperatorCount = 4

// describeOmittedOperators returns a caption sentence if more than maxColoredOperatorCount operators are flagged, and otherwise "".
func describeOmittedOperators(operators []*audit.OperatorResult) string {
	flaggedCount := len(listFlaggedOperators(operators))
	if flaggedCount <= maxColoredOperatorCount {
		return ""
	}
	return fmt.Sprintf(" Only %d of the %d flagged operators are shown.", maxColoredOperatorCount, flaggedCount)
}

// buildAdvantageFigure shows each operator's advantage with its confidence interval. It returns nil if none is defined.
func buildAdvantageFigure(operators []*audit.OperatorResult) *figure.Figure {
	const maxRowCount = 30

	chart := &figure.IntervalChart{X: newZeroBasedAxis("Reward per hash above a steady miner's (%)")}
	caption := "Over the whole list, with 95% intervals. A flag requires a significant gain by switching, in all or part of the list."
	for _, operator := range operators {
		if operator.AdvantagePercent == nil {
			continue
		}
		if len(chart.Rows) == maxRowCount {
			caption += fmt.Sprintf(" Only %d are shown: the flagged, and then the largest.", maxRowCount)
			break
		}

		legendEntry := selectOperatorLegendEntry(operator)
		chart.Legend = append(chart.Legend, legendEntry)
		chart.Rows = append(chart.Rows, figure.IntervalRow{
			Label:     operator.Name,
			Value:     *operator.AdvantagePercent,
			Low:       ValueOrNaN(operator.LowerBoundPercent),
			High:      ValueOrNaN(operator.UpperBoundPercent),
			ValueText: formatSignedPercent(operator.AdvantagePercent),
			Color:     legendEntry.Color,
		})
	}

	if len(chart.Rows) == 0 {
		return nil
	}
	return &figure.Figure{Name: "advantage", Title: "Advantage by operator", Caption: caption, IsHalfWidth: true, Chart: chart}
}

func selectOperatorLegendEntry(operator *audit.OperatorResult) figure.LegendEntry {
	switch {
	case operator.IsFlagged:
		return figure.LegendEntry{Label: "Flagged", Color: figure.Red, Style: figure.StyleDots}
	case operator.Verdict == audit.VerdictNotOperator:
		return figure.LegendEntry{Label: "Not one operator", Color: figure.Gray, Style: figure.StyleDots}
	default:
		return figure.LegendEntry{Label: "Not flagged", Color: figure.Blue, Style: figure.StyleDots}
	}
}

// buildActivityFigure plots the relative hashrate of the first evaluated operators by difficulty quintile.
// It returns nil if there are none.
func buildActivityFigure(operators []*audit.OperatorResult) *figure.Figure {
	const maxLineCount = 8

	panel := figure.Panel{Y: newZeroBasedAxis("Hashrate (its own mean = 1)")}
	flaggedLineCount := 0
	for _, operator := range operators {
		if len(panel.Series) == maxLineCount {
			break
		}
		if len(operator.HashrateByQuintile) == 0 || !operator.IsEvaluated() {
			continue
		}

		line := newSeries("Largest not flagged", figure.SkyBlue, figure.StyleLine)
		if operator.IsFlagged {
			if flaggedLineCount == maxColoredOperatorCount {
				continue
			}
			line = newSeries(operator.Name, adversaryColors[flaggedLineCount], figure.StyleLine)
			flaggedLineCount++
		}
		for i, hashrate := range operator.HashrateByQuintile {
			line.AddPoint(float64(i+1), hashrate)
		}
		panel.Series = append(panel.Series, line)
	}
	if len(panel.Series) == 0 {
		return nil
	}

	xAxis := figure.Axis{Label: "Difficulty quintile by time (1 = lowest)", HasIntegerTicks: true, IsTight: true}
	caption := "A steady miner's line is horizontal, apart from random variation. " +
		"An operator whose line falls to the right mines most at low difficulty."
	return &figure.Figure{
		Name:        "activity",
		Title:       "Hashrate against difficulty",
		Caption:     caption + describeOmittedOperators(operators),
		IsHalfWidth: true,
		Chart:       &figure.Plot{X: xAxis, Panels: []figure.Panel{panel}},
	}
}

// buildAuditDifficultyFigure plots the audited chain's difficulty and estimated hashrate by height. It returns nil if
// the result has no series.
func buildAuditDifficultyFigure(result *audit.Result) *figure.Figure {
	const panelHeightPixels = 130
	if len(result.Series) == 0 {
		return nil
	}

	difficulty := newSeries("", figure.Charcoal, figure.StyleLine)
	hashrate := newSeries("", figure.Blue, figure.StyleLine)
	for i, sample := range result.Series {
		x := float64(sample.Height)
		// Where the input omits a range of heights, NaN breaks the lines.
		followsGap := i > 0 && sample.Height-result.Series[i-1].Height > 2*int64(sample.BlockCount)
		if followsGap {
			difficulty.AddPoint(x, math.NaN())
			hashrate.AddPoint(x, math.NaN())
		}
		difficulty.AddPoint(x, sample.Difficulty)
		hashrate.AddPoint(x, ValueOrNaN(sample.Hashrate))
	}

	xAxis := figure.Axis{Label: "Height", IsTight: true, HasIntegerTicks: true}
	if result.FirstHeight == nil {
		xAxis.Label = "Block position in the input"
	}
	difficultyAxis := figure.Axis{Label: "Difficulty", AllowsLogScale: true}
	hashrateAxis := figure.Axis{Label: "Hashrate (difficulty per second)", IncludedValues: []float64{0}, AllowsLogScale: true}
	panels := []figure.Panel{
		newPanel(difficultyAxis, panelHeightPixels, difficulty),
		newPanel(hashrateAxis, panelHeightPixels, hashrate),
	}
	plot := &figure.Plot{X: xAxis, Panels: panels, Highlights: buildGainHighlights(result.Operators)}

	blocksPerPoint := result.Series[0].BlockCount
	standardErrorPercent := 100 / math.Sqrt(float64(max(blocksPerPoint, 1)))
	caption := fmt.Sprintf("Each point is the mean of %d blocks. Hashrate is estimated from their timestamps, "+
		"so it has a random error of about %.0f%%.", blocksPerPoint, standardErrorPercent)
	caption += describeOmittedOperators(result.Operators)
	return &figure.Figure{Name: "difficulty", Title: "Difficulty and hashrate", Caption: caption, Chart: plot}
}

// buildGainHighlights highlights the height intervals in which each of the first flagged operators gained.
// For a JSON file without those intervals, it highlights the ones in which they switched.
func buildGainHighlights(operators []*audit.OperatorResult) []figure.Highlight {
	flagged := listFlaggedOperators(operators)

	var highlights []figure.Highlight
	for i, operator := range flagged[:min(len(flagged), maxColoredOperatorCount)] {
		highlight := figure.Highlight{Label: operator.Name + " switches", Color: adversaryColors[i]}
		intervals := operator.SwitchingIntervals
		if len(operator.GainIntervals) > 0 {
			highlight.Label = operator.Name + " gains"
			intervals = operator.GainIntervals
		}
		for _, heights := range intervals {
			interval := figure.Interval{From: float64(heights.FromHeight), To: float64(heights.ToHeight)}
			highlight.Intervals = append(highlight.Intervals, interval)
		}
		highlights = append(highlights, highlight)
	}
	return highlights
}
