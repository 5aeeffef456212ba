package rl

import (
	"encoding/json"
	"fmt"
	"slices"
)

// The names of the input and output tensors of an exported model.
const (
	onnxInputName  = "state"
	onnxOutputName = "q"
)

// ExportONNX returns the policy, including its scaler, as a float32 ONNX model. The input "state" is a batch of unscaled states,
// and the output "q" contains the Q-value of each action. The caller applies the action mask. The metadata contains the task as
// JSON under "task", and the hash of the policy under "policy".
func (p *LoadedPolicy) ExportONNX() []byte {
	builder := onnxGraphBuilder{lastOutputName: onnxInputName}
	if p.Scaler != nil {
		builder.addScaler(p.Scaler)
	}
	builder.addLayers(p.FoldDuelingHeads())

	graph := builder.graph
	graph.addString(graphNameField, "policy")
	graph.addBytes(graphInputField, encodeBatchValueInfo(onnxInputName, len(p.Task.Features)))
	graph.addBytes(graphOutputField, encodeBatchValueInfo(onnxOutputName, len(p.Task.Actions)))

	taskJSON, _ := json.Marshal(p.Task) // cannot fail: a Task contains only strings
	model := encodeModel(graph)
	model.addBytes(modelMetadataField, encodeMetadataEntry("task", string(taskJSON)))
	model.addBytes(modelMetadataField, encodeMetadataEntry("policy", p.Hash))
	return model
}

// onnxGraphBuilder builds a GraphProto in which the first input of each node is the output of the previous node.
type onnxGraphBuilder struct {
	graph          protoMessage
	lastOutputName string
}

// addScaler adds the nodes that are equivalent to [Scaler.ScaleState].
func (b *onnxGraphBuilder) addScaler(scaler *Scaler) {
	b.addInitializer("centre", scaler.Centre, len(scaler.Centre))
	b.addNode("Sub", "centred", "centre")

	b.addInitializer("spread", scaler.Spread, len(scaler.Spread))
	b.addNode("Div", "scaled", "spread")

	b.addInitializer("lowest", []float32{-scaler.Limit})
	b.addInitializer("highest", []float32{scaler.Limit})
	b.addNode("Clip", "held", "lowest", "highest")
}

// addLayers adds a Gemm node for each layer, and a Relu node after each hidden layer.
func (b *onnxGraphBuilder) addLayers(layers []Layer) {
	for i, layer := range layers {
		weightsName, biasName := fmt.Sprint("weights", i), fmt.Sprint("bias", i)
		b.addInitializer(weightsName, slices.Concat(layer.Weights...), len(layer.Weights), len(layer.Bias))
		b.addInitializer(biasName, layer.Bias, len(layer.Bias))

		if i == len(layers)-1 {
			b.addNode("Gemm", onnxOutputName, weightsName, biasName)
		} else {
			b.addNode("Gemm", fmt.Sprint("sum", i), weightsName, biasName)
			b.addNode("Relu", fmt.Sprint("hidden", i))
		}
	}
}

// addInitializer adds a constant tensor. Without dimensions it is a scalar.
func (b *onnxGraphBuilder) addInitializer(name string, values []float32, dimensions ...int) {
	b.graph.addBytes(graphInitializerField, encodeTensor(name, values, dimensions))
}

// addNode adds a node that applies operator to the output of the previous node and to the named initializers.
func (b *onnxGraphBuilder) addNode(operator, outputName string, initializerNames ...string) {
	inputNames := append([]string{b.lastOutputName}, initializerNames...)
	b.graph.addBytes(graphNodeField, encodeNode(operator, inputNames, outputName))
	b.lastOutputName = outputName
}
