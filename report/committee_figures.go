package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const (
	// maxValidatorLaneCount is the maximum number of validators in the verdicts figure.
	maxValidatorLaneCount = 128
	// maxTrustLineCount is the maximum number of Byzantine validators in the trust figure.
	maxTrustLineCount = 42
)

// The legend entries of the verdicts figure. Each list is parallel to the counts that are passed to selectDominantColor.
var (
	dissentSwatches = []figure.LegendEntry{
		newSwatch("Rejected a committed block", figure.Red),
		newSwatch("Accepted a rejected block", figure.Blue),
		newSwatch("Absent", figure.Gray),
	}
	failedRoundSwatches = []figure.LegendEntry{
		newSwatch("Round rejected", figure.Amber),
		newSwatch("Round timed out", figure.Charcoal),
	}
)

// committeeChangeStyles contains the label and the marker color of each kind of committee change, in legend order.
var committeeChangeStyles = []struct {
	kind, label string
	color       figure.Color
}{
	{kind: trace.ChangeBarProposer, label: "Barred from proposing", color: figure.Amber},
	{kind: trace.ChangeRestoreProposer, label: "Restored", color: figure.Green},
	{kind: trace.ChangeRemoveMember, label: "Removed from the committee", color: figure.Charcoal},
}

// buildRoundAxis returns a horizontal axis from 0 to the number of rounds.
func (b *runPageBuilder) buildRoundAxis() figure.Axis {
	return figure.Axis{Label: "Round", IncludedValues: []float64{0, float64(len(b.committee.rounds))}, IsTight: true, HasIntegerTicks: true}
}

// mapToRoundAxis returns the value of t on the axis from buildRoundAxis.
func (b *runPageBuilder) mapToRoundAxis(t units.Time) float64 {
	return float64(b.committee.countRoundsBefore(t))
}

// partitionValidators splits the validators into those that an adversary controls and the others.
func (b *runPageBuilder) partitionValidators() (byzantine, honest []*validatorStats) {
	for i := range b.committee.validators {
		validator := &b.committee.validators[i]
		if b.findVotingAdversary(validator.node) == honestGroup {
			honest = append(honest, validator)
		} else {
			byzantine = append(byzantine, validator)
		}
	}
	return byzantine, honest
}

// selectDominantColor returns the color of the swatch with the largest count, or of the first such swatch in a tie.
// The color is stronger the larger that count is as a fraction of totalCount. ok is false if all counts are 0.
func selectDominantColor(swatches []figure.LegendEntry, counts []int32, totalCount int32) (color figure.Color, ok bool) {
	const tintLevelCount = 16 // quantization limits the number of colors, each of which needs its own path

	maxCount := slices.Max(counts)
	fraction := math.Ceil(tintLevelCount*float64(maxCount)/float64(max(totalCount, 1))) / tintLevelCount
	baseColor := swatches[slices.Index(counts, maxCount)].Color
	return baseColor.Tint(0.12 + 0.88*fraction), maxCount > 0
}

// buildVerdictsFigure shows the rounds that failed, and each validator's dissenting votes and absences.
func (b *runPageBuilder) buildVerdictsFigure() *figure.Figure {
	if len(b.committee.rounds) == 0 || len(b.committee.validators) == 0 {
		return nil
	}

	chart := &figure.LaneChart{
		X:      b.buildRoundAxis(),
		Legend: slices.Concat([]figure.LegendEntry{newSwatch("No dissent", figure.LaneBackground)}, dissentSwatches, failedRoundSwatches),
		Lanes:  []figure.Lane{b.buildFailedRoundLane()},
	}

	byzantine, honest := b.partitionValidators()
	validators := slices.Concat(byzantine, honest)
	hasBucketWithoutVotes := false
	for i, validator := range validators[:min(len(validators), maxValidatorLaneCount)] {
		lane := b.buildValidatorLane(validator)
		lane.HasGapBelow = i == len(byzantine)-1
		chart.Lanes = append(chart.Lanes, lane)
		if slices.ContainsFunc(validator.buckets, func(bucket roundBucket) bool { return bucket.voteCount == 0 }) {
			hasBucketWithoutVotes = true
		}
	}

	caption := "Where each validator's verdict differed from the round's decision."
	if len(byzantine) > 0 {
		caption += " The Byzantine validators come first, by ground truth."
	}
	if b.committee.roundsPerBucket > 1 {
		caption += fmt.Sprintf(" A cell is %d rounds. It has the color of the most frequent difference, "+
			"and is darker if more of its rounds had that difference.", b.committee.roundsPerBucket)
	}
	if hasBucketWithoutVotes {
		caption += " White means that no vote was recorded, for example after removal from the committee."
	}
	if len(validators) > maxValidatorLaneCount {
		caption += fmt.Sprintf(" Only %d of the %d validators are shown.", maxValidatorLaneCount, len(validators))
	}
	return &figure.Figure{Name: "verdicts", Title: "Verdicts by validator and round", Caption: caption, Chart: chart}
}

