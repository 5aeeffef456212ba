package kernel

import "math"

// portableImplementation runs on every processor. The tests compare the assembly with it.
var portableImplementation = Implementation{
	Name:             "go",
	multiplyMatrices: multiplyMatricesPortable,
	transposeMatrix:  transposeMatrixPortable,
	applyDropout:     applyDropoutPortable,
	sumSquares:       sumSquaresPortable,
	applyAdam:        applyAdamPortable,
}

// computeFMA returns a*b + c with a single rounding, as the fused multiply-add instruction for float32 does.
func computeFMA(a, b, c float32) float32 {
	product := float64(float64(a) * float64(b)) // exact: the product has 48 significant bits, and a float64 has 53
	sum := product + float64(c)

	// Rounding to float64 and then to float32 is wrong only if sum is exactly halfway between two float32 values. A float64 has
	// 29 more mantissa bits than a float32, so the lowest 28 bits of every such tie are zero.
	const tieZeroBits = 28
	if math.Float64bits(sum)<<(64-tieZeroBits) == 0 {
		return roundExactSum(product, float64(c), sum)
	}
	return float32(sum)
}

// roundExactSum rounds the exact value of a + b to float32. sum is a + b rounded to float64, and may be a tie where the exact
// value is not. Moving sum by one float64 step toward the exact value breaks such a tie in the correct direction.
func roundExactSum(a, b, sum float64) float32 {
	// This is the TwoSum algorithm. roundingError is NaN if sum is not finite, and then both comparisons are false.
	roundedB := sum - a
	roundingError := (a - (sum - roundedB)) + (b - roundedB)
	if roundingError > 0 || roundingError < 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), roundingError))
	}
	return float32(sum)
}

func multiplyMatricesPortable(product MatrixProduct) {
	for row := range product.RowCount {
		rowOffset := row * product.CRowStride
		results := product.C[rowOffset:][:product.ColumnCount]
		clear(results)
		for k := range product.Depth {
			a := product.A[row*product.ARowStride+k*product.ADepthStride]
			for column, b := range product.B[k*product.BRowStride:][:len(results)] {
				results[column] = computeFMA(a, b, results[column])
			}
		}

		// Both conditions test bit patterns, as the assembly does, so that -0 and NaN give the same results.
		for column, result := range results {
			isRectified := product.ApplyReLU && int32(math.Float32bits(result)) < 0
			isMasked := product.Mask != nil && math.Float32bits(product.Mask[rowOffset+column]) == 0
			if isRectified || isMasked {
				results[column] = 0
			}
		}
	}
}

func transposeMatrixPortable(dst, src []float32, rowCount, columnCount int, scale float32) {
	for row := range rowCount {
		for column, value := range src[row*columnCount:][:columnCount] {
			dst[column*rowCount+row] = value * scale
		}
	}
}

func applyDropoutPortable(values []float32, randomWords []uint64, threshold uint32, scale float32) {
	for i, value := range values {
		bitOffset := i % DropoutValuesPerWord * DropoutBitsPerValue
		randomBits := uint32(uint16(randomWords[i/DropoutValuesPerWord] >> bitOffset))
		// dropMask has all bits set if randomBits < threshold. A branch on a random condition would often be mispredicted.
		dropMask := uint32(int32(randomBits-threshold) >> 31)
		values[i] = math.Float32frombits(math.Float32bits(value*scale) &^ dropMask)
	}
}

func sumSquaresPortable(values []float32, partialSums *[partialSumCount]float32) {
	for i, value := range values {
		partialSums[i%partialSumCount] += float32(value * value)
	}
}

// applyAdamPortable uses the symbols of Kingma and Ba: g is the gradient, and m and v are its first and second moments. The
// float32 conversions prevent the compiler from fusing a product with an addition.
func applyAdamPortable(weights, gradient, firstMoments, secondMoments []float32, params *AdamParams) {
	for i, weight := range weights {
		g := float32(params.GradientScale*gradient[i]) + float32(params.WeightDecay*weight)
		m := float32(params.Beta1*firstMoments[i]) + float32(params.OneMinusBeta1*g)
		v := float32(params.Beta2*secondMoments[i]) + float32(params.OneMinusBeta2*float32(g*g))
		if m < params.MinMoment && m > -params.MinMoment {
			m = 0
		}
		if v < params.MinMoment {
			v = 0
		}

		firstMoments[i] = m
		secondMoments[i] = v
		weights[i] = weight - float32(params.StepSize*m)/(float32(math.Sqrt(float64(v)))+params.Epsilon)
	}
}
