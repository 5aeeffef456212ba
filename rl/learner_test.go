package rl

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func newOneHotState(index, featureCount int) []float32 {
	state := make([]float32, featureCount)
	state[index] = 1
	return state
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for _, loss := range []LossKind{HuberLoss, SquaredLoss} {
		for _, dropout := range []float64{0, 0.25} {
			for _, isDueling := range []bool{false, true} {
				settings := newBasicSettings()
				settings.Hidden = []int{7, 18}
				settings.Batch = 6
				settings.Loss = loss
				settings.Dropout = dropout
				settings.Dueling = isDueling
				t.Run(fmt.Sprintf("loss=%s,dropout=%g,dueling=%t", loss, dropout, isDueling), func(t *testing.T) {
					assertGradientMatchesFiniteDifferences(t, settings)
				})
			}
		}
	}
}

func assertGradientMatchesFiniteDifferences(t *testing.T, settings Settings) {
	learner := newPrefilledLearner(t, newTask(5, 3), settings, 50)
	learner.sampleBatch()
	learner.batch.importanceWeights[0] = 0.3
	learner.computeTDTargets()

	computePerturbedLoss := func(weightIndex int, delta float32) float64 {
		originalWeight := learner.Online[weightIndex]
		learner.Online[weightIndex] = originalWeight + delta
		learner.Dropping.Counter = 0 // every evaluation drops the same units
		loss, _ := learner.evaluateBatchLoss()
		learner.Online[weightIndex] = originalWeight
		return loss
	}
	baseLoss := computePerturbedLoss(0, 0)
	learner.trainingPass.propagateBackward(learner.Online, learner.dropout)

	const delta = 1.0 / 256
	significantCount := 0
	for i, actual := range learner.trainingPass.weightGradient {
		lossAbove := computePerturbedLoss(i, delta)
		lossBelow := computePerturbedLoss(i, -delta)
		// A large second difference means that a ReLU switches within delta, where the loss is not differentiable.
		secondDifference := math.Abs(lossAbove + lossBelow - 2*baseLoss)
		if secondDifference > 2*delta*delta {
			continue
		}
		if isPadding := learner.Online[i] == 0; isPadding {
			testenv.AssertNear(t, fmt.Sprint("the gradient of padding element ", i), float64(actual), 0, 0)
			continue
		}

		expected := (lossAbove - lossBelow) / (2 * delta)
		testenv.AssertNear(t, fmt.Sprint("the gradient of weight ", i), float64(actual), expected, 2e-4+secondDifference/delta)
		if math.Abs(float64(actual)) > 2e-3 {
			significantCount++
		}
	}
	if significantCount < 60 {
		t.Errorf("%d gradients above 2e-3 were compared, expected at least 60", significantCount)
	}
}

// The environment is a row of four cells. Moving right from the last cell gives a reward of 1 and ends the episode. The Q-value of
// moving right from cell c is therefore gamma^(3-c), and that of moving left is gamma times the value of the cell reached.
func TestQValuesConvergeInLinearGridWorld(t *testing.T) {
	const (
		cellCount           = 4
		moveLeft, moveRight = 0, 1
	)
	cases := []struct {
		name           string
		modifySettings func(*Settings)
	}{
		{name: "double", modifySettings: func(*Settings) {}},
		{name: "plain", modifySettings: func(s *Settings) { s.Double = false }},
		{name: "dueling", modifySettings: func(s *Settings) {
			s.Dueling = true
			s.Loss = SquaredLoss
		}},
		{name: "prioritized", modifySettings: func(s *Settings) { s.Replay.Kind = PrioritizedReplay }},
		{name: "no replay", modifySettings: func(s *Settings) { s.Replay.Kind = NoReplay }},
		{name: "scaled", modifySettings: func(s *Settings) {
			s.Scaling = ScalingSettings{Kind: MADScaling, Window: 500, Every: 100, Until: 1000}
		}},
	}
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			settings := newBasicSettings()
			tc.modifySettings(&settings)
			learner := mustNewLearner(t, newTask(cellCount, 2), settings)

			cell := 0
			for range 3000 {
				state := newOneHotState(cell, cellCount)
				action := learner.SelectAction(state, 0)
				nextCell := max(0, cell-1)
				if action == moveRight {
					nextCell = cell + 1
				}

				if nextCell == cellCount {
					learner.ObserveTransition(Transition{State: state, Action: action, Reward: 1, IsTerminal: true})
				} else {
					learner.ObserveTransition(Transition{State: state, Action: action, NextState: newOneHotState(nextCell, cellCount)})
				}
				cell = nextCell % cellCount
			}

			for cell := range cellCount {
				qValues := learner.ComputeQValues(newOneHotState(cell, cellCount))
				expectedLeft := math.Pow(settings.Discount, float64(cellCount-max(0, cell-1)))
				expectedRight := math.Pow(settings.Discount, float64(cellCount-1-cell))
				testenv.AssertNear(t, fmt.Sprint("Q of moving left from cell ", cell), float64(qValues[moveLeft]), expectedLeft, 0.02)
				testenv.AssertNear(t, fmt.Sprint("Q of moving right from cell ", cell), float64(qValues[moveRight]), expectedRight, 0.02)
			}
		})
	}
}

