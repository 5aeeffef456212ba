package stats

import (
	"slices"
	"sort"
)

// ClassScores contains a classifier's scores by true class. A positive is expected to have the higher score. No score may be NaN.
type ClassScores struct {
	Positives, Negatives []float64
}

// mergeSorted returns the scores of all groups, with each class in ascending order.
func mergeSorted(groups ...ClassScores) ClassScores {
	var merged ClassScores
	for _, group := range groups {
		merged.Positives = append(merged.Positives, group.Positives...)
		merged.Negatives = append(merged.Negatives, group.Negatives...)
	}
	slices.Sort(merged.Positives)
	slices.Sort(merged.Negatives)
	return merged
}

func (s ClassScores) countPairs() float64 { return float64(len(s.Positives) * len(s.Negatives)) }

// countGreaterPairs returns the number of pairs in which the element of values is greater than that of sortedValues.
// A tie counts as one half.
func countGreaterPairs(values, sortedValues []float64) float64 {
	halfCount := 0
	for _, value := range values {
		halfCount += sort.Search(len(sortedValues), func(i int) bool { return sortedValues[i] >= value })
		halfCount += sort.Search(len(sortedValues), func(i int) bool { return sortedValues[i] > value })
	}
	return float64(halfCount) / 2
}

// ComputeAUC returns the area under the ROC curve: the share of the pairs of a positive and a negative in which the positive has
// the higher score, where a tie counts as one half. It is NaN if a class is empty.
func (s ClassScores) ComputeAUC() float64 {
	return countGreaterPairs(s.Positives, slices.Sorted(slices.Values(s.Negatives))) / s.countPairs()
}

// ComputePooledAUC returns the AUC of all scores together. Each cluster is a list of groups, and must have a score.
func ComputePooledAUC(clusters [][]ClassScores) Jackknife {
	all := mergeSorted(slices.Concat(clusters...)...)
	orderedPairCount := countGreaterPairs(all.Positives, all.Negatives)

	auc := Jackknife{Value: orderedPairCount / all.countPairs()}
	for _, groups := range clusters {
		cluster := mergeSorted(groups...)
		withOwnPositive := countGreaterPairs(cluster.Positives, all.Negatives)
		withOwnNegative := float64(len(cluster.Negatives)*len(all.Positives)) - countGreaterPairs(cluster.Negatives, all.Positives)
		withBoth := countGreaterPairs(cluster.Positives, cluster.Negatives)

		remainingPairCount := (len(all.Positives) - len(cluster.Positives)) * (len(all.Negatives) - len(cluster.Negatives))
		remainingOrderedCount := orderedPairCount - withOwnPositive - withOwnNegative + withBoth
		auc.LeaveOneOutValues = append(auc.LeaveOneOutValues, remainingOrderedCount/float64(remainingPairCount))
	}
	return auc
}

// ComputeMeanAUC returns the mean of the AUCs of the groups that have both classes. Each cluster is a list of groups.
func ComputeMeanAUC(clusters [][]ClassScores) Jackknife {
	type aucTotals struct{ sum, groupCount float64 }
	var all aucTotals
	var totalsByCluster []aucTotals
	for _, groups := range clusters {
		var totals aucTotals
		for _, group := range groups {
			if group.countPairs() > 0 {
				totals.sum += group.ComputeAUC()
				totals.groupCount++
			}
		}
		if totals.groupCount > 0 {
			totalsByCluster = append(totalsByCluster, totals)
			all.sum += totals.sum
			all.groupCount += totals.groupCount
		}
	}

	auc := Jackknife{Value: all.sum / all.groupCount}
	for _, totals := range totalsByCluster {
		auc.LeaveOneOutValues = append(auc.LeaveOneOutValues, (all.sum-totals.sum)/(all.groupCount-totals.groupCount))
	}
	return auc
}
