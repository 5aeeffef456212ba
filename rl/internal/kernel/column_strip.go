//go:build (amd64 || arm64) && !purego

package kernel

const float32Bytes = 4

// columnStrip is the argument of the assembly routines: the part of a [MatrixProduct] that yields all rows of some adjacent
// columns. The routine determines the column count. The assembly reads the fields through the offsets in go_asm.h.
type columnStrip struct {
	// a points to the first element of A. b, c and mask point to the first column of the strip, and mask may be nil.
	a, b, c, mask *float32

	aRowStrideBytes, aDepthStrideBytes int
	bRowStrideBytes, cRowStrideBytes   int

	rowCount, depth int
	applyReLU       bool
}

func newColumnStrip(product *MatrixProduct, firstColumn int) columnStrip {
	strip := columnStrip{
		a:                 &product.A[0],
		b:                 &product.B[firstColumn],
		c:                 &product.C[firstColumn],
		aRowStrideBytes:   float32Bytes * product.ARowStride,
		aDepthStrideBytes: float32Bytes * product.ADepthStride,
		bRowStrideBytes:   float32Bytes * product.BRowStride,
		cRowStrideBytes:   float32Bytes * product.CRowStride,
		rowCount:          product.RowCount,
		depth:             product.Depth,
		applyReLU:         product.ApplyReLU,
	}
	if product.Mask != nil {
		strip.mask = &product.Mask[firstColumn]
	}
	return strip
}
