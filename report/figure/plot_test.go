package figure

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// newLineFigure returns a figure with one red line through the points (i, values[i]).
func newLineFigure(yAxis Axis, values ...float64) *Figure {
	series := Series{Color: Red}
	for i, value := range values {
		series.AddPoint(float64(i), value)
	}
	return &Figure{Chart: &Plot{Panels: []Panel{{Y: yAxis, Series: []Series{series}}}}}
}

// findLinePoints returns the points of the red line on the canvas of a figure from newLineFigure.
func findLinePoints(t *testing.T, c *canvas) []point {
	t.Helper()
	index := slices.IndexFunc(c.paths, func(p path) bool { return p.color == Red })
	if index < 0 {
		t.Fatalf("paths = %v, expected a red path", c.paths)
	}
	return c.paths[index].points
}

// findTickY returns the y coordinate of the vertical center of the first text element that equals label.
func findTickY(t *testing.T, c *canvas, label string) float64 {
	t.Helper()
	index := slices.IndexFunc(c.texts, func(element textElement) bool { return element.text == label })
	if index < 0 {
		t.Fatalf("texts = %v, expected the tick label %q", c.texts, label)
	}
	return c.texts[index].baselineY - baselineOffset
}

func TestPlotAlignsValueWithItsTick(t *testing.T) {
	testCases := []struct {
		name   string
		axis   Axis
		values []float64
	}{
		{name: "linear", values: []float64{0, 100, 500}},
		{name: "log", axis: Axis{AllowsLogScale: true}, values: []float64{1, 100, 1e4}},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			c := newLineFigure(testCase.axis, testCase.values...).computeLayout(600)

			actual := findLinePoints(t, c)[1].y
			expected := findTickY(t, c, "100")
			if math.Abs(actual-expected) > 1e-6 {
				t.Errorf("y of the value 100 = %v, expected the y of its tick, %v", actual, expected)
			}
		})
	}
}

func TestDownsamplingPreservesSpikes(t *testing.T) {
	const widthPixels = 600
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]float64, 200_000)
	for i := range values {
		values[i] = random.Float64()
	}
	values[77_777] = 10
	values[123_456] = -10

	c := newLineFigure(Axis{}, values...).computeLayout(widthPixels)

	points := findLinePoints(t, c)
	if len(points) > 4*widthPixels {
		t.Errorf("point count = %d, expected at most %d", len(points), 4*widthPixels)
	}
	for _, tickLabel := range []string{"10", "−10"} {
		expectedY := findTickY(t, c, tickLabel)
		if !slices.ContainsFunc(points, func(p point) bool { return math.Abs(p.y-expectedY) < 1e-6 }) {
			t.Errorf("no point has y = %v, expected one for the spike to %s", expectedY, tickLabel)
		}
	}
}

func TestPlotLeavesGapAtNaN(t *testing.T) {
	c := newLineFigure(Axis{}, 1, 2, math.NaN(), 3, 4).computeLayout(600)

	points := findLinePoints(t, c)
	if len(points) != 4 || points[1].startsSubpath || !points[2].startsSubpath {
		t.Errorf("points = %+v, expected two subpaths of two points each", points)
	}
}

func TestPlotKeepsAnyDataInsideCanvasWithDistinctTicks(t *testing.T) {
	datasets := [][]float64{{}, {0}, {5, 5}, {math.NaN()}, {math.Inf(1), 1}, {1e-300, 1e300}, {-1e300, 1e300}, {1, 1 + 1e-8}, {-3, -3}}
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		base := random.NormFloat64() * math.Pow(10, float64(random.IntN(24)-12))
		relativeSpread := math.Pow(10, float64(random.IntN(12)-7))
		datasets = append(datasets, []float64{base, base * (1 + relativeSpread*random.Float64())})
	}
	axes := []Axis{{}, {AllowsLogScale: true}, {HasIntegerTicks: true, IncludedValues: []float64{0, 1}}}

	for _, values := range datasets {
		for _, axis := range axes {
			c := newLineFigure(axis, values...).computeLayout(350)
			isOutsideCanvas := func(p point) bool { // also true for NaN
				isInside := p.x >= 0 && p.x <= c.width && p.y >= 0 && p.y <= c.height
				return !isInside
			}
			for _, p := range c.paths {
				if slices.ContainsFunc(p.points, isOutsideCanvas) {
					t.Fatalf("values %v on axis %+v: points = %v, expected all within %v x %v", values, axis, p.points, c.width, c.height)
				}
			}

			ticks := axis.buildScale(6, values).ticks
			distinctTicks := slices.CompactFunc(slices.Clone(ticks), func(a, b tick) bool { return a.label == b.label })
			if len(ticks) < 2 || len(distinctTicks) != len(ticks) {
				t.Fatalf("values %v on axis %+v: ticks = %v, expected at least two, with distinct labels", values, axis, ticks)
			}
		}
	}
}
