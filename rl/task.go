package rl

import (
	"fmt"
	"slices"
)

// Task names the inputs and outputs of a network. A policy is valid only for the task that it was trained for.
type Task struct {
	// Name identifies the agent.
	Name string `json:"name"`
	// Features names the elements of a state, in order.
	Features []string `json:"features"`
	// Actions names the actions, in order of index.
	Actions []string `json:"actions"`
}

// CheckCompatibility returns an error if a policy or a checkpoint that was trained for t cannot be used for required.
func (t Task) CheckCompatibility(required Task) error {
	switch {
	case t.Name != required.Name:
		return fmt.Errorf("it was trained for the %q agent, not the %q agent", t.Name, required.Name)
	case !slices.Equal(t.Features, required.Features):
		return fmt.Errorf("it was trained on the features %q, but the agent has %q: train it again", t.Features, required.Features)
	case !slices.Equal(t.Actions, required.Actions):
		return fmt.Errorf("it was trained for the actions %q, but the agent has %q: train it again", t.Actions, required.Actions)
	}
	return nil
}

// checkDimensions returns an error if the number of features or actions is out of range.
func (t Task) checkDimensions() error {
	featureCount, actionCount := len(t.Features), len(t.Actions)
	if featureCount < 1 || featureCount > maxLayerWidth || actionCount < 2 || actionCount > maxActions {
		return fmt.Errorf("the task has %d features and %d actions, but must have 1 to %d features and 2 to %d actions",
			featureCount, actionCount, maxLayerWidth, maxActions)
	}
	return nil
}
