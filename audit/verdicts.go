package audit

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/audit/blockfile"
	"github.com/wavetank/wavetank/defenseagent/detect"
)

// The values of OperatorResult.Verdict.
const (
	// VerdictSwitchesAndGains is the only verdict that flags an operator.
	VerdictSwitchesAndGains = "switches and gains"
	// VerdictSwitchesWithoutGain means that the operator switches, but its advantage is small, not significant or explained by drift.
	VerdictSwitchesWithoutGain = "switches, no proven gain"
	// VerdictNoFinding means that there is insufficient evidence of switching.
	VerdictNoFinding = "no finding"
	// VerdictTooFewBlocks means that the operator or the list has too few blocks for a test.
	VerdictTooFewBlocks = "too few blocks"
	// VerdictNotMeasurable means that there are enough blocks, but they violate an assumption that Result.Limitations names.
	VerdictNotMeasurable = "not measurable"
	// VerdictNotOperator is the verdict for [blockfile.UnknownMiner], which may stand for any number of miners.
	VerdictNotOperator = "not an operator"
)

// IsEvaluated reports whether the audit could test the operator.
func (o *OperatorResult) IsEvaluated() bool {
	return o.Verdict != VerdictTooFewBlocks && o.Verdict != VerdictNotMeasurable && o.Verdict != VerdictNotOperator
}

// assignVerdicts sets Verdict of every operator, and flags those whose SearchPValue is a discovery of the Benjamini-Hochberg procedure.
func (r *Result) assignVerdicts(search *gainSearch) {
	var testedOperators []*OperatorResult
	for _, operator := range r.Operators {
		operator.Verdict = r.selectUnflaggedVerdict(operator)
		if operator.IsEvaluated() && operator.PValue != nil {
			operator.SearchPValue = new(search.computePValue(operator))
			testedOperators = append(testedOperators, operator)
		}
	}

	slices.SortStableFunc(testedOperators, func(a, b *OperatorResult) int { return cmp.Compare(*a.SearchPValue, *b.SearchPValue) })
	testedCount := len(testedOperators)
	getPValue := func(rank int) float64 { return *testedOperators[rank].SearchPValue }
	discoveryCount := detect.CountDiscoveries(testedCount, testedCount, r.Options.Alpha, getPValue)
	for _, operator := range testedOperators[:discoveryCount] {
		operator.IsFlagged = true
		operator.Verdict = VerdictSwitchesAndGains
		operator.Pattern = "low difficulty" // The detector's pattern replaces this if there is one.
		operator.GainIntervals = search.locateGains(operator, r.Options.Alpha*float64(discoveryCount)/float64(testedCount))
	}
	for _, operator := range testedOperators[discoveryCount:] {
		r.addUnflaggedGainLimitation(operator, testedCount)
	}
}

// selectUnflaggedVerdict returns the verdict that operator has unless it is flagged.
func (r *Result) selectUnflaggedVerdict(operator *OperatorResult) string {
	// The first block of a list is never usable, so exactly the minimum number may not be enough.
	isSmall := operator.listedBlockCount <= MinSampleBlocks || r.BlockCount <= computeWarmupBlocks(r.Options.WindowBlocks)
	switch {
	case operator.Name == blockfile.UnknownMiner:
		return VerdictNotOperator
	case isSmall && operator.PValue == nil:
		return VerdictTooFewBlocks
	case operator.isSwitching(r.Options.WindowBlocks):
		return VerdictSwitchesWithoutGain
	case operator.PValue == nil:
		return VerdictNotMeasurable
	default:
		return VerdictNoFinding
	}
}
