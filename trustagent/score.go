package trustagent

import (
	"math"
	"slices"

	"github.com/wavetank/wavetank/trace"
)

// maxScore is the upper end of every model's scale. The lower end is 0.
const maxScore = 100

// Each rate in the trust formula starts from these pseudo-counts, so that one early error has little effect.
const (
	// priorVerdictCount verdicts have a correct rate of 0.5 and no fault, so an unknown validator ranks below a reliable one.
	priorVerdictCount = 10
	// priorProposalCount proposals have the committee's median rejection rate.
	priorProposalCount = 2
	// priorDissentCount dissents were not predicted.
	priorDissentCount = 2
)

// The tier thresholds are the same in every run.
const (
	minHighTierScore       = 80
	maxHighTierAbsenceRate = 0.5
	minWatchTierScore      = 70
	// firstLowTierRound is the first round in which a validator without an equivocation proof can be in the low tier.
	firstLowTierRound = 50
)

// roundForTrace rounds value to the four decimal places that the trace stores. The addition converts -0 to 0.
// The trust formula uses the rounded terms, so that a score can be recomputed from its row.
func roundForTrace(value float64) float64 { return math.Round(value*1e4)/1e4 + 0 }

// computeMedianRejectionRate returns the median fraction of rejected proposals among the validators that have proposed.
// Until more than two thirds have proposed, the median could be a Byzantine validator's rate. It then returns the rate of
// unknownProposer, which is 0 if every round names its proposer.
func computeMedianRejectionRate(evidenceByValidator []validatorEvidence, unknownProposer *validatorEvidence) float64 {
	var rates []float64
	for _, evidence := range evidenceByValidator {
		if proposalCount := evidence.countProposals(); proposalCount > 0 {
			rates = append(rates, evidence.rejectedProposalCount/proposalCount)
		}
	}
	if len(rates) <= 2*len(evidenceByValidator)/3 {
		return unknownProposer.rejectedProposalCount / max(unknownProposer.countProposals(), 1)
	}

	slices.Sort(rates)
	return rates[(len(rates)-1)/2]
}

// estimateRejectionRate estimates the fraction of the validator's proposals that are rejected. A validator has so few proposals
// that the sampling noise of the observed rate would dominate the other terms of the formula. So the estimate is medianRate until
// the observed rate differs from it by two standard errors, and approaches the observed rate as the difference grows.
func (e *validatorEvidence) estimateRejectionRate(medianRate float64) float64 {
	const (
		thresholdStandardErrors = 2
		// minVariance keeps the threshold above zero if medianRate is 0 or 1.
		minVariance = 0.05
	)

	proposalCount := e.countProposals()
	excessRejections := e.rejectedProposalCount - float64(medianRate*proposalCount)
	squaredExcess := float64(excessRejections * excessRejections)
	variancePerProposal := max(medianRate*(1-medianRate), minVariance)
	squaredThreshold := float64(thresholdStandardErrors * thresholdStandardErrors * proposalCount * variancePerProposal)
	if squaredExcess <= squaredThreshold {
		return medianRate
	}

	shrinkageFactor := 1 - squaredThreshold/squaredExcess
	return medianRate + float64(shrinkageFactor*excessRejections)/(proposalCount+priorProposalCount)
}

// computeFormulaTerms returns a row in which only the terms of the trust formula and the absence rate are set.
func (e *validatorEvidence) computeFormulaTerms(medianRejectionRate float64) trace.TrustScore {
	smoothedVerdictCount := e.verdictCount + priorVerdictCount
	smoothedDissentCount := e.unpredictedDissentCount + e.predictedDissentCount + priorDissentCount
	rejectionRate := e.estimateRejectionRate(medianRejectionRate)
	return trace.TrustScore{
		CorrectRate:   roundForTrace((e.agreementStrength + priorVerdictCount/2) / smoothedVerdictCount),
		FaultRate:     roundForTrace(e.dissentStrength / smoothedVerdictCount),
		ProposerScore: roundForTrace(1 - float64(2*rejectionRate)),
		Penalty:       roundForTrace(e.predictedDissentCount / smoothedDissentCount),
		ProofCount:    e.proofCount,
		AbsenceRate:   roundForTrace(e.absenceCount / max(e.roundCount, 1)),
	}
}

// ComputeScore applies the trust formula to the terms in row:
//
//	Alpha*CorrectRate - Beta*FaultRate + Delta*ProposerScore - Gamma*Penalty
//
// It scales the formula's range to 0 to 100, and halves the result for each equivocation proof, which no honest validator can cause.
func (w Weights) ComputeScore(row *trace.TrustScore) float64 {
	correctTerm := float64(w.Alpha * row.CorrectRate)
	faultTerm := float64(w.Beta * row.FaultRate)
	proposerTerm := float64(w.Delta * row.ProposerScore)
	penaltyTerm := float64(w.Gamma * row.Penalty)
	sum := correctTerm - faultTerm + proposerTerm - penaltyTerm

	minSum := -(w.Beta + w.Delta + w.Gamma)
	maxSum := w.Alpha + w.Delta
	scaledSum := maxScore * (sum - minSum) / (maxSum - minSum)
	return roundForTrace(math.Ldexp(scaledSum, -int(row.ProofCount)))
}

// computeReputationScore returns the percentage of all verdicts that matched the reference, or maxScore if there are none.
func (e *validatorEvidence) computeReputationScore() float64 {
	if e.lifetimeVerdictCount == 0 {
		return maxScore
	}
	return maxScore * float64(e.lifetimeAgreementCount) / float64(e.lifetimeVerdictCount)
}

// computeBetaScore returns the mean of the beta distribution over positive and negative outcomes (Jøsang and Ismail, 2002),
// as a percentage.
func (e *validatorEvidence) computeBetaScore() float64 {
	positiveCount := e.verdictCount - e.dissentCount + e.acceptedProposalCount
	negativeCount := e.dissentCount + e.rejectedProposalCount + float64(e.proofCount)
	return maxScore * (positiveCount + 1) / (positiveCount + negativeCount + 2)
}

// classifyTier returns the tier of row. Absence is not evidence of Byzantine behavior, so only the score can cause the low tier.
// A validator that is absent from most rounds has too little evidence for the high tier.
func classifyTier(row *trace.TrustScore) string {
	switch {
	case row.Score < minWatchTierScore && (row.Round >= firstLowTierRound || row.ProofCount > 0):
		return trace.TierLow
	case row.Score < minHighTierScore || row.AbsenceRate > maxHighTierAbsenceRate:
		return trace.TierWatch
	}
	return trace.TierHigh
}
