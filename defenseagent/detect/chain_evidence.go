package detect

import "github.com/wavetank/wavetank/internal/portable"

// ChainEvidence is the evidence in a finished chain of any length.
type ChainEvidence struct {
	// OperatorNames and Pooled are indexed by OperatorID.
	OperatorNames []string
	Pooled        []PooledEvidence
	// Periods cover the chain with one horizon each. The last period may overlap the preceding one.
	Periods []PeriodEvidence
}

// PeriodEvidence is the result of scoring the blocks [StartIndex, EndIndex) of a chain.
type PeriodEvidence struct {
	StartIndex, EndIndex int
	Evidence             *Evidence
}

// PooledEvidence is the evidence from all periods that an operator, acting alone, switched its hashrate in some part of the chain.
// It detects operators that are too small to be significant within one horizon. The fields have the same meaning as in [Suspect].
type PooledEvidence struct {
	Score, PValue float64
	Pattern       string
}

// iterationsPerPeriod is the number of times that each period is scored, so that the peer pattern's estimation converges.
const iterationsPerPeriod = 6

// ScoreChain scores a whole chain with a window of windowBlocks. It ignores the blocks after the last complete bin.
func ScoreChain(blocks []Block, windowBlocks int) *ChainEvidence {
	d := New(windowBlocks)
	horizonBlocks := HorizonBins * d.blocksPerBin
	lastPeriodEnd := len(blocks) - len(blocks)%d.blocksPerBin

	result := &ChainEvidence{}
	var filtersByOperator []templateFilters
	previousPeriodEnd := 0
	for i, block := range blocks {
		id := d.AddBlock(block)
		if int(id) == len(filtersByOperator) {
			filtersByOperator = append(filtersByOperator, newTemplateFilters())
		}

		blockCount := i + 1
		isPeriodEnd := blockCount == lastPeriodEnd || blockCount%horizonBlocks == 0
		if isPeriodEnd && len(d.bins) >= WarmupBins {
			result.Periods = append(result.Periods, d.scoreLatestPeriod())
			d.scoring.poolSegmentRatios(filtersByOperator, previousPeriodEnd)
			previousPeriodEnd = blockCount
		}
	}

	for id := range filtersByOperator {
		result.OperatorNames = append(result.OperatorNames, d.OperatorName(OperatorID(id)))
		result.Pooled = append(result.Pooled, filtersByOperator[id].buildPooledEvidence())
	}
	return result
}

// scoreLatestPeriod scores the current horizon iterationsPerPeriod times, and returns the last result.
func (d *Detector) scoreLatestPeriod() PeriodEvidence {
	var evidence *Evidence
	for range iterationsPerPeriod {
		evidence = d.ScoreOperators()
	}
	return PeriodEvidence{StartIndex: d.scoring.firstBlockIndex, EndIndex: len(d.operatorByBlock), Evidence: evidence}
}

// poolSegmentRatios passes each established operator's segment ratios to its filters.
// It skips the segments that start before the chain index previousPeriodEnd, since those have been pooled already.
func (w *scoringWindow) poolSegmentRatios(filtersByOperator []templateFilters, previousPeriodEnd int) {
	for segmentIndex, segment := range w.segments {
		if w.firstBlockIndex+segment.startBin*w.blocksPerBin < previousPeriodEnd {
			continue
		}
		for statsIndex := cohortIndex + 1; statsIndex < len(w.stats); statsIndex++ {
			stats := &w.stats[statsIndex]
			for template, ratio := range stats.ratiosBySegment[segmentIndex] {
				filtersByOperator[stats.operator][template].observeSegment(ratio)
			}
		}
	}
}

// intermittentAttackFilter is the state of the forward algorithm for the hypothesis that an operator follows a template in some
// segments. The attack starts or stops between two segments with the probability lateStartPrior.
type intermittentAttackFilter struct {
	// attackProbability is the probability that the operator follows the template in the next segment.
	attackProbability float64
	// logBayesFactor compares the hypothesis with the operator never following the template.
	logBayesFactor float64
}

func (f *intermittentAttackFilter) observeSegment(likelihoodRatio float64) {
	attackLikelihood := float64(f.attackProbability * likelihoodRatio)
	totalLikelihood := attackLikelihood + (1 - f.attackProbability)
	f.logBayesFactor += portable.Log(totalLikelihood)

	posteriorProbability := attackLikelihood / totalLikelihood
	f.attackProbability = lateStartPrior + float64((1-2*lateStartPrior)*posteriorProbability)
}

// templateFilters contains one operator's filter for each template.
type templateFilters [templateCount]intermittentAttackFilter

func newTemplateFilters() templateFilters {
	var filters templateFilters
	for template := range filters {
		filters[template].attackProbability = 0.5
	}
	return filters
}

func (f *templateFilters) buildPooledEvidence() PooledEvidence {
	bayesFactor := 0.0
	bestTemplate := 0
	for template, filter := range f {
		bayesFactor += float64(getSoloTemplatePrior(template) * convertLogToBayesFactor(filter.logBayesFactor))
		if filter.logBayesFactor > f[bestTemplate].logBayesFactor {
			bestTemplate = template
		}
	}
	return PooledEvidence{
		Score:   convertOddsToProbability(float64(soloPriorOdds * bayesFactor)),
		PValue:  min(1/bayesFactor, 1),
		Pattern: getPatternName(bestTemplate),
	}
}