func TestEndEpisodeDoesNotMarkTransitionTerminal(t *testing.T) {
	settings := newBasicSettings()
	learner := mustNewLearner(t, newTask(1, 2), settings)
	state := []float32{1}
	for range 600 {
		for range 5 {
			action := learner.SelectAction(state, 0)
			learner.ObserveTransition(Transition{State: state, Action: action, Reward: 1, NextState: state})
		}
		learner.EndEpisode()
	}

	infiniteHorizonReturn := 1 / (1 - settings.Discount)
	testenv.AssertNear(t, "Q with a constant reward of 1", float64(learner.ComputeQValues(state)[0]), infiniteHorizonReturn, 0.02)
}

// In the second state, action 0 has a reward of 10 and action 1 a reward of 1. The transition from the first state forbids action 0,
// so the value of the first state is the discount, 0.8, times 1.
func TestTDTargetsIgnoreForbiddenActions(t *testing.T) {
	for _, isDouble := range []bool{true, false} {
		settings := newBasicSettings()
		settings.Double = isDouble
		settings.Loss = SquaredLoss
		learner := mustNewLearner(t, newTask(2, 2), settings)

		firstState, secondState := newOneHotState(0, 2), newOneHotState(1, 2)
		for range 700 {
			learner.ObserveTransition(Transition{State: firstState, NextState: secondState, NextMask: ActionMask(0).Forbid(0)})
			learner.ObserveTransition(Transition{State: secondState, Action: 0, Reward: 10, IsTerminal: true})
			learner.ObserveTransition(Transition{State: secondState, Action: 1, Reward: 1, IsTerminal: true})
		}

		actual := float64(learner.ComputeQValues(firstState)[0])
		testenv.AssertNear(t, fmt.Sprintf("Q of the first state with double %t", isDouble), actual, 0.8, 0.05)
	}
}

func TestSelectActionRespectsMask(t *testing.T) {
	const actionCount, sampleCount = 5, 8000
	settings := newBasicSettings()
	settings.Exploration = ExplorationSchedule{Start: 0.5, End: 0.5}
	learner := mustNewLearner(t, newTask(2, actionCount), settings)

	state := newOneHotState(0, 2)
	bestAction := SelectBestAction(learner.ComputeQValues(state), 0)
	mask := ActionMask(0).Forbid(bestAction)
	bestAllowedAction := SelectBestAction(learner.ComputeQValues(state), mask)

	var frequencies [actionCount]float64
	for range sampleCount {
		action := learner.SelectAction(state, mask)
		frequencies[action] += 1.0 / sampleCount
	}

	// Half of the selections are greedy, and the other half are uniform over the four allowed actions.
	for action, frequency := range frequencies {
		switch {
		case !mask.Allows(action):
			testenv.AssertNear(t, "the frequency of the forbidden action", frequency, 0, 0)
		case action == bestAllowedAction:
			testenv.AssertNear(t, "the frequency of the best allowed action", frequency, 0.625, 0.02)
		default:
			testenv.AssertNear(t, "the frequency of another allowed action", frequency, 0.125, 0.02)
		}
	}
}

