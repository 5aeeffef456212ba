package rl

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/testenv"
)

// formatQValues returns one line with the Q-values of each of 50 fixed pseudorandom states.
func formatQValues(computeQValues func(state []float32) []float32) string {
	var text strings.Builder
	random := keyed.New(5, "states").Stream()
	for range 50 {
		fmt.Fprintln(&text, computeQValues(generateState(random, testFeatureCount)))
	}
	return text.String()
}

// The test runs itself as a child process, which prints the Q-values of the policy file that policyPathVariable names.
func TestSavedPolicyGivesSameQValuesInNewProcess(t *testing.T) {
	const policyPathVariable = "RL_TEST_POLICY"
	if path := os.Getenv(policyPathVariable); path != "" {
		policy, err := ReadPolicyForTask(path, newTask(testFeatureCount, testActionCount))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Print(formatQValues(policy.NewActor().ComputeQValues))
		return
	}

	learner := newTestLearner(t, newFullSettings())
	runTestEpisode(learner, 0)
	path := filepath.Join(t.TempDir(), PolicyFile)
	if err := learner.SnapshotPolicy().Save(path); err != nil {
		t.Fatal(err)
	}

	child := exec.Command(os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), policyPathVariable+"="+path)
	output, err := child.CombinedOutput()
	expected := formatQValues(learner.ComputeQValues)
	if err != nil || !strings.HasPrefix(string(output), expected) {
		t.Errorf("the child process returned %v and printed:\n%s\nexpected:\n%s", err, output, expected)
	}
}

func TestLearnerFromPolicyStartsWithSameQValues(t *testing.T) {
	original := newTestLearner(t, newFullSettings())
	runTestEpisode(original, 0)
	restarted, err := original.SnapshotPolicy().NewLearner(newFullSettings())
	if err != nil {
		t.Fatal(err)
	}

	actual, expected := formatQValues(restarted.ComputeQValues), formatQValues(original.ComputeQValues)
	if actual != expected {
		t.Errorf("the Q-values of the new learner are:\n%s\nexpected:\n%s", actual, expected)
	}
}

func TestReadPolicyForTaskRejectsOtherFeatures(t *testing.T) {
	learner := newTestLearner(t, newFullSettings())
	runTestEpisode(learner, 0)
	path := filepath.Join(t.TempDir(), PolicyFile)
	if err := learner.SnapshotPolicy().Save(path); err != nil {
		t.Fatal(err)
	}

	otherTask := newTask(testFeatureCount, testActionCount)
	otherTask.Features[1] = "other"
	_, err := ReadPolicyForTask(path, otherTask)
	assertErrorContains(t, err, `trained on the features ["f0" "f1" "f2"], but the agent has ["f0" "other" "f2"]`)
}

func TestFoldDuelingHeadsPreservesQValues(t *testing.T) {
	policy := mustTrain(t, newTrainingConfig(""))
	state := []float32{0.5, -1, 2}

	activations := make([]float32, testFeatureCount)
	policy.Scaler.ScaleState(activations, state)
	for layerIndex, layer := range policy.FoldDuelingHeads() {
		outputs := slices.Clone(layer.Bias)
		for inputIndex, row := range layer.Weights {
			input := activations[inputIndex]
			if layerIndex > 0 {
				input = max(input, 0) // the ReLU of the previous layer
			}
			for unit, weight := range row {
				outputs[unit] += input * weight
			}
		}
		activations = outputs
	}

	for action, expected := range policy.NewActor().ComputeQValues(state) {
		testenv.AssertNear(t, fmt.Sprint("the Q-value of action ", action), float64(activations[action]), float64(expected), 1e-5)
	}
}
