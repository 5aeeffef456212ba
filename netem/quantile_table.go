package netem

import "github.com/wavetank/wavetank/internal/portable"

// A quantileTable divides the unit interval into quantileCellCount cells of equal probability.
const (
	quantileCellBits  = 10
	quantileCellCount = 1 << quantileCellBits
)

// quantileTable samples a distribution by linear interpolation of its quantile function (inverse CDF).
//
// The lowest cell is constant, which floors the samples at about the 0.1th percentile. That floor is
// what gives a network with random delays a usable lookahead. The highest cell is not interpolated:
// the caller evaluates exactQuantile there, so the upper tail is not truncated.
type quantileTable struct {
	// values[i] is the quantile at the lower bound of cell i, except that values[0] equals values[1].
	values        [quantileCellCount]float64
	exactQuantile func(p float64) float64
}

// newQuantileTable tabulates quantileFunc. A nil function means the constant 1.
func newQuantileTable(quantileFunc func(p float64) float64) *quantileTable {
	if quantileFunc == nil {
		quantileFunc = func(float64) float64 { return 1 }
	}

	table := &quantileTable{exactQuantile: quantileFunc}
	for cell := range table.values {
		table.values[cell] = quantileFunc(float64(max(cell, 1)) / quantileCellCount)
	}
	return table
}

// minValue returns the smallest value that a sample can have.
func (t *quantileTable) minValue() float64 { return t.values[0] }

// interpolateSample returns the sample for 64 uniform random bits. The top bits select a cell, and the next 32
// a position in it. ok is false in the highest cell, where value is meaningless.
//
// It is called for every frame, and must stay small enough to be inlined.
func (t *quantileTable) interpolateSample(randomBits uint64) (value float64, ok bool) {
	cell := randomBits >> (64 - quantileCellBits)
	fraction := float64(uint32(randomBits>>(32-quantileCellBits))) * 0x1p-32
	lower := t.values[cell]
	upper := t.values[(cell+1)%quantileCellCount]
	return lower + float64((upper-lower)*fraction), cell < quantileCellCount-1
}

// newLognormalQuantileFunc returns the quantile function of the log-normal distribution with median 1
// and the given sigma. For sigma 0 it returns nil, which [Delays.Factor] defines as the constant 1.
func newLognormalQuantileFunc(sigma float64) func(p float64) float64 {
	if sigma == 0 {
		return nil
	}
	return func(p float64) float64 { return portable.Exp(float64(sigma * computeNormalQuantile(p))) }
}

// computeNormalQuantile returns the standard normal quantile of p, from normalQuantileByCell if p is a cell boundary.
func computeNormalQuantile(p float64) float64 {
	cell := int(p * quantileCellCount)
	if cell > 0 && float64(cell) == p*quantileCellCount {
		return normalQuantileByCell[cell]
	}
	return portable.NormalQuantile(p)
}

// normalQuantileByCell caches the standard normal quantile at the lower bound of each cell except the first.
// Every log-normal table needs these values, and computing them for each run would be a third of the cost of a very short run.
var normalQuantileByCell = func() (quantiles [quantileCellCount]float64) {
	for cell := 1; cell < quantileCellCount; cell++ {
		quantiles[cell] = portable.NormalQuantile(float64(cell) / quantileCellCount)
	}
	return quantiles
}()
