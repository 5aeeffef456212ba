package defenseagent

import (
	"math"

	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/rl"
)

// The indexes of Observation.Features, in the order of the paper's Table 2.
// Times are in units of the target block interval, and block counts are divided by the window.
const (
	// FeatureMeanInterval is the mean of the block intervals in the last window.
	FeatureMeanInterval = iota
	// FeatureIntervalSD is the standard deviation of those intervals.
	FeatureIntervalSD
	// FeatureSuspects is the square root of Observation.SuspectCount.
	// For an attacker that is split over many names, the count itself would be far above the limit of the policy's scaler.
	FeatureSuspects
	// FeatureProfitProxy is Costs.FlaggedProfit.
	FeatureProfitProxy
	// FeatureTheta, FeatureAlpha and FeatureCooldown are Observation.Params.
	FeatureTheta
	FeatureAlpha
	FeatureCooldown
	// FeatureVarianceScaled is Round.ScaledVariance.
	FeatureVarianceScaled
	// FeatureFPREstimate is Costs.RecentFPR.
	FeatureFPREstimate
	// FeaturePenalties counts the blocks that the rounds of the last window forfeited. It is at most 1.
	FeaturePenalties
	// FeatureThrash is the fraction of the rounds of the last window whose parameters differed from the preceding round's.
	FeatureThrash
	// FeatureInCooldown counts the blocks of the last window that an unconfirmed flag freezes.
	FeatureInCooldown
	// FeatureCount is the number of features.
	FeatureCount
)

// featureNames are stored in policy files.
var featureNames = [FeatureCount]string{
	FeatureMeanInterval:   "mean_interval",
	FeatureIntervalSD:     "interval_sd",
	FeatureSuspects:       "suspects",
	FeatureProfitProxy:    "profit_proxy",
	FeatureTheta:          "theta",
	FeatureAlpha:          "alpha",
	FeatureCooldown:       "cooldown",
	FeatureVarianceScaled: "variance_scaled",
	FeatureFPREstimate:    "fpr_estimate",
	FeaturePenalties:      "penalties",
	FeatureThrash:         "thrash",
	FeatureInCooldown:     "in_cooldown",
}

// Observation is the input of a [Controller]: the state of the defense after a round has been evaluated.
type Observation struct {
	Round *Round
	// Features is the input of a policy.
	Features [FeatureCount]float32
	// SuspectCount is the number of suspects whose score exceeds theta.
	SuspectCount int
	// Params are the current parameters, to which an action is applied.
	Params Params
	// Mask forbids the actions that would violate a bound.
	Mask rl.ActionMask
	// Costs are the terms of the reward for the previous action.
	Costs Costs

	bounds parameterBounds
}

// PermitsParams reports whether params are within the ranges and the daily drift limits of the next round.
func (o *Observation) PermitsParams(params Params) bool { return o.bounds.permitsParams(params) }

// ApplyAction returns the name of action, and the parameters that result from it. It does not check o.Mask.
func (o *Observation) ApplyAction(action Action) ControlAction {
	return ControlAction{Name: action.String(), Params: o.Params.ApplyAction(action, o.bounds.blocksPerRound)}
}

// minImprovementSteps is the hysteresis of SelectActionForTarget. It prevents oscillation around a target between two steps.
const minImprovementSteps = 0.2

// SelectActionForTarget returns the allowed action that brings theta and alpha nearest to their targets.
// It returns the result of ActionKeep if no action reduces the distance by a fifth of a step.
func (o *Observation) SelectActionForTarget(targetTheta, targetAlpha float64) ControlAction {
	computeDistanceSteps := func(params Params) float64 {
		thetaSteps := math.Abs(params.Theta-targetTheta) / float64(relativeThetaStep*targetTheta)
		alphaSteps := math.Abs(params.Alpha-targetAlpha) / alphaStep
		return thetaSteps + alphaSteps
	}

	best := o.ApplyAction(ActionKeep)
	for action := range ActionCount {
		if !o.Mask.Allows(int(action)) {
			continue
		}
		candidate := o.ApplyAction(action)
		if computeDistanceSteps(candidate.Params) < computeDistanceSteps(best.Params)-minImprovementSteps {
			best = candidate
		}
	}
	return best
}

// BuildObservation returns the state after the latest round. At least one round must have been evaluated.
func (e *PenaltyEngine) BuildObservation() *Observation {
	bounds := e.computeParameterBounds()
	observation := &Observation{
		Round:        e.latestRound,
		SuspectCount: e.countSuspectsAboveTheta(),
		Params:       e.Params(),
		Mask:         bounds.computeActionMask(e.Params()),
		Costs:        e.computeCosts(),
		bounds:       bounds,
	}
	for feature, value := range e.computeFeatures(observation) {
		observation.Features[feature] = float32(value)
	}
	return observation
}

// computeFeatures returns the features of observation, whose other fields must be set.
func (e *PenaltyEngine) computeFeatures(observation *Observation) [FeatureCount]float64 {
	round := observation.Round
	windowBlocks := float64(e.config.WindowBlocks)
	forfeitCount, paramChangeCount := e.countForfeitsAndParamChanges()
	return [FeatureCount]float64{
		FeatureMeanInterval:   round.MeanInterval,
		FeatureIntervalSD:     math.Sqrt(round.IntervalVariance),
		FeatureSuspects:       math.Sqrt(float64(observation.SuspectCount)),
		FeatureProfitProxy:    observation.Costs.FlaggedProfit,
		FeatureTheta:          observation.Params.Theta,
		FeatureAlpha:          observation.Params.Alpha,
		FeatureCooldown:       float64(observation.Params.CooldownBlocks) / windowBlocks,
		FeatureVarianceScaled: round.ScaledVariance,
		FeatureFPREstimate:    observation.Costs.RecentFPR,
		FeaturePenalties:      min(float64(forfeitCount)/windowBlocks, 1),
		FeatureThrash:         float64(paramChangeCount) / detect.BinsPerWindow,
		FeatureInCooldown:     float64(e.countBlocksInCooldown()) / windowBlocks,
	}
}

func (e *PenaltyEngine) countSuspectsAboveTheta() (suspectCount int) {
	suspects := e.latestRound.Evidence.Suspects
	theta := e.Params().Theta
	for i := range suspects {
		if suspects[i].Score > theta {
			suspectCount++
		}
	}
	return suspectCount
}

// countForfeitsAndParamChanges returns the number of blocks that the rounds of the last window forfeited,
// and the number of those rounds whose parameters differed from the preceding round's.
func (e *PenaltyEngine) countForfeitsAndParamChanges() (forfeitCount, paramChangeCount int) {
	roundCount := len(e.forfeitCountByRound)
	for i := max(roundCount-detect.BinsPerWindow, 0); i < roundCount; i++ {
		forfeitCount += e.forfeitCountByRound[i]
		if i > 0 && e.paramsByRound[i] != e.paramsByRound[i-1] {
			paramChangeCount++
		}
	}
	return forfeitCount, paramChangeCount
}

// countBlocksInCooldown returns the number of blocks in the last window that an unconfirmed flag freezes.
func (e *PenaltyEngine) countBlocksInCooldown() (blockCount int) {
	endHeight := e.latestRound.Height
	for height := max(endHeight-e.config.WindowBlocks, 0) + 1; height <= endHeight; height++ {
		if flag := e.findFreezingFlag(height); flag != nil && !flag.isConfirmed {
			blockCount++
		}
	}
	return blockCount
}
