package controller

import (
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/detect"
)

// selectTighteningAction returns the action that moves the parameters toward initialParams offset by tightening.
// The target is clamped to the ranges of theta and alpha.
func selectTighteningAction(
	observation *defenseagent.Observation, initialParams defenseagent.Params, tightening float64,
) defenseagent.ControlAction {
	targetTheta := min(max(initialParams.Theta-tightening, defenseagent.MinTheta), defenseagent.MaxTheta)
	targetAlpha := min(max(initialParams.Alpha+float64(tightening/4), defenseagent.MinAlpha), defenseagent.MaxAlpha)
	return observation.SelectActionForTarget(targetTheta, targetAlpha)
}

const (
	// pidIntegralRounds is the integral time: under a constant error, the integral term equals the proportional term after six windows.
	pidIntegralRounds = 6 * detect.BinsPerWindow
	// maxPIDIntegral bounds the magnitude of the integral term, to prevent windup.
	maxPIDIntegral = 0.1
)

// pidController regulates the estimated false positive rate to targetFPR. It tightens while the estimate is below the target.
type pidController struct {
	initialParams defenseagent.Params
	gain          float64
	targetFPR     float64

	integral      float64
	previousError float64
}

func (c *pidController) SelectAction(observation *defenseagent.Observation) (defenseagent.ControlAction, error) {
	fprError := c.targetFPR - observation.Costs.FPR
	c.integral = min(max(c.integral+fprError/pidIntegralRounds, -maxPIDIntegral), maxPIDIntegral)
	derivative := fprError - c.previousError
	c.previousError = fprError

	tightening := float64(c.gain * (fprError + c.integral + derivative))
	return selectTighteningAction(observation, c.initialParams, tightening), nil
}

func (c *pidController) Clone() defenseagent.Controller { return new(*c) }

// ewmaController tightens in proportion to the block share of the suspects that the initial theta does not flag.
type ewmaController struct {
	initialParams defenseagent.Params
	gain          float64
	// meanUnflaggedShare is the exponentially weighted moving average of that share, with a time constant of one window.
	// Each suspect's blocks are weighted by its score.
	meanUnflaggedShare float64
}

func (c *ewmaController) SelectAction(observation *defenseagent.Observation) (defenseagent.ControlAction, error) {
	evidence := observation.Round.Evidence
	var unflaggedShare float64
	for i := range evidence.Suspects {
		suspect := &evidence.Suspects[i]
		if suspect.Score <= c.initialParams.Theta {
			unflaggedShare += suspect.Score * float64(suspect.BlockCount) / float64(evidence.BlockCount)
		}
	}
	c.meanUnflaggedShare += (unflaggedShare - c.meanUnflaggedShare) / detect.BinsPerWindow

	tightening := float64(c.gain * c.meanUnflaggedShare)
	return selectTighteningAction(observation, c.initialParams, tightening), nil
}

func (c *ewmaController) Clone() defenseagent.Controller { return new(*c) }

// supervisedController tightens by gain while a classifier, which was trained on labels, reports an attack.
type supervisedController struct {
	initialParams defenseagent.Params
	gain          float64
	// classifier selects 1 for an attack, and 0 otherwise.
	classifier defenseagent.Actor
}

func (c supervisedController) SelectAction(observation *defenseagent.Observation) (defenseagent.ControlAction, error) {
	// The observation's mask applies to the actions, and not to the classes.
	const allowAllClasses = 0
	predictedClass := c.classifier.SelectAction(observation.Features[:], allowAllClasses)

	tightening := float64(c.gain * float64(predictedClass))
	return selectTighteningAction(observation, c.initialParams, tightening), nil
}

func (c supervisedController) Clone() defenseagent.Controller { return c }
