package figure

import (
	"math"
	"strconv"
	"strings"
)

// tick is a labeled value on a scale.
type tick struct {
	value float64
	label string
}

// selectGridlineColor returns the color of the gridline through the tick. The gridline at 0 is darker.
func (t tick) selectGridlineColor() Color {
	if t.value == 0 {
		return Gray.Tint(0.6)
	}
	return LightGray
}

// stepTolerance absorbs floating-point error when a value is rounded to a multiple of the tick step. It is a fraction of the step.
const stepTolerance = 1e-6

// computeLinearTicks sets approximately tickCount equally spaced ticks. Unless axis.IsTight is set, it also extends
// the range to a tick at each end.
func (s *scale) computeLinearTicks(axis Axis, tickCount float64) {
	const maxTickCount = 100

	step := roundUpTickStep(s.high/tickCount - s.low/tickCount)
	if axis.HasIntegerTicks {
		step = max(step, 1)
	}
	if !axis.IsTight {
		s.low = step * math.Floor(s.low/step+stepTolerance)
		s.high = step * math.Ceil(s.high/step-stepTolerance)
	}

	magnitude := s.computeMagnitude()
	firstMultiple := math.Ceil(s.low/step - stepTolerance)
	maxMultiple := s.high/step + stepTolerance
	for multiple := firstMultiple; multiple <= maxMultiple && len(s.ticks) < maxTickCount; multiple++ {
		s.ticks = append(s.ticks, tick{value: multiple * step, label: formatLinearTick(multiple, step, magnitude)})
	}
}

// roundUpTickStep returns the smallest number that is 1, 2 or 5 times a power of ten and is at least minStep.
func roundUpTickStep(minStep float64) float64 {
	const relativeTolerance = 1e-9

	powerOfTen := math.Pow(10, math.Floor(math.Log10(minStep)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*powerOfTen >= minStep*(1-relativeTolerance) {
			return factor * powerOfTen
		}
	}
	return 10 * powerOfTen
}

// formatLinearTick formats multiple * step with enough digits to distinguish adjacent ticks. It allows scientific
// notation if magnitude, the greatest absolute value on the scale, is very large or very small.
func formatLinearTick(multiple, step, magnitude float64) string {
	if multiple == 0 {
		return "0"
	}

	value := multiple * step
	var label string
	if magnitude >= 1e7 || magnitude < 1e-4 {
		significantDigits := int(math.Log10(magnitude/step)) + 2
		label = strconv.FormatFloat(value, 'g', significantDigits, 64)
	} else {
		stepExponent := int(math.Floor(math.Log10(step) + stepTolerance))
		label = strconv.FormatFloat(value, 'f', max(-stepExponent, 0), 64)
	}
	return strings.Replace(label, "-", "−", 1)
}

// computeLogTicks sets approximately tickCount ticks at powers of ten, and also at 2 and 5 times those if the range
// spans few decades. It extends the range to a tick at each end.
func (s *scale) computeLogTicks(tickCount float64) {
	decadeCount := s.high - s.low
	decadesPerTick := math.Ceil(decadeCount / tickCount)
	factors := []float64{1}
	if 3*decadeCount <= tickCount+2 {
		factors = []float64{1, 2, 5}
	}

	var values []float64
	firstExponent := decadesPerTick * math.Floor(s.low/decadesPerTick)
	for exponent := firstExponent; exponent < s.high+decadesPerTick; exponent += decadesPerTick {
		for _, factor := range factors {
			values = append(values, factor*math.Pow(10, exponent))
		}
	}

	// Keep only one tick at or beyond each end of the range.
	for len(values) > 2 && math.Log10(values[1]) <= s.low {
		values = values[1:]
	}
	for len(values) > 2 && math.Log10(values[len(values)-2]) >= s.high {
		values = values[:len(values)-1]
	}

	for _, value := range values {
		logValue := math.Log10(value)
		if !isFinite(logValue) { // value overflowed or underflowed
			continue
		}
		s.low = min(s.low, logValue)
		s.high = max(s.high, logValue)
		s.ticks = append(s.ticks, tick{value: value, label: strconv.FormatFloat(value, 'g', 6, 64)})
	}
}
