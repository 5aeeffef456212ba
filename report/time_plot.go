package report

import (
	"slices"

	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/units"
)

// faultColors is the palette for fault kinds, in order of assignment. It has more entries than adversaryColors, so
// some remain after the adversaries' colors are excluded.
var faultColors = []figure.Color{
	figure.Charcoal, figure.Green, figure.SkyBlue, figure.Amber, figure.Purple,
	figure.Pink, figure.Olive, figure.Brown, figure.Violet, figure.Blue,
}

// mapToTimeAxis returns the value of t on the axis from buildTimeAxis.
func (b *runPageBuilder) mapToTimeAxis(t units.Time) float64 {
	return b.axisUnit.convertTime(t)
}

// buildTimeAxis returns a horizontal axis from time 0 to endTime.
func (b *runPageBuilder) buildTimeAxis() figure.Axis {
	return figure.Axis{
		Label:          "Virtual time (" + b.axisUnit.name + ")",
		IncludedValues: []float64{0, b.mapToTimeAxis(b.endTime)},
		IsTight:        true,
	}
}

// buildTimePlot returns a plot of panels over the whole run, with the faults highlighted.
func (b *runPageBuilder) buildTimePlot(panels ...figure.Panel) *figure.Plot {
	return &figure.Plot{X: b.buildTimeAxis(), Panels: panels, Highlights: b.buildFaultHighlights(b.mapToTimeAxis)}
}

// buildFaultHighlights returns one highlight for each kind of fault that started before endTime.
// mapToAxis converts a time to a value on the plot's horizontal axis.
func (b *runPageBuilder) buildFaultHighlights(mapToAxis func(units.Time) float64) []figure.Highlight {
	// A fault must not have the color of an adversary.
	palette := slices.Clone(faultColors)
	for _, name := range b.scenario.AdversaryNames() {
		adversaryColor := b.selectAdversaryColor(name)
		palette = slices.DeleteFunc(palette, func(color figure.Color) bool { return color == adversaryColor })
	}

	var highlights []figure.Highlight
	for _, fault := range b.scenario.Faults {
		scope := fault.Value.Where()
		if scope.At >= b.endTime {
			continue
		}

		label := fault.Kind + " fault"
		index := slices.IndexFunc(highlights, func(highlight figure.Highlight) bool { return highlight.Label == label })
		if index < 0 {
			index = len(highlights)
			highlights = append(highlights, figure.Highlight{Label: label, Color: palette[index%len(palette)]})
		}

		interval := figure.Interval{From: mapToAxis(scope.At), To: mapToAxis(min(scope.EndTime(), b.endTime))}
		highlights[index].Intervals = append(highlights[index].Intervals, interval)
	}
	return highlights
}

// buildAttackHighlight returns a highlight that shows the intervals of an adversary's attack, on the axis that mapToAxis defines.
func (b *runPageBuilder) buildAttackHighlight(
	adversaryName string, intervals units.Intervals, mapToAxis func(units.Time) float64,
) figure.Highlight {
	highlight := figure.Highlight{Label: adversaryName + ": attacking", Color: b.selectAdversaryColor(adversaryName)}
	for _, interval := range intervals {
		highlight.Intervals = append(highlight.Intervals, figure.Interval{From: mapToAxis(interval.From), To: mapToAxis(interval.Until)})
	}
	return highlight
}

// divideTimeRange returns the distinct boundaries of intervalCount equal intervals from 0 to endTime, including both ends.
func divideTimeRange(endTime units.Time, intervalCount int) []units.Time {
	boundaries := make([]units.Time, intervalCount+1)
	for i := range intervalCount {
		boundaries[i] = units.Time(float64(endTime) * float64(i) / float64(intervalCount))
	}
	boundaries[intervalCount] = endTime
	return slices.Compact(boundaries)
}
