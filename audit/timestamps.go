package audit

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/wavetank/wavetank/audit/blockfile"
)

// medianTimeBlocks is the number of ancestors whose median timestamp a block's timestamp must exceed under Bitcoin's rules.
const medianTimeBlocks = 11

// confirmingBlocks is the number of consecutive timestamps that confirm a step in time. It is a majority of medianTimeBlocks.
const confirmingBlocks = medianTimeBlocks/2 + 1

// Pause is an interval between two blocks that is too long to be chance at the surrounding block rate.
type Pause struct {
	// Height and TimeSeconds are those of the block that ends the pause.
	Height          int64   `json:"height"`
	TimeSeconds     float64 `json:"time_s"`
	DurationSeconds float64 `json:"duration_s"`
}

// timeline classifies the timestamps of a list. Its slices of booleans are indexed like rows.
type timeline struct {
	rows       []blockfile.Block
	hasHeights bool
	// isBackdated is true for a timestamp that is the earliest that the median of its ancestors allows.
	isBackdated    []bool
	backdatedCount int
	// isImplausible is true for a timestamp that is more than MaxBackwardStepSeconds out of order with the reference rows.
	isImplausible []bool
	// endsPause is true for a row whose interval is a Pause.
	endsPause []bool
	// firstIndex and lastIndex are the first and the last row whose timestamps measure the time that the list spans.
	firstIndex, lastIndex int
}

// newTimeline classifies the timestamps of list, which is not empty. It returns an error if the time column as a whole is unusable.
func newTimeline(list *blockfile.List) (*timeline, error) {
	t := &timeline{rows: list.Blocks, hasHeights: list.HasHeights}
	t.markBackdatedRows()
	if err := t.validateColumn(); err != nil {
		return nil, err
	}

	referenceIndexes := t.findReferenceRows()
	t.markImplausibleRows(referenceIndexes)
	if err := t.validateContinuity(); err != nil {
		return nil, err
	}
	t.markPauses()
	t.selectSpan(referenceIndexes)
	return t, t.validateTimeUnit()
}

func (t *timeline) computeInterval(index int) float64 {
	return t.rows[index].TimeSeconds - t.rows[index-1].TimeSeconds
}

func (t *timeline) countMissingBlocksBefore(index int) int64 {
	return t.rows[index].Height - t.rows[index-1].Height - 1
}

// markBackdatedRows marks each timestamp that is one second after the median of the previous medianTimeBlocks.
func (t *timeline) markBackdatedRows() {
	t.isBackdated = make([]bool, len(t.rows))
	for i := medianTimeBlocks; i < len(t.rows); i++ {
		var earlierCount, laterCount int
		for j := i - medianTimeBlocks; j < i; j++ {
			switch difference := t.rows[i].TimeSeconds - t.rows[j].TimeSeconds; {
			case difference > 1:
				earlierCount++
			case difference < 1:
				laterCount++
			}
		}
		if max(earlierCount, laterCount) < confirmingBlocks {
			t.isBackdated[i] = true
			t.backdatedCount++
		}
	}
}

// validateColumn detects reversed heights, and times that are rounded or backdated so much that most intervals are 0.
func (t *timeline) validateColumn() error {
	var negativeCount, zeroCount int
	for i := 1; i < len(t.rows); i++ {
		switch interval := t.computeInterval(i); {
		case interval < 0:
			negativeCount++
		case interval == 0:
			zeroCount++
		}
	}

	isReversed := negativeCount > max(len(t.rows)*2/3, MinSampleBlocks)
	switch {
	case isReversed && !t.hasHeights:
		return errors.New("the times step in the direction opposite to that from the first row to the last, " +
			"so the list joins two chains or has pages out of order; audit each part separately, or export the heights too")
	case isReversed:
		return errors.New("the times decrease as the heights increase, so the height column may contain row numbers; " +
			"name the right one with --column height=NAME, or none with --column height=")
	case zeroCount <= max(len(t.rows)/2, MinSampleBlocks):
		return nil
	case t.backdatedCount > len(t.rows)/2:
		return fmt.Errorf("%d of the %d timestamps are the earliest that the median of the previous %d allows, so the miners backdate "+
			"them, as in a time-warp attack; no hashrate or advantage can be measured", t.backdatedCount, len(t.rows), medianTimeBlocks)
	default:
		return errors.New("most blocks have the same time as their parent, so the times have been rounded; export them to the second")
	}
}

// findReferenceRows returns the indexes of a longest non-decreasing subsequence of the timestamps that are not backdated.
// A run of wrong timestamps is outside it, however long the run is, if more timestamps contradict it than it contains.
func (t *timeline) findReferenceRows() []int {
	// tailIndexes[n] ends the subsequence of length n+1 that has the earliest end.
	var tailIndexes []int
	predecessors := make([]int, len(t.rows))
	for i := range t.rows {
		if t.isBackdated[i] {
			continue
		}
		length := sort.Search(len(tailIndexes), func(n int) bool { return t.rows[tailIndexes[n]].TimeSeconds > t.rows[i].TimeSeconds })
		if length > 0 {
			predecessors[i] = tailIndexes[length-1]
		}
		if length == len(tailIndexes) {
			tailIndexes = append(tailIndexes, i)
		}
		tailIndexes[length] = i
	}

	for n := len(tailIndexes) - 1; n > 0; n-- {
		tailIndexes[n-1] = predecessors[tailIndexes[n]]
	}
	return tailIndexes
}

