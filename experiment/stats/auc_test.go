package stats

import (
	"math"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/testenv"
)

// drawBinormalClusters returns clusters of one group, whose positives are shifted by a normal variate with the mean 1 and the standard
// deviation shiftStdDev. Each score also has standard normal noise.
func drawBinormalClusters(seed int64, clusterCount int, shiftStdDev float64) [][]ClassScores {
	stream := keyed.New(seed, "scores").Stream()
	clusters := make([][]ClassScores, clusterCount)
	for i := range clusters {
		var group ClassScores
		shift := 1 + shiftStdDev*stream.Normal()
		for range 3 {
			group.Positives = append(group.Positives, shift+stream.Normal())
		}
		for range 17 {
			group.Negatives = append(group.Negatives, stream.Normal())
		}
		clusters[i] = []ClassScores{group}
	}
	return clusters
}

func TestAUCMatchesManualCalculation(t *testing.T) {
	// Each group is ranked perfectly, but on another scale. Of the four pooled pairs, three are in order and one is a tie.
	clusters := [][]ClassScores{
		{{Positives: []float64{1}, Negatives: []float64{0}}},
		{{Positives: []float64{2}, Negatives: []float64{1}}},
	}
	testenv.AssertNear(t, "pooled AUC", ComputePooledAUC(clusters).Value, 3.5/4, 0)
	testenv.AssertNear(t, "mean AUC", ComputeMeanAUC(clusters).Value, 1, 0)
	testenv.AssertNear(t, "AUC of equal scores", ClassScores{Positives: []float64{7}, Negatives: []float64{7, 7}}.ComputeAUC(), 0.5, 0)
}

func TestPooledAUCMatchesPairwiseCountWithoutEachCluster(t *testing.T) {
	clusters := drawBinormalClusters(1, 6, 1)
	for _, groups := range clusters {
		for _, scores := range [][]float64{groups[0].Positives, groups[0].Negatives} {
			for i := range scores {
				scores[i] = math.Round(scores[i]) // creates ties
			}
		}
	}

	for i, actual := range ComputePooledAUC(clusters).LeaveOneOutValues {
		others := mergeSorted(slices.Concat(slices.Concat(clusters[:i], clusters[i+1:])...)...)
		testenv.AssertNear(t, "AUC without a cluster", actual, *analysis.ComputeAUC(others.Negatives, others.Positives), 1e-12)
	}
}

func TestMeanAUCOfSingleGroupsHasIntervalOfMean(t *testing.T) {
	clusters := drawBinormalClusters(2, 10, 1)
	var aucs []*float64
	for _, groups := range clusters {
		aucs = append(aucs, new(groups[0].ComputeAUC()))
	}
	testenv.AssertNear(t, "margin", *ComputeMeanAUC(clusters).Estimate().Margin, *EstimateMean(aucs).Margin, 1e-12)
}

func TestRepeatedGroupsDoNotNarrowAUCInterval(t *testing.T) {
	clusters := drawBinormalClusters(3, 10, 1)
	var repeated [][]ClassScores
	for _, groups := range clusters {
		repeated = append(repeated, slices.Repeat(groups, 5))
	}
	for _, compute := range []func([][]ClassScores) Jackknife{ComputePooledAUC, ComputeMeanAUC} {
		testenv.AssertNear(t, "margin", *compute(repeated).Estimate().Margin, *compute(clusters).Estimate().Margin, 1e-12)
	}
}

func TestPooledAUCIntervalCoversBinormalAUC(t *testing.T) {
	const trialCount, shiftStdDev = 1000, 1.5
	// The difference of a positive and a negative is normal, with the mean 1 and the variance 2 + shiftStdDev².
	expectedAUC := 0.5 * math.Erfc(-1/math.Sqrt(2+shiftStdDev*shiftStdDev)/math.Sqrt2)

	coveredCount := 0
	for seed := range int64(trialCount) {
		if !ComputePooledAUC(drawBinormalClusters(seed, 20, shiftStdDev)).Estimate().Excludes(expectedAUC) {
			coveredCount++
		}
	}
	t.Logf("%d of %d intervals cover the AUC", coveredCount, trialCount)
	testenv.AssertNear(t, "coverage", float64(coveredCount)/trialCount, 0.95, 0.025)
}

func TestAUCHasNoIntervalIfOneClusterHasAllPositives(t *testing.T) {
	negatives := ClassScores{Negatives: []float64{0, 2}}
	clusters := [][]ClassScores{{{Positives: []float64{1}, Negatives: []float64{0}}}, {negatives}, {negatives}}
	for _, auc := range []Jackknife{ComputePooledAUC(clusters), ComputeMeanAUC(clusters)} {
		if estimate := auc.Estimate(); estimate.Mean == nil || estimate.Margin != nil {
			t.Errorf("estimate = %s, expected a value without a margin", estimate)
		}
	}
}
