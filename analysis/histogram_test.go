package analysis

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/units"
)

func TestDelayHistogramQuantilesAreWithinOneTenthPercent(t *testing.T) {
	var histogram delayHistogram
	if median := histogram.computeQuantileSeconds(0.5); median != nil {
		t.Errorf("median of an empty histogram = %v, expected nil", *median)
	}

	const sampleCount = 10000
	random := rand.New(rand.NewPCG(3, 4))
	delays := make([]units.Time, sampleCount)
	for i := range delays {
		delays[i] = units.Time(math.Exp(25 * random.Float64()))
		histogram.addDelay(delays[i])
	}
	slices.Sort(delays)

	for percent := 1; percent <= 100; percent++ {
		fraction := float64(percent) / 100
		rank := int(math.Ceil(fraction * sampleCount))
		expected := delays[rank-1].Seconds()
		actual := *histogram.computeQuantileSeconds(fraction)
		if actual < expected || actual > expected*1.001 {
			t.Errorf("percentile %d = %v, expected %v or up to 0.1%% more", percent, actual, expected)
		}
	}
}
