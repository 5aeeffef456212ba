package audit

import (
	"cmp"
	"slices"
	"sort"

	"github.com/wavetank/wavetank/defenseagent/detect"
)

// switchingFinding is the detector's finding, with one window, that an operator switches.
type switchingFinding struct {
	windowBlocks   int
	score          float64
	pattern, group string
	// pooledParts are the parts of the baseline whose pooled evidence is significant.
	pooledParts []blockRange
	// periods are the ranges whose own evidence is significant, in ascending order.
	periods []blockRange
}

// detectorPass applies the detector's evidence for one window and one part of the baseline to the operators.
type detectorPass struct {
	operators        operatorsByName
	evidence         *detect.ChainEvidence
	part             blockRange
	windowBlocks     int
	isShortestWindow bool
	theta, alpha     float64
}

// maxSmallOperatorCount limits the detector's time, which is proportional to the number of operators in each period.
const maxSmallOperatorCount = 100

// mergedOperatorName is the detector's name for the operators that it does not score separately. No block list has this name.
const mergedOperatorName = "\x00"

// selectMergedOperators returns the operators that never have MinSampleBlocks blocks within one period of the detector,
// except for the largest maxSmallOperatorCount of them. The search for gains still tests each one.
func selectMergedOperators(operators []*OperatorResult, windowBlocks int) []*OperatorResult {
	periodBlocks := detect.HorizonBins * detect.ComputeBinSize(windowBlocks)
	smallOperators := slices.DeleteFunc(slices.Clone(operators), func(operator *OperatorResult) bool {
		for i := MinSampleBlocks - 1; i < len(operator.blockIndexes); i++ {
			if operator.blockIndexes[i]-operator.blockIndexes[i+1-MinSampleBlocks] < periodBlocks {
				return true
			}
		}
		return false
	})
	slices.SortStableFunc(smallOperators, func(a, b *OperatorResult) int { return len(b.blockIndexes) - len(a.blockIndexes) })
	return smallOperators[min(len(smallOperators), maxSmallOperatorCount):]
}

// buildDetectorInput returns the blocks of chain, with the name mergedOperatorName for those of mergedOperators.
func buildDetectorInput(chain *usableChain, mergedOperators []*OperatorResult) []detect.Block {
	blocks := slices.Clone(chain.blocks)
	for _, operator := range mergedOperators {
		for _, i := range operator.blockIndexes {
			blocks[i].Operator = mergedOperatorName
		}
	}
	return blocks
}

// detectSwitching records which operators switch, and sets Score from the shortest window. It runs the detector on each part of the
// baseline separately, since a change of shares across omitted blocks is no evidence.
// Alpha is divided equally among the windows, and among the parts by their lengths.
func (r *Result) detectSwitching(operators operatorsByName, chain *usableChain, baselines []*baseline) {
	blocks := buildDetectorInput(chain, selectMergedOperators(r.Operators, r.Options.WindowBlocks))
	alphaPerBlock := r.Options.Alpha / float64(len(baselines)*baselines[0].countBlocks())
	for baselineIndex, b := range baselines {
		for _, part := range baselines[0].parts {
			if part.countBlocks() < computeWarmupBlocks(b.windowBlocks) {
				continue
			}
			pass := detectorPass{
				operators:        operators,
				evidence:         detect.ScoreChain(blocks[part.startIndex:part.endIndex], b.windowBlocks),
				part:             part,
				windowBlocks:     b.windowBlocks,
				isShortestWindow: baselineIndex == 0,
				theta:            r.Options.Theta,
				alpha:            alphaPerBlock * float64(part.countBlocks()),
			}
			pass.applyPooledEvidence()
			pass.applyPeriodEvidence()
		}
	}
}

// getOperator returns the operator with the detector's id. For the merged operators it returns a result that is discarded.
func (p *detectorPass) getOperator(id detect.OperatorID) *OperatorResult {
	if operator := p.operators[p.evidence.OperatorNames[id]]; operator != nil {
		return operator
	}
	return &OperatorResult{}
}

