package figure

// IntervalChart compares labeled values on one horizontal axis. Each value is a dot on a bar that shows its interval.
type IntervalChart struct {
	X      Axis
	Legend []LegendEntry
	Rows   []IntervalRow
}

// IntervalRow is a row of an [IntervalChart].
type IntervalRow struct {
	Label string
	// Value is the position of the dot, and Low and High are the ends of the bar. NaN omits the dot or the bar.
	Value, Low, High float64
	// ValueText is the formatted value, which is drawn at the right edge.
	ValueText string
	Color     Color
}

// intervalLayout is the geometry of the rows of an [IntervalChart], in pixels.
type intervalLayout struct {
	axisLeft, axisRight float64
	rowHeight           float64
	// barOffset is the vertical distance from a row's text to its bar.
	barOffset float64
}

// computeRowLayout puts each bar between its label and its value text. If that leaves too little of canvasWidth
// for the axis, it puts each bar on a separate line below the text.
func (chart *IntervalChart) computeRowLayout(canvasWidth float64) intervalLayout {
	const textGap, minAxisWidthFraction = 14, 0.45

	var labelWidth, valueTextWidth float64
	for _, row := range chart.Rows {
		labelWidth = max(labelWidth, measureText(row.Label))
		valueTextWidth = max(valueTextWidth, measureText(row.ValueText))
	}

	axisLeft := labelWidth + textGap
	axisRight := canvasWidth - valueTextWidth - textGap
	if axisRight-axisLeft < minAxisWidthFraction*canvasWidth {
		textHeight := float64(lineHeight)
		return intervalLayout{
			axisLeft:  edgePadding,
			axisRight: canvasWidth - edgePadding,
			rowHeight: 2 * textHeight,
			barOffset: textHeight * 0.85,
		}
	}
	return intervalLayout{axisLeft: axisLeft, axisRight: axisRight, rowHeight: 20}
}

func (chart *IntervalChart) drawOn(c *canvas) {
	const textOffset, minTextGap, axisGap, barWidth, dotDiameter = 10, 10, 4, 2, 8
	c.drawLegend(chart.Legend)

	var values []float64
	for _, row := range chart.Rows {
		values = append(values, row.Value, row.Low, row.High)
	}
	layout := chart.computeRowLayout(c.width)
	xScale := chart.X.buildHorizontalScale(layout.axisLeft, layout.axisRight, values)

	top := c.height
	c.height += layout.rowHeight*float64(len(chart.Rows)) + axisGap
	for _, tick := range xScale.ticks {
		x := xScale.toPixel(tick.value)
		c.drawLine(x, top, x, c.height, tick.selectGridlineColor(), 1)
	}

	for i, row := range chart.Rows {
		textY := top + layout.rowHeight*float64(i) + textOffset
		maxLabelWidth := c.width - measureText(row.ValueText) - minTextGap
		c.drawText(0, textY, anchorStart, Charcoal, truncateText(row.Label, maxLabelWidth))
		c.drawText(c.width, textY, anchorEnd, Gray, row.ValueText)

		barY := textY + layout.barOffset
		if isFinite(row.Low) && isFinite(row.High) {
			c.drawLine(xScale.toPixel(row.Low), barY, xScale.toPixel(row.High), barY, row.Color, barWidth)
		}
		if x := xScale.toPixel(row.Value); isFinite(x) {
			c.drawDots([]point{{x: x, y: barY}}, row.Color, dotDiameter)
		}
	}

	c.drawHorizontalAxis(xScale)
}