// buildFailedRoundLane returns a lane with a cell for each bucket that contains a rejected or timed-out round.
func (b *runPageBuilder) buildFailedRoundLane() figure.Lane {
	lane := figure.Lane{Label: "Failed rounds", LabelColor: figure.Charcoal, HasGapBelow: true}
	for bucketIndex := range b.committee.validators[0].buckets {
		start, end := b.committee.computeBucketRange(bucketIndex)
		var rejectedCount, timedOutCount int32
		for _, round := range b.committee.rounds[start:end] {
			switch round.decision {
			case roundRejected:
				rejectedCount++
			case roundTimedOut:
				timedOutCount++
			}
		}

		if color, ok := selectDominantColor(failedRoundSwatches, []int32{rejectedCount, timedOutCount}, int32(end-start)); ok {
			lane.AddCell(float64(start), float64(end), color)
		}
	}
	return lane
}

// newNodeLane returns an empty lane whose label names node, and its voting adversary if it has one.
func (b *runPageBuilder) newNodeLane(node units.Node) figure.Lane {
	lane := figure.Lane{Label: node.String(), LabelColor: figure.Gray}
	if adversaryName := b.findVotingAdversary(node); adversaryName != honestGroup {
		lane.Label += " " + adversaryName
		lane.LabelColor = b.selectAdversaryColor(adversaryName)
	}
	return lane
}

// buildValidatorLane returns a lane with a colored cell for each bucket in which validator dissented or was absent,
// and a white cell for each bucket in which it has no vote.
func (b *runPageBuilder) buildValidatorLane(validator *validatorStats) figure.Lane {
	lane := b.newNodeLane(validator.node)
	for bucketIndex, bucket := range validator.buckets {
		start, end := b.committee.computeBucketRange(bucketIndex)
		counts := []int32{bucket.dissentingRejectCount, bucket.dissentingAcceptCount, bucket.absenceCount}
		if color, ok := selectDominantColor(dissentSwatches, counts, bucket.voteCount); ok {
			lane.AddCell(float64(start), float64(end), color)
		} else if bucket.voteCount == 0 {
			lane.AddCell(float64(start), float64(end), figure.White)
		}
	}
	return lane
}

// buildTrustFigure plots the trust score of each Byzantine validator against the range of the honest validators' scores.
func (b *runPageBuilder) buildTrustFigure() *figure.Figure {
	if !b.committee.hasTrustScores() {
		return nil
	}

	byzantine, honest := b.partitionValidators()
	axis := figure.Axis{Label: "Trust score (0 to 100)", IncludedValues: []float64{60, 100}}
	panel := newPanel(axis, 200, b.buildTrustRangeSeries(honest))
	for _, validator := range byzantine[:min(len(byzantine), maxTrustLineCount)] {
		panel.Series = append(panel.Series, b.buildTrustSeries(validator))
	}
	panel.Series = append(panel.Series, b.buildCommitteeChangeMarkers()...)

	plot := &figure.Plot{
		X:          b.buildRoundAxis(),
		Panels:     []figure.Panel{panel},
		Highlights: slices.Concat(b.buildFaultHighlights(b.mapToRoundAxis), b.buildVotingAttackHighlights()),
	}

	caption := fmt.Sprintf("Scores of the %s model, which has no access to the ground truth.", b.scenario.Trust.Model.Kind)
	if len(byzantine) > maxTrustLineCount {
		caption += fmt.Sprintf(" %d of the %d Byzantine validators have a line.", maxTrustLineCount, len(byzantine))
	} else if len(byzantine) > 0 {
		caption += " Each Byzantine validator has a line."
	}
	if b.committee.roundsPerBucket > b.scenario.Trust.ScoreIntervalRounds {
		caption += fmt.Sprintf(" A point is %d rounds: the band shows their minimum and maximum, and a line shows only their last score.",
			b.committee.roundsPerBucket)
	}
	return &figure.Figure{Name: "trust", Title: "Trust over time", Caption: caption, Chart: plot}
}

