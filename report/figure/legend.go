package figure

import "slices"

// Style selects how a series and its legend symbol are drawn.
type Style int

const (
	// StyleLine connects consecutive points with a solid line.
	StyleLine Style = iota
	// StyleDashed connects consecutive points with a dashed line.
	StyleDashed
	// StyleSteps is a step function: each Y value extends to the next X value.
	StyleSteps
	// StyleDots draws a dot at each point.
	StyleDots
	// StyleStems draws a dot at each point, with a vertical line from y = 0.
	StyleStems
	// StyleArea fills the region between [Series.LowerY] and [Series.Y].
	StyleArea
	// StyleSwatch is a filled rectangle. It is for legend entries only.
	StyleSwatch
)

// LegendEntry is a label with the color and style of its symbol. An entry with an empty label is not drawn.
type LegendEntry struct {
	Label string
	Color Color
	Style Style
}

// legendSymbolWidth is the width of the symbol that precedes each label, in pixels.
const legendSymbolWidth = 16

// drawLegend appends the distinct labeled entries to the canvas, wrapped over as many lines as they need.
func (c *canvas) drawLegend(entries []LegendEntry) {
	const labelGap, entryGap, gapBelow = 5, 16, 6

	left := 0.0
	for i, entry := range entries {
		if entry.Label == "" || slices.Contains(entries[:i], entry) {
			continue
		}

		label := truncateText(entry.Label, c.width-legendSymbolWidth-labelGap)
		entryWidth := legendSymbolWidth + labelGap + measureText(label)
		if left > 0 && left+entryWidth > c.width {
			left = 0
			c.height += lineHeight
		}

		centerY := c.height + lineHeight/2
		c.drawLegendSymbol(entry, left, centerY)
		c.drawText(left+legendSymbolWidth+labelGap, centerY, anchorStart, Charcoal, label)
		left += entryWidth + entryGap
	}

	if left > 0 {
		c.height += lineHeight + gapBelow
	}
}

func (c *canvas) drawLegendSymbol(entry LegendEntry, left, centerY float64) {
	const dotDiameter, swatchHalfHeight = 8, 6

	right := left + legendSymbolWidth
	top, bottom := centerY-swatchHalfHeight, centerY+swatchHalfHeight
	switch entry.Style {
	case StyleDots, StyleStems:
		c.drawDots([]point{{x: left + legendSymbolWidth/2, y: centerY}}, entry.Color, dotDiameter)
	case StyleArea:
		c.fillRectangle(left, top, right, bottom, entry.Color.Tint(areaOpacity))
	case StyleSwatch:
		c.fillRectangle(left, top, right, bottom, entry.Color)
	default:
		line := appendSegment(nil, left, centerY, right, centerY)
		c.addPath(path{points: line, color: entry.Color, strokeWidth: 2, isDashed: entry.Style == StyleDashed})
	}
}
