package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/wavetank/wavetank/units"
)

// undefinedText is printed in place of a metric that has no value.
const undefinedText = "n/a"

// columnPadding is the minimum number of spaces between two columns of text output.
const columnPadding = 2

// formatMetric formats *value with format, or returns [undefinedText] if value is nil.
func formatMetric(format string, value *float64) string {
	return formatScaledMetric(format, value, 1)
}

// formatAsPercent is [formatMetric] for a fraction that is shown as a percentage. format must supply the percent sign.
func formatAsPercent(format string, fraction *float64) string {
	return formatScaledMetric(format, fraction, 100)
}

// formatAsMilliseconds formats a duration such as "1.5ms", or returns [undefinedText] if seconds is nil.
func formatAsMilliseconds(seconds *float64) string {
	return formatScaledMetric("%.1fms", seconds, 1000)
}

func formatScaledMetric(format string, value *float64, scale float64) string {
	if value == nil {
		return undefinedText
	}
	return fmt.Sprintf(format, *value*scale)
}

// formatSeedRange describes seedCount consecutive seeds, as in "seeds 1 to 10".
func formatSeedRange(firstSeed int64, seedCount int) string {
	return fmt.Sprintf("seeds %d to %d", firstSeed, firstSeed+int64(seedCount)-1)
}

// truncateForDisplay rounds duration down to a precision that suits its magnitude: hours, seconds or milliseconds.
func truncateForDisplay(duration units.Time) units.Time {
	switch {
	case duration >= units.Day:
		return duration - duration%units.Hour
	case duration >= units.Minute:
		return duration - duration%units.Second
	default:
		return duration - duration%units.Millisecond
	}
}

// sanitizeText replaces each non-graphic character with a space, so that untrusted text cannot add lines or terminal escape sequences.
func sanitizeText(text string) string {
	return strings.Map(func(character rune) rune {
		if unicode.IsGraphic(character) {
			return character
		}
		return ' '
	}, text)
}

// newColumnWriter returns a writer that left-aligns tab-separated cells. The caller must flush it.
func newColumnWriter(w io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(w, 0, 0, columnPadding, ' ', 0)
}

// newRightAlignedColumnWriter returns a writer that right-aligns tab-terminated cells. The caller must flush it.
func newRightAlignedColumnWriter(w io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(w, 0, 0, columnPadding, ' ', tabwriter.AlignRight)
}
