package kernel

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/keyed"
)

// generateValues returns count random values. It mixes ordinary values with zeros, with short mantissas that cause rounding
// ties, and with magnitudes whose products are subnormal.
func generateValues(random *keyed.Stream, count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		value := random.Between(-2, 2)
		switch random.IntN(6) {
		case 0:
			values[i] = 0
		case 1:
			values[i] = float32(math.Round(value*4096) / 4096)
		case 2:
			values[i] = float32(math.Ldexp(value, -random.IntN(80)))
		default:
			values[i] = float32(value)
		}
	}
	return values
}

// generateProduct returns a product with random dimensions, strides, options and operands.
func generateProduct(random *keyed.Stream) MatrixProduct {
	product := MatrixProduct{
		RowCount:    TileRows * (1 + random.IntN(4)),
		ColumnCount: TileColumns * (1 + random.IntN(9)),
		Depth:       1 + random.IntN(40),
		ApplyReLU:   random.IntN(2) == 0,
	}

	product.ARowStride = product.Depth + random.IntN(3)
	product.ADepthStride = 1
	product.BRowStride = product.ColumnCount + random.IntN(3)
	product.CRowStride = product.ColumnCount + random.IntN(3)
	isATransposed := random.IntN(2) == 0
	if isATransposed {
		product.ARowStride = 1
		product.ADepthStride = product.RowCount + random.IntN(3)
	}

	product.A = generateValues(random, (product.RowCount+2)*(product.Depth+2))
	product.B = generateValues(random, product.Depth*product.BRowStride)
	product.C = generateValues(random, product.RowCount*product.CRowStride+8)
	hasMask := random.IntN(2) == 0
	if hasMask {
		product.Mask = generateValues(random, len(product.C))
		for i, value := range product.Mask {
			product.Mask[i] = max(value, 0)
		}
	}
	return product
}

func requireSameBits(t *testing.T, description string, actual, expected []float32) {
	t.Helper()
	for i := range expected {
		if math.Float32bits(actual[i]) != math.Float32bits(expected[i]) {
			t.Fatalf("%s: element %d is %g, expected %g", description, i, actual[i], expected[i])
		}
	}
}

func TestFMARoundsOnce(t *testing.T) {
	type operands struct{ a, b, c float32 }

	// In these cases the exact sum differs from a tie, normal or subnormal, by less than the precision of a float64.
	cases := []operands{
		{a: 1 + 0x1p-12, b: 1 + 0x1p-12, c: 0x1p-80},
		{a: 1 + 0x1p-12, b: 1 + 0x3p-12, c: -0x1p-80},
		{a: 0x1p-75 + 0x1p-98, b: 0x1p-75 - 0x1p-98, c: 0x1p-127 + 0x1p-149},
	}
	for _, tc := range cases {
		roundedTwice := float32(math.FMA(float64(tc.a), float64(tc.b), float64(tc.c)))
		if computeFMA(tc.a, tc.b, tc.c) == roundedTwice {
			t.Errorf("computeFMA(%+v) = %x, expected a result that differs from rounding twice", tc, roundedTwice)
		}
	}

	randomValues := generateValues(keyed.New(1, "fused").Stream(), 60000)
	for triple := range slices.Chunk(randomValues, 3) {
		cases = append(cases, operands{a: triple[0], b: triple[1], c: triple[2]})
	}
	toBigFloat := func(value float32) *big.Float { return big.NewFloat(float64(value)).SetPrec(600) }
	for _, tc := range cases {
		exact := toBigFloat(tc.a)
		exact.Mul(exact, toBigFloat(tc.b))
		exact.Add(exact, toBigFloat(tc.c))
		expected, _ := exact.Float32()
		if actual := computeFMA(tc.a, tc.b, tc.c); actual != expected {
			t.Fatalf("computeFMA(%+v) = %x, expected %x", tc, actual, expected)
		}
	}
}

// The suffix of the name makes rl's TestDeterminismHoldsOnEmulatedARM64 run this test with NEON too.
func TestImplementationsAreBitIdentical(t *testing.T) {
	for _, impl := range Implementations {
		t.Run(impl.Name, func(t *testing.T) {
			for seed := range int64(60) {
				random := keyed.New(seed, "bits").Stream()
				requireProductMatchesPortable(t, &impl, random)
				requireVectorLoopsMatchPortable(t, &impl, random)
			}
		})
	}
}

func requireProductMatchesPortable(t *testing.T, impl *Implementation, random *keyed.Stream) {
	actual := generateProduct(random)
	expected := actual
	expected.C = slices.Clone(actual.C)

	portableImplementation.MultiplyMatrices(expected)
	impl.MultiplyMatrices(actual)
	requireSameBits(t, "C, including the padding between its rows", actual.C, expected.C)
}

func requireVectorLoopsMatchPortable(t *testing.T, impl *Implementation, random *keyed.Stream) {
	rowCount := TileColumns * (1 + random.IntN(3))
	columnCount := TileColumns * (1 + random.IntN(3))
	length := rowCount * columnCount
	values := generateValues(random, length)
	gradient := generateValues(random, length)
	randomWords := make([]uint64, length/DropoutValuesPerWord)
	for i := range randomWords {
		randomWords[i] = random.Uint64()
	}
	adamParams := AdamParams{
		GradientScale: 0.7, WeightDecay: 1e-5,
		Beta1: 0.9, OneMinusBeta1: 0.1,
		Beta2: 0.999, OneMinusBeta2: 0.001,
		StepSize: 1e-3, Epsilon: 1e-8, MinMoment: 1e-20,
	}

	runLoops := func(impl *Implementation) map[string][]float32 {
		transposed := make([]float32, length)
		impl.TransposeMatrix(transposed, values, rowCount, columnCount, 1.25)

		const dropoutThreshold = 13107 // 20% of 2^16
		afterDropout := slices.Clone(values)
		impl.ApplyDropout(afterDropout, randomWords, dropoutThreshold, 1.25)

		weights := slices.Clone(values)
		firstMoments := make([]float32, length)
		secondMoments := make([]float32, length)
		for range 3 {
			impl.ApplyAdam(weights, gradient, firstMoments, secondMoments, &adamParams)
		}

		return map[string][]float32{
			"transpose":      transposed,
			"dropout":        afterDropout,
			"weights":        weights,
			"first moments":  firstMoments,
			"second moments": secondMoments,
			"sum of squares": {float32(impl.SumSquares(values))},
		}
	}

	actual := runLoops(impl)
	for name, expected := range runLoops(&portableImplementation) {
		requireSameBits(t, name, actual[name], expected)
	}
}

func TestMultiplyMatricesPanicsOnShortOperand(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("MultiplyMatrices returned with a C of 63 elements for 64 results, expected a panic")
		}
	}()

	buffer := make([]float32, 64)
	Implementations[0].MultiplyMatrices(MatrixProduct{
		RowCount: 4, ColumnCount: 16, Depth: 1,
		A: buffer, ARowStride: 1,
		B: buffer,
		C: buffer[:63], CRowStride: 16,
	})
}
