package adversary_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// filterHashrateLabels returns the labels that record node's initial hashrate and each change of it.
func filterHashrateLabels(result *runtest.Result, node units.Node) []*trace.Label {
	return slices.DeleteFunc(runtest.FilterRows[*trace.Label](result), func(label *trace.Label) bool {
		return label.Kind != trace.LabelHashrate || label.Node != node
	})
}

// formatHashrateLabels returns the time and value of each label, as in "0s 0.50, 2d 0.40".
func formatHashrateLabels(labels []*trace.Label) string {
	var entries []string
	for _, label := range labels {
		entries = append(entries, fmt.Sprintf("%s %.2f", label.At, label.Value))
	}
	return strings.Join(entries, ", ")
}

func TestSquareWaveMinesOnlyActiveHeights(t *testing.T) {
	result := runMiningAttack(t, "wave, nodes: n0, active: 3 blocks, idle: 4 blocks")

	minedOffsets := map[int64]bool{}
	for _, block := range filterBlocksByMiner(result, "n0") {
		minedOffsets[block.Height%7] = true
	}
	actual := slices.Sorted(maps.Keys(minedOffsets))
	if expected := []int64{1, 2, 3}; !slices.Equal(actual, expected) {
		t.Errorf("mined heights modulo 7 = %v, expected %v", actual, expected)
	}
}

func TestTimedWaveChangesHashrateOnSchedule(t *testing.T) {
	testCases := []struct{ keys, expected string }{
		{keys: "active: 2d, idle: 3d, amplitude: 20%", expected: "0s 0.50, 2d 0.40, 5d 0.50, 7d 0.40"},
		{keys: "active: 1d, idle: 2d, from: 2d, until: 5d", expected: "0s 0.50, 2d 0.00, 3d 0.50, 4d 0.00, 5d 0.50"},
		{keys: "shape: rotating", expected: "0s 0.50, 2d9h 0.15, 2d15h 0.50, 5d 0.35, 7d9h 0.15, 7d15h 0.35"},
	}
	for _, tc := range testCases {
		result := runMiningAttack(t, "wave, nodes: n0, hashrate: 50%, "+tc.keys, "duration=10d")

		actual := formatHashrateLabels(filterHashrateLabels(result, 0))
		if actual != tc.expected {
			t.Errorf("hashrate changes with %s:\n  actual: %s\nexpected: %s", tc.keys, actual, tc.expected)
		}
	}
}

func TestSineWaveHashrateFollowsSine(t *testing.T) {
	const cycleDuration = 4 * units.Day
	result := runMiningAttack(t, "wave, nodes: n0, hashrate: 50%, shape: sine, amplitude: 80%, active: 1d, idle: 3d", "duration=8d")

	labels := filterHashrateLabels(result, 0)
	for _, label := range labels {
		actual := label.Value / 0.5
		expected := 0.5 + 0.4*math.Sin(2*math.Pi*label.At.Seconds()/cycleDuration.Seconds())
		testenv.AssertNear(t, "hashrate fraction at "+label.At.String(), actual, expected, 0.015)
	}
	if len(labels) < 180 {
		t.Errorf("hashrate steps = %d, expected at least 180", len(labels))
	}
}

func TestJitterWaveVariesPhaseLengthsIdenticallyOnAllNodes(t *testing.T) {
	result := runMiningAttack(t, "wave, nodes: n0-n1, shape: jitter, active: 1h, idle: 2h")
	firstLabels, secondLabels := filterHashrateLabels(result, 0), filterHashrateLabels(result, 1)

	var relativeLengths []float64
	for i := 1; i < len(firstLabels); i++ {
		if firstLabels[i].At != secondLabels[i].At {
			t.Fatalf("change %d of n1 is at %s, expected %s as for n0", i, secondLabels[i].At, firstLabels[i].At)
		}

		// An odd change ends an active phase, and an even one an idle phase.
		meanLength := 2 * units.Hour
		if i%2 == 1 {
			meanLength = units.Hour
		}
		length := firstLabels[i].At - firstLabels[i-1].At
		relativeLengths = append(relativeLengths, length.Seconds()/meanLength.Seconds())
	}

	testenv.AssertNear(t, "minimum relative phase length", slices.Min(relativeLengths), 0.805, 0.005)
	testenv.AssertNear(t, "maximum relative phase length", slices.Max(relativeLengths), 1.195, 0.005)
}

func TestPoisoningWaveAddsNoiseOnlyDuringBursts(t *testing.T) {
	// The active phase outlasts the run, so only bursts change the hashrate. By default, a burst is the middle 6h of every 3d.
	result := runMiningAttack(t, "wave, nodes: n0, shape: poisoning, active: 100d, idle: 1d")

	changes := filterHashrateLabels(result, 0)[1:]
	for _, change := range changes {
		offset := change.At % (3 * units.Day)
		if offset < 33*units.Hour || offset > 39*units.Hour {
			t.Errorf("the hashrate changes at %s, which is %s into a burst interval; expected 33h to 39h", change.At, offset)
		}
	}
	testenv.AssertNear(t, "number of hashrate changes in ten bursts", float64(len(changes)), 65, 20)
}
