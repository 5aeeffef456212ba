package detect

import (
	"math"
	"slices"

	"github.com/wavetank/wavetank/internal/portable"
)

const (
	// collusionPriorOdds are the prior odds that some operators attack together.
	collusionPriorOdds = 0.05
	// collusionSignificanceLevel is the maximum p-value of collusion at which groups are formed.
	collusionSignificanceLevel = 0.05
	// minMemberProbability is the minimum probability of membership at which an operator is added to a group.
	minMemberProbability = 0.25
)

// colluderShares are the possible shares of the operators that collude. They have equal prior probabilities.
var colluderShares = [...]float64{0.02, 0.06, 0.15, 0.3}

// collusionHypothesis is the hypothesis that a share of the operators follow one template together.
type collusionHypothesis struct {
	// logBayesFactor compares the hypothesis with all operators being steady.
	logBayesFactor float64
	// weight is its posterior probability, given that one of the collusion hypotheses is true.
	weight float64
	// memberOdds are the prior odds that an operator is a member, at the posterior mean of the share.
	memberOdds float64
}

// collusionPosterior combines the collusion hypotheses of all shared templates.
type collusionPosterior struct {
	hypotheses [sharedTemplateCount]collusionHypothesis
	// bayesFactor and probability are those of any collusion.
	bayesFactor, probability float64
}

func (w *scoringWindow) computeCollusionPosterior() collusionPosterior {
	var posterior collusionPosterior
	hypotheses := &posterior.hypotheses

	maxLog := math.Inf(-1)
	for template := range hypotheses {
		hypotheses[template] = w.evaluateCollusionHypothesis(template)
		maxLog = max(maxLog, hypotheses[template].logBayesFactor)
	}

	weightSum := 0.0
	for template := range hypotheses {
		hypothesis := &hypotheses[template]
		hypothesis.weight = portable.Exp(hypothesis.logBayesFactor - maxLog)
		weightSum += hypothesis.weight

		// The signal templates share one half of the prior probability, and the peer templates share the other half.
		prior := 0.5 / signalTemplateCount
		logBayesFactor := hypothesis.logBayesFactor
		if template >= firstPeerTemplate {
			prior = 0.5 / idleRateCount
			// The correlation of two operators is evidence for each of them, so the product over operators contains it twice.
			logBayesFactor /= 2
		}
		posterior.bayesFactor += float64(prior * convertLogToBayesFactor(logBayesFactor))
	}
	for template := range hypotheses {
		hypotheses[template].weight /= weightSum
	}

	posterior.probability = convertOddsToProbability(float64(collusionPriorOdds * posterior.bayesFactor))
	return posterior
}

// evaluateCollusionHypothesis returns the hypothesis for template, without its weight. It estimates the share of colluders by
// empirical Bayes: the more operators fit the template, the less evidence each one needs.
func (w *scoringWindow) evaluateCollusionHypothesis(template int) collusionHypothesis {
	bestFitIndex := 0
	for i := range w.stats {
		if w.stats[i].totalRatios[template] > w.stats[bestFitIndex].totalRatios[template] {
			bestFitIndex = i
		}
	}

	var logRatioByShare [len(colluderShares)]float64
	for shareIndex, share := range colluderShares {
		logRatioByShare[shareIndex] = w.computeMixtureLogRatio(template, share, bestFitIndex)
	}

	maxLog := slices.Max(logRatioByShare[:])
	var weightSum, weightedShareSum float64
	for shareIndex, share := range colluderShares {
		weight := portable.Exp(logRatioByShare[shareIndex] - maxLog)
		weightSum += weight
		weightedShareSum += float64(weight * share)
	}
	return collusionHypothesis{
		logBayesFactor: maxLog + portable.Log(weightSum/float64(len(colluderShares))),
		memberOdds:     weightedShareSum / (weightSum - weightedShareSum),
	}
}

// computeMixtureLogRatio returns the log likelihood ratio of the model in which each operator follows template with probability share.
// A single attacker is no evidence of collusion, so the ratio of w.stats[bestFitIndex] is capped at 1/share.
func (w *scoringWindow) computeMixtureLogRatio(template int, share float64, bestFitIndex int) float64 {
	// A partial product outside this range is moved to logSum, so that the next multiplication cannot overflow or underflow.
	const minMagnitude, maxMagnitude = 1e-100, 1e100

	logSum := 0.0
	product := 1.0
	for i := range w.stats {
		ratio := min(w.stats[i].totalRatios[template], maxMagnitude)
		if i == bestFitIndex {
			ratio = min(ratio, 1/share)
		}
		product *= 1 - share + float64(share*ratio)
		if product > maxMagnitude || product < minMagnitude {
			logSum += portable.Log(product)
			product = 1
		}
	}
	return logSum + portable.Log(product)
}

func (c *collusionPosterior) isSignificant() bool {
	return c.bayesFactor*collusionSignificanceLevel >= 1
}

// computeMembership returns the probability, given that there is collusion, that the operator with totalRatios is a colluder.
// probabilityByPattern contains each pattern's part of it.
func (c *collusionPosterior) computeMembership(
	totalRatios *templateRatios,
) (probability float64, probabilityByPattern [patternCount]float64) {
	for template := range c.hypotheses {
		hypothesis := &c.hypotheses[template]
		posteriorOdds := float64(hypothesis.memberOdds * totalRatios[template])
		jointProbability := float64(hypothesis.weight * convertOddsToProbability(posteriorOdds))
		probability += jointProbability
		probabilityByPattern[template/idleRateCount] += jointProbability
	}
	return probability, probabilityByPattern
}

// selectBestTemplate returns the template of pattern whose hypothesis has the greater weight.
func (c *collusionPosterior) selectBestTemplate(pattern int) int {
	template := pattern * idleRateCount
	if c.hypotheses[template+1].weight > c.hypotheses[template].weight {
		return template + 1
	}
	return template
}
