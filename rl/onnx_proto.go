package rl

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// ONNX 1.8 introduced operator set 13, and uses IR version 7.
	onnxOpsetVersion = 13
	onnxIRVersion    = 7
	// onnxFloatType is TensorProto.DataType.FLOAT.
	onnxFloatType = 1
)

// The field numbers of the messages in onnx.proto.
const (
	// ModelProto
	modelIRVersionField    = 1
	modelProducerNameField = 2
	modelGraphField        = 7
	modelOpsetImportField  = 8
	modelMetadataField     = 14

	// OperatorSetIdProto
	opsetVersionField = 2

	// StringStringEntryProto
	entryKeyField   = 1
	entryValueField = 2

	// GraphProto
	graphNodeField        = 1
	graphNameField        = 2
	graphInitializerField = 5
	graphInputField       = 11
	graphOutputField      = 12

	// NodeProto
	nodeInputField    = 1
	nodeOutputField   = 2
	nodeNameField     = 3
	nodeOperatorField = 4

	// TensorProto
	tensorDimensionField = 1
	tensorDataTypeField  = 2
	tensorNameField      = 8
	tensorRawDataField   = 9

	// ValueInfoProto
	valueInfoNameField = 1
	valueInfoTypeField = 2

	// TypeProto and TypeProto.Tensor
	typeTensorField        = 1
	tensorTypeElementField = 1
	tensorTypeShapeField   = 2

	// TensorShapeProto and TensorShapeProto.Dimension
	shapeDimensionField     = 1
	dimensionValueField     = 1
	dimensionParameterField = 2
)

// protoMessage is a protocol buffer message in wire format. Each of its methods appends one field.
type protoMessage []byte

func (m *protoMessage) addVarint(field protowire.Number, value int) {
	*m = protowire.AppendTag(*m, field, protowire.VarintType)
	*m = protowire.AppendVarint(*m, uint64(value))
}

// addBytes appends a length-delimited field, such as a nested message.
func (m *protoMessage) addBytes(field protowire.Number, value []byte) {
	*m = protowire.AppendTag(*m, field, protowire.BytesType)
	*m = protowire.AppendBytes(*m, value)
}

func (m *protoMessage) addString(field protowire.Number, value string) {
	m.addBytes(field, []byte(value))
}

// encodeModel returns a ModelProto that contains graph and no metadata.
func encodeModel(graph protoMessage) protoMessage {
	var opset protoMessage
	opset.addVarint(opsetVersionField, onnxOpsetVersion)

	var model protoMessage
	model.addVarint(modelIRVersionField, onnxIRVersion)
	model.addString(modelProducerNameField, "wavetank")
	model.addBytes(modelGraphField, graph)
	model.addBytes(modelOpsetImportField, opset)
	return model
}

// encodeMetadataEntry returns a StringStringEntryProto.
func encodeMetadataEntry(key, value string) protoMessage {
	var entry protoMessage
	entry.addString(entryKeyField, key)
	entry.addString(entryValueField, value)
	return entry
}

// encodeNode returns a NodeProto that is named after its single output.
func encodeNode(operator string, inputNames []string, outputName string) protoMessage {
	var node protoMessage
	for _, inputName := range inputNames {
		node.addString(nodeInputField, inputName)
	}
	node.addString(nodeOutputField, outputName)
	node.addString(nodeNameField, outputName)
	node.addString(nodeOperatorField, operator)
	return node
}

// encodeTensor returns a TensorProto that contains values in row-major order.
func encodeTensor(name string, values []float32, dimensions []int) protoMessage {
	var rawData []byte
	for _, value := range values {
		rawData = binary.LittleEndian.AppendUint32(rawData, math.Float32bits(value))
	}

	var tensor protoMessage
	for _, dimension := range dimensions {
		tensor.addVarint(tensorDimensionField, dimension)
	}
	tensor.addVarint(tensorDataTypeField, onnxFloatType)
	tensor.addString(tensorNameField, name)
	tensor.addBytes(tensorRawDataField, rawData)
	return tensor
}

// encodeBatchValueInfo returns the ValueInfoProto of a float32 matrix with columnCount columns and any number of rows.
func encodeBatchValueInfo(name string, columnCount int) protoMessage {
	var rowDimension, columnDimension protoMessage
	rowDimension.addString(dimensionParameterField, "batch")
	columnDimension.addVarint(dimensionValueField, columnCount)

	var shape protoMessage
	shape.addBytes(shapeDimensionField, rowDimension)
	shape.addBytes(shapeDimensionField, columnDimension)

	var tensorType protoMessage
	tensorType.addVarint(tensorTypeElementField, onnxFloatType)
	tensorType.addBytes(tensorTypeShapeField, shape)

	var valueType protoMessage
	valueType.addBytes(typeTensorField, tensorType)

	var valueInfo protoMessage
	valueInfo.addString(valueInfoNameField, name)
	valueInfo.addBytes(valueInfoTypeField, valueType)
	return valueInfo
}
