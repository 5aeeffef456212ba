package rl

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/wavetank/wavetank/rl/internal/kernel"
)

// referenceLearner is a textbook implementation of the update on gonum's blas32, without padding. It is the oracle for the
// optimized update and the baseline of the benchmark. It reuses only the replay buffer, the scaler, the dropout sampler and the
// combination of dueling heads.
type referenceLearner struct {
	*Learner
	onlineLayers, targetLayers             []denseLayer
	gradients, firstMoments, secondMoments []denseLayer
	// activations contains the input of each layer, followed by the output of the last layer.
	activations []blas32.General
	// outputGradients contains the gradient of the loss with respect to the outputs of each layer.
	outputGradients []blas32.General
	updateCount     int
}

// denseLayer contains one value for each weight and bias of a layer.
type denseLayer struct {
	weights blas32.General
	bias    []float32
}

// newZeroLayer returns zeros in the shape of layer.
func newZeroLayer(layer Layer) denseLayer {
	return denseLayer{weights: newBLASMatrix(len(layer.Weights), len(layer.Bias)), bias: make([]float32, len(layer.Bias))}
}

func copyToDenseLayer(layer Layer) denseLayer {
	dense := newZeroLayer(layer)
	copy(dense.weights.Data, slices.Concat(layer.Weights...))
	copy(dense.bias, layer.Bias)
	return dense
}

func newBLASMatrix(rowCount, columnCount int) blas32.General {
	return blas32.General{Rows: rowCount, Cols: columnCount, Stride: columnCount, Data: make([]float32, rowCount*columnCount)}
}

func sliceBLASRow(matrix blas32.General, row int) []float32 {
	return matrix.Data[row*matrix.Cols:][:matrix.Cols]
}

func toBLASVector(values []float32) blas32.Vector {
	return blas32.Vector{N: len(values), Inc: 1, Data: values}
}

// newReferenceLearner returns a reference that starts from the weights of learner, which must not have been updated.
func newReferenceLearner(learner *Learner) *referenceLearner {
	batchSize := learner.Settings.Batch
	r := &referenceLearner{Learner: learner, activations: []blas32.General{newBLASMatrix(batchSize, len(learner.Task.Features))}}
	for _, layer := range learner.SnapshotPolicy().Layers {
		r.onlineLayers = append(r.onlineLayers, copyToDenseLayer(layer))
		r.targetLayers = append(r.targetLayers, copyToDenseLayer(layer))
		r.gradients = append(r.gradients, newZeroLayer(layer))
		r.firstMoments = append(r.firstMoments, newZeroLayer(layer))
		r.secondMoments = append(r.secondMoments, newZeroLayer(layer))
		r.activations = append(r.activations, newBLASMatrix(batchSize, len(layer.Bias)))
		r.outputGradients = append(r.outputGradients, newBLASMatrix(batchSize, len(layer.Bias)))
	}
	return r
}

func (r *referenceLearner) updateOnlineNetwork() {
	r.sampleBatch()
	r.computeTDTargets()
	r.computeOutputGradient()
	r.propagateBackward()
	r.applyGradients()
}

// propagateForward returns the outputs of layers for the sampled batch. sliceState returns the input state of a slot.
func (r *referenceLearner) propagateForward(layers []denseLayer, sliceState func(int) []float32, dropout *dropoutSampler) blas32.General {
	for example, slot := range r.batch.slots {
		r.Scaler.ScaleState(sliceBLASRow(r.activations[0], example), sliceState(slot))
	}

	var outputs blas32.General
	for layerIndex, layer := range layers {
		outputs = r.activations[layerIndex+1]
		for example := range outputs.Rows {
			copy(sliceBLASRow(outputs, example), layer.bias)
		}
		blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, r.activations[layerIndex], layer.weights, 1, outputs)
		if layerIndex == len(layers)-1 {
			break
		}

		for i, value := range outputs.Data {
			outputs.Data[i] = max(value, 0)
		}
		if dropout != nil {
			for example := range outputs.Rows {
				dropout.dropUnits(r.network.kernel, sliceBLASRow(outputs, example))
			}
		}
	}

	if r.Settings.Dueling {
		for example := range outputs.Rows {
			combineDuelingHeads(sliceBLASRow(outputs, example))
		}
	}
	return outputs
}

