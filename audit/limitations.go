package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/audit/blockfile"
)

// maxUnreportedUnknownShare is the share of blocks with an unknown miner above which the result has a limitation about them.
const maxUnreportedUnknownShare = 0.2

func (r *Result) addLimitationf(format string, args ...any) {
	r.Limitations = append(r.Limitations, fmt.Sprintf(format, args...))
}

// addRetargetLimitation adds a limitation if the difficulty changes too rarely.
func (r *Result) addRetargetLimitation(retargets retargetStats) {
	if r.HasTooFewRetargets {
		r.addLimitationf("The difficulty changes %d times in this list, too rarely to measure any advantage. "+
			"That requires a list of at least %d retarget periods, and a window of one period.", retargets.count, windowsPerSegment)
	}
}

// addInputLimitations adds a limitation for each missing column, for gaps, and for a list that is too short.
func (r *Result) addInputLimitations(list *blockfile.List, chain *usableChain) {
	if list.IsUnfinishedRun {
		r.addLimitationf("The run did not complete, so this is only the chain that it had stored when it stopped.")
	}
	if !list.HasMiners {
		r.addLimitationf("There is no miner column, so no operator can be evaluated. Name one with --column miner=NAME.")
	}
	if !list.HasHeights {
		r.addLimitationf("There is no height column, so missing blocks cannot be detected. The rows are assumed to be consecutive blocks.")
	}
	if list.OrphanCount > 0 {
		r.addLimitationf("%d rows are marked as orphans, and are omitted.", list.OrphanCount)
	}
	if list.RepeatedRowCount > 0 {
		r.addLimitationf("%d rows have the time, difficulty and miner of an earlier one. "+
			"If pages overlapped, those blocks are counted twice; export the heights too.", list.RepeatedRowCount)
	}

	if chain.gapCount > 0 {
		r.addLimitationf("The list has gaps (%d, with %d blocks missing). "+
			"The audit does not cover those blocks, and excludes the block after each gap.", chain.gapCount, chain.missingBlockCount)
	}
	if warmupBlocks := computeWarmupBlocks(r.Options.WindowBlocks); len(chain.blocks) < warmupBlocks {
		r.addLimitationf("There are too few blocks for any verdict: %d are usable, and %d are required.", len(chain.blocks), warmupBlocks)
	}
}

// addTimestampLimitations adds a limitation for pauses and for implausible timestamps, and one if backdating may have excluded blocks.
func (r *Result) addTimestampLimitations(times *timeline, chain *usableChain, shortest *baseline) {
	if len(chain.pauses) > 0 {
		longest := slices.MaxFunc(chain.pauses, func(a, b Pause) int { return cmp.Compare(a.DurationSeconds, b.DurationSeconds) })
		r.addLimitationf("The chain has pauses (%d; the longest lasts %s, until height %d). They count toward no advantage or oscillation.",
			len(chain.pauses), formatDuration(longest.DurationSeconds), longest.Height)
	}
	if chain.implausibleTimeBlockCount > 0 {
		firstHeight := times.rows[slices.Index(times.isImplausible, true)].Height
		r.addLimitationf("%d blocks are excluded, because their timestamp or their parent's is more than %d hours out of order, "+
			"first at height %d.", chain.implausibleTimeBlockCount, blockfile.MaxBackwardStepSeconds/3600, firstHeight)
	}
	if shortest.exclusions[unorderedTimes].blockCount > 0 && float64(times.backdatedCount) > maxOmissionsPerBlock*float64(r.BlockCount) {
		r.addLimitationf("%d timestamps are backdated to the earliest time that the median of the previous %d allows.",
			times.backdatedCount, medianTimeBlocks)
	}
}

// addExclusionLimitations adds a limitation for each assumption that some blocks violate.
func (r *Result) addExclusionLimitations(shortest *baseline) {
	for violated, excluded := range shortest.exclusions {
		if excluded.blockCount > 0 {
			r.addLimitationf("%d blocks, the first at height %d, count toward no verdict or oscillation, because %s.",
				excluded.blockCount, excluded.firstHeight, violationDescriptions[violated])
		}
	}
}

// exceedsMinAdvantage reports whether the whole confidence interval of advantage is above Options.MinAdvantage.
func (r *Result) exceedsMinAdvantage(advantage Advantage) bool {
	return advantage.LowerBoundPercent != nil && *advantage.LowerBoundPercent > 100*r.Options.MinAdvantage
}

// addUnknownMinerLimitation adds a limitation if the blocks of unknown miners have an advantage or a large share.
func (r *Result) addUnknownMinerLimitation(unknown *OperatorResult) {
	switch {
	case r.exceedsMinAdvantage(unknown.Advantage) && !unknown.sums.isExplainedByDrift() && !unknown.sums.isSpecificToOwnBlocks():
		r.addLimitationf("The blocks of unknown miners, %.0f%% of all, have an advantage of %+.1f%%. "+
			"At least one of those miners switches, but the list does not identify it.", 100*unknown.BlockShare, *unknown.AdvantagePercent)
	case unknown.BlockShare > maxUnreportedUnknownShare:
		r.addLimitationf("%.0f%% of the blocks have no known miner, and may include those of an operator that switches.",
			100*unknown.BlockShare)
	}
}

// addNewcomerLimitation adds a limitation if the names that occur only once have a joint advantage.
func (r *Result) addNewcomerLimitation() {
	if r.NewcomerAdvantage != nil && r.exceedsMinAdvantage(*r.NewcomerAdvantage) {
		r.addLimitationf("The %d names that occur only once have an advantage of %+.1f%% together. "+
			"They may be one miner that changes its name.", r.NewcomerAdvantage.BlockCount, *r.NewcomerAdvantage.AdvantagePercent)
	}
}

// addUnflaggedGainLimitation adds a limitation if operator has a significant advantage that has another cause than switching.
func (r *Result) addUnflaggedGainLimitation(operator *OperatorResult, testedCount int) {
	isSignificant := *operator.PValue <= r.Options.Alpha/float64(testedCount) && *operator.AdvantagePercent >= 100*r.Options.MinAdvantage
	switch {
	case isSignificant && operator.sums.isSpecificToOwnBlocks():
		r.addLimitationf("%q is not flagged, because its blocks have a lower difficulty than their parents do. "+
			"It may mine another algorithm, with its own difficulty.", operator.Name)
	case isSignificant && operator.sums.isExplainedByDrift():
		r.addLimitationf("%q gains, but the cause may be a trend in its hashrate opposite to the difficulty's, so it is not flagged.",
			operator.Name)
	}
}