// buildTrustRangeSeries returns a band from the minimum to the maximum score of honestValidators in each bucket.
func (b *runPageBuilder) buildTrustRangeSeries(honestValidators []*validatorStats) figure.Series {
	band := newSeries("Honest validators, lowest to highest", honestColor, figure.StyleArea)
	for bucketIndex := range b.committee.validators[0].buckets {
		var sum roundBucket
		for _, validator := range honestValidators {
			sum.mergeBucket(validator.buckets[bucketIndex])
		}

		if sum.hasScore {
			_, end := b.committee.computeBucketRange(bucketIndex)
			band.AddPoint(float64(end), float64(sum.maxScore))
			band.LowerY = append(band.LowerY, float64(sum.minScore))
		}
	}
	return band
}

// buildTrustSeries returns a line through a Byzantine validator's last score in each bucket.
func (b *runPageBuilder) buildTrustSeries(validator *validatorStats) figure.Series {
	adversaryName := b.findVotingAdversary(validator.node)
	line := newSeries(adversaryName, b.selectAdversaryColor(adversaryName), figure.StyleLine)
	for bucketIndex, bucket := range validator.buckets {
		if bucket.hasScore {
			_, end := b.committee.computeBucketRange(bucketIndex)
			line.AddPoint(float64(end), float64(bucket.lastScore))
		}
	}
	return line
}

// buildCommitteeChangeMarkers returns a series for each kind of committee change that occurred. Each change is a dot at
// its round and at the trust score of the affected validator.
func (b *runPageBuilder) buildCommitteeChangeMarkers() []figure.Series {
	var markerSeries []figure.Series
	for _, style := range committeeChangeStyles {
		markers := newSeries(style.label, style.color, figure.StyleDots)
		for _, change := range b.committee.changes {
			validator := b.committee.findValidator(change.Subject)
			if change.Change != style.kind || validator == nil {
				continue
			}

			// Not every bucket has a score, so the latest score may be in any of the preceding buckets.
			roundCount := b.committee.countRoundsBefore(change.At)
			bucketCount := (roundCount + b.committee.roundsPerBucket - 1) / b.committee.roundsPerBucket
			if history := sumBuckets(validator.buckets[:bucketCount]); history.hasScore {
				markers.AddPoint(float64(roundCount), float64(history.lastScore))
			}
		}

		if len(markers.X) > 0 {
			markerSeries = append(markerSeries, markers)
		}
	}
	return markerSeries
}

// buildVotingAttackHighlights returns a highlight on the round axis for each voting adversary that attacked during only
// a part of the run.
func (b *runPageBuilder) buildVotingAttackHighlights() []figure.Highlight {
	var highlights []figure.Highlight
	for _, name := range b.scenario.AdversaryNames() {
		intervals := b.lookupAdversary(name).ListIntervals().Clamp(0, b.endTime)
		hasStarted := len(intervals) > 0
		isPartial := intervals.SumDurations() < b.endTime
		if hasStarted && isPartial && !slices.Contains(b.miningAdversaryNames, name) {
			highlights = append(highlights, b.buildAttackHighlight(name, intervals, b.mapToRoundAxis))
		}
	}
	return highlights
}
