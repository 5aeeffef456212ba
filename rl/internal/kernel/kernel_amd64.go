//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

const (
	// avx512StripColumns is the width of the strip that multiplyStrip64AVX512 computes: four registers of 16 values.
	avx512StripColumns = 64
	// transposeBlockRows is the number of rows that transpose8RowsAVX2 reads.
	transposeBlockRows = 8
)

// detectSIMDImplementations returns the assembly implementations that this processor supports, fastest first.
func detectSIMDImplementations() []Implementation {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := Implementation{
		Name:             "avx2",
		multiplyMatrices: multiplyMatricesAVX2,
		transposeMatrix:  transposeMatrixAVX2,
		applyDropout:     applyDropoutAVX2,
		sumSquares:       sumSquaresAVX2,
		applyAdam:        applyAdamAVX2,
	}
	if !cpu.X86.HasAVX512F {
		return []Implementation{avx2}
	}

	avx512 := avx2
	avx512.Name = "avx512"
	avx512.multiplyMatrices = multiplyMatricesAVX512
	return []Implementation{avx512, avx2}
}

func multiplyMatricesAVX2(product MatrixProduct) { multiplyColumnsAVX2(&product, 0) }

// multiplyMatricesAVX512 computes as many 64-column strips as fit, and the remaining columns with AVX2.
func multiplyMatricesAVX512(product MatrixProduct) {
	column := 0
	for ; column+avx512StripColumns <= product.ColumnCount; column += avx512StripColumns {
		strip := newColumnStrip(&product, column)
		multiplyStrip64AVX512(&strip)
	}
	multiplyColumnsAVX2(&product, column)
}

// multiplyColumnsAVX2 computes the columns of product from firstColumn to the last.
func multiplyColumnsAVX2(product *MatrixProduct, firstColumn int) {
	for column := firstColumn; column < product.ColumnCount; column += TileColumns {
		strip := newColumnStrip(product, column)
		multiplyStrip16AVX2(&strip)
	}
}

func transposeMatrixAVX2(dst, src []float32, rowCount, columnCount int, scale float32) {
	for row := 0; row < rowCount; row += transposeBlockRows {
		transpose8RowsAVX2(&dst[row], &src[row*columnCount], rowCount, columnCount, scale)
	}
}

// multiplyStrip16AVX2 computes a strip of 16 columns.
//
//go:noescape
func multiplyStrip16AVX2(strip *columnStrip)

// multiplyStrip64AVX512 computes a strip of 64 columns.
//
//go:noescape
func multiplyStrip64AVX512(strip *columnStrip)

// transpose8RowsAVX2 writes the eight rows that start at src, multiplied by scale, to the eight columns that start at dst.
// rowCount and columnCount are the dimensions of the entire source matrix.
//
//go:noescape
func transpose8RowsAVX2(dst, src *float32, rowCount, columnCount int, scale float32)

//go:noescape
func applyDropoutAVX2(values []float32, randomWords []uint64, threshold uint32, scale float32)

//go:noescape
func sumSquaresAVX2(values []float32, partialSums *[partialSumCount]float32)

//go:noescape
func applyAdamAVX2(weights, gradient, firstMoments, secondMoments []float32, params *AdamParams)
