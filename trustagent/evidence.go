package trustagent

import (
	"math"

	"github.com/wavetank/wavetank/trace"
)

// validatorEvidence is the recorded behavior of one validator in conclusive rounds.
// The float64 fields are sums that decay in each round in which the validator is a member of the committee.
type validatorEvidence struct {
	roundCount   float64
	absenceCount float64
	verdictCount float64
	dissentCount float64
	// agreementStrength and dissentStrength sum the strengths of the references that the validator matched and opposed.
	agreementStrength float64
	dissentStrength   float64
	// acceptedProposalCount and rejectedProposalCount count the validator's own proposals by their reference.
	acceptedProposalCount float64
	rejectedProposalCount float64
	// predictedDissentCount and unpredictedDissentCount count the dissents that the dissentPredictor has evaluated.
	predictedDissentCount   float64
	unpredictedDissentCount float64

	// These counts do not decay.
	lifetimeVerdictCount   int64
	lifetimeAgreementCount int64
	proofCount             int64
}

// decaySums applies decayFactor to each float64 field.
func (e *validatorEvidence) decaySums(decayFactor float64) {
	for _, sum := range []*float64{
		&e.roundCount, &e.absenceCount,
		&e.verdictCount, &e.dissentCount,
		&e.agreementStrength, &e.dissentStrength,
		&e.acceptedProposalCount, &e.rejectedProposalCount,
		&e.predictedDissentCount, &e.unpredictedDissentCount,
	} {
		*sum = applyDecay(*sum, decayFactor)
	}
}

// applyDecay returns sum times decayFactor. It flushes a negligible sum to zero, since that sum would otherwise
// become a subnormal number, on which arithmetic is slow.
func applyDecay(sum, decayFactor float64) float64 {
	const negligibleSum = 1e-12
	if math.Abs(sum) < negligibleSum {
		return 0
	}
	return float64(sum * decayFactor)
}

// addRound records a round in which the validator was a member of the committee. It ignores an inconclusive round.
func (e *validatorEvidence) addRound(round *Round, validatorIndex int, reference referenceVerdict) {
	if !reference.isConclusive() {
		return
	}

	if validatorIndex == round.proposerIndex {
		e.addProposal(round, reference)
	}

	e.roundCount++
	if !round.hasVerdict(validatorIndex) {
		e.absenceCount++
		return
	}

	e.verdictCount++
	e.lifetimeVerdictCount++
	if round.isDissent(validatorIndex, reference) {
		e.dissentCount++
		e.dissentStrength += reference.strength
	} else {
		e.lifetimeAgreementCount++
		e.agreementStrength += reference.strength
	}
}

// addProposal records the proposal of a conclusive round. A reproposal does not count, since the protocol requires it.
func (e *validatorEvidence) addProposal(round *Round, reference referenceVerdict) {
	switch {
	case round.row.IsReproposal:
	case reference.verdict == trace.Accept:
		e.acceptedProposalCount++
	case reference.verdict == trace.Reject:
		e.rejectedProposalCount++
	}
}

func (e *validatorEvidence) countProposals() float64 {
	return e.acceptedProposalCount + e.rejectedProposalCount
}
