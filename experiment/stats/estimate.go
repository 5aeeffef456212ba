package stats

import (
	"math"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/trace"
)

// Estimate is a mean, or a ratio of sums, with its 95% confidence interval, from Student's t distribution.
//
// Mean is nil without a defined value, and the other pointers are nil with fewer than two. A result that overflows is
// nil too.
type Estimate struct {
	// Count is the number of defined values, from which the other fields are computed.
	Count int `json:"n"`
	// UndefinedCount is the number of values that were excluded because they were undefined.
	UndefinedCount int      `json:"undefined"`
	Mean           *float64 `json:"mean"`
	// StdDev is the sample standard deviation. For a ratio of sums it is the standard error times the square root of Count.
	StdDev *float64 `json:"sd"`
	// Margin is half the width of the interval, whose bounds are Low = Mean - Margin and High = Mean + Margin.
	Margin *float64 `json:"margin"`
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
}

// setInterval sets Margin, Low and High.
func (e *Estimate) setInterval(center, margin float64) {
	e.Margin = trace.FiniteOrNil(margin)
	e.Low = trace.FiniteOrNil(center - margin)
	e.High = trace.FiniteOrNil(center + margin)
}

// EstimateMean returns the estimate of the mean of values.
func EstimateMean(values []*float64) Estimate {
	var sample Sample
	for _, value := range values {
		sample.Add(value)
	}
	return sample.Estimate()
}

// EstimatePairedDifference returns the estimate of the mean of values[i] - baseline[i].
func EstimatePairedDifference(values, baseline []*float64) Estimate {
	var sample Sample
	for i, value := range values {
		sample.AddDifference(value, baseline[i])
	}
	return sample.Estimate()
}

// Excludes reports whether the confidence interval is defined and value is outside it.
func (e Estimate) Excludes(value float64) bool {
	return e.Margin != nil && (value < *e.Low || value > *e.High)
}

// FormatRounded formats the mean and the margin, both rounded to the margin's second significant digit, but never to
// less precision than an integer. Each result is "" if its value is undefined.
func (e Estimate) FormatRounded() (mean, margin string) {
	switch {
	case e.Mean == nil:
		return "", ""
	case e.Margin == nil:
		return formatWithDefaultPrecision(*e.Mean), ""
	case *e.Margin > 0:
		return formatWithMarginPrecision(*e.Mean, *e.Margin)
	default:
		return formatWithDefaultPrecision(*e.Mean), "0"
	}
}

// formatWithMarginPrecision formats mean and margin with the number of decimals that shows two significant digits of
// margin, which must be positive.
func formatWithMarginPrecision(mean, margin float64) (meanText, marginText string) {
	const maxDecimalCount = 12
	marginExponent := int(math.Floor(math.Log10(margin)))
	decimalCount := min(max(1-marginExponent, 0), maxDecimalCount)

	meanText = strconv.FormatFloat(mean, 'f', decimalCount, 64)
	roundsToZero := strings.Trim(meanText, "-0.") == ""
	if roundsToZero {
		meanText = strings.TrimPrefix(meanText, "-")
	}
	return meanText, strconv.FormatFloat(margin, 'f', decimalCount, 64)
}

// formatWithDefaultPrecision formats mean with four significant digits, or as an integer if it has at least four
// digits before the decimal point.
func formatWithDefaultPrecision(mean float64) string {
	if math.Abs(mean) >= 1000 {
		return strconv.FormatFloat(mean, 'f', 0, 64)
	}
	return strconv.FormatFloat(mean, 'g', 4, 64)
}

// String returns text such as "12.34 ± 0.56", only the mean if the margin is undefined, or "n/a" if the mean is.
func (e Estimate) String() string {
	mean, margin := e.FormatRounded()
	switch {
	case mean == "":
		return "n/a"
	case margin == "":
		return mean
	default:
		return mean + " ± " + margin
	}
}
