package rl

import "github.com/wavetank/wavetank/rl/internal/kernel"

// trainingPass extends a forward pass with the buffers for backpropagation. After propagateForward, the caller calls
// setQValueGradient for each example and then propagateBackward.
type trainingPass struct {
	*forwardPass
	// outputGradients contains, for each layer, the gradient of the loss with respect to its outputs before the ReLU.
	outputGradients []batchMatrix
	// transposedWeights is a scratch buffer for the transpose of one layer's matrix.
	transposedWeights []float32
	// weightGradient is the gradient of the loss with respect to the flat weight vector.
	weightGradient []float32
}

func newTrainingPass(net *network, batchSize int) *trainingPass {
	pass := &trainingPass{
		forwardPass:       newForwardPass(net, batchSize),
		transposedWeights: make([]float32, net.paddedWeightCount),
		weightGradient:    make([]float32, net.paddedWeightCount),
	}
	for _, outputs := range pass.activations[1:] {
		pass.outputGradients = append(pass.outputGradients, newBatchMatrix(pass.paddedBatchSize, outputs.stride))
	}
	return pass
}

// setQValueGradient sets the derivative of the loss with respect to the Q-value of action in one example. The derivatives for
// the other actions are zero.
func (p *trainingPass) setQValueGradient(example, action int, derivative float32) {
	lastLayerIndex := len(p.layers) - 1
	gradient := p.outputGradients[lastLayerIndex].sliceRow(example, p.layers[lastLayerIndex].outputCount)
	clear(gradient)

	if p.isDueling {
		// Q = value + advantage - mean advantage depends on every advantage, through the mean, and on the state value.
		for i := range p.actionCount {
			gradient[i] = -derivative / float32(p.actionCount)
		}
		gradient[p.actionCount] = derivative
	}
	gradient[action] += derivative
}

// propagateBackward computes weightGradient. weights and dropout must be those of the preceding propagateForward call.
func (p *trainingPass) propagateBackward(weights []float32, dropout *dropoutSampler) {
	dropoutScale := float32(1)
	if dropout != nil {
		dropoutScale = dropout.scale
	}

	for layerIndex := len(p.layers) - 1; layerIndex >= 0; layerIndex-- {
		p.computeWeightGradient(layerIndex)
		if layerIndex > 0 {
			p.computeInputGradient(layerIndex, weights, dropoutScale)
		}
	}
}

// computeWeightGradient writes transpose(inputs) x outputGradient to one layer's part of weightGradient.
func (p *trainingPass) computeWeightGradient(layerIndex int) {
	layer, inputs, outputGradient := p.layers[layerIndex], p.activations[layerIndex], p.outputGradients[layerIndex]
	p.kernel.MultiplyMatrices(kernel.MatrixProduct{
		RowCount: layer.paddedRowCount, ColumnCount: layer.paddedColumnCount, Depth: p.batchSize,
		A: inputs.values, ARowStride: 1, ADepthStride: inputs.stride,
		B: outputGradient.values, BRowStride: outputGradient.stride,
		C: layer.sliceMatrix(p.weightGradient), CRowStride: layer.paddedColumnCount,
	})
}

// computeInputGradient writes outputGradient x transpose(weights) x dropoutScale to the output gradient of the previous layer.
func (p *trainingPass) computeInputGradient(layerIndex int, weights []float32, dropoutScale float32) {
	layer, inputs, outputGradient := p.layers[layerIndex], p.activations[layerIndex], p.outputGradients[layerIndex]
	paddedInputCount := layer.biasRowIndex // the rows before the biases

	p.kernel.TransposeMatrix(p.transposedWeights, layer.sliceMatrix(weights), paddedInputCount, layer.paddedColumnCount, dropoutScale)
	p.kernel.MultiplyMatrices(kernel.MatrixProduct{
		RowCount: p.paddedBatchSize, ColumnCount: paddedInputCount, Depth: layer.outputCount,
		A: outputGradient.values, ARowStride: outputGradient.stride, ADepthStride: 1,
		B: p.transposedWeights, BRowStride: paddedInputCount,
		C: p.outputGradients[layerIndex-1].values, CRowStride: inputs.stride,
		// A unit that the ReLU or the dropout zeroed has a zero gradient, so the activations serve as the mask.
		Mask: inputs.values,
	})
}
