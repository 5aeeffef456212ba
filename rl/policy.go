package rl

import (
	"fmt"
	"slices"
)

// Policy is a trained network with everything that is needed to evaluate it and to repeat its training. It is immutable after
// construction, so goroutines can share it.
type Policy struct {
	// Format and Version identify the file format.
	Format   string         `json:"format"`
	Version  int            `json:"version"`
	Task     Task           `json:"task"`
	Settings Settings       `json:"settings"`
	Trained  TrainingTotals `json:"trained"`
	// Notes contains the agent's own training settings, such as its reward function.
	Notes map[string]string `json:"notes,omitempty"`
	// Scaler is nil if states enter the network unscaled.
	Scaler *Scaler `json:"scaler"`
	// Layers contains the hidden layers, each followed by a ReLU, and then the linear output layer. With Settings.Dueling the
	// outputs are the advantage of each action and then the state value. Otherwise they are the Q-values.
	Layers []Layer `json:"layers"`
}

// TrainingTotals counts the training of a policy, including that of the policy it started from. Checkpoints store its field names.
type TrainingTotals struct {
	Episodes int `json:"episodes"`
	Steps    int `json:"steps"`
	Updates  int `json:"updates"`
}

// Layer is a fully connected layer that computes input x Weights + Bias. Weights has a row for each input.
type Layer struct {
	Weights [][]float32 `json:"weights"`
	Bias    []float32   `json:"bias"`
}

// SnapshotPolicy returns a policy with the current scaler and a copy of the online network's current weights.
func (l *Learner) SnapshotPolicy() *Policy {
	policy := &Policy{
		Format:   policyFormat,
		Version:  policyVersion,
		Task:     l.Task,
		Settings: l.Settings,
		Scaler:   l.Scaler,
		Trained: TrainingTotals{
			Episodes: l.Earlier.Episodes + len(l.Curve),
			Steps:    l.Earlier.Steps + l.StepCount(),
			Updates:  l.Earlier.Updates + l.Updates,
		},
	}
	for _, shape := range l.network.layers {
		layer := Layer{Bias: slices.Clone(shape.sliceRow(l.Online, shape.biasRowIndex))}
		for input := range shape.inputCount {
			layer.Weights = append(layer.Weights, slices.Clone(shape.sliceRow(l.Online, input)))
		}
		policy.Layers = append(policy.Layers, layer)
	}
	return policy
}

// NewLearner returns a learner that starts from the policy's weights and scaler, with an empty replay buffer. settings must have
// the policy's Hidden and Dueling.
func (p *Policy) NewLearner(settings Settings) (*Learner, error) {
	if !slices.Equal(settings.Hidden, p.Settings.Hidden) || settings.Dueling != p.Settings.Dueling {
		return nil, fmt.Errorf("the policy has hidden %v and dueling %t, but the settings have hidden %v and dueling %t",
			p.Settings.Hidden, p.Settings.Dueling, settings.Hidden, settings.Dueling)
	}
	learner, err := NewLearner(p.Task, settings)
	if err != nil {
		return nil, err
	}

	learner.Online = p.flattenWeights(learner.network)
	learner.Target = slices.Clone(learner.Online)
	learner.Scaler = p.Scaler
	learner.Earlier = p.Trained
	return learner, nil
}

// flattenWeights returns the policy's weights and biases as a flat vector with the layout of net.
func (p *Policy) flattenWeights(net *network) []float32 {
	weights := make([]float32, net.paddedWeightCount)
	for i, shape := range net.layers {
		for input, row := range p.Layers[i].Weights {
			copy(shape.sliceRow(weights, input), row)
		}
		copy(shape.sliceRow(weights, shape.biasRowIndex), p.Layers[i].Bias)
	}
	return weights
}

// FoldDuelingHeads returns layers whose final outputs are the Q-values, for fixed-point inference and for export. The combination
// of dueling heads is linear, so it can be folded into the output layer, and the results differ only by rounding. The returned
// layers share memory with the policy.
func (p *Policy) FoldDuelingHeads() []Layer {
	if !p.Settings.Dueling {
		return p.Layers
	}
	foldRow := func(row []float32) []float32 {
		folded := slices.Clone(row)
		combineDuelingHeads(folded)
		return folded[:len(folded)-1]
	}

	hiddenLayers, outputLayer := p.Layers[:len(p.Layers)-1], p.Layers[len(p.Layers)-1]
	foldedLayer := Layer{Bias: foldRow(outputLayer.Bias)}
	for _, row := range outputLayer.Weights {
		foldedLayer.Weights = append(foldedLayer.Weights, foldRow(row))
	}
	return append(slices.Clip(hiddenLayers), foldedLayer)
}

// Actor evaluates a policy in float32. It is not safe for concurrent use: create one for each goroutine.
type Actor struct {
	pass    *forwardPass
	weights []float32
	scaler  *Scaler
}

// NewActor returns an actor with its own buffers and its own copy of the weights.
func (p *Policy) NewActor() *Actor {
	net := newNetwork(p.Task, p.Settings)
	return &Actor{pass: newForwardPass(net, 1), weights: p.flattenWeights(net), scaler: p.Scaler}
}

// ComputeQValues returns the Q-value of each action in an unscaled state. The actor's next call overwrites the result.
func (a *Actor) ComputeQValues(state []float32) []float32 {
	return a.pass.computeQValues(a.weights, a.scaler, state)
}

// SelectAction returns the action with the highest Q-value among those that mask allows.
func (a *Actor) SelectAction(state []float32, mask ActionMask) int {
	return SelectBestAction(a.ComputeQValues(state), mask)
}
