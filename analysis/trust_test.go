package analysis

import (
	"testing"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func TestTrustScorerComputesMetricsFromScoresAndLabels(t *testing.T) {
	// Round r is decided at time r. n0 has no label, so it is honest.
	scorer := NewTrustScorer()
	scorer.Observe(&trace.Label{Kind: trace.LabelAdversary, Node: 1, Value: 0.3}) // attacks only as a miner, so it votes honestly
	scorer.Observe(&trace.Label{Kind: trace.LabelAdversary, Node: 2, At: 2})      // attacks from round 2
	scorer.Observe(&trace.Label{Kind: trace.LabelAdversary, Node: 3})             // attacks from the start
	scorer.Observe(&trace.Label{Kind: trace.LabelAdversary, Node: 4, At: 99})     // attacks between the last round and the end

	const lowTierThreshold = 70
	for i, scoreByNode := range [][]float64{
		{90, 60, 10, 90, 95},
		{90, 80, 70, 90, 95},
		{90, 80, 85, 90, 95},
		{90, 80, 60, 90, 95},
		{90, 80, 60, 80, 0},
	} {
		round := int64(i + 1)
		scorer.Observe(&trace.Round{At: units.Time(round), Round: round})
		for node, score := range scoreByNode {
			row := &trace.TrustScore{At: units.Time(round), Round: round, Node: units.Node(node), Score: score}
			if score < lowTierThreshold {
				row.Tier = trace.TierLow
			}
			scorer.Observe(row)
		}
	}

	metrics := scorer.ComputeMetrics(100)
	for _, metric := range []struct {
		name             string
		actual, expected float64
	}{
		{name: "AUC", actual: *metrics.AUC, expected: 3.5 / 4},
		{name: "DetectionRate", actual: *metrics.DetectionRate, expected: 0.5},
		{name: "RoundsToDetection", actual: *metrics.RoundsToDetection, expected: 3},
		{name: "ByzantineLowTierRate", actual: *metrics.ByzantineLowTierRate, expected: 0.5},
		{name: "HonestLowTierCount", actual: float64(*metrics.HonestLowTierCount), expected: 1},
		{name: "Scores[n3]", actual: metrics.Scores["n3"], expected: 80},
	} {
		if metric.actual != metric.expected {
			t.Errorf("%s = %v, expected %v", metric.name, metric.actual, metric.expected)
		}
	}
}

func TestTrustScorerLeavesMetricsUndefinedWithoutScores(t *testing.T) {
	metrics := NewTrustScorer().ComputeMetrics(units.Second)
	if metrics.AUC != nil || metrics.HonestLowTierCount != nil {
		t.Errorf("metrics = %+v, expected nil for AUC and HonestLowTierCount", metrics)
	}
}

func TestTrustScorerCountsValidatorWhoseAttackNeverBeganAsHonest(t *testing.T) {
	scorer := NewTrustScorer()
	scorer.Observe(&trace.Label{Kind: trace.LabelAdversary, Node: 1})
	scorer.Observe(&trace.Label{Kind: trace.LabelAdversary, Node: 2, At: units.Minute})
	scorer.Observe(&trace.Round{At: units.Second, Round: 1})
	scorer.Observe(&trace.TrustScore{At: units.Second, Round: 1, Node: 0, Score: 90})
	scorer.Observe(&trace.TrustScore{At: units.Second, Round: 1, Node: 1, Score: 50})
	scorer.Observe(&trace.TrustScore{At: units.Second, Round: 1, Node: 2, Score: 10, Tier: trace.TierLow})

	metrics := scorer.ComputeMetrics(units.Minute)
	if *metrics.AUC != 0.5 || *metrics.DetectionRate != 0 || *metrics.HonestLowTierCount != 1 {
		t.Errorf("AUC = %v, DetectionRate = %v and HonestLowTierCount = %d, expected 0.5, 0 and 1",
			*metrics.AUC, *metrics.DetectionRate, *metrics.HonestLowTierCount)
	}
}

func TestTrustScorerEvaluatesValidatorAtEndOfLastIntervalThatBegan(t *testing.T) {
	// n1 is undetected in its first interval, detected in its second, and recovers. The third interval never begins.
	scorer := NewTrustScorer()
	scorer.SetAttackIntervals(1, units.Intervals{{Until: 15}, {From: 35, Until: 45}, {From: 500, Until: 600}})
	scorer.Observe(&trace.Label{Kind: trace.LabelAdversary, Node: 1})
	for i, score := range []float64{95, 95, 95, 60, 60, 99} {
		round := int64(i + 1)
		at := units.Time(10 * round)
		scorer.Observe(&trace.Round{At: at, Round: round})
		scorer.Observe(&trace.TrustScore{At: at, Round: round, Node: 0, Score: 90})
		scorer.Observe(&trace.TrustScore{At: at, Round: round, Node: 1, Score: score})
	}
	if auc := *scorer.ComputeMetrics(100).AUC; auc != 1 {
		t.Errorf("AUC = %v, expected 1", auc)
	}
}

func TestTrustScorerEvaluatesValidatorAtEndOfItsAttack(t *testing.T) {
	// n1 attacks until between rounds 2 and 3, and then recovers. n0 is honest.
	scorer := NewTrustScorer()
	scorer.SetAttackIntervals(1, units.Intervals{{Until: 25}})
	scorer.Observe(&trace.Label{Kind: trace.LabelAdversary, Node: 1})
	for i, score := range []float64{95, 60, 20, 70, 99} {
		round := int64(i + 1)
		at := units.Time(10 * round)
		attackerScore := &trace.TrustScore{At: at, Round: round, Node: 1, Score: score}
		if score < 50 {
			attackerScore.Tier = trace.TierLow
		}
		scorer.Observe(&trace.Round{At: at, Round: round})
		scorer.Observe(&trace.TrustScore{At: at, Round: round, Node: 0, Score: 90})
		scorer.Observe(attackerScore)
	}

	metrics := scorer.ComputeMetrics(100)
	actual := [...]float64{
		*metrics.AUC, *metrics.DetectionRate, *metrics.ByzantineLowTierRate, *metrics.RoundsToDetection, metrics.Scores["n1"],
	}
	if expected := [...]float64{1, 1, 1, 2, 99}; actual != expected {
		t.Errorf("AUC, detection rate, low-tier rate, rounds to detection and last score are %v, expected %v", actual, expected)
	}
}