// markImplausibleRows compares each timestamp with the reference rows before and after it.
func (t *timeline) markImplausibleRows(referenceIndexes []int) {
	t.isImplausible = make([]bool, len(t.rows))
	next := 0
	for i := range t.rows {
		if next < len(referenceIndexes) && referenceIndexes[next] == i {
			next++
			continue
		}
		seconds := t.rows[i].TimeSeconds
		isEarly := next > 0 && seconds < t.rows[referenceIndexes[next-1]].TimeSeconds-blockfile.MaxBackwardStepSeconds
		isLate := next < len(referenceIndexes) && seconds > t.rows[referenceIndexes[next]].TimeSeconds+blockfile.MaxBackwardStepSeconds
		t.isImplausible[i] = isEarly || isLate
	}
}

// validateContinuity rejects a list whose time steps back and continues from there. No chain's median timestamp can decrease.
func (t *timeline) validateContinuity() error {
	runLength := 0
	for i := range t.rows {
		runLength++
		if !t.isImplausible[i] || t.isBackdated[i] {
			runLength = 0
		}
		if runLength > MinSampleBlocks {
			return fmt.Errorf("more than %d consecutive times from height %d are over %d hours out of order with the other blocks, "+
				"so the list joins two chains or has a range of wrong times; audit each part separately",
				MinSampleBlocks, t.rows[i+1-runLength].Height, blockfile.MaxBackwardStepSeconds/3600)
		}
	}
	return nil
}

// markPauses marks each lasting step in time that exceeds minPauseIntervals mean intervals of the list, and of the blocks on either side.
func (t *timeline) markPauses() {
	const (
		// An exponential interval exceeds this multiple of its mean with a probability of 2e-9.
		minPauseIntervals = 20
		neighborCount     = 24
	)

	t.endsPause = make([]bool, len(t.rows))
	listMeanSeconds := t.estimateMeanInterval(1, len(t.rows))
	for i := 1; i < len(t.rows); i++ {
		hasOtherCause := t.countMissingBlocksBefore(i) > 0 || t.isBackdated[i-1] || t.isImplausible[i-1] || t.isImplausible[i]
		if hasOtherCause || t.computeInterval(i) <= minPauseIntervals*listMeanSeconds {
			continue
		}
		meanSeconds := max(listMeanSeconds, t.estimateMeanInterval(i-neighborCount, i), t.estimateMeanInterval(i+1, i+1+neighborCount))
		t.endsPause[i] = meanSeconds > 0 && t.computeLastingStep(i) > minPauseIntervals*meanSeconds
	}
}

// estimateMeanInterval estimates the mean interval of the rows [startIndex, endIndex) from the upper quartile of the magnitudes,
// which a few pauses do not affect. It returns 0 if the list has too few intervals in that range.
func (t *timeline) estimateMeanInterval(startIndex, endIndex int) float64 {
	const upperQuartileOfExponential = 2 * math.Ln2

	var magnitudes []float64
	for i := max(startIndex, 1); i < min(endIndex, len(t.rows)); i++ {
		magnitudes = append(magnitudes, math.Abs(t.computeInterval(i))/float64(t.countMissingBlocksBefore(i)+1))
	}
	if len(magnitudes) < confirmingBlocks {
		return 0
	}
	slices.Sort(magnitudes)
	return magnitudes[len(magnitudes)*3/4] / upperQuartileOfExponential
}

// computeLastingStep returns the time by which confirmingBlocks rows from index are all later than as many rows before it.
// It ignores implausible rows.
func (t *timeline) computeLastingStep(index int) float64 {
	latestBefore, earliestAfter := math.Inf(-1), math.Inf(1)
	for i := max(index-confirmingBlocks, 0); i < min(index+confirmingBlocks, len(t.rows)); i++ {
		switch {
		case t.isImplausible[i]:
		case i < index:
			latestBefore = max(latestBefore, t.rows[i].TimeSeconds)
		default:
			earliestAfter = min(earliestAfter, t.rows[i].TimeSeconds)
		}
	}
	return earliestAfter - latestBefore
}

// selectSpan sets firstIndex and lastIndex to the outermost reference rows. It omits fewer than confirmingBlocks rows
// beyond a pause at either end of the list, since they cannot be distinguished from wrong timestamps.
func (t *timeline) selectSpan(referenceIndexes []int) {
	t.firstIndex = referenceIndexes[0]
	t.lastIndex = referenceIndexes[len(referenceIndexes)-1]
	for i, endsPause := range t.endsPause {
		switch {
		case endsPause && i < confirmingBlocks:
			t.firstIndex = i
		case endsPause && i > len(t.rows)-confirmingBlocks:
			t.lastIndex = min(t.lastIndex, i-1)
		}
	}
}

// computeMeanInterval returns the time per height from firstIndex to lastIndex, including gaps and pauses. It is 0 for a single row.
func (t *timeline) computeMeanInterval() float64 {
	first, last := t.rows[t.firstIndex], t.rows[t.lastIndex]
	return (last.TimeSeconds - first.TimeSeconds) / float64(max(last.Height-first.Height, 1))
}

// validateTimeUnit detects times in days.
func (t *timeline) validateTimeUnit() error {
	const minMeanIntervalSeconds = 0.05
	if len(t.rows) > MinSampleBlocks && t.computeMeanInterval() < minMeanIntervalSeconds {
		return errors.New("the mean block interval is below 0.05 seconds, so the times may be a spreadsheet's count of days; " +
			"format that column as yyyy-mm-dd hh:mm:ss, or name another with --column time=NAME")
	}
	return nil
}
