package detect

import "slices"

// idleRateCount is the number of templates for each pattern.
const idleRateCount = 2

// idleRates are the hashrates of a switching miner while it is idle, as fractions of its active hashrate.
var idleRates = [idleRateCount]float64{0.1, 0.5}

// The pattern indexes. The indexes below signalCount are those of the signals.
const (
	patternPeers = signalCount + iota
	patternBursts
	patternCount
)

// patternNames are the values of Suspect.Pattern. They are stored in traces.
var patternNames = [patternCount]string{
	signalLowDifficulty:     "low difficulty",
	signalVeryLowDifficulty: "very low difficulty",
	signalDifficultyDip:     "difficulty dips",
	signalHighHashrate:      "busy network",
	patternPeers:            "with other suspects",
	patternBursts:           "bursts",
}

// The index of a template is pattern*idleRateCount + the index of its idle rate.
const (
	firstPeerTemplate  = patternPeers * idleRateCount
	firstBurstTemplate = patternBursts * idleRateCount
	templateCount      = patternCount * idleRateCount

	signalTemplateCount = firstPeerTemplate
	// sharedTemplateCount is the number of signal and peer templates, which several operators can follow together.
	sharedTemplateCount = firstBurstTemplate
)

func getPatternName(template int) string { return patternNames[template/idleRateCount] }

// templateRatios contains a likelihood ratio for each template.
type templateRatios [templateCount]float64

// neutralRatios are the likelihood ratios without any evidence.
var neutralRatios = templateRatios(slices.Repeat([]float64{1}, templateCount))

// computeRelativeRate returns the mean hashrate, relative to its active hashrate, of a miner that is active for
// activeFraction of the time and otherwise mines at idleRates[idleIndex].
func computeRelativeRate(idleIndex int, activeFraction float64) float64 {
	return idleRates[idleIndex] + float64((1-idleRates[idleIndex])*activeFraction)
}

// getSoloTemplatePrior returns the prior probability of template for an operator that attacks alone.
// The burst templates share one half of the probability, and the remaining templates share the other half.
func getSoloTemplatePrior(template int) float64 {
	if template >= firstBurstTemplate {
		return 0.5 / idleRateCount
	}
	return 0.5 / sharedTemplateCount
}
