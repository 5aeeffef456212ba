package rl

import (
	"fmt"
	"math"
	"slices"
)

// FixedPointOne represents 1 in the format of activations, biases and Q-values: an int32 with 16 fractional bits.
const FixedPointOne = 1 << 16

// fixedPointLimit is the magnitude at which that format overflows.
const fixedPointLimit = math.MaxInt32/FixedPointOne + 1

// FixedPointPolicy is a policy quantized to 32-bit integers. It is immutable, so goroutines can share it.
//
// After a state has been rounded to integers, evaluation uses no floating-point arithmetic. The sums are 64 bits wide and cannot
// overflow, and a result outside the range of int32 saturates.
type FixedPointPolicy struct {
	featureScalers []fixedPointScaler
	// scaledFeatureLimit is [Scaler.Limit] times FixedPointOne, or math.MaxInt32 if the policy has no scaler.
	scaledFeatureLimit int64
	layers             []fixedPointLayer
	// maxWidth is the largest input or output count of any layer.
	maxWidth int
}

// fixedPointScaler scales one feature. Each feature has its own integer unit, because features differ by orders of magnitude.
type fixedPointScaler struct {
	// quantizationScale converts the feature to its integer unit. It is a power of two, so the multiplication is exact.
	quantizationScale float64
	// center and spread are in that unit.
	center, spread int32
}

// fixedPointLayer is a quantized [Layer].
type fixedPointLayer struct {
	// weights is a row-major matrix with a row for each input. Each weight has weightFractionBits fractional bits.
	weights            []int32
	weightFractionBits int
	// biases contains the bias of each output times FixedPointOne.
	biases []int32
}

// ToFixedPoint quantizes the policy. It returns an error if the scaler or a layer cannot be represented in fixed point.
func (p *Policy) ToFixedPoint() (*FixedPointPolicy, error) {
	quantized := &FixedPointPolicy{scaledFeatureLimit: math.MaxInt32, maxWidth: len(p.Task.Features)}
	if p.Scaler != nil {
		quantized.scaledFeatureLimit = int64(roundToInt32(float64(p.Scaler.Limit) * FixedPointOne))
	}

	for feature, name := range p.Task.Features {
		scaler := newFixedPointScaler(p.Scaler, feature)
		if scaler.spread == 0 {
			return nil, fmt.Errorf("the policy does not fit fixed point: the spread of the feature %q rounds to 0 relative to its center",
				name)
		}
		quantized.featureScalers = append(quantized.featureScalers, scaler)
	}

	for i, layer := range p.FoldDuelingHeads() {
		quantizedLayer, isInRange := newFixedPointLayer(layer)
		if !isInRange {
			return nil, fmt.Errorf("the policy does not fit fixed point: in layers[%d], a bias or a unit's absolute weight sum reaches %d",
				i, fixedPointLimit)
		}
		quantized.layers = append(quantized.layers, quantizedLayer)
		quantized.maxWidth = max(quantized.maxWidth, len(layer.Bias))
	}
	return quantized, nil
}

// newFixedPointScaler quantizes one feature of scaler, with the finest unit in which its unclamped range fits. A nil scaler gives
// the identity.
func newFixedPointScaler(scaler *Scaler, feature int) fixedPointScaler {
	if scaler == nil {
		return fixedPointScaler{quantizationScale: FixedPointOne, spread: FixedPointOne}
	}

	center, spread := float64(scaler.Centre[feature]), float64(scaler.Spread[feature])
	maxDeviation := float64(spread * max(float64(scaler.Limit), 1))
	quantizationScale := math.Ldexp(1, computeFractionBits(math.Abs(center)+maxDeviation))
	return fixedPointScaler{
		quantizationScale: quantizationScale,
		center:            roundToInt32(center * quantizationScale),
		spread:            roundToInt32(spread * quantizationScale),
	}
}

