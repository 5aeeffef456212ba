package miner

import (
	"math"
	"testing"

	"github.com/wavetank/wavetank/units"
)

// powerStats summarizes the results of Power over many miners and an interval of time.
type powerStats struct {
	// mean is weighted by time.
	mean, min, max float64
	// callsPerMiner is the mean number of calls of Power that cover the interval.
	callsPerMiner float64
}

// measurePowerStats calls Power for 500 miners under churn, at startTime and then at each returned time before endTime.
func measurePowerStats(churn Churn, startTime, endTime units.Time) powerStats {
	const minerCount = 500
	stats := powerStats{min: math.Inf(1)}
	for node := range units.Node(minerCount) {
		strategy := churn.NewStrategy(1, node)
		var minerContext Situation
		minerContext.setTime(startTime)
		for minerContext.Now < endTime {
			fraction, until := strategy.Power(&minerContext, nil)
			duration := min(until, endTime) - minerContext.Now
			stats.mean += fraction * float64(duration) / float64(endTime-startTime) / minerCount
			stats.min = min(stats.min, fraction)
			stats.max = max(stats.max, fraction)
			stats.callsPerMiner += 1.0 / minerCount
			minerContext.setTime(until)
		}
	}
	return stats
}

func TestChurnVariesPowerAsConfigured(t *testing.T) {
	const day = units.Day
	isWithinTolerance := func(actual, expected float64) bool { return math.Abs(actual-expected) <= 0.03*expected }
	for _, testCase := range []struct {
		name               string
		churn              Churn
		startTime, endTime units.Time
		expected           powerStats
	}{
		{
			name: "no churn", endTime: day,
			expected: powerStats{mean: 1, min: 1, max: 1, callsPerMiner: 1},
		},
		{
			name: "outages", churn: Churn{Outages: &Outages{MeanPeriod: 10 * day, MeanDuration: 2 * day}}, endTime: 1000 * day,
			expected: powerStats{mean: 0.8, min: 0, max: 1, callsPerMiner: 200.8},
		},
		{
			name: "daily cycle", churn: Churn{DailyCycle: 0.3}, endTime: day,
			expected: powerStats{mean: 1, min: 0.7, max: 1.3, callsPerMiner: 25},
		},
		{
			name: "positive growth", churn: Churn{Growth: 0.2}, startTime: 29 * day, endTime: 31 * day,
			expected: powerStats{mean: 1.2, min: 1, max: 1.4, callsPerMiner: 3},
		},
		{
			name: "negative growth", churn: Churn{Growth: -0.2}, startTime: 29 * day, endTime: 31 * day,
			expected: powerStats{mean: 0.8, min: 0.6, max: 1, callsPerMiner: 3},
		},
	} {
		actual := measurePowerStats(testCase.churn, testCase.startTime, testCase.endTime)
		expected := testCase.expected
		if !isWithinTolerance(actual.mean, expected.mean) || !isWithinTolerance(actual.callsPerMiner, expected.callsPerMiner) ||
			!isWithinTolerance(actual.min, expected.min) || !isWithinTolerance(actual.max, expected.max) {
			t.Errorf("%s: stats = %+v, expected %+v within 3%%", testCase.name, actual, expected)
		}
	}
}

func TestGrowthParsesAndFormatsPercentages(t *testing.T) {
	for _, text := range []string{"20%", "-5%", "300%"} {
		var growth Growth
		err := growth.Set(text)
		if err != nil || growth.String() != text {
			t.Errorf("Set(%q) = %s, error = %v; expected %s and no error", text, growth, err, text)
		}
	}
}

func TestGrowthRejectsAmbiguousOrMalformedText(t *testing.T) {
	for _, text := range []string{"5", "fast"} {
		var growth Growth
		err := growth.Set(text)
		if err == nil {
			t.Errorf("Set(%q) = %s, expected an error", text, growth)
		}
	}
}