// applyPooledEvidence raises each Score in the shortest window, and marks the operators whose pooled evidence passes theta and alpha.
func (p *detectorPass) applyPooledEvidence() {
	pooled := p.evidence.Pooled
	var candidateIDs []detect.OperatorID
	for id := range detect.OperatorID(len(pooled)) {
		operator := p.getOperator(id)
		if p.isShortestWindow && (operator.Score == nil || *operator.Score < pooled[id].Score) {
			operator.Score = new(pooled[id].Score)
		}
		if pooled[id].PValue < 1 {
			candidateIDs = append(candidateIDs, id)
		}
	}
	slices.SortStableFunc(candidateIDs, func(a, b detect.OperatorID) int { return cmp.Compare(pooled[a].PValue, pooled[b].PValue) })

	hypothesisCount := 0
	for _, period := range p.evidence.Periods {
		hypothesisCount = max(hypothesisCount, period.Evidence.HypothesisCount)
	}
	getPValue := func(rank int) float64 { return pooled[candidateIDs[rank]].PValue }
	discoveryCount := detect.CountDiscoveries(len(candidateIDs), hypothesisCount, p.alpha, getPValue)

	for _, id := range candidateIDs[:discoveryCount] {
		if pooled[id].Score > p.theta {
			finding := p.recordFinding(id, pooled[id].Score, pooled[id].Pattern)
			finding.pooledParts = append(finding.pooledParts, p.part)
		}
	}
}

// applyPeriodEvidence marks the operators that pass theta and alpha within a period. Alpha is divided equally among the periods.
func (p *detectorPass) applyPeriodEvidence() {
	alphaPerPeriod := p.alpha / float64(len(p.evidence.Periods))
	for _, period := range p.evidence.Periods {
		discoveryCount := period.Evidence.CountDiscoveries(alphaPerPeriod)
		for _, suspect := range period.Evidence.Suspects[:discoveryCount] {
			if suspect.IsCohort || suspect.Score <= p.theta {
				continue
			}

			finding := p.recordFinding(suspect.Operators[0], suspect.Score, suspect.Pattern)
			blocks := blockRange{p.part.startIndex + period.StartIndex, p.part.startIndex + period.EndIndex}
			finding.periods = appendRange(finding.periods, blocks)
			if suspect.GroupSize > 1 {
				finding.group = p.getOperator(suspect.GroupID).Name
			}
		}
	}
}

// recordFinding returns the operator's finding for this window, which has the highest score and the first pattern that were recorded.
func (p *detectorPass) recordFinding(id detect.OperatorID, score float64, pattern string) *switchingFinding {
	operator := p.getOperator(id)
	finding := operator.getFinding(p.windowBlocks)
	if finding == nil {
		finding = &switchingFinding{windowBlocks: p.windowBlocks, pattern: pattern}
		operator.findings = append(operator.findings, finding)
	}
	finding.score = max(finding.score, score)
	return finding
}

// getFinding returns nil unless the detector found with that window that the operator switches.
func (o *OperatorResult) getFinding(windowBlocks int) *switchingFinding {
	for _, finding := range o.findings {
		if finding.windowBlocks == windowBlocks {
			return finding
		}
	}
	return nil
}

// isSwitchingIn reports whether the detector found with that window that the operator switches in some of blocks.
func (o *OperatorResult) isSwitchingIn(windowBlocks int, blocks blockRange) bool {
	finding := o.getFinding(windowBlocks)
	if finding == nil {
		return false
	}
	return slices.ContainsFunc(finding.pooledParts, blocks.hasOverlap) || slices.ContainsFunc(finding.periods, blocks.hasOverlap)
}

// isSwitching reports whether the operator has a finding that affects its result. Over a longer window every real pool's hashrate
// varies, so a finding there counts only if the operator is flagged, or if a longer window changes its advantage.
func (o *OperatorResult) isSwitching(shortestWindowBlocks int) bool {
	hasEffect := o.IsFlagged || o.WindowBlocks > shortestWindowBlocks
	return o.getFinding(shortestWindowBlocks) != nil || hasEffect && len(o.findings) > 0
}

// describeSwitching sets Score, Pattern, Group and SwitchingIntervals from the finding with the shortest window, which must exist.
func (o *OperatorResult) describeSwitching(chain *usableChain) {
	finding := o.findings[0]
	o.Score = &finding.score
	o.Pattern = finding.pattern
	o.Group = finding.group
	for _, period := range finding.periods {
		blockIndexes := o.blockIndexes[sort.SearchInts(o.blockIndexes, period.startIndex):sort.SearchInts(o.blockIndexes, period.endIndex)]
		advantage := chain.buildSavingSeries(o.baseline, blockIndexes).sumAll().estimateAdvantage()
		o.SwitchingIntervals = append(o.SwitchingIntervals, chain.newHeightInterval(period, advantage, o.WindowBlocks))
	}
}
