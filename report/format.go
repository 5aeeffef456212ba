package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/units"
)

// UndefinedText is displayed for a metric that has no value.
const UndefinedText = "undefined"

// FormatCount returns count followed by noun, which gets a plural "s" unless count is 1.
func FormatCount[T int | int64](count T, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// formatMetric formats *value with format and a typographic minus sign. It returns UndefinedText if value is nil.
func formatMetric(format string, value *float64) string {
	if value == nil {
		return UndefinedText
	}
	return strings.Replace(fmt.Sprintf(format, *value), "-", "−", 1)
}

// formatSignedPercent formats a percentage with its sign. A value that rounds to zero has a plus sign.
func formatSignedPercent(percent *float64) string {
	return strings.Replace(formatMetric("%+.1f%%", percent), "−0.0%", "+0.0%", 1)
}

// formatFractionAsPercent formats a fraction, which may be nil, as a percentage.
// A fraction strictly between 0 and 1 is never rounded to 0% or 100%.
func formatFractionAsPercent(fraction *float64) string {
	if fraction == nil {
		return UndefinedText
	}

	percent := 100 * *fraction
	switch {
	case *fraction > 0 && *fraction < 0.01:
		return formatSignificantDigits(percent, 2) + "%"
	case *fraction > 0.999 && *fraction < 1:
		return "over 99.9%"
	default:
		return formatMetric("%.1f%%", &percent)
	}
}

// formatMoreOrLess formats a relative difference as "5.0% more" or "5.0% less".
func formatMoreOrLess(percent float64) string {
	if percent < 0 {
		return fmt.Sprintf("%.1f%% less", -percent)
	}
	return fmt.Sprintf("%.1f%% more", percent)
}

// formatSignificantDigits formats a positive value without an exponent, with at least digitCount significant digits.
func formatSignificantDigits(value float64, digitCount int) string {
	exponent := int(math.Floor(math.Log10(value)))
	decimalCount := max(digitCount-1-exponent, 0)
	return strconv.FormatFloat(value, 'f', decimalCount, 64)
}

func quoteName(name string) string {
	return "“" + name + "”"
}

// timeUnit is a unit in which virtual time is displayed.
type timeUnit struct {
	name, abbreviation string
	length             units.Time
	// threshold is the shortest duration that is displayed in this unit.
	threshold units.Time
}

// timeUnits is in descending order of length.
var timeUnits = []timeUnit{
	{name: "days", abbreviation: "days", length: units.Day, threshold: 3 * units.Day},
	{name: "hours", abbreviation: "h", length: units.Hour, threshold: 3 * units.Hour},
	{name: "minutes", abbreviation: "min", length: units.Minute, threshold: 3 * units.Minute},
	{name: "seconds", abbreviation: "s", length: units.Second, threshold: units.Second},
	{name: "milliseconds", abbreviation: "ms", length: units.Millisecond},
}

// selectTimeUnit returns the largest unit whose threshold is at most duration, or else the smallest unit.
func selectTimeUnit(duration units.Time) timeUnit {
	for _, unit := range timeUnits {
		if duration >= unit.threshold {
			return unit
		}
	}
	return timeUnits[len(timeUnits)-1]
}

// convertTime returns t as a multiple of the unit.
func (u timeUnit) convertTime(t units.Time) float64 {
	return float64(t) / float64(u.length)
}

// formatDuration formats duration with three significant digits, without trailing zeros, in a suitable unit.
func formatDuration(duration units.Time) string {
	const nonBreakingSpace = "\u00a0"
	if duration <= 0 {
		return "0 s"
	}

	unit := selectTimeUnit(duration)
	number := formatSignificantDigits(unit.convertTime(duration), 3)
	if strings.Contains(number, ".") {
		number = strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	return number + nonBreakingSpace + unit.abbreviation
}

// formatSeconds is like formatDuration, for a metric in seconds that may be nil.
func formatSeconds(seconds *float64) string {
	if seconds == nil {
		return UndefinedText
	}
	return formatDuration(analysis.TimeFromSeconds(*seconds))
}
