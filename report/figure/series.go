package figure

import (
	"math"
	"slices"
)

// areaOpacity is the fill opacity of a series with [StyleArea].
const areaOpacity = 0.25

// Series is a sequence of points in ascending order of X. Its legend entry sets its color and style.
type Series struct {
	LegendEntry
	X, Y []float64
	// LowerY is the lower edge of a series with [StyleArea]. Y is the upper edge.
	LowerY []float64
}

// AddPoint appends the point (x, y).
func (s *Series) AddPoint(x, y float64) {
	s.X = append(s.X, x)
	s.Y = append(s.Y, y)
}

func (s *Series) drawOn(c *canvas, xScale, yScale *scale) {
	switch s.Style {
	case StyleDots, StyleStems:
		s.drawAsDots(c, xScale, yScale)
	case StyleArea:
		s.drawAsArea(c, xScale, yScale)
	default:
		s.drawAsLine(c, xScale, yScale)
	}
}

// buildPolyline returns the downsampled line through s.X and yValues, in canvas coordinates.
// It omits each undefined point, and starts a new subpath after it.
func (s *Series) buildPolyline(yValues []float64, xScale, yScale *scale) []point {
	var polyline downsampler
	startsSubpath := true
	previousY := math.NaN()
	for i, value := range yValues {
		x, y := xScale.toPixel(s.X[i]), yScale.toPixel(value)
		if s.Style == StyleSteps && !startsSubpath && isFinite(x) && y != previousY {
			polyline.addPoint(point{x: x, y: previousY})
		}

		isDefined := isFinite(x) && isFinite(y)
		if isDefined {
			polyline.addPoint(point{x: x, y: y, startsSubpath: startsSubpath})
		}
		startsSubpath = !isDefined
		previousY = y
	}

	polyline.flushColumn()
	return polyline.keptPoints
}

func (s *Series) drawAsLine(c *canvas, xScale, yScale *scale) {
	const strokeWidth, isolatedDotDiameter = 1.5, 4

	points := s.buildPolyline(s.Y, xScale, yScale)
	c.addPath(path{points: points, color: s.Color, strokeWidth: strokeWidth, isDashed: s.Style == StyleDashed})

	// A subpath with a single point is invisible, so it gets a dot.
	var isolatedPoints []point
	for i, p := range points {
		endsSubpath := i == len(points)-1 || points[i+1].startsSubpath
		if p.startsSubpath && endsSubpath {
			isolatedPoints = append(isolatedPoints, p)
		}
	}
	c.drawDots(isolatedPoints, s.Color, isolatedDotDiameter)
}

func (s *Series) drawAsArea(c *canvas, xScale, yScale *scale) {
	upperEdge := s.buildPolyline(s.Y, xScale, yScale)
	lowerEdge := s.buildPolyline(s.LowerY, xScale, yScale)
	slices.Reverse(lowerEdge)

	outline := slices.Concat(upperEdge, lowerEdge)
	for i := range outline {
		outline[i].startsSubpath = i == 0
	}

	c.addPath(path{points: outline, color: s.Color, opacity: areaOpacity})
	// The stroke keeps a very thin area visible.
	c.addPath(path{points: slices.Clone(outline), color: s.Color, strokeWidth: 1, opacity: 2 * areaOpacity})
}

// drawAsDots draws at most one dot in each square bucket of the canvas, because further dots there would be almost hidden.
func (s *Series) drawAsDots(c *canvas, xScale, yScale *scale) {
	const (
		bucketSize                   = 2
		maxLargeDotCount             = 40
		largeDiameter, smallDiameter = 7.0, 4.0
	)

	var centers, stems []point
	isBucketOccupied := map[[2]int]bool{}
	for i, value := range s.Y {
		x, y := xScale.toPixel(s.X[i]), yScale.toPixel(value)
		bucket := [2]int{int(x / bucketSize), int(y / bucketSize)}
		if !isFinite(x) || !isFinite(y) || isBucketOccupied[bucket] {
			continue
		}

		isBucketOccupied[bucket] = true
		centers = append(centers, point{x: x, y: y})
		if s.Style == StyleStems {
			stems = appendSegment(stems, x, yScale.toPixel(0), x, y)
		}
	}

	diameter := largeDiameter
	if len(centers) > maxLargeDotCount {
		diameter = smallDiameter
	}
	c.addPath(path{points: stems, color: s.Color, strokeWidth: 1, opacity: 0.5})
	c.drawDots(centers, s.Color, diameter)
}
