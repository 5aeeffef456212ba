package trustagent

import (
	"context"
	"math"
	"slices"

	"github.com/wavetank/wavetank/trace"
)

const (
	// preTrustWeight is the weight of the pre-trust distribution in each iteration. It guarantees convergence.
	preTrustWeight = 0.15
	// convergenceTolerance is the L1 distance between successive trust vectors at which the iteration stops.
	convergenceTolerance = 1e-9
)

// eigenTrustModel implements EigenTrust (Kamvar, Schlosser and Garcia-Molina, 2003). An interaction of two validators is
// satisfactory if their verdicts agree, so the model needs no reference. The pre-trust distribution is uniform.
type eigenTrustModel struct {
	validatorCount int
	decayFactor    float64
	// localTrust has, at (i, j), the decayed count of the rounds in which validators i and j agreed, minus those in which they differed.
	localTrust squareMatrix
}

func newEigenTrustModel(validatorCount int, decayFactor float64) *eigenTrustModel {
	return &eigenTrustModel{validatorCount: validatorCount, decayFactor: decayFactor, localTrust: newSquareMatrix(validatorCount)}
}

// ObserveRound decays the local trust, and updates it for each pair of validators that both have a verdict in round.
func (m *eigenTrustModel) ObserveRound(_ context.Context, round *Round) error {
	// With 1 for an accept, -1 for a reject and 0 for no verdict, the product of two signs is the change in local trust.
	verdictSigns := make([]float64, m.validatorCount)
	for i, vote := range round.votes {
		if !round.hasVerdict(i) {
			continue
		}
		if vote.Verdict == trace.Accept {
			verdictSigns[i] = 1
		} else {
			verdictSigns[i] = -1
		}
	}

	for i, sign := range verdictSigns {
		row := m.localTrust.getRow(i)
		for j, otherSign := range verdictSigns {
			row[j] = applyDecay(row[j], m.decayFactor) + float64(sign*otherSign)
		}
		row[i] = 0 // A validator has no local trust in itself.
	}
	return nil
}

// ComputeScores returns the global trust by validator index, scaled so that the maximum is maxScore.
func (m *eigenTrustModel) ComputeScores(context.Context, []trace.TrustScore) ([]float64, error) {
	trust := m.computeGlobalTrust()
	maxTrust := slices.Max(trust)
	for i := range trust {
		trust[i] = maxScore * trust[i] / maxTrust
	}
	return trust, nil
}

// computeGlobalTrust solves t = (1-a) Cᵀt + a p by power iteration. C is the positive local trust with each row
// normalized to a sum of 1, p is the pre-trust distribution, and a is preTrustWeight.
func (m *eigenTrustModel) computeGlobalTrust() []float64 {
	rowSums := make([]float64, m.validatorCount)
	for i := range rowSums {
		for _, localTrust := range m.localTrust.getRow(i) {
			rowSums[i] += max(localTrust, 0)
		}
	}

	preTrust := 1 / float64(m.validatorCount)
	trust := slices.Repeat([]float64{preTrust}, m.validatorCount)
	nextTrust := make([]float64, m.validatorCount)
	for distance := math.Inf(1); distance > convergenceTolerance; {
		danglingTrust := m.propagateTrust(nextTrust, trust, rowSums)

		distance = 0
		for i := range nextTrust {
			receivedTrust := nextTrust[i] + float64(danglingTrust*preTrust)
			nextTrust[i] = float64((1-preTrustWeight)*receivedTrust) + float64(preTrustWeight*preTrust)
			distance += math.Abs(nextTrust[i] - trust[i])
		}
		trust, nextTrust = nextTrust, trust
	}
	return trust
}

// propagateTrust overwrites receivedTrust with the result of distributing each validator's trust in proportion to its positive
// local trust, whose sums are rowSums. It returns the total trust of the validators that have no positive local trust.
func (m *eigenTrustModel) propagateTrust(receivedTrust, trust, rowSums []float64) (danglingTrust float64) {
	clear(receivedTrust)
	for i, rowSum := range rowSums {
		if rowSum == 0 {
			danglingTrust += trust[i]
			continue
		}

		scale := trust[i] / rowSum
		for j, localTrust := range m.localTrust.getRow(i) {
			receivedTrust[j] += float64(scale * max(localTrust, 0))
		}
	}
	return danglingTrust
}
