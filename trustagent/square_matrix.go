package trustagent

// squareMatrix stores a value for each ordered pair of validators, in row-major order.
type squareMatrix struct {
	size   int
	values []float64
}

func newSquareMatrix(size int) squareMatrix {
	return squareMatrix{size: size, values: make([]float64, size*size)}
}

// getRow returns row i. Writes to it change the matrix.
func (m squareMatrix) getRow(i int) []float64 { return m.values[i*m.size:][:m.size] }
