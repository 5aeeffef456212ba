package detect

import (
	"cmp"
	"slices"
)

// Evidence is the result of one scoring. It is immutable.
type Evidence struct {
	// BlockCount is the number of latest blocks that were scored.
	BlockCount int
	// HypothesisCount is the number of tests: one for each established operator with a block, and one for a non-empty cohort.
	HypothesisCount int
	// Suspects are in ascending order of PValue. They omit the operators that no permitted threshold can flag.
	Suspects []Suspect
}

// Suspect is the evidence for one operator, or for the cohort.
type Suspect struct {
	// Operators contains one operator, or all members of the cohort if IsCohort is true.
	Operators []OperatorID
	IsCohort  bool
	// BlockCount is the number of its blocks within the horizon.
	BlockCount int
	// Score is the posterior probability that it switches its hashrate.
	Score float64
	// PValue is the inverse of its own Bayes factor, or of its group's if that is greater.
	PValue float64
	// LogLikelihoodRatio is the natural logarithm of its likelihood ratio for the template that contributes most to Score.
	LogLikelihoodRatio float64
	// Pattern is the name of that template's pattern.
	Pattern string
	// GroupID is the lowest ID among the operators that switch together with it, including its own.
	GroupID OperatorID
	// GroupSize is the number of those operators.
	GroupSize int
	// Advantage is the fraction by which its reward per hash exceeds a steady miner's.
	Advantage float64
}

// An operator is omitted from Evidence.Suspects if its score is below minReportedScore and its p-value is above maxReportedPValue.
const minReportedScore, maxReportedPValue = 0.1, 0.1

// sortSuspects sorts e.Suspects by p-value. Ties keep their order.
func (e *Evidence) sortSuspects() {
	slices.SortStableFunc(e.Suspects, func(a, b Suspect) int { return cmp.Compare(a.PValue, b.PValue) })
}

// CountDiscoveries returns the number of leading suspects that are significant at the false discovery rate alpha.
func (e *Evidence) CountDiscoveries(alpha float64) int {
	return CountDiscoveries(len(e.Suspects), e.HypothesisCount, alpha, func(rank int) float64 { return e.Suspects[rank].PValue })
}

// CountDiscoveries returns the number of hypotheses that the Benjamini-Hochberg procedure rejects at the false discovery rate alpha.
// getPValue returns the candidateCount smallest of the hypothesisCount p-values, in ascending order from rank 0.
func CountDiscoveries(candidateCount, hypothesisCount int, alpha float64, getPValue func(rank int) float64) int {
	count := candidateCount
	for count > 0 && getPValue(count-1) > alpha*float64(count)/float64(hypothesisCount) {
		count--
	}
	return count
}
