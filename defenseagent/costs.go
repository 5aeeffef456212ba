package defenseagent

import (
	"math"

	"github.com/wavetank/wavetank/defenseagent/detect"
)

const (
	// recentFPRBlocks is the number of latest blocks from which Costs.RecentFPR is estimated.
	recentFPRBlocks = 100
	// maxFlaggedProfit is the upper limit of Costs.FlaggedProfit.
	maxFlaggedProfit = 5
	// minSuspectShare is the lower limit of the suspects' share of the blocks where that share is a divisor.
	// It keeps a profit estimate near 0 while there are few suspect blocks, because their mean would be noise.
	minSuspectShare = 0.05
)

// computeCosts returns the costs after the latest round.
func (e *PenaltyEngine) computeCosts() Costs {
	profit, flaggedProfit := e.estimateProfit()
	return Costs{
		Profit:        profit,
		FPR:           e.estimateFPR(e.vestingBlocks),
		Variance:      e.latestRound.IntervalVariance,
		Change:        e.computeParamChange(),
		FlaggedProfit: flaggedProfit,
		RecentFPR:     e.estimateFPR(recentFPRBlocks),
	}
}

// computeParamChange returns Costs.Change, which is 0 after the first round.
func (e *PenaltyEngine) computeParamChange() float64 {
	roundCount := len(e.paramsByRound) - 1
	if roundCount < 2 {
		return 0
	}
	latest := e.paramsByRound[roundCount-1]
	previous := e.paramsByRound[roundCount-2]

	cooldownChangeWindows := math.Abs(float64(latest.CooldownBlocks-previous.CooldownBlocks)) / float64(e.config.WindowBlocks)
	return math.Abs(latest.Theta-previous.Theta) + math.Abs(latest.Alpha-previous.Alpha) + cooldownChangeWindows
}

// estimateFPR returns the penalized fraction of the known-honest miners' blocks among the latest blockCount, or 0 if they have none.
func (e *PenaltyEngine) estimateFPR(blockCount int) float64 {
	var knownHonestCount, falsePositiveCount int
	endHeight := e.latestRound.Height
	for height := max(endHeight-blockCount, 0) + 1; height <= endHeight; height++ {
		if !e.rewards[height-1].IsKnownHonest {
			continue
		}
		knownHonestCount++
		if e.IsPenalized(height) {
			falsePositiveCount++
		}
	}
	return float64(falsePositiveCount) / float64(max(knownHonestCount, 1))
}

// estimateProfit returns Costs.Profit and Costs.FlaggedProfit, from one pass over the blocks that are unvested or in the last window.
func (e *PenaltyEngine) estimateProfit() (profit, flaggedProfit float64) {
	suspects := e.latestRound.Evidence.Suspects
	if len(suspects) == 0 {
		return 0, 0
	}
	e.indexSuspects(suspects)
	defer e.clearSuspectIndex(suspects)

	endHeight := e.latestRound.Height
	firstUnvestedHeight := e.computeFirstUnvestedHeight()
	windowBlocks := min(e.config.WindowBlocks, endHeight)
	windowStartHeight := endHeight - windowBlocks + 1

	windowCountBySuspect := make([]int, len(suspects))
	var weightedAdvantageSum, scoreSum float64
	for height := min(firstUnvestedHeight, windowStartHeight); height <= endHeight; height++ {
		suspectIndex := e.suspectNumberByOperator[e.rewards[height-1].Operator] - 1
		if suspectIndex < 0 {
			continue
		}
		if height >= windowStartHeight {
			windowCountBySuspect[suspectIndex]++
		}
		if height >= firstUnvestedHeight {
			suspect := &suspects[suspectIndex]
			netAdvantage := computeNetAdvantage(suspect.Advantage, e.IsPenalized(height), e.penaltyShare)
			weightedAdvantageSum += float64(suspect.Score * netAdvantage)
			scoreSum += suspect.Score
		}
	}

	unvestedCount := endHeight - firstUnvestedHeight + 1
	profit = weightedAdvantageSum / max(scoreSum, minSuspectShare*float64(unvestedCount))
	return profit, e.computeFlaggedProfit(windowCountBySuspect, windowBlocks)
}

// indexSuspects sets e.suspectNumberByOperator to 1 + the index in suspects for each of their operators.
func (e *PenaltyEngine) indexSuspects(suspects []detect.Suspect) {
	newOperatorCount := max(len(e.flagIndexByOperator)-len(e.suspectNumberByOperator), 0)
	e.suspectNumberByOperator = append(e.suspectNumberByOperator, make([]int32, newOperatorCount)...)
	for i := range suspects {
		for _, operator := range suspects[i].Operators {
			e.suspectNumberByOperator[operator] = int32(i + 1)
		}
	}
}

// clearSuspectIndex reverts indexSuspects. It visits only the suspects, because a chain can have as many operators as blocks.
func (e *PenaltyEngine) clearSuspectIndex(suspects []detect.Suspect) {
	for i := range suspects {
		for _, operator := range suspects[i].Operators {
			e.suspectNumberByOperator[operator] = 0
		}
	}
}

// computeNetAdvantage returns a suspect's advantage on one block after the penalty, if any. An advantage of NaN counts as 0.
func computeNetAdvantage(advantage float64, isPenalized bool, penaltyShare float64) float64 {
	relativeReward := 1.0
	if !math.IsNaN(advantage) {
		relativeReward += advantage
	}
	if isPenalized {
		relativeReward *= 1 - penaltyShare
	}
	return float64(relativeReward) - 1
}

// computeFlaggedProfit returns Costs.FlaggedProfit. windowCountBySuspect counts each suspect's blocks among the latest windowBlocks.
func (e *PenaltyEngine) computeFlaggedProfit(windowCountBySuspect []int, windowBlocks int) float64 {
	evidence := e.latestRound.Evidence
	var excessSum, expectedSum float64
	flaggedCount := 0
	for i := range evidence.Suspects {
		suspect := &evidence.Suspects[i]
		if e.findFlag(suspect.Operators[0]) == nil {
			continue
		}
		expectedCount := float64(suspect.BlockCount*windowBlocks) / float64(evidence.BlockCount)
		excessSum += max(float64(windowCountBySuspect[i])-expectedCount, 0)
		expectedSum += expectedCount
		flaggedCount++
	}
	if flaggedCount == 0 {
		return 0
	}

	meanExpectedCount := expectedSum / float64(flaggedCount)
	return min(excessSum/meanExpectedCount, maxFlaggedProfit)
}
