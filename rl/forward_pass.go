package rl

import (
	"fmt"

	"github.com/wavetank/wavetank/rl/internal/kernel"
)

// batchMatrix is a row-major matrix with one row for each example of a batch.
type batchMatrix struct {
	values []float32
	// stride is the number of elements between the starts of two rows.
	stride int
}

func newBatchMatrix(rowCount, stride int) batchMatrix {
	return batchMatrix{values: make([]float32, rowCount*stride), stride: stride}
}

// sliceRow returns the first width elements of the row of one example.
func (m batchMatrix) sliceRow(example, width int) []float32 {
	return m.values[example*m.stride:][:width]
}

// forwardPass contains the buffers for evaluating a network on a batch. The caller writes the states to sliceInput, calls
// propagateForward, and reads the results from sliceQValues.
type forwardPass struct {
	*network
	batchSize int
	// paddedBatchSize is batchSize rounded up to a multiple of kernel.TileRows.
	paddedBatchSize int
	// activations contains the input of each layer, followed by the output of the last layer.
	activations []batchMatrix
}

func newForwardPass(net *network, batchSize int) *forwardPass {
	pass := &forwardPass{network: net, batchSize: batchSize, paddedBatchSize: roundUpToMultiple(batchSize, kernel.TileRows)}
	for _, layer := range net.layers {
		inputs := newBatchMatrix(pass.paddedBatchSize, roundUpToMultiple(layer.paddedRowCount, kernel.TileColumns))
		for example := range batchSize {
			inputs.values[example*inputs.stride+layer.biasRowIndex] = 1 // the constant input that multiplies the biases
		}
		pass.activations = append(pass.activations, inputs)
	}

	outputLayer := net.layers[len(net.layers)-1]
	pass.activations = append(pass.activations, newBatchMatrix(pass.paddedBatchSize, outputLayer.paddedColumnCount))
	return pass
}

// sliceInput returns the buffer for the scaled state of one example.
func (p *forwardPass) sliceInput(example int) []float32 {
	return p.activations[0].sliceRow(example, p.layers[0].inputCount)
}

// sliceQValues returns the Q-values that the last call of propagateForward computed for one example.
func (p *forwardPass) sliceQValues(example int) []float32 {
	return p.activations[len(p.layers)].sliceRow(example, p.actionCount)
}

// computeQValues evaluates one unscaled state as example 0, without dropout. The next evaluation overwrites the result.
func (p *forwardPass) computeQValues(weights []float32, scaler *Scaler, state []float32) []float32 {
	if featureCount := p.layers[0].inputCount; len(state) != featureCount {
		panic(fmt.Sprintf("rl: the state has %d features, expected %d", len(state), featureCount))
	}
	scaler.ScaleState(p.sliceInput(0), state)
	p.propagateForward(weights, nil)
	return p.sliceQValues(0)
}

// propagateForward computes the activations and the Q-values of all examples. A nil dropout keeps all hidden units.
func (p *forwardPass) propagateForward(weights []float32, dropout *dropoutSampler) {
	for i, layer := range p.layers {
		inputs, outputs := p.activations[i], p.activations[i+1]
		isHidden := i < len(p.layers)-1
		p.kernel.MultiplyMatrices(kernel.MatrixProduct{
			RowCount: p.paddedBatchSize, ColumnCount: layer.paddedColumnCount, Depth: layer.biasRowIndex + 1,
			A: inputs.values, ARowStride: inputs.stride, ADepthStride: 1,
			B: layer.sliceMatrix(weights), BRowStride: layer.paddedColumnCount,
			C: outputs.values, CRowStride: outputs.stride,
			ApplyReLU: isHidden,
		})
		if isHidden && dropout != nil {
			for example := range p.batchSize {
				dropout.dropUnits(p.kernel, outputs.sliceRow(example, layer.paddedColumnCount))
			}
		}
	}

	if p.isDueling {
		for example := range p.batchSize {
			combineDuelingHeads(p.activations[len(p.layers)].sliceRow(example, p.actionCount+1))
		}
	}
}

// combineDuelingHeads takes the advantage of each action followed by the state value, and overwrites each advantage with
// Q = value + advantage - mean advantage.
func combineDuelingHeads(outputs []float32) {
	advantages := outputs[:len(outputs)-1]
	stateValue := outputs[len(outputs)-1]

	var advantageSum float32
	for _, advantage := range advantages {
		advantageSum += advantage
	}
	meanAdvantage := float32(advantageSum / float32(len(advantages)))

	offset := stateValue - meanAdvantage
	for action := range advantages {
		advantages[action] += offset
	}
}
