package figure

import "math"

// Axis configures how a quantity is displayed. Its range is computed from the data.
type Axis struct {
	// Label names the quantity and its unit.
	Label string
	// IncludedValues extend the range of a linear scale, for example to 0. A logarithmic scale ignores them.
	IncludedValues []float64
	// IsTight ends a linear range at the data, instead of at the next tick.
	IsTight bool
	// AllowsLogScale selects a logarithmic scale if all data are positive and span a factor of more than 30.
	AllowsLogScale bool
	// HasIntegerTicks restricts the ticks of a linear scale to integers.
	HasIntegerTicks bool
}

// minLogScaleRatio is the ratio of the maximum to the minimum that data must exceed to get a logarithmic scale.
const minLogScaleRatio = 30

// scale maps the values of an axis to canvas coordinates.
type scale struct {
	label string
	isLog bool
	// low and high bound the range of values. If isLog is true, they are base-10 logarithms.
	low, high float64
	// lowPixel and highPixel are the canvas coordinates of low and high. On a vertical scale, lowPixel is the greater.
	lowPixel, highPixel float64
	ticks               []tick
}

// buildScale returns a scale that covers datasets, with approximately tickCount ticks.
// The caller sets lowPixel and highPixel.
func (a Axis) buildScale(tickCount float64, datasets ...[]float64) *scale {
	tickCount = max(tickCount, 2)
	s := &scale{label: a.Label, low: math.Inf(1), high: math.Inf(-1)}
	s.extendRange(datasets...)

	s.isLog = a.AllowsLogScale && s.low > 0 && s.high > minLogScaleRatio*s.low
	if s.isLog {
		s.label += ", log scale"
		s.low, s.high = math.Log10(s.low), math.Log10(s.high)
		s.computeLogTicks(tickCount)
		return s
	}

	s.extendRange(a.IncludedValues)
	s.widenDegenerateRange()
	s.computeLinearTicks(a, tickCount)
	return s
}

// buildHorizontalScale returns a scale that covers datasets and extends from the x coordinate left to right.
// It has fewer ticks if the tick labels are wide.
func (a Axis) buildHorizontalScale(left, right float64, datasets ...[]float64) *scale {
	const defaultTickSpacing, minLabelGap = 55, 20

	s := a.buildScale((right-left)/defaultTickSpacing, datasets...)
	requiredTickSpacing := s.measureWidestTickLabel() + minLabelGap
	if requiredTickSpacing > defaultTickSpacing {
		s = a.buildScale((right-left)/requiredTickSpacing-1, datasets...)
	}

	s.lowPixel, s.highPixel = left, right
	return s
}

// extendRange extends low and high to include every finite value of datasets.
func (s *scale) extendRange(datasets ...[]float64) {
	for _, values := range datasets {
		for _, value := range values {
			if value < s.low && isFinite(value) {
				s.low = value
			}
			if value > s.high && isFinite(value) {
				s.high = value
			}
		}
	}
}

// widenDegenerateRange replaces a linear range that is empty, or too narrow to have distinct ticks.
func (s *scale) widenDegenerateRange() {
	const minMagnitude, minRelativeWidth = 1e-300, 1e-9

	magnitude := s.computeMagnitude()
	switch {
	case s.low > s.high || magnitude < minMagnitude:
		s.low, s.high = 0, 1
	case s.high-s.low <= magnitude*minRelativeWidth:
		s.low -= magnitude / 10
		s.high += magnitude / 10
	}
}

// computeMagnitude returns the greatest absolute value in a linear range.
func (s *scale) computeMagnitude() float64 {
	return max(math.Abs(s.low), math.Abs(s.high))
}

// toPixel returns the canvas coordinate of value. The result is not finite if the scale cannot represent value.
func (s *scale) toPixel(value float64) float64 {
	if s.isLog {
		value = math.Log10(value)
	}
	fraction := (value - s.low) / (s.high - s.low)
	return s.lowPixel + (s.highPixel-s.lowPixel)*fraction
}

// toClampedPixel is like toPixel, but clamps the result to the ends of a horizontal scale.
func (s *scale) toClampedPixel(value float64) float64 {
	return min(max(s.toPixel(value), s.lowPixel), s.highPixel)
}

func (s *scale) measureWidestTickLabel() (widthPixels float64) {
	for _, tick := range s.ticks {
		widthPixels = max(widthPixels, measureText(tick.label))
	}
	return widthPixels
}

// drawHorizontalAxis appends the axis line, the ticks and the label of xScale to the canvas.
func (c *canvas) drawHorizontalAxis(xScale *scale) {
	const tickLength, tickLabelOffset, axisLabelOffset, axisHeight = 4, 14, 32, 40

	top := c.height
	lines := appendSegment(nil, xScale.lowPixel, top, xScale.highPixel, top)
	for _, tick := range xScale.ticks {
		x := xScale.toPixel(tick.value)
		lines = appendSegment(lines, x, top, x, top+tickLength)
		c.drawText(x, top+tickLabelOffset, anchorMiddle, Gray, tick.label)
	}
	c.addPath(path{points: lines, color: Gray, strokeWidth: 1})

	centerX := (xScale.lowPixel + xScale.highPixel) / 2
	c.drawText(centerX, top+axisLabelOffset, anchorMiddle, Charcoal, xScale.label)
	c.height += axisHeight
}
