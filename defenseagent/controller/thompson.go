package controller

import (
	"math"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/internal/keyed"
)

const (
	thompsonArmCount = 5
	// thompsonNeutralArm is the middle arm, whose tightening is 0.
	thompsonNeutralArm = thompsonArmCount / 2
	// thompsonStandardDeviation is that of an arm's payoff, and of the prior on its mean. Both distributions are normal.
	thompsonStandardDeviation = 0.05
)

// thompsonController treats five values of the tightening as the arms of a bandit. It selects an arm by Thompson sampling
// once per window. An arm's payoff is the increase in the reward over the window in which it was selected.
type thompsonController struct {
	initialParams defenseagent.Params
	// armSpacing is the difference in tightening between adjacent arms.
	armSpacing float64
	// random is stored by value, so that a clone repeats the same draws.
	random keyed.Stream

	payoffSumByArm [thompsonArmCount]float64
	pullCountByArm [thompsonArmCount]float64
	currentArm     int
	roundCount     int
	// rewardAtSelection is the reward of the round in which currentArm was selected.
	rewardAtSelection float64
}

func newThompsonController(initialParams defenseagent.Params, armSpacing float64, key keyed.Key) *thompsonController {
	return &thompsonController{
		initialParams: initialParams,
		armSpacing:    armSpacing,
		random:        keyed.Stream{Key: key},
		currentArm:    thompsonNeutralArm,
	}
}

func (c *thompsonController) SelectAction(observation *defenseagent.Observation) (defenseagent.ControlAction, error) {
	c.roundCount++
	if c.roundCount%detect.BinsPerWindow == 0 {
		c.recordPayoff(computeBanditReward(observation))
		c.resampleArm()
	}

	tightening := float64(c.armSpacing * float64(c.currentArm-thompsonNeutralArm))
	return selectTighteningAction(observation, c.initialParams, tightening), nil
}

// recordPayoff ends the pull of c.currentArm. reward is that of the latest round.
func (c *thompsonController) recordPayoff(reward float64) {
	c.payoffSumByArm[c.currentArm] += reward - c.rewardAtSelection
	c.pullCountByArm[c.currentArm]++
	c.rewardAtSelection = reward
}

// resampleArm draws each arm's mean payoff from its posterior, and sets c.currentArm to the arm with the highest draw.
func (c *thompsonController) resampleArm() {
	bestSample := math.Inf(-1)
	for arm, pullCount := range c.pullCountByArm {
		// The prior counts as one pull with a payoff of 0.
		posteriorMean := c.payoffSumByArm[arm] / (pullCount + 1)
		standardNormal := c.random.Normal()
		sample := posteriorMean + thompsonStandardDeviation*standardNormal/math.Sqrt(pullCount+1)
		if sample > bestSample {
			bestSample = sample
			c.currentArm = arm
		}
	}
}

func (c *thompsonController) Clone() defenseagent.Controller { return new(*c) }
