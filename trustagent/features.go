package trustagent

import (
	"math"

	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/trace"
)

// Task names the features and the actions of the Double DQN. A state describes one validator in one round. It is computed
// from earlier rounds and from the other validators' verdicts. To avoid label leakage, it excludes the validator's own vote
// in that round, and also the round's counts and decision, which depend on that vote.
var Task = rl.Task{
	Name: "trust",
	Features: []string{
		"dissent_rate", "recent_dissent_rate", "dissented_last",
		"ally_1", "ally_2", "ally_3", "ally_1_missing",
		"others_dissent", "others_reject", "proposer", "reproposal",
		"absence", "latency", "cpu", "memory",
	},
	Actions: []string{"agrees", "dissents"},
}

const (
	// featureCount is len(Task.Features).
	featureCount = 15
	// actionPredictDissent is the index of "dissents" in Task.Actions.
	actionPredictDissent = 1
	// correlationFeatureCount is the number of the features ally_1 to ally_3.
	correlationFeatureCount = 3
	// loadMetricCount is the number of the features latency, cpu and memory.
	loadMetricCount = 3
	// ewmaWeight is the weight of the latest round in each exponentially weighted moving average (EWMA).
	ewmaWeight = 0.125
)

// verdictSample is one validator's state in one round, and the outcome to predict from it.
type verdictSample struct {
	validatorIndex int
	state          [featureCount]float32
	// isDissent is true if the validator's verdict opposed the majority of the other validators.
	isDissent bool
}

// validatorFeatures contains one validator's statistics over earlier rounds that have a majority.
type validatorFeatures struct {
	// verdictCount and dissentCount decay with each verdict of the validator.
	verdictCount, dissentCount float64
	// dissentEWMA is the recent fraction of verdicts that were dissents.
	dissentEWMA float64
	// lastDissent is 1 if the latest verdict was a dissent, and otherwise 0.
	lastDissent float64
	// absenceEWMA is the recent fraction of rounds without a verdict.
	absenceEWMA float64
	// loadEWMAs has the recent latency, CPU time and memory use, each relative to its round's mean.
	loadEWMAs [loadMetricCount]float64
}

// featureExtractor accumulates statistics over rounds, and computes states from them.
type featureExtractor struct {
	// featuresByValidator is indexed by validator index.
	featuresByValidator []validatorFeatures
	// jointDissentCounts has, at (i, j), the decayed count of the rounds in which validators i and j both dissented.
	jointDissentCounts squareMatrix
	// opportunityCounts has, at (i, j), the decayed count of the rounds in which validator i had a verdict and j dissented.
	opportunityCounts squareMatrix
}

func newFeatureExtractor(validatorCount int) *featureExtractor {
	return &featureExtractor{
		featuresByValidator: make([]validatorFeatures, validatorCount),
		jointDissentCounts:  newSquareMatrix(validatorCount),
		opportunityCounts:   newSquareMatrix(validatorCount),
	}
}

// appendSamples appends a sample for each validator that has a verdict in round, if the other validators have a majority.
// It must be called before addRound for the same round.
func (e *featureExtractor) appendSamples(samples []verdictSample, round *Round) []verdictSample {
	for validatorIndex := range e.featuresByValidator {
		if !round.hasVerdict(validatorIndex) {
			continue
		}
		othersMajority := round.computeMajorityWithout(validatorIndex)
		if !othersMajority.isConclusive() {
			continue
		}

		samples = append(samples, verdictSample{
			validatorIndex: validatorIndex,
			state:          e.computeState(round, validatorIndex, othersMajority),
			isDissent:      round.isDissent(validatorIndex, othersMajority),
		})
	}
	return samples
}

// computeState returns a validator's features in the order of Task.Features.
func (e *featureExtractor) computeState(round *Round, validatorIndex int, othersMajority referenceVerdict) [featureCount]float32 {
	// The pseudo-count keeps the dissent rate low for a validator with few verdicts.
	const priorAgreementCount = 2

	features := &e.featuresByValidator[validatorIndex]
	dissentRate := features.dissentCount / (features.verdictCount + priorAgreementCount)
	withDissenters, withAgreeing := e.computeDissentCorrelation(round, validatorIndex, othersMajority, dissentRate)
	values := [featureCount]float64{
		dissentRate,
		features.dissentEWMA,
		features.lastDissent,
		withDissenters[0],
		withDissenters[1],
		withDissenters[2],
		withAgreeing,
		2 * (1 - othersMajority.strength), // others_dissent, from 0 for unanimity to 1 for a tie
		boolToFloat(othersMajority.verdict == trace.Reject),
		boolToFloat(validatorIndex == round.proposerIndex),
		boolToFloat(round.row.IsReproposal),
		features.absenceEWMA,
		features.loadEWMAs[0],
		features.loadEWMAs[1],
		features.loadEWMAs[2],
	}

	var state [featureCount]float32
	for i, value := range values {
		state[i] = float32(value)
	}
	return state
}

