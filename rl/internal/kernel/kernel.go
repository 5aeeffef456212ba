package kernel

// The dimensions of a tile.
const (
	TileRows    = 4
	TileColumns = 16
)

// Dropout takes DropoutBitsPerValue random bits for each value, so one uint64 serves DropoutValuesPerWord values.
const (
	DropoutBitsPerValue  = 16
	DropoutValuesPerWord = 64 / DropoutBitsPerValue
)

// partialSumCount is the number of float32 accumulators in SumSquares. It determines the order of the additions, so all
// implementations must use the same value.
const partialSumCount = 32

// MatrixProduct describes the operation C = A x B. Strides are in elements.
type MatrixProduct struct {
	// C has RowCount x ColumnCount elements, which must be multiples of TileRows and TileColumns. Depth is the inner dimension.
	RowCount, ColumnCount, Depth int

	// A has its element (row, k) at row*ARowStride + k*ADepthStride, so swapping the strides transposes it without a copy.
	A                        []float32
	ARowStride, ADepthStride int
	// B has its element (k, column) at k*BRowStride + column.
	B          []float32
	BRowStride int
	// C receives the element (row, column) at row*CRowStride + column.
	C          []float32
	CRowStride int

	// ApplyReLU replaces negative results with zero.
	ApplyReLU bool
	// Mask, unless it is nil, has the layout of C and contains no negative number. Where it is zero, the result is zero.
	Mask []float32
}

// AdamParams contains the constants of one Adam update. The assembly reads its fields through the offsets in go_asm.h.
type AdamParams struct {
	// The effective gradient is GradientScale*gradient + WeightDecay*weight.
	GradientScale, WeightDecay float32
	// Beta1 and Beta2 are the decay rates of the first and the second moment.
	Beta1, OneMinusBeta1 float32
	Beta2, OneMinusBeta2 float32
	// A weight decreases by StepSize * firstMoment / (sqrt(secondMoment) + Epsilon). Both include the bias correction.
	StepSize, Epsilon float32
	// MinMoment is the magnitude below which a moment is flushed to zero, because subnormal numbers are slow on many processors.
	MinMoment float32
}

// Implementation contains the loops for one instruction set. Its methods validate the operand sizes, because the assembly has no
// bounds checks.
type Implementation struct {
	// Name is "avx512", "avx2", "neon" or "go".
	Name string

	multiplyMatrices func(product MatrixProduct)
	transposeMatrix  func(dst, src []float32, rowCount, columnCount int, scale float32)
	applyDropout     func(values []float32, randomWords []uint64, threshold uint32, scale float32)
	sumSquares       func(values []float32, partialSums *[partialSumCount]float32)
	applyAdam        func(weights, gradient, firstMoments, secondMoments []float32, params *AdamParams)
}

// Implementations lists the implementations that this processor supports, fastest first. The last is portable Go.
var Implementations = append(detectSIMDImplementations(), portableImplementation)

// MultiplyMatrices computes product.C. It panics if the dimensions are not multiples of a tile or if an operand is too short.
func (impl *Implementation) MultiplyMatrices(product MatrixProduct) {
	if !isPositiveMultiple(product.RowCount, TileRows) || !isPositiveMultiple(product.ColumnCount, TileColumns) || product.Depth <= 0 {
		panic("kernel: RowCount must be a positive multiple of TileRows, ColumnCount of TileColumns, and Depth must be positive")
	}

	// Indexing the last element of each operand performs the bounds checks that the assembly lacks.
	lastRow, lastColumn, lastK := product.RowCount-1, product.ColumnCount-1, product.Depth-1
	lastResultIndex := lastRow*product.CRowStride + lastColumn
	_ = product.A[lastRow*product.ARowStride+lastK*product.ADepthStride]
	_ = product.B[lastK*product.BRowStride+lastColumn]
	_ = product.C[lastResultIndex]
	if product.Mask != nil {
		_ = product.Mask[lastResultIndex]
	}

	impl.multiplyMatrices(product)
}

// TransposeMatrix writes the transpose of the dense matrix src, multiplied by scale, to dst. rowCount and columnCount are the
// dimensions of src, and both must be multiples of TileColumns.
func (impl *Implementation) TransposeMatrix(dst, src []float32, rowCount, columnCount int, scale float32) {
	if !isPositiveMultiple(rowCount, TileColumns) || !isPositiveMultiple(columnCount, TileColumns) {
		panic("kernel: rowCount and columnCount of a transpose must be positive multiples of TileColumns")
	}
	elementCount := rowCount * columnCount
	impl.transposeMatrix(dst[:elementCount], src[:elementCount], rowCount, columnCount, scale)
}

// ApplyDropout zeroes each value whose 16 bits of randomWords are less than threshold, and multiplies the others by scale.
// len(values) must be a multiple of TileColumns.
func (impl *Implementation) ApplyDropout(values []float32, randomWords []uint64, threshold uint32, scale float32) {
	if !isPositiveMultiple(len(values), TileColumns) {
		panic("kernel: len(values) of a dropout must be a positive multiple of TileColumns")
	}
	impl.applyDropout(values, randomWords[:len(values)/DropoutValuesPerWord], threshold, scale)
}

// SumSquares returns the sum of the squares of values. len(values) must be a multiple of TileRows x TileColumns.
func (impl *Implementation) SumSquares(values []float32) float64 {
	requireTileMultiple(len(values))

	var partialSums [partialSumCount]float32
	impl.sumSquares(values, &partialSums)

	total := 0.0
	for _, partialSum := range partialSums {
		total += float64(partialSum)
	}
	return total
}

// ApplyAdam updates both moments from gradient and then moves weights by one step. len(weights) must be a multiple of
// TileRows x TileColumns.
func (impl *Implementation) ApplyAdam(weights, gradient, firstMoments, secondMoments []float32, params *AdamParams) {
	length := len(weights)
	requireTileMultiple(length)
	impl.applyAdam(weights, gradient[:length], firstMoments[:length], secondMoments[:length], params)
}

// requireTileMultiple panics unless a vector of the given length consists of one or more complete tiles.
func requireTileMultiple(length int) {
	if !isPositiveMultiple(length, TileRows*TileColumns) {
		panic("kernel: the length of a vector must be a positive multiple of TileRows x TileColumns")
	}
}

func isPositiveMultiple(value, divisor int) bool { return value > 0 && value%divisor == 0 }
