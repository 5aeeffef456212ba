package rl

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestFixedPointQValuesMatchFloat(t *testing.T) {
	cases := []struct {
		settings Settings
		// featureScales multiplies the features and the scaler, because a policy with a scaler must handle any magnitude.
		featureScales []float32
	}{
		{settings: newBasicSettings(), featureScales: []float32{1, 1, 1}},
		{settings: newFullSettings(), featureScales: []float32{1e-7, 1, 1e9}},
	}
	for _, tc := range cases {
		policy := trainForFiveEpisodes(newTestLearner(t, tc.settings))
		if policy.Scaler != nil {
			for feature, scale := range tc.featureScales {
				policy.Scaler.Centre[feature] *= scale
				policy.Scaler.Spread[feature] *= scale
			}
		}
		floatActor := policy.NewActor()
		fixedPointActor := mustNewFixedPointActor(t, policy)

		random := keyed.New(1, "states").Stream()
		for stateIndex := range 2000 {
			// Every second state is large enough for the scaler to clamp it.
			outlierFactor := float32(1 + stateIndex%2*20)
			state := generateState(random, testFeatureCount)
			for feature, scale := range tc.featureScales {
				state[feature] *= scale * outlierFactor
			}

			actual := fixedPointActor.ComputeQValues(state)
			for action, expected := range floatActor.ComputeQValues(state) {
				testenv.AssertNear(t, fmt.Sprint("Q of the state ", state), float64(actual[action])/FixedPointOne, float64(expected), 1e-4)
			}

			mask := ActionMask(0).Forbid(SelectBestAction(actual, 0))
			if action := fixedPointActor.SelectAction(state, mask); !mask.Allows(action) {
				t.Fatalf("SelectAction returned %d, expected an action that the mask %b allows", action, mask)
			}
		}
	}
}

func TestFixedPointSaturatesWithoutOverflow(t *testing.T) {
	policy := trainForFiveEpisodes(newTestLearner(t, newBasicSettings()))
	// With 24 hidden units, this makes the weight sum of each output 31,200, just below fixedPointLimit.
	for _, layer := range policy.Layers {
		for _, row := range layer.Weights {
			for unit := range row {
				row[unit] = 1300
			}
		}
	}

	actor := mustNewFixedPointActor(t, policy)
	if qValues := actor.ComputeQValues([]float32{1e30, 1e30, 1e30}); slices.Min(qValues) != math.MaxInt32 {
		t.Errorf("the Q-values are %v, expected all to be %d", qValues, math.MaxInt32)
	}

	for layerIndex, layer := range actor.policy.layers {
		firstUnitWeightSum := int64(0)
		for row := range slices.Chunk(layer.weights, len(layer.biases)) {
			firstUnitWeightSum += int64(row[0])
		}
		doubledWorstCase := new(big.Int).Mul(big.NewInt(firstUnitWeightSum), big.NewInt(2*math.MaxInt32))
		if !doubledWorstCase.IsInt64() {
			t.Errorf("layer %d: twice the largest possible sum is %v, expected it to fit an int64", layerIndex, doubledWorstCase)
		}
	}

	policy.Layers[1].Bias[0] = 40_000
	_, err := policy.ToFixedPoint()
	assertErrorContains(t, err, "layers[1]")
}

func BenchmarkInference(b *testing.B) {
	const featureCount, actionCount = 12, 9
	settings := newBasicSettings()
	settings.Hidden = []int{128, 128, 64}
	settings.Dueling = true
	policy := mustNewLearner(b, newTask(featureCount, actionCount), settings).SnapshotPolicy()
	state := generateState(keyed.New(1, "state").Stream(), featureCount)

	cases := []struct {
		name         string
		selectAction func([]float32, ActionMask) int
	}{
		{name: "float", selectAction: policy.NewActor().SelectAction},
		{name: "fixed", selectAction: mustNewFixedPointActor(b, policy).SelectAction},
	}
	for _, tc := range cases {
		b.Run(tc.name, func(b *testing.B) {
			for b.Loop() {
				tc.selectAction(state, 0)
			}
		})
	}
}
