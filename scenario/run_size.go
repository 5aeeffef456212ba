package scenario

import (
	"slices"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/miner/difficulty"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/units"
)

const (
	// maxRetargetBlocks is the number of extra blocks within which a difficulty rule is taken to absorb a rise of the hashrate.
	maxRetargetBlocks = 100_000
	// linkDelaysPerRound is the length of a PBFT round: a proposal, the verdicts and the commits.
	linkDelaysPerRound = 3
)

// runSize contains the expected counts from which the resources of a run are estimated.
// They are floating-point numbers because overlapping faults can multiply them beyond any integer type.
type runSize struct {
	faultLoad
	// blockCount is the number of mined blocks, and peakBlockRate is the most that are mined per microsecond.
	blockCount, peakBlockRate float64
	// roundCount is the number of PBFT rounds, and peakRoundRate is the most that start per microsecond.
	roundCount, peakRoundRate float64
}

// estimateRunSize needs the resolved scenario.
func (s *Scenario) estimateRunSize() *runSize {
	size := &runSize{faultLoad: s.computeFaultLoad()}
	if s.HasMining() {
		size.blockCount, size.peakBlockRate = s.estimateBlocks(&size.faultLoad)
	}
	if s.HasCommittee() {
		size.roundCount, size.peakRoundRate = s.estimateRounds(size)
	}
	return size
}

// estimateBlocks returns the values of runSize.blockCount and runSize.peakBlockRate.
func (s *Scenario) estimateBlocks(load *faultLoad) (count, peakRate float64) {
	initialSpeedup := max(1/float64(s.Mining.InitialDifficulty), 1)
	peakBlocksPerPeriod := float64(load.peakHashrate * initialSpeedup)
	periodCount := float64(s.ExpectedDuration()) / float64(s.Period)

	count = periodCount * load.meanHashrate * initialSpeedup
	if _, isFixed := s.Mining.Difficulty.Value.(*difficulty.Fixed); !isFixed {
		count = min(count, periodCount+maxRetargetBlocks)
	}
	if s.Duration.Time == 0 {
		count = min(count, periodCount+peakBlocksPerPeriod) // the run stops in the period in which it reaches its count
	}
	return count, peakBlocksPerPeriod / float64(s.Period)
}

// estimateRounds returns the values of runSize.roundCount and runSize.peakRoundRate. It needs the other fields of size.
func (s *Scenario) estimateRounds(size *runSize) (count, peakRate float64) {
	linkDelay := max(float64(s.Layout.ComputeDelayQuantile(0.5, pbft.VerdictSizeBytes))/size.meanSpeedup, 1)
	peakRate = 1 / (linkDelaysPerRound * linkDelay)
	count = float64(s.ExpectedDuration()) * peakRate

	switch {
	case s.HasMining():
		// The committee waits for a block, but repeats a rejected round immediately.
		const minCommitProbability = 1e-12
		roundsPerBlock := 1 / max(s.estimateCommitProbability(), minCommitProbability)
		return min(count, size.blockCount*roundsPerBlock), min(peakRate, size.peakBlockRate*roundsPerBlock)
	case s.Duration.Time == 0:
		return float64(s.countExpectedPeriods()), peakRate
	default:
		return count * s.estimateShareOutsideBlockPeriod(linkDelay), peakRate
	}
}

// estimateShareOutsideBlockPeriod returns the share of the time in which rounds run, as opposed to the pauses of pbft.block_period.
func (s *Scenario) estimateShareOutsideBlockPeriod(linkDelay float64) float64 {
	if s.PBFT.BlockPeriod == 0 {
		return 1
	}
	return 1 / (1 + float64(s.PBFT.BlockPeriod)*s.estimateCommitProbability()/(linkDelaysPerRound*linkDelay))
}

// estimateCommitProbability returns the probability that a proposal is valid and that a quorum accepts it. It takes the verdicts
// as independent, and counts only the flip adversaries that attack without interruption until the end of the run.
func (s *Scenario) estimateCommitProbability() float64 {
	rejectProbabilities := slices.Repeat([]float64{float64(s.PBFT.ErrorRate)}, len(s.Validators()))
	unassigned := rejectProbabilities
	for _, flip := range s.FilterAdversaries[*adversary.Flip]() {
		if flip.EndTime() == units.Never && flip.Idle == (units.Span{}) {
			for range flip.Nodes.Nodes {
				unassigned[0] = float64(flip.Rate)
				unassigned = unassigned[1:]
			}
		}
	}

	// probabilityByRejectCount has only the counts of rejects that leave a quorum of accepts.
	probabilityByRejectCount := make([]float64, pbft.NewCommittee(s.Validators()).RejectThreshold())
	probabilityByRejectCount[0] = 1 - float64(s.PBFT.InvalidProposals)
	for _, rejectProbability := range rejectProbabilities {
		var inflow float64
		for i, probability := range probabilityByRejectCount {
			outflow := float64(probability * rejectProbability)
			probabilityByRejectCount[i] = probability - outflow + inflow
			inflow = outflow
		}
	}

	var total float64
	for _, probability := range probabilityByRejectCount {
		total += probability
	}
	return total
}

// estimateHashrateChangeCounts returns the number of times at which churn, and at which the waves, change a hashrate.
func (s *Scenario) estimateHashrateChangeCounts() (byChurn, byWaves float64) {
	duration := s.ExpectedDuration()
	for _, wave := range s.FilterAdversaries[*adversary.Wave]() {
		byWaves += wave.EstimateTimedChangeCount(wave.ListIntervals().Clamp(0, duration).SumDurations())
	}
	return float64(s.Nodes) * s.Mining.Churn.EstimateChangeCount(duration), byWaves
}
