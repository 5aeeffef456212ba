package controller

import (
	"math"

	"github.com/wavetank/wavetank/defenseagent"
)

// contextLength is the number of features, plus one for the constant term.
const contextLength = defenseagent.FeatureCount + 1

// contextVector is an input of LinUCB's regressions, or another vector of the same length.
type contextVector [contextLength]float64

// newContextVector maps each feature to the interval (-1, 1), because their scales differ by a factor of 100, and appends a 1.
func newContextVector(features *[defenseagent.FeatureCount]float32) (context contextVector) {
	for i, feature := range features {
		context[i] = float64(feature) / (1 + math.Abs(float64(feature)))
	}
	context[defenseagent.FeatureCount] = 1
	return context
}

func computeDotProduct(a, b *contextVector) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}

// ridgeRegression is an online linear model of the payoff, with a regularization parameter of 1.
type ridgeRegression struct {
	// inverseGram is the inverse of the identity plus the sum of the outer products of the observed contexts.
	inverseGram [contextLength]contextVector
	// weightedContextSum is the sum of the observed contexts, each multiplied by its payoff.
	weightedContextSum contextVector
}

func newRidgeRegression() (model ridgeRegression) {
	for i := range model.inverseGram {
		model.inverseGram[i][i] = 1
	}
	return model
}

func (m *ridgeRegression) multiplyByInverseGram(context *contextVector) (product contextVector) {
	for i := range product {
		product[i] = computeDotProduct(&m.inverseGram[i], context)
	}
	return product
}

// addSample adds one observation to the model. It updates m.inverseGram by the Sherman-Morrison formula.
func (m *ridgeRegression) addSample(context *contextVector, payoff float64) {
	product := m.multiplyByInverseGram(context)
	denominator := 1 + computeDotProduct(&product, context)
	for i := range product {
		m.weightedContextSum[i] += float64(payoff * context[i])
		for j := range product {
			m.inverseGram[i][j] -= product[i] * product[j] / denominator
		}
	}
}

// computeUpperBound returns the predicted payoff in context, plus explorationWeight times the width of its confidence interval.
func (m *ridgeRegression) computeUpperBound(context *contextVector, explorationWeight float64) float64 {
	product := m.multiplyByInverseGram(context)
	predictedPayoff := computeDotProduct(&product, &m.weightedContextSum)
	confidenceWidth := math.Sqrt(max(computeDotProduct(&product, context), 0))
	return predictedPayoff + float64(explorationWeight*confidenceWidth)
}

// linUCBController is the bandit controller. It has a regression for each action, and selects the allowed action with the
// highest upper confidence bound. An action's payoff is the increase in the reward over the following round.
type linUCBController struct {
	explorationWeight float64
	modelByAction     [defenseagent.ActionCount]ridgeRegression

	// hasSelectedAction is false before the first round, while the following fields are unset.
	hasSelectedAction bool
	latestAction      defenseagent.Action
	latestContext     contextVector
	// baselineReward is the reward from which the payoff of latestAction is measured.
	baselineReward float64
}

func newLinUCBController(explorationWeight float64) *linUCBController {
	c := &linUCBController{explorationWeight: explorationWeight}
	for action := range c.modelByAction {
		c.modelByAction[action] = newRidgeRegression()
	}
	return c
}

func (c *linUCBController) SelectAction(observation *defenseagent.Observation) (defenseagent.ControlAction, error) {
	reward := computeBanditReward(observation)
	if c.hasSelectedAction {
		c.modelByAction[c.latestAction].addSample(&c.latestContext, reward-c.baselineReward)
	}

	// The cost of a change applies to one round only. It is excluded from the baseline, or its end would count as a payoff.
	c.baselineReward = reward + float64(defenseagent.DefaultWeights.Change*observation.Costs.Change)
	c.latestContext = newContextVector(&observation.Features)
	c.hasSelectedAction = true

	bestBound := math.Inf(-1)
	for action := range defenseagent.ActionCount {
		bound := c.modelByAction[action].computeUpperBound(&c.latestContext, c.explorationWeight)
		if observation.Mask.Allows(int(action)) && bound > bestBound {
			bestBound = bound
			c.latestAction = action
		}
	}
	return observation.ApplyAction(c.latestAction), nil
}

func (c *linUCBController) Clone() defenseagent.Controller { return new(*c) }