func (r *referenceLearner) computeTDTargets() {
	selectionLayers := r.targetLayers
	if r.Settings.Double {
		selectionLayers = r.onlineLayers
	}
	outputs := r.propagateForward(selectionLayers, r.Memory.sliceNextState, nil)
	for example, slot := range r.batch.slots {
		qValues := sliceBLASRow(outputs, example)[:len(r.Task.Actions)]
		r.batch.nextActions[example] = SelectBestAction(qValues, r.Memory.Outcomes[slot].NextMask)
	}

	outputs = r.propagateForward(r.targetLayers, r.Memory.sliceNextState, nil)
	for example, slot := range r.batch.slots {
		outcome := r.Memory.Outcomes[slot]
		r.batch.tdTargets[example] = outcome.Reward
		if !outcome.Terminal {
			r.batch.tdTargets[example] += float32(r.Settings.Discount) * sliceBLASRow(outputs, example)[r.batch.nextActions[example]]
		}
	}
}

// computeOutputGradient sets the output gradient of the last layer, and updates the priorities.
func (r *referenceLearner) computeOutputGradient() {
	actionCount := len(r.Task.Actions)
	outputs := r.propagateForward(r.onlineLayers, r.Memory.sliceState, r.dropout)
	outputGradient := r.outputGradients[len(r.outputGradients)-1]
	clear(outputGradient.Data)

	for example, slot := range r.batch.slots {
		action := r.Memory.Outcomes[slot].Action
		tdError := sliceBLASRow(outputs, example)[action] - r.batch.tdTargets[example]
		if r.Settings.Replay.Kind == PrioritizedReplay {
			r.Memory.recordTDError(slot, tdError, r.Settings.Replay.Alpha)
		}

		derivative := 2 * tdError
		if r.Settings.Loss == HuberLoss {
			derivative = max(-1, min(1, tdError))
		}
		derivative *= r.batch.importanceWeights[example] / float32(r.Settings.Batch)

		row := sliceBLASRow(outputGradient, example)
		row[action] = derivative
		if r.Settings.Dueling {
			for i := range actionCount {
				row[i] -= derivative / float32(actionCount)
			}
			row[actionCount] = derivative
		}
	}
}

func (r *referenceLearner) propagateBackward() {
	dropoutScale := float32(1 / (1 - r.Settings.Dropout))
	for layerIndex, layer := range slices.Backward(r.onlineLayers) {
		inputs, outputGradient, gradient := r.activations[layerIndex], r.outputGradients[layerIndex], r.gradients[layerIndex]
		blas32.Gemm(blas.Trans, blas.NoTrans, 1, inputs, outputGradient, 0, gradient.weights)
		clear(gradient.bias)
		for example := range r.batch.slots {
			blas32.Axpy(1, toBLASVector(sliceBLASRow(outputGradient, example)), toBLASVector(gradient.bias))
		}
		if layerIndex == 0 {
			return
		}

		inputGradient := r.outputGradients[layerIndex-1]
		blas32.Gemm(blas.NoTrans, blas.Trans, dropoutScale, outputGradient, layer.weights, 0, inputGradient)
		for i, input := range inputs.Data {
			if input == 0 {
				inputGradient.Data[i] = 0
			}
		}
	}
}

// applyGradients performs one Adam step with gradient clipping and weight decay.
func (r *referenceLearner) applyGradients() {
	var sumOfSquares float32
	for _, gradient := range r.gradients {
		weights, bias := toBLASVector(gradient.weights.Data), toBLASVector(gradient.bias)
		sumOfSquares += blas32.Dot(weights, weights) + blas32.Dot(bias, bias)
	}
	clipFactor := float32(1)
	if r.Settings.ClipNorm > 0 {
		clipFactor = float32(min(1, r.Settings.ClipNorm/math.Sqrt(float64(sumOfSquares))))
	}

	r.updateCount++
	stepSize := float32(r.Settings.LearningRate / (1 - math.Pow(0.9, float64(r.updateCount))))
	secondMomentScale := float32(1 / (1 - math.Pow(0.999, float64(r.updateCount))))
	weightDecay := float32(r.Settings.WeightDecay)

	// As in Kingma and Ba, g is the gradient, and m and v are its first and second moments.
	applyAdam := func(weights, gradient, m, v []float32) {
		for i, weight := range weights {
			g := clipFactor*gradient[i] + weightDecay*weight
			m[i] = 0.9*m[i] + 0.1*g
			v[i] = 0.999*v[i] + 0.001*g*g
			if m[i]*m[i] == 0 {
				m[i] = 0 // flushed before it becomes subnormal, which would slow the benchmark
			}
			weights[i] -= stepSize * m[i] / (float32(math.Sqrt(float64(v[i]*secondMomentScale))) + 1e-8)
		}
	}
	for i, layer := range r.onlineLayers {
		applyAdam(layer.weights.Data, r.gradients[i].weights.Data, r.firstMoments[i].weights.Data, r.secondMoments[i].weights.Data)
		applyAdam(layer.bias, r.gradients[i].bias, r.firstMoments[i].bias, r.secondMoments[i].bias)
	}
}

