package stats

import "math"

// roundingTolerance is the size, relative to its terms, below which a sum is only rounding error.
const roundingTolerance = 1e-12

// vectorMoments accumulates the means and covariances of vectors of one length, with Welford's algorithm. The zero value
// has no vectors.
type vectorMoments struct {
	count int
	means []float64
	// comoments[i*len(means)+j] is the sum of the products of the deviations of elements i and j from their means.
	comoments []float64
}

func (m *vectorMoments) addVector(vector []float64) {
	length := len(vector)
	if m.count == 0 {
		m.means = make([]float64, length)
		m.comoments = make([]float64, length*length)
	}

	m.count++
	weight := float64(m.count-1) / float64(m.count)
	for i := range length {
		for j := range length {
			m.comoments[i*length+j] += float64(weight * (vector[i] - m.means[i]) * (vector[j] - m.means[j]))
		}
	}
	for i := range length {
		m.means[i] += (vector[i] - m.means[i]) / float64(m.count)
	}
}

// computeSumOfSquares returns the sum of the squared deviations of the vectors' dot products with coefficients.
func (m *vectorMoments) computeSumOfSquares(coefficients []float64) float64 {
	var sum, magnitude float64
	for i, left := range coefficients {
		for j, right := range coefficients {
			term := float64(left * right * m.comoments[i*len(coefficients)+j])
			sum += term
			magnitude += math.Abs(term)
		}
	}
	return discardRoundingError(sum, magnitude)
}

// computeEffectiveCount returns Kish's effective sample size, (Σw)² / Σw², where the weight w is the element at index. It
// equals m.count if all weights are equal, and approaches 1 if one weight dominates.
func (m *vectorMoments) computeEffectiveCount(index int) float64 {
	count := float64(m.count)
	variance := m.comoments[index*len(m.means)+index] / count
	return count / (1 + variance/(m.means[index]*m.means[index]))
}

// discardRoundingError returns value, or 0 if it is negligible relative to magnitude, the size of the terms that it comes from.
func discardRoundingError(value, magnitude float64) float64 {
	if math.Abs(value) < roundingTolerance*magnitude {
		return 0
	}
	return value
}
