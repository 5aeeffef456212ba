package report

import (
	"math"

	"github.com/wavetank/wavetank/report/figure"
)

// adversaryColors is the palette for adversaries and flagged operators, in order of assignment.
var adversaryColors = []figure.Color{
	figure.Red, figure.Purple, figure.Amber, figure.Green, figure.Violet, figure.Brown, figure.Olive, figure.Pink,
}

// honestColor is the color of honest nodes.
const honestColor = figure.Blue

// ValueOrNaN returns *value, or NaN if value is nil. Charts treat NaN as undefined.
func ValueOrNaN(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}

func newSeries(label string, color figure.Color, style figure.Style) figure.Series {
	return figure.Series{Label: label, Color: color, Style: style}
}

// newPanel returns a panel with the given vertical axis and series. A heightPixels of 0 selects the default height.
func newPanel(yAxis figure.Axis, heightPixels float64, series ...figure.Series) figure.Panel {
	return figure.Panel{Y: yAxis, HeightPixels: heightPixels, Series: series}
}

// newSwatch returns the legend entry for the cells of a lane chart that have the given color.
func newSwatch(label string, color figure.Color) figure.LegendEntry {
	return figure.LegendEntry{Label: label, Color: color, Style: figure.StyleSwatch}
}

// newZeroBasedAxis returns an axis whose range includes 0.
func newZeroBasedAxis(label string) figure.Axis {
	return figure.Axis{Label: label, IncludedValues: []float64{0}}
}

// newCountAxis returns an axis with integer ticks whose range includes 0 and 1.
func newCountAxis(label string) figure.Axis {
	return figure.Axis{Label: label, IncludedValues: []float64{0, 1}, HasIntegerTicks: true}
}
