package detect

// This file removes the evidence that has an honest explanation.

// minOutageBlocks is the number of blocks that an operator would have mined during a gap, at which the gap counts as an outage.
const minOutageBlocks = 20

// discardJoinAndOutageEvidence discards each operator's evidence in the segment in which it joined, and in those of its longest outage.
// An honest miner may join, leave or fail once, whereas a switching miner does so repeatedly.
func (w *scoringWindow) discardJoinAndOutageEvidence() {
	for i := range w.stats {
		stats := &w.stats[i]
		if stats.joinBin > 0 {
			joinSegment := w.getSegmentIndex(stats.joinBin)
			stats.discardEvidence(joinSegment, joinSegment)
		}

		gap := stats.longestGap
		gapBins := gap.endBin - gap.startBin
		binsSinceJoin := len(w.bins) - stats.joinBin
		if stats.blockCount*gapBins >= minOutageBlocks*binsSinceJoin {
			stats.discardEvidence(w.getSegmentIndex(gap.startBin), w.getSegmentIndex(gap.endBin))
		}
	}
}

// discardEvidence caps the likelihood ratios at 1 from firstSegment through lastSegment. Evidence for steady mining is kept.
func (s *operatorStats) discardEvidence(firstSegment, lastSegment int) {
	for segmentIndex := firstSegment; segmentIndex <= lastSegment; segmentIndex++ {
		ratios := &s.ratiosBySegment[segmentIndex]
		for template := range ratios {
			ratios[template] = min(ratios[template], 1)
		}
	}
}

// commonModeBlockShare is the share of the blocks above which the followers of a template are the network as a whole, and not colluders.
const commonModeBlockShare = 0.45

// removeCommonModeEvidence divides each operator's total ratios by its largest ratio for a template that much of the network follows.
// False timestamps, or the reorgs of a selfish miner, make all honest miners appear to switch together.
func (w *scoringWindow) removeCommonModeEvidence() {
	var commonTemplates []int
	for template := range sharedTemplateCount {
		if w.estimateFollowerShare(template) > commonModeBlockShare {
			commonTemplates = append(commonTemplates, template)
		}
	}

	for i := range w.stats {
		totalRatios := &w.stats[i].totalRatios
		commonModeRatio := 1.0
		for _, template := range commonTemplates {
			commonModeRatio = max(commonModeRatio, totalRatios[template])
		}
		for template := range totalRatios {
			totalRatios[template] /= commonModeRatio
		}
	}
}

// estimateFollowerShare returns the expected share of the blocks whose operators follow template.
// It excludes the largest operator, which may be an attacker with a majority, or the cause of the pattern in the others.
func (w *scoringWindow) estimateFollowerShare(template int) float64 {
	followerBlocks := 0.0
	largest := &w.stats[0]
	for i := range w.stats {
		stats := &w.stats[i]
		followerBlocks += stats.estimateFollowerBlocks(template)
		if stats.blockCount > largest.blockCount {
			largest = stats
		}
	}

	otherBlockCount := max(len(w.statsIndexByBlock)-largest.blockCount, 1)
	return (followerBlocks - largest.estimateFollowerBlocks(template)) / float64(otherBlockCount)
}

// estimateFollowerBlocks returns the operator's block count times the probability that it follows template.
func (s *operatorStats) estimateFollowerBlocks(template int) float64 {
	const priorOdds = 0.4
	followerProbability := convertOddsToProbability(float64(priorOdds * s.totalRatios[template]))
	return float64(float64(s.blockCount) * followerProbability)
}
