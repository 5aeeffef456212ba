package audit

import (
	"fmt"
	"math"
	"time"
)

const secondsPerDay = 86400

// FormatInterval formats the 95% confidence interval, or returns undefinedText if there is none.
// It rounds the bounds outward, so that a narrow interval does not appear to have no width.
func (a Advantage) FormatInterval(undefinedText string) string {
	if a.LowerBoundPercent == nil || a.UpperBoundPercent == nil {
		return undefinedText
	}
	// Adding 0 converts a negative zero to a positive one.
	return fmt.Sprintf("%+.1f%% to %+.1f%%", math.Floor(10**a.LowerBoundPercent)/10+0, math.Ceil(10**a.UpperBoundPercent)/10+0)
}

// HasCalendarTimes reports whether the timestamps are Unix times. The clock of an emulated run starts at 0 instead.
func (r *Result) HasCalendarTimes() bool {
	const minCalendarTimeSeconds = 1e9 // September 2001
	return r.FirstTimeSeconds > minCalendarTimeSeconds
}

// FormatTimeRange formats two timestamps of the list as dates in UTC, or as the days of an emulated run.
func (r *Result) FormatTimeRange(fromSeconds, toSeconds float64) string {
	if !r.HasCalendarTimes() {
		return fmt.Sprintf("day %.1f to %.1f", fromSeconds/secondsPerDay, toSeconds/secondsPerDay)
	}
	formatDate := func(seconds float64) string { return time.Unix(int64(seconds), 0).UTC().Format(time.DateOnly) }
	return formatDate(fromSeconds) + " to " + formatDate(toSeconds)
}

// FormatHeightRange formats the heights of interval, which are positions in the list if it has no heights.
func (r *Result) FormatHeightRange(interval *HeightInterval) string {
	unit := "heights"
	if r.FirstHeight == nil {
		unit = "blocks"
	}
	return fmt.Sprintf("%s %d to %d", unit, interval.FromHeight, interval.ToHeight)
}

// formatDuration formats seconds in minutes, hours or days.
func formatDuration(seconds float64) string {
	switch {
	case seconds < 2*3600:
		return fmt.Sprintf("%.1f minutes", seconds/60)
	case seconds < 2*secondsPerDay:
		return fmt.Sprintf("%.1f hours", seconds/3600)
	default:
		return fmt.Sprintf("%.1f days", seconds/secondsPerDay)
	}
}