func TestExplorationSchedulesMatchPapers(t *testing.T) {
	exponential := ExplorationSchedule{Start: 1, Decay: 0.95}
	testenv.AssertNear(t, "epsilon in episode 50", exponential.computeEpsilon(0, 49), 0.0810, 1e-4)

	linear := ExplorationSchedule{Start: 1, End: 0.1, Steps: 100_000}
	testenv.AssertNear(t, "epsilon at step 50,000", linear.computeEpsilon(50_000, 3), 0.55, 1e-12)
	testenv.AssertNear(t, "epsilon at step 150,000", linear.computeEpsilon(150_000, 9), 0.1, 0)
}

func TestPrioritizedReplaySamplesProportionallyWithImportanceWeights(t *testing.T) {
	const capacity, transitionCount, batchSize, batchCount = 7, 5, 5, 4000
	settings := newBasicSettings()
	settings.Batch = batchSize
	settings.Replay = ReplaySettings{Kind: PrioritizedReplay, Size: capacity, Alpha: 0.5, Beta: 1, BetaSteps: 1}
	learner := newPrefilledLearner(t, newTask(1, 2), settings, transitionCount)

	// With an alpha of 0.5, these TD errors give each filled slot the priority slot+1.
	for slot := range transitionCount {
		learner.Memory.recordTDError(slot, -float32((slot+1)*(slot+1)), settings.Replay.Alpha)
	}

	var frequencies [capacity]float64
	for range batchCount {
		learner.sampleBatch()
		minPriority := float64(slices.Min(learner.batch.slots) + 1)
		for i, slot := range learner.batch.slots {
			frequencies[slot] += 1.0 / (batchCount * batchSize)
			testenv.AssertNear(t, "an importance weight", float64(learner.batch.importanceWeights[i]), minPriority/float64(slot+1), 1e-5)
		}
	}

	const totalPriority = 15
	for slot, priority := range []float64{1, 2, 3, 4, 5, 0, 0} {
		testenv.AssertNear(t, fmt.Sprint("the frequency of slot ", slot), frequencies[slot], priority/totalPriority, priority/200)
	}
}

func TestFitScalerHandlesOutliersAndConstantFeatures(t *testing.T) {
	// Feature 0 has an outlier, feature 1 is constant in most states, and feature 2 is constant.
	const featureCount = 3
	states := []float32{
		1, 0, 7,
		2, 0, 7,
		3, 0, 7,
		5, 0, 7,
		1000, 5, 7,
	}
	assertEqual := func(description string, actual, expected []float32) {
		t.Helper()
		if !slices.Equal(actual, expected) {
			t.Errorf("%s is %v, expected %v", description, actual, expected)
		}
	}

	madScaler := FitScaler(MADScaling, states, featureCount)
	assertEqual("the MAD center", madScaler.Centre, []float32{3, 0, 7})
	assertEqual("the MAD spread", madScaler.Spread, []float32{2, float32(math.Sqrt(5)), 1})

	scaledState := make([]float32, featureCount)
	madScaler.ScaleState(scaledState, []float32{1000, 0, 6})
	assertEqual("the scaled state", scaledState, []float32{10, 0, -1})

	standardScaler := FitScaler(StandardScaling, states, featureCount)
	assertEqual("the standard center of features 1 and 2", standardScaler.Centre[1:], []float32{1, 7})
	assertEqual("the standard spread of features 1 and 2", standardScaler.Spread[1:], []float32{2, 1})
}

func TestLearnerReportsInvalidTransitionsAndDivergence(t *testing.T) {
	validState := []float32{1, 2}
	cases := []struct {
		transition    Transition
		expectedError string
	}{
		{transition: Transition{State: []float32{0, float32(math.NaN())}, NextState: validState}, expectedError: "feature f1 is NaN"},
		{transition: Transition{State: validState, NextState: validState, Reward: math.Inf(1)}, expectedError: "reward is +Inf"},
		{transition: Transition{State: validState, NextState: validState, Action: 2}, expectedError: "the action is 2"},
		{transition: Transition{State: validState}, expectedError: "has 0 features"},
		{transition: Transition{State: validState, NextState: validState, Reward: 1e30}, expectedError: "diverged"},
	}
	for _, tc := range cases {
		settings := newBasicSettings()
		settings.Loss = SquaredLoss
		learner := mustNewLearner(t, newTask(2, 2), settings)
		for range 40 {
			learner.ObserveTransition(tc.transition)
		}
		assertErrorContains(t, learner.Err(), tc.expectedError)
	}
}