// computeDissentCorrelation returns a validator's highest correlations with the validators that dissent in round, in descending
// order, and its highest correlation with a validator that agrees. Each result is at least 0.
//
// The correlation with another validator is the amount by which this validator's dissent rate exceeds dissentRate in the
// rounds in which the other dissents. One standard error is subtracted, so that a few coincidences give no correlation.
func (e *featureExtractor) computeDissentCorrelation(
	round *Round, validatorIndex int, othersMajority referenceVerdict, dissentRate float64,
) (withDissenters [correlationFeatureCount]float64, withAgreeing float64) {
	jointCounts := e.jointDissentCounts.getRow(validatorIndex)
	for otherIndex, opportunityCount := range e.opportunityCounts.getRow(validatorIndex) {
		if otherIndex == validatorIndex || jointCounts[otherIndex] == 0 || !round.hasVerdict(otherIndex) {
			continue
		}

		expectedCount := float64(opportunityCount * dissentRate)
		standardError := math.Sqrt(expectedCount * (1 - dissentRate))
		correlation := (jointCounts[otherIndex] - expectedCount - standardError) / (opportunityCount + 1)
		if round.isDissent(otherIndex, othersMajority) {
			insertDescending(withDissenters[:], correlation)
		} else {
			withAgreeing = max(withAgreeing, correlation)
		}
	}
	return withDissenters, withAgreeing
}

// insertDescending inserts value into topValues, which is in descending order, and discards the smallest value.
func insertDescending(topValues []float64, value float64) {
	for rank := range topValues {
		if value > topValues[rank] {
			value, topValues[rank] = topValues[rank], value
		}
	}
}

// addRound updates the statistics with round. It ignores a round without a majority.
func (e *featureExtractor) addRound(round *Round, decayFactor float64) {
	majority := round.computeMajorityReference()
	if !majority.isConclusive() {
		return
	}

	dissentIndicators := make([]float64, len(e.featuresByValidator))
	for validatorIndex := range dissentIndicators {
		dissentIndicators[validatorIndex] = boolToFloat(round.isDissent(validatorIndex, majority))
	}
	meanLoad := computeMeanLoad(round)

	for validatorIndex, vote := range round.votes {
		if vote == nil {
			continue
		}
		features := &e.featuresByValidator[validatorIndex]
		hasVerdict := round.hasVerdict(validatorIndex)
		updateEWMA(&features.absenceEWMA, boolToFloat(!hasVerdict))
		if hasVerdict {
			features.addVerdict(dissentIndicators[validatorIndex], decayFactor)
			features.addLoad(extractLoad(vote), meanLoad)
			e.updatePairCounts(validatorIndex, dissentIndicators, decayFactor)
		}
	}
}

// updatePairCounts updates the matrix rows of a validator that has a verdict. dissentIndicators is 1 for each validator that dissents.
func (e *featureExtractor) updatePairCounts(validatorIndex int, dissentIndicators []float64, decayFactor float64) {
	jointCounts := e.jointDissentCounts.getRow(validatorIndex)
	opportunityCounts := e.opportunityCounts.getRow(validatorIndex)
	ownDissent := dissentIndicators[validatorIndex]
	for otherIndex, otherDissent := range dissentIndicators {
		jointCounts[otherIndex] = applyDecay(jointCounts[otherIndex], decayFactor) + float64(ownDissent*otherDissent)
		opportunityCounts[otherIndex] = applyDecay(opportunityCounts[otherIndex], decayFactor) + otherDissent
	}
}

// addVerdict records a verdict. dissentIndicator is 1 for a dissent, and otherwise 0.
func (f *validatorFeatures) addVerdict(dissentIndicator, decayFactor float64) {
	f.verdictCount = applyDecay(f.verdictCount, decayFactor) + 1
	f.dissentCount = applyDecay(f.dissentCount, decayFactor) + dissentIndicator
	f.lastDissent = dissentIndicator
	updateEWMA(&f.dissentEWMA, dissentIndicator)
}

// addLoad records the load metrics of a vote, each as a value from -1 to 1 that is 0 at the round's mean.
func (f *validatorFeatures) addLoad(load, meanLoad [loadMetricCount]float64) {
	for i, value := range load {
		relativeLoad := (value - meanLoad[i]) / max(value+meanLoad[i], 1)
		updateEWMA(&f.loadEWMAs[i], relativeLoad)
	}
}

// extractLoad returns the latency, CPU time and memory use of vote. It replaces a negative value with 0.
func extractLoad(vote *trace.Vote) [loadMetricCount]float64 {
	return [loadMetricCount]float64{float64(max(vote.Latency, 0)), float64(max(vote.CPUTime, 0)), float64(max(vote.MemoryBytes, 0))}
}

// computeMeanLoad returns the mean of each load metric over the votes of round that have a verdict. There must be at least one.
func computeMeanLoad(round *Round) [loadMetricCount]float64 {
	var totalLoad [loadMetricCount]float64
	for validatorIndex, vote := range round.votes {
		if round.hasVerdict(validatorIndex) {
			for i, value := range extractLoad(vote) {
				totalLoad[i] += value
			}
		}
	}

	var meanLoad [loadMetricCount]float64
	for i, total := range totalLoad {
		meanLoad[i] = total / float64(round.tally.countVerdicts())
	}
	return meanLoad
}

// updateEWMA adds value to the moving average with the weight ewmaWeight.
func updateEWMA(average *float64, value float64) {
	*average = applyDecay(*average, 1-ewmaWeight) + float64(ewmaWeight*value)
}

func boolToFloat(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
