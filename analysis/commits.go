package analysis

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// CommitMetrics describes how often a height was committed. Every field is nil if the run's protocol does not commit.
//
// An interval is the time from the first honest commit of one height to that of the next, so it includes every failed round.
// The first interval starts at the end of the warmup, and the last one is the open interval up to the end of the run.
type CommitMetrics struct {
	// Height is the maximum height that an honest validator committed.
	Height             *int64   `json:"height"`
	IntervalP50Seconds *float64 `json:"interval_p50_s"`
	IntervalP99Seconds *float64 `json:"interval_p99_s"`
	MaxIntervalSeconds *float64 `json:"max_interval_s"`
}

// ComputeCommitMetrics returns the metrics for the time from startTime to endTime. firstCommits contains the first honest commit of
// each height, from height 1.
func ComputeCommitMetrics(firstCommits []*trace.Commit, startTime, endTime units.Time) CommitMetrics {
	metrics := CommitMetrics{Height: new(int64(len(firstCommits)))}
	if endTime <= startTime {
		return metrics
	}

	intervals := make([]units.Time, 0, len(firstCommits)+1)
	intervalStart := startTime
	for _, commit := range firstCommits {
		if commit.At >= startTime {
			intervals = append(intervals, commit.At-intervalStart)
			intervalStart = commit.At
		}
	}
	intervals = append(intervals, endTime-intervalStart)
	slices.Sort(intervals)

	computeQuantileSeconds := func(fraction float64) *float64 {
		rank := int(math.Ceil(fraction * float64(len(intervals))))
		return new(intervals[rank-1].Seconds())
	}
	metrics.IntervalP50Seconds = computeQuantileSeconds(0.5)
	metrics.IntervalP99Seconds = computeQuantileSeconds(0.99)
	metrics.MaxIntervalSeconds = computeQuantileSeconds(1)
	return metrics
}

// DescribeVotingAttacks returns a phrase that names the attacks on the committee in the measured interval, such as
// `the silent attack "mute" (n1-n6)`, or "" if there is none. It names the first maxNamedAttacks of them, and counts the others.
func (s *Summary) DescribeVotingAttacks() string {
	const maxNamedAttacks = 3
	var phrases []string
	for _, name := range slices.Sorted(maps.Keys(s.Adversaries)) {
		attack := s.Adversaries[name]
		if !attack.isMiner() && s.HasMeasuredAttack(attack) {
			phrases = append(phrases, fmt.Sprintf("the %s attack %q (%s)", attack.Kind, name, attack.Nodes))
		}
	}
	if len(phrases) > maxNamedAttacks {
		phrases = append(phrases[:maxNamedAttacks], fmt.Sprintf("%d more", len(phrases)-maxNamedAttacks))
	}
	return strings.Join(phrases, " and ")
}