// newFixedPointLayer quantizes layer with as many fractional bits as keep the largest absolute weight sum of a unit near 2^30.
// That sum times any int32 activation fits an int64. isInRange is false if such a sum or a bias reaches fixedPointLimit.
func newFixedPointLayer(layer Layer) (quantized fixedPointLayer, isInRange bool) {
	absoluteWeightSums := make([]float64, len(layer.Bias))
	for _, row := range layer.Weights {
		for unit, weight := range row {
			absoluteWeightSums[unit] += math.Abs(float64(weight))
		}
	}
	maxWeightSum := slices.Max(absoluteWeightSums)

	quantized.weightFractionBits = computeFractionBits(max(maxWeightSum, 1))
	for _, row := range layer.Weights {
		for _, weight := range row {
			quantized.weights = append(quantized.weights, roundToInt32(math.Ldexp(float64(weight), quantized.weightFractionBits)))
		}
	}

	maxBias := 0.0
	for _, bias := range layer.Bias {
		quantized.biases = append(quantized.biases, roundToInt32(float64(bias)*FixedPointOne))
		maxBias = max(maxBias, math.Abs(float64(bias)))
	}
	return quantized, max(maxWeightSum, maxBias)*FixedPointOne <= math.MaxInt32
}

// roundToInt32 rounds value to the nearest integer, saturates at ±math.MaxInt32, and maps NaN to 0. In Go, a plain conversion of
// NaN or of a value out of range depends on the processor.
func roundToInt32(value float64) int32 {
	if math.IsNaN(value) {
		return 0
	}
	return int32(min(max(math.Round(value), -math.MaxInt32), math.MaxInt32))
}

// computeFractionBits returns the largest number of fractional bits with which the positive magnitude stays below 2^30.
func computeFractionBits(magnitude float64) int {
	_, exponent := math.Frexp(magnitude)
	return 30 - exponent
}

// FixedPointActor evaluates a [FixedPointPolicy]. It is not safe for concurrent use: create one for each goroutine.
type FixedPointActor struct {
	policy *FixedPointPolicy
	// activationBuffer and sumBuffer are reused by every layer.
	activationBuffer []int32
	sumBuffer        []int64
}

// NewActor returns an actor with its own buffers.
func (p *FixedPointPolicy) NewActor() *FixedPointActor {
	return &FixedPointActor{
		policy:           p,
		activationBuffer: make([]int32, p.maxWidth),
		sumBuffer:        make([]int64, p.maxWidth),
	}
}

// ComputeQValues returns the Q-value of each action in an unscaled state, times [FixedPointOne]. The actor's next call overwrites
// the result.
func (a *FixedPointActor) ComputeQValues(state []float32) []int32 {
	activations := a.quantizeState(state)
	layers := a.policy.layers
	for i := range layers {
		isHidden := i < len(layers)-1
		activations = a.evaluateLayer(&layers[i], activations, isHidden)
	}
	return activations
}

// SelectAction returns the action with the highest Q-value among those that mask allows.
func (a *FixedPointActor) SelectAction(state []float32, mask ActionMask) int {
	return SelectBestAction(a.ComputeQValues(state), mask)
}

// quantizeState returns the scaled and clamped features of state times FixedPointOne, in activationBuffer.
func (a *FixedPointActor) quantizeState(state []float32) []int32 {
	limit := a.policy.scaledFeatureLimit
	features := a.activationBuffer[:len(a.policy.featureScalers)]
	for i, scaler := range a.policy.featureScalers {
		quantized := roundToInt32(float64(state[i]) * scaler.quantizationScale)
		deviation := int64(quantized) - int64(scaler.center)
		scaled := deviation * FixedPointOne / int64(scaler.spread)
		features[i] = int32(min(max(scaled, -limit), limit))
	}
	return features
}

// evaluateLayer returns the outputs of layer in activationBuffer. inputs may be in the same buffer, because all sums are complete
// before the first output is written.
func (a *FixedPointActor) evaluateLayer(layer *fixedPointLayer, inputs []int32, applyReLU bool) []int32 {
	outputCount := len(layer.biases)
	sums := a.sumBuffer[:outputCount]
	clear(sums)
	for inputIndex, input := range inputs {
		if input == 0 {
			continue
		}
		for unit, weight := range layer.weights[inputIndex*outputCount:][:outputCount] {
			sums[unit] += int64(input) * int64(weight)
		}
	}

	minOutput := int64(-math.MaxInt32)
	if applyReLU {
		minOutput = 0
	}
	roundingOffset := int64(1) << (layer.weightFractionBits - 1)
	outputs := a.activationBuffer[:outputCount]
	for unit, sum := range sums {
		roundedSum := (sum + roundingOffset) >> layer.weightFractionBits
		outputs[unit] = int32(min(max(roundedSum+int64(layer.biases[unit]), minOutput), math.MaxInt32))
	}
	return outputs
}
