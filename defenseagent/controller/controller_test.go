package controller

import (
	"testing"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/defenseagent/internal/defensetest"
)

func resolveControllerConfig(t *testing.T, controllerName string, gain float64) *defenseagent.Config {
	t.Helper()
	return defensetest.ResolveConfig(t, func(c *defenseagent.Config) {
		c.SelectController(controllerName)
		c.Gain = &gain
	})
}

// runOutcome is the state after runRounds.
type runOutcome struct {
	params        defenseagent.Params
	forfeited     float64
	countByAction map[string]int
}

// runRounds runs the controller of c for roundCount synthetic rounds, in each of which suspects have score and a significant p-value.
// It fails the test if the controller violates a bound.
func runRounds(t *testing.T, c *defenseagent.Config, roundCount int, score float64, suspects ...detect.OperatorID) runOutcome {
	t.Helper()
	engine := defenseagent.NewPenaltyEngine(c)
	controller := New(c)
	countByAction := map[string]int{}
	for range roundCount {
		result, err := engine.RunRound(defensetest.NewNextRound(engine, score, 1e-6, suspects...), controller)
		if err != nil {
			t.Fatal(err)
		}
		countByAction[result.Action.Name]++
	}
	return runOutcome{params: engine.Params(), forfeited: engine.Balance().Forfeited, countByAction: countByAction}
}

func TestPIDLoosensAboveTargetFPRAndTightensBelow(t *testing.T) {
	c := resolveControllerConfig(t, defenseagent.ControllerPID, 3)

	actual := runRounds(t, c, 100, 0.99, defensetest.KnownHonestOperator).params
	if actual.Theta < 0.85 || actual.Alpha > 0.02 {
		t.Errorf("with the known-honest miner flagged, params = %+v, expected theta >= 0.85 and alpha <= 0.02", actual)
	}

	actual = runRounds(t, c, 100, 0).params
	if actual.Theta > 0.7 || actual.Alpha < 0.06 {
		t.Errorf("with no flag, params = %+v, expected theta <= 0.7 and alpha >= 0.06", actual)
	}
}

func TestEWMATightensWhileSuspectIsBelowTheta(t *testing.T) {
	c := resolveControllerConfig(t, defenseagent.ControllerEWMA, 3)

	actual := runRounds(t, c, 60, 0.6, 1).params
	if actual.Theta > 0.6 {
		t.Errorf("with a suspect whose score is 0.6, params = %+v, expected theta <= 0.6", actual)
	}

	actual = runRounds(t, c, 60, 0).params
	if expected := c.InitialParams(); actual != expected {
		t.Errorf("with no suspect, params = %+v, expected %+v", actual, expected)
	}
}

func TestThompsonSelectsArmThatFlagsSuspect(t *testing.T) {
	// Only the tightest arm, whose theta is 0.55, is below the suspect's score.
	c := resolveControllerConfig(t, defenseagent.ControllerThompson, 0.1)
	const roundCount = 600
	outcome := runRounds(t, c, roundCount, 0.6, 1)

	const suspectBlockCount = roundCount * defensetest.BlocksPerRound / defensetest.OperatorCount
	forfeitedBlockCount := outcome.forfeited / float64(c.Penalty)
	if actual := forfeitedBlockCount / suspectBlockCount; actual < 0.7 {
		t.Errorf("forfeited share of the suspect's blocks = %.2f, expected at least 0.7", actual)
	}
}

func TestLinUCBExploresAndThenAvoidsCostOfChanges(t *testing.T) {
	c := resolveControllerConfig(t, defenseagent.ControllerBandit, 0.01)
	countByAction := runRounds(t, c, 400, 0).countByAction

	if minActionCount := int(defenseagent.ActionCount) - 1; len(countByAction) < minActionCount {
		t.Errorf("action counts = %v, expected at least %d distinct actions", countByAction, minActionCount)
	}
	if countByAction[defenseagent.ActionKeep.String()] < 250 {
		t.Errorf("action counts = %v, expected keep in at least 250 of 400 rounds", countByAction)
	}
}
