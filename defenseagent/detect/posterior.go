package detect

import (
	"slices"

	"github.com/wavetank/wavetank/internal/portable"
)

const (
	// soloPriorOdds are the prior odds that an operator attacks alone.
	soloPriorOdds = 0.002
	// lateStartPrior is the prior probability that an attack started at a given segment other than the horizon's first.
	lateStartPrior = 0.04
	// maxLogBayesFactor keeps a Bayes factor finite.
	maxLogBayesFactor = 230
)

func convertOddsToProbability(odds float64) float64 { return odds / (1 + odds) }

// convertLogToBayesFactor returns the exponential of logBayesFactor, capped at that of maxLogBayesFactor.
func convertLogToBayesFactor(logBayesFactor float64) float64 {
	return portable.Exp(min(logBayesFactor, maxLogBayesFactor))
}

// computeTotalRatios sets every operator's totalRatios from its ratiosBySegment.
func (w *scoringWindow) computeTotalRatios() {
	var buffer [horizonSegments]float64
	ratioBySegment := buffer[:len(w.segments)]
	for i := range w.stats {
		stats := &w.stats[i]
		for template := range templateCount {
			for segmentIndex := range ratioBySegment {
				ratioBySegment[segmentIndex] = stats.ratiosBySegment[segmentIndex][template]
			}
			stats.totalRatios[template] = averageOverStartSegments(ratioBySegment)
		}
	}
}

// averageOverStartSegments returns the likelihood ratio of the horizon, averaged over the segment at which the attack started.
// In a plain product, earlier segments of honest mining would cancel the evidence of a later attack.
func averageOverStartSegments(ratioBySegment []float64) float64 {
	lateStartSum := 0.0
	suffixProduct, remainingPrior := 1.0, 1.0
	for segmentIndex, ratio := range slices.Backward(ratioBySegment) {
		suffixProduct *= ratio
		if segmentIndex > 0 {
			lateStartSum += float64(lateStartPrior * suffixProduct)
			remainingPrior -= lateStartPrior
		}
	}
	return lateStartSum + float64(remainingPrior*suffixProduct)
}

// operatorPosterior is the result of testing one operator, or the cohort, for attacking alone and for colluding.
type operatorPosterior struct {
	score, pValue float64
	// bestTemplate is the template that contributes most to score.
	bestTemplate int
	// groupPattern is the pattern of the colluding group that it belongs to, or noGroup.
	groupPattern int
}

const noGroup = -1

// computePosterior returns the posterior for the operator whose total likelihood ratios are totalRatios.
func computePosterior(totalRatios *templateRatios, collusion *collusionPosterior) operatorPosterior {
	soloBayesFactor := 0.0
	bestTemplate := 0
	for template, ratio := range totalRatios {
		soloBayesFactor += float64(getSoloTemplatePrior(template) * ratio)
		if ratio > totalRatios[bestTemplate] {
			bestTemplate = template
		}
	}
	soloProbability := convertOddsToProbability(float64(soloPriorOdds * soloBayesFactor))
	memberProbability, probabilityByPattern := collusion.computeMembership(totalRatios)
	colluderProbability := float64(collusion.probability * memberProbability)

	posterior := operatorPosterior{
		score:        1 - float64((1-soloProbability)*(1-colluderProbability)),
		pValue:       min(1/soloBayesFactor, 1),
		bestTemplate: bestTemplate,
		groupPattern: noGroup,
	}
	if memberProbability >= minMemberProbability && collusion.isSignificant() {
		posterior.groupPattern = slices.Index(probabilityByPattern[:], slices.Max(probabilityByPattern[:]))
		posterior.pValue = min(posterior.pValue, 1/collusion.bayesFactor)
		if soloProbability < memberProbability {
			posterior.bestTemplate = collusion.selectBestTemplate(posterior.groupPattern)
		}
	}
	return posterior
}

// buildEvidence converts the total likelihood ratios to the result of the scoring. It omits weak suspects unless reportsAll is true.
func (w *scoringWindow) buildEvidence(reportsAll bool) *Evidence {
	evidence := &Evidence{BlockCount: len(w.statsIndexByBlock)}
	collusion := w.computeCollusionPosterior()

	// The elements of groups are the indexes of w.stats, followed by one element for each pattern.
	groups := newUnionFind(len(w.stats) + patternCount)
	var statsIndexBySuspect []int
	for statsIndex := range w.stats {
		stats := &w.stats[statsIndex]
		if stats.blockCount == 0 {
			continue
		}
		evidence.HypothesisCount++

		posterior := computePosterior(&stats.totalRatios, &collusion)
		if posterior.groupPattern != noGroup {
			groups.mergeSets(statsIndex, len(w.stats)+posterior.groupPattern)
		}
		if !reportsAll && posterior.score < minReportedScore && posterior.pValue > maxReportedPValue {
			continue
		}
		evidence.Suspects = append(evidence.Suspects, w.newSuspect(statsIndex, posterior))
		statsIndexBySuspect = append(statsIndexBySuspect, statsIndex)
	}

	assignGroups(evidence.Suspects, statsIndexBySuspect, groups)
	evidence.sortSuspects()
	return evidence
}

// newSuspect returns the Suspect for w.stats[statsIndex], without GroupID and GroupSize.
func (w *scoringWindow) newSuspect(statsIndex int, posterior operatorPosterior) Suspect {
	stats := &w.stats[statsIndex]
	suspect := Suspect{
		Operators:          []OperatorID{stats.operator},
		IsCohort:           statsIndex == cohortIndex,
		BlockCount:         stats.blockCount,
		Score:              posterior.score,
		PValue:             posterior.pValue,
		LogLikelihoodRatio: portable.Log(stats.totalRatios[posterior.bestTemplate]),
		Pattern:            getPatternName(posterior.bestTemplate),
		Advantage:          float64(stats.blockCount)/stats.relativeCost - 1,
	}
	if suspect.IsCohort {
		suspect.Operators = slices.Clone(w.cohortMembers)
	}
	return suspect
}

// assignGroups sets GroupID and GroupSize of each suspect. suspects[i] is the element statsIndexBySuspect[i] of groups.
func assignGroups(suspects []Suspect, statsIndexBySuspect []int, groups unionFind) {
	sizeByRoot := make([]int, len(groups))
	lowestIDByRoot := make([]OperatorID, len(groups))
	for i, suspect := range suspects {
		root := groups.findRoot(statsIndexBySuspect[i])
		if sizeByRoot[root] == 0 || suspect.Operators[0] < lowestIDByRoot[root] {
			lowestIDByRoot[root] = suspect.Operators[0]
		}
		sizeByRoot[root] += len(suspect.Operators)
	}

	for i := range suspects {
		root := groups.findRoot(statsIndexBySuspect[i])
		suspects[i].GroupID = lowestIDByRoot[root]
		suspects[i].GroupSize = sizeByRoot[root]
	}
}
