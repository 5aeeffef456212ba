package defense

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/rl"
)

// smallTestbedOverrides reduce the testbed to a size that runs in a fraction of a second.
var smallTestbedOverrides = []string{"nodes=48", "duration=8d", "network.topology.degree=4"}

func newShortTraining() Training {
	training := DefaultTraining()
	training.StepCount = 300
	training.RunCount = 5
	training.Overrides = slices.Concat(smallTestbedOverrides, []string{"adversaries.wave.from=null"})
	return training
}

// trainAndEncodePolicy returns the policy file of training without its notes, so that only what was learned can differ.
func trainAndEncodePolicy(t *testing.T, training Training) []byte {
	t.Helper()
	trainingConfig, err := training.Prepare(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	policy, _, err := rl.Train(t.Context(), trainingConfig)
	if err != nil {
		t.Fatal(err)
	}
	if policy.Trained.Steps != training.StepCount {
		t.Fatalf("trained for %d steps, expected %d", policy.Trained.Steps, training.StepCount)
	}

	policy.Notes = nil
	encodedPolicy, err := policy.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return encodedPolicy
}

func TestTrainingPolicyIsDeterminedBySeedAndOptions(t *testing.T) {
	training := newShortTraining()
	training.Pool.WorkerCount = 1
	referencePolicy := trainAndEncodePolicy(t, training)

	training.Pool.WorkerCount = 3
	parallelPolicy := trainAndEncodePolicy(t, training)
	if !bytes.Equal(parallelPolicy, referencePolicy) {
		t.Error("the policy with 3 workers differs from the policy with 1 worker, expected equal policies")
	}

	// The shipped policies take minutes to train. Nearly every change that would affect them also affects this digest.
	const expectedDigest = "aa7d0627f5080cf7"
	actualDigest := fmt.Sprintf("%.8x", sha256.Sum256(referencePolicy))
	if actualDigest != expectedDigest {
		t.Errorf("policy digest = %s, expected %s; retrain the policies in defenseagent/policies and update expectedDigest",
			actualDigest, expectedDigest)
	}

	testCases := []struct {
		name         string
		changeOption func(*Training)
	}{
		{name: "seed", changeOption: func(training *Training) { training.Seed++ }},
		{name: "paper reward", changeOption: func(training *Training) { training.PaperReward = true }},
		{name: "clipped reward", changeOption: func(training *Training) { training.Variants = []string{clippedRewardVariant} }},
		{name: "supervised", changeOption: func(training *Training) { training.Controller = defenseagent.ControllerSupervised }},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			changedTraining := newShortTraining()
			testCase.changeOption(&changedTraining)

			changedPolicy := trainAndEncodePolicy(t, changedTraining)
			if bytes.Equal(changedPolicy, referencePolicy) {
				t.Error("the policy equals the reference policy, expected the option to change it")
			}
		})
	}
}

func TestTrainingVariantsHaveDistinctValidSettings(t *testing.T) {
	settingsByVariant := map[string]rl.Settings{}
	for _, variant := range []string{"plain", "double", "dueling", "prioritised", "no-replay", "mean-std"} {
		training := DefaultTraining()
		training.Variants = []string{variant}
		settings, err := training.buildLearnerSettings()
		if err != nil {
			t.Fatalf("variant %s: %v", variant, err)
		}
		if err := settings.Validate(); err != nil {
			t.Fatalf("variant %s has invalid settings: %v", variant, err)
		}

		for otherVariant, otherSettings := range settingsByVariant {
			if reflect.DeepEqual(settings, otherSettings) {
				t.Errorf("variants %s and %s have equal settings, expected different ones: %+v", variant, otherVariant, settings)
			}
		}
		settingsByVariant[variant] = settings
	}
}

func TestTrainingAttacksFollowPaperMix(t *testing.T) {
	const (
		sampleCount = 4000
		tolerance   = 0.025
	)
	expectedShareBySubstring := map[string]float64{"square, amplitude: 0.900": 0.4, "jitter": 0.2, "amplitude: 0.150": 0.1, "sine": 0}

	countBySubstring := map[string]int{}
	random := keyed.New(1, "mix").Stream()
	for range sampleCount {
		overrides := sampleAttackOverrides(random)
		adversaryOverride := overrides[len(overrides)-1]
		for substring := range expectedShareBySubstring {
			if strings.Contains(adversaryOverride, substring) {
				countBySubstring[substring]++
			}
		}
	}

	for substring, expectedShare := range expectedShareBySubstring {
		actualShare := float64(countBySubstring[substring]) / sampleCount
		if math.Abs(actualShare-expectedShare) > tolerance {
			t.Errorf("share of attacks with %q = %.3f, expected %g ± %g", substring, actualShare, expectedShare, tolerance)
		}
	}
}
