package figure

import "cmp"

// Plot is a vertical stack of panels that share a horizontal axis.
type Plot struct {
	X      Axis
	Panels []Panel
	// Highlights are drawn behind the series of every panel, and as strips above the first panel.
	Highlights []Highlight
}

// Panel is a group of series that share a vertical axis.
type Panel struct {
	Y Axis
	// HeightPixels is the height of the data area. 0 selects the default of 170.
	HeightPixels float64
	Series       []Series
}

// Highlight is a labeled set of intervals of the horizontal axis, in ascending order.
type Highlight struct {
	Label     string
	Color     Color
	Intervals []Interval
}

// Interval is a range of values on an axis.
type Interval struct{ From, To float64 }

const (
	defaultPanelHeight = 170
	// highlightStripTint is the tint strength of a highlight's strip and of its legend symbol.
	highlightStripTint = 0.6
)

func (p Panel) resolveHeight() float64 {
	return cmp.Or(p.HeightPixels, defaultPanelHeight)
}

// buildVerticalScale returns a scale that covers the panel's series. The caller sets lowPixel and highPixel.
func (p Panel) buildVerticalScale() *scale {
	const tickSpacing = 28

	var datasets [][]float64
	for _, series := range p.Series {
		datasets = append(datasets, series.Y, series.LowerY)
	}
	return p.Y.buildScale(p.resolveHeight()/tickSpacing, datasets...)
}

func (p *Plot) drawOn(c *canvas) {
	const tickLabelPadding, panelGap, axisLabelGap = 8, 14, 10
	c.drawLegend(p.collectLegend())

	var xDatasets [][]float64
	yScales := make([]*scale, len(p.Panels))
	axisLeft := 0.0
	for i, panel := range p.Panels {
		for _, series := range panel.Series {
			xDatasets = append(xDatasets, series.X)
		}
		yScales[i] = panel.buildVerticalScale()
		axisLeft = max(axisLeft, yScales[i].measureWidestTickLabel()+tickLabelPadding)
	}
	xScale := p.X.buildHorizontalScale(axisLeft, c.width-edgePadding, xDatasets...)

	for i, panel := range p.Panels {
		yScale := yScales[i]
		if i > 0 {
			c.height += panelGap
		}
		c.drawText(0, c.height+lineHeight/2, anchorStart, Charcoal, yScale.label)
		if i == 0 {
			p.drawHighlightStrips(c, xScale)
		}

		yScale.highPixel = c.height + lineHeight + axisLabelGap
		yScale.lowPixel = yScale.highPixel + panel.resolveHeight()
		c.height = yScale.lowPixel

		p.drawPanelBackground(c, xScale, yScale)
		for _, series := range panel.Series {
			series.drawOn(c, xScale, yScale)
		}
	}

	c.drawHorizontalAxis(xScale)
}

// collectLegend returns an entry for each series, followed by an entry for each highlight.
func (p *Plot) collectLegend() []LegendEntry {
	var legend []LegendEntry
	for _, panel := range p.Panels {
		for _, series := range panel.Series {
			legend = append(legend, series.LegendEntry)
		}
	}
	for _, highlight := range p.Highlights {
		legend = append(legend, LegendEntry{Label: highlight.Label, Color: highlight.Color.Tint(highlightStripTint), Style: StyleSwatch})
	}
	return legend
}

// drawPanelBackground draws the gridlines, the tick labels and the highlights of one panel.
func (p *Plot) drawPanelBackground(c *canvas, xScale, yScale *scale) {
	const tickLabelGap, maxCoveredFraction, highlightOpacity = 6, 0.9, 0.12

	for _, tick := range yScale.ticks {
		y := yScale.toPixel(tick.value)
		c.drawLine(xScale.lowPixel, y, xScale.highPixel, y, tick.selectGridlineColor(), 1)
		c.drawText(xScale.lowPixel-tickLabelGap, y, anchorEnd, Gray, tick.label)
	}

	for _, highlight := range p.Highlights {
		// A highlight that covers almost the whole axis would only reduce contrast, so it is shown by its strip alone.
		rectangles, coveredFraction := highlight.buildRectangles(xScale, yScale.highPixel, yScale.lowPixel)
		if coveredFraction < maxCoveredFraction {
			c.addPath(path{points: rectangles, color: highlight.Color, opacity: highlightOpacity})
		}
	}
}

// drawHighlightStrips draws a separate strip for each highlight between the first panel and its axis label.
// The strips are needed because overlapping highlights blend their colors inside the panels.
func (p *Plot) drawHighlightStrips(c *canvas, xScale *scale) {
	const topOffset, bottomOffset, stripSpacing = 9, 14, 6

	for _, highlight := range p.Highlights {
		labelBottom := c.height + lineHeight
		rectangles, _ := highlight.buildRectangles(xScale, labelBottom+topOffset, labelBottom+bottomOffset)
		c.addPath(path{points: rectangles, color: highlight.Color.Tint(highlightStripTint)})
		c.height += stripSpacing
	}
}

// buildRectangles returns a rectangle from top to bottom for each interval, and the fraction of xScale that the intervals cover.
func (h Highlight) buildRectangles(xScale *scale, top, bottom float64) (rectangles []point, coveredFraction float64) {
	const minWidth = 1.5 // keeps very short intervals visible

	coveredWidth := 0.0
	coveredRight := xScale.lowPixel
	for _, interval := range h.Intervals {
		left, right := xScale.toClampedPixel(interval.From), xScale.toClampedPixel(interval.To)
		rectangles = appendRectangle(rectangles, left, top, max(right, left+minWidth), bottom)
		coveredWidth += max(right-max(left, coveredRight), 0)
		coveredRight = max(coveredRight, right)
	}
	return rectangles, coveredWidth / (xScale.highPixel - xScale.lowPixel)
}
