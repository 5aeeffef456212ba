package figure

import "math"

const (
	// lineHeight is the height of a line of text, in pixels.
	lineHeight = 18
	// baselineOffset is the distance from the vertical center of a line of text to its baseline, in pixels.
	baselineOffset = 0.35 * fontSize
	// canvasMargin is the width of the white border, in pixels. It separates text from the background of a dark page.
	canvasMargin = 4
	// edgePadding is the distance, in pixels, from the end of a horizontal axis to the edge of the canvas.
	edgePadding = 8
)

// canvas is a laid-out figure. Lengths are in CSS pixels, and the origin is the top left corner.
type canvas struct {
	width float64
	// height is the height of the content so far, and therefore the y coordinate at which the next element starts.
	height float64
	paths  []path
	// texts are rendered on top of all paths.
	texts []textElement
}

// point is a vertex of a path.
type point struct {
	x, y float64
	// startsSubpath is true if no line connects the previous point to this one.
	startsSubpath bool
}

// path is one or more polylines or polygons with a common style.
type path struct {
	points []point
	color  Color
	// strokeWidth is the line width in pixels. If it is 0, the path is filled instead of stroked.
	strokeWidth float64
	// opacity is at most 1. The zero value means opaque.
	opacity      float64
	isDashed     bool
	hasRoundCaps bool
}

// textAnchor selects which point of a text element is at its x coordinate. Its value is the number of
// half-widths of the text that are left of that point.
type textAnchor int

const (
	anchorStart textAnchor = iota
	anchorMiddle
	anchorEnd
)

// computeOffset returns the distance from the left edge of a text of width textWidth to its anchor point.
func (a textAnchor) computeOffset(textWidth float64) float64 {
	return textWidth * float64(a) / 2
}

// textElement is a single line of text.
type textElement struct {
	x, baselineY float64
	anchor       textAnchor
	color        Color
	text         string
}

// addMargin adds canvasMargin on all four sides, and rounds the height up to an integer.
func (c *canvas) addMargin() {
	c.width += 2 * canvasMargin
	c.height = math.Ceil(c.height + 2*canvasMargin)

	for _, p := range c.paths {
		for i := range p.points {
			p.points[i].x += canvasMargin
			p.points[i].y += canvasMargin
		}
	}
	for i := range c.texts {
		c.texts[i].x += canvasMargin
		c.texts[i].baselineY += canvasMargin
	}
}

// addPath adds p unless it is empty. The canvas takes ownership of p.points, which addMargin modifies in place.
func (c *canvas) addPath(p path) {
	if len(p.points) > 0 {
		c.paths = append(c.paths, p)
	}
}

// appendSegment appends the line from (x0, y0) to (x1, y1) to points, as a new subpath.
func appendSegment(points []point, x0, y0, x1, y1 float64) []point {
	return append(points, point{x: x0, y: y0, startsSubpath: true}, point{x: x1, y: y1})
}

// appendRectangle appends the four corners of a rectangle to points, as a new subpath.
func appendRectangle(points []point, left, top, right, bottom float64) []point {
	points = appendSegment(points, left, top, right, top)
	return append(points, point{x: right, y: bottom}, point{x: left, y: bottom})
}

func (c *canvas) drawLine(x0, y0, x1, y1 float64, color Color, strokeWidth float64) {
	c.addPath(path{points: appendSegment(nil, x0, y0, x1, y1), color: color, strokeWidth: strokeWidth})
}

func (c *canvas) fillRectangle(left, top, right, bottom float64, color Color) {
	c.addPath(path{points: appendRectangle(nil, left, top, right, bottom), color: color})
}

// drawDots draws a dot at each of centers. A dot is a zero-length line with round caps, so all dots fit in one path.
func (c *canvas) drawDots(centers []point, color Color, diameter float64) {
	points := make([]point, 0, 2*len(centers))
	for _, center := range centers {
		points = appendSegment(points, center.x, center.y, center.x, center.y)
	}
	c.addPath(path{points: points, color: color, strokeWidth: diameter, hasRoundCaps: true})
}

// drawText draws one line of text that is centered vertically on centerY. Text that would extend past an edge of
// the canvas is shifted horizontally, and text that is wider than the canvas is truncated.
func (c *canvas) drawText(x, centerY float64, anchor textAnchor, color Color, text string) {
	text = truncateText(text, c.width)
	textWidth := measureText(text)

	minX := anchor.computeOffset(textWidth)
	maxX := c.width - textWidth + minX
	c.texts = append(c.texts, textElement{
		x:         max(min(x, maxX), minX),
		baselineY: centerY + baselineOffset,
		anchor:    anchor,
		color:     color,
		text:      text,
	})
}

func isFinite(x float64) bool {
	return !math.IsNaN(x) && !math.IsInf(x, 0)
}
