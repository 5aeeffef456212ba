//go:build !purego

package kernel

// detectSIMDImplementations returns the NEON implementation, which every arm64 processor supports. Only its matrix product is
// in assembly.
func detectSIMDImplementations() []Implementation {
	neon := portableImplementation
	neon.Name = "neon"
	neon.multiplyMatrices = multiplyMatricesNEON
	return []Implementation{neon}
}

func multiplyMatricesNEON(product MatrixProduct) {
	for column := 0; column < product.ColumnCount; column += TileColumns {
		strip := newColumnStrip(&product, column)
		multiplyStrip16NEON(&strip)
	}
}

// multiplyStrip16NEON computes a strip of 16 columns.
//
//go:noescape
func multiplyStrip16NEON(strip *columnStrip)
