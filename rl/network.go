package rl

import (
	"math"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/rl/internal/kernel"
)

// network describes the shape of a multilayer perceptron, and contains no weights. The weights of all layers are stored in one
// flat vector, so that the optimizer step and the copy to the target network are single loops. A gradient has the same layout.
type network struct {
	layers []layerShape
	// paddedWeightCount is the length of the flat vector.
	paddedWeightCount int
	actionCount       int
	// isDueling adds one output to the last layer: the value of the state, after the advantage of each action.
	isDueling bool
	kernel    *kernel.Implementation
}

// layerShape locates the weight matrix of one layer in the flat vector.
//
// The matrix has a row for each input and a row of biases, which is multiplied by a constant input of 1. Both dimensions are
// padded to a multiple of the kernel's tile. Padding is initialized to zero and has a zero gradient, so it remains zero.
type layerShape struct {
	// inputCount and outputCount exclude the padding and the constant input.
	inputCount, outputCount int
	// biasRowIndex is the feature count in the first layer, and the padded width of the previous layer in the others.
	biasRowIndex int
	// paddedRowCount and paddedColumnCount are the dimensions of the matrix.
	paddedRowCount, paddedColumnCount int
	// offset is the index of the matrix's first element in the flat vector.
	offset int
}

func newNetwork(task Task, settings Settings) *network {
	net := &network{actionCount: len(task.Actions), isDueling: settings.Dueling, kernel: &kernel.Implementations[0]}
	inputCount := len(task.Features)
	biasRowIndex := inputCount
	appendLayer := func(outputCount int) {
		layer := layerShape{
			inputCount:        inputCount,
			outputCount:       outputCount,
			biasRowIndex:      biasRowIndex,
			paddedRowCount:    roundUpToMultiple(biasRowIndex+1, kernel.TileRows),
			paddedColumnCount: roundUpToMultiple(outputCount, kernel.TileColumns),
			offset:            net.paddedWeightCount,
		}
		net.layers = append(net.layers, layer)
		net.paddedWeightCount += layer.paddedRowCount * layer.paddedColumnCount

		inputCount = outputCount
		biasRowIndex = layer.paddedColumnCount
	}

	for _, width := range settings.Hidden {
		appendLayer(width)
	}
	if settings.Dueling {
		appendLayer(net.actionCount + 1)
	} else {
		appendLayer(net.actionCount)
	}
	return net
}

// generateRandomWeights returns a flat vector in which each weight and bias is uniform in ±1/sqrt(inputCount), as in PyTorch.
func (n *network) generateRandomWeights(random *keyed.Stream) []float32 {
	weights := make([]float32, n.paddedWeightCount)
	for _, layer := range n.layers {
		bound := 1 / math.Sqrt(float64(layer.inputCount))
		fillRow := func(row []float32) {
			for i := range row {
				row[i] = float32(random.Between(-bound, bound))
			}
		}
		for input := range layer.inputCount {
			fillRow(layer.sliceRow(weights, input))
		}
		fillRow(layer.sliceRow(weights, layer.biasRowIndex))
	}
	return weights
}

// sliceMatrix returns the layer's part of a flat vector, including the padding.
func (l layerShape) sliceMatrix(flatVector []float32) []float32 {
	return flatVector[l.offset:][:l.paddedRowCount*l.paddedColumnCount]
}

// sliceRow returns the weights from one input, or the biases if rowIndex is biasRowIndex, without the padding.
func (l layerShape) sliceRow(flatVector []float32, rowIndex int) []float32 {
	return l.sliceMatrix(flatVector)[rowIndex*l.paddedColumnCount:][:l.outputCount]
}

func roundUpToMultiple(value, multiple int) int { return (value + multiple - 1) / multiple * multiple }
