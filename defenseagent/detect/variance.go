package detect

import (
	"math"

	"github.com/wavetank/wavetank/internal/portable"
)

// maxVarianceWindows is the number of latest windows that ScoreByVariance uses.
const maxVarianceWindows = 6

// ScoreByVariance is a baseline for ScoreOperators that ignores difficulty, outages and collusion. It tests whether each operator's
// block counts in the latest windows vary more than Poisson counts do. LogLikelihoodRatio and Advantage are NaN in its suspects.
func (d *Detector) ScoreByVariance() *Evidence {
	if len(d.bins) < WarmupBins {
		return &Evidence{}
	}

	windowCount := min(len(d.bins)/BinsPerWindow, maxVarianceWindows)
	blocksPerWindow := BinsPerWindow * d.blocksPerBin
	blockCount := windowCount * blocksPerWindow

	var operators []OperatorID // in order of first appearance
	windowCountsByOperator := map[OperatorID][]float64{}
	for i, id := range d.operatorByBlock[len(d.operatorByBlock)-blockCount:] {
		if windowCountsByOperator[id] == nil {
			windowCountsByOperator[id] = make([]float64, windowCount)
			operators = append(operators, id)
		}
		windowCountsByOperator[id][i/blocksPerWindow]++
	}

	evidence := &Evidence{BlockCount: blockCount, HypothesisCount: len(operators)}
	for _, id := range operators {
		pValue, operatorBlockCount := computeOverdispersionPValue(windowCountsByOperator[id])
		if d.reportsAll || pValue <= maxReportedPValue {
			evidence.Suspects = append(evidence.Suspects, Suspect{
				Operators:          []OperatorID{id},
				BlockCount:         operatorBlockCount,
				Score:              1 - pValue,
				PValue:             pValue,
				LogLikelihoodRatio: math.NaN(),
				Pattern:            "variance",
				GroupID:            id,
				GroupSize:          1,
				Advantage:          math.NaN(),
			})
		}
	}
	evidence.sortSuspects()
	return evidence
}

// computeOverdispersionPValue returns the p-value of Pearson's chi-squared test that counts have equal means, and their sum.
// The p-value is 1 if the counts are not overdispersed.
func computeOverdispersionPValue(counts []float64) (pValue float64, totalCount int) {
	var sum, sumOfSquares float64
	for _, count := range counts {
		sum += count
		sumOfSquares += float64(count * count)
	}

	degreesOfFreedom := float64(len(counts) - 1)
	chiSquared := sumOfSquares*float64(len(counts))/sum - sum
	dispersion := chiSquared / degreesOfFreedom
	if dispersion <= 1 {
		return 1, int(sum)
	}

	// By the Wilson-Hilferty approximation, the cube root of dispersion is normal with this variance and the mean 1 - variance.
	variance := 2 / (9 * degreesOfFreedom)
	zScore := (portable.Pow(dispersion, 1.0/3) - 1 + variance) / math.Sqrt(variance)
	return portable.NormalTail(zScore), int(sum)
}