// paperAgents contains the learner configurations of the defense paper and the trust paper.
var paperAgents = []struct {
	name     string
	task     Task
	settings Settings
}{
	{
		name: "defense",
		task: newTask(12, 9),
		settings: Settings{
			Hidden: []int{128, 128, 64}, Dueling: true, Double: true, Loss: SquaredLoss, Discount: 0.99, LearningRate: 1e-4,
			ClipNorm: 10, Dropout: 0.2, WeightDecay: 1e-5, Batch: 64, UpdateEvery: 1, TargetEvery: 1000,
			Replay:  ReplaySettings{Kind: PrioritizedReplay, Size: 50_000, Alpha: 0.6, Beta: 0.4, BetaSteps: 200_000},
			Scaling: ScalingSettings{Kind: MADScaling, Window: 10_000, Every: 5000},
		},
	},
	{
		name: "trust",
		task: newTask(12, 2),
		settings: Settings{
			Hidden: []int{64, 64}, Double: true, Loss: HuberLoss, Discount: 0.99, LearningRate: 1e-3,
			Batch: 64, UpdateEvery: 1, TargetEvery: 1000,
			Replay:  ReplaySettings{Kind: UniformReplay, Size: 20_000},
			Scaling: ScalingSettings{Kind: NoScaling},
		},
	},
}

func TestUpdateMatchesReferenceImplementation(t *testing.T) {
	for _, agent := range paperAgents {
		for _, isDouble := range []bool{true, false} {
			settings := agent.settings
			settings.Double = isDouble
			settings.LearningRate = 1e-3
			// A low clip norm and a high weight decay make an error in either one visible in the weights.
			settings.ClipNorm = 0.1
			settings.WeightDecay = 0.01

			learner := newPrefilledLearner(t, agent.task, settings, 500)
			reference := newReferenceLearner(newPrefilledLearner(t, agent.task, settings, 500))
			for range 10 {
				learner.updateOnlineNetwork()
				reference.updateOnlineNetwork()
			}

			const tolerance = 1e-4 // ten updates change a weight by up to 0.01
			for layerIndex, layer := range learner.SnapshotPolicy().Layers {
				referenceLayer := reference.onlineLayers[layerIndex]
				expected := slices.Concat(referenceLayer.weights.Data, referenceLayer.bias)
				actual := append(slices.Concat(layer.Weights...), layer.Bias...)
				for i := range actual {
					if math.Abs(float64(actual[i]-expected[i])) > tolerance {
						t.Fatalf("%s, double %t: layer %d, weight %d is %g, expected %g",
							agent.name, isDouble, layerIndex, i, actual[i], expected[i])
					}
				}
			}
		}
	}
}

// BenchmarkUpdate measures complete updates, from sampling the batch to the optimizer step. scripts/bench-learner.sh parses the
// names of its sub-benchmarks and its metric.
func BenchmarkUpdate(b *testing.B) {
	measureUpdateRate := func(b *testing.B, runUpdate func()) {
		for b.Loop() {
			runUpdate()
		}
		b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "updates/s")
	}

	for _, agent := range paperAgents {
		b.Run(agent.name+"/gonum", func(b *testing.B) {
			learner := newPrefilledLearner(b, agent.task, agent.settings, agent.settings.Replay.Size)
			measureUpdateRate(b, newReferenceLearner(learner).updateOnlineNetwork)
		})
		for _, impl := range kernel.Implementations {
			b.Run(agent.name+"/"+impl.Name, func(b *testing.B) {
				learner := newPrefilledLearner(b, agent.task, agent.settings, agent.settings.Replay.Size)
				learner.network.kernel = &impl
				measureUpdateRate(b, learner.updateOnlineNetwork)
			})
		}
	}
}
