package analysis

import (
	"fmt"
	"math"
	"testing"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func TestAdversaryGainCoversWholeRunAndAttackInterval(t *testing.T) {
	chain := NewChainScorer()
	chain.Observe(&trace.Label{Kind: trace.LabelAdversary, Node: 1, Name: "a", Value: 0.5})
	for node := range units.Node(2) {
		chain.Observe(&trace.Label{Kind: trace.LabelHashrate, Node: node, Value: 0.5})
	}

	// There is one block per second. The attack interval contains the middle four blocks.
	// The attacker, n1, mines three of those and forfeits half of the reward for one.
	for i, minerDigit := range "010111100101" {
		id := fmt.Sprint("b", i)
		chain.Observe(&trace.Block{At: units.Time(i) * units.Second, ID: id, Height: int64(i + 1), Miner: "n" + string(minerDigit)})
		chain.Observe(&trace.BestChainBlock{ID: id})
	}
	adversary := &AdversaryMetrics{BlockCount: new(int64)}
	adversary.SetAttackIntervals(units.Intervals{{From: 4 * units.Second, Until: 8 * units.Second}})
	defense := NewDefenseScorer(chain, 0, 0)
	defense.Observe(&trace.Penalty{ID: "b4", Forfeited: 0.5})

	const endTime = 12 * units.Second
	summary := &Summary{Adversaries: map[string]*AdversaryMetrics{"a": adversary}}
	chain.Score(summary, endTime)
	defense.Score(summary, endTime)
	for _, metric := range []struct {
		name             string
		actual, expected float64
	}{
		{name: "AdvantagePercent", actual: *adversary.AdvantagePercent, expected: 40},
		{name: "ProfitPercent", actual: *adversary.ProfitPercent, expected: 30},
		{name: "AdvantageInAttackPercent", actual: *adversary.AdvantageInAttackPercent, expected: 200},
		{name: "ProfitInAttackPercent", actual: *adversary.ProfitInAttackPercent, expected: 150},
	} {
		if math.Abs(metric.actual-metric.expected) > 1e-9 {
			t.Errorf("%s = %v, expected %v", metric.name, metric.actual, metric.expected)
		}
	}

	adversary.SetAttackIntervals(units.Intervals{{From: 20 * units.Second, Until: units.Never}})
	chain.Score(summary, endTime)
	if adversary.AdvantageInAttackPercent != nil {
		t.Errorf("AdvantageInAttackPercent = %v for an attack that never started, expected nil", *adversary.AdvantageInAttackPercent)
	}
}

func TestComputeHashesSpentIsConstantAfterAllMinersStop(t *testing.T) {
	// Adding and then subtracting these hashrates leaves a rounding residue.
	hashrateByNode := []float64{0.1, 0.2, 0.3}
	const stopTime = units.Second

	chain := NewChainScorer()
	for node, hashrate := range hashrateByNode {
		chain.Observe(&trace.Label{At: 0, Kind: trace.LabelHashrate, Node: units.Node(node), Value: hashrate})
	}
	for node := range hashrateByNode {
		chain.Observe(&trace.Label{At: stopTime, Kind: trace.LabelHashrate, Node: units.Node(node), Value: 0})
	}

	actual := chain.ComputeHashesSpent(honestGroup, units.Day) - chain.ComputeHashesSpent(honestGroup, stopTime)
	if actual != 0 {
		t.Errorf("hashes spent after all miners stopped = %g, expected 0", actual)
	}
}

func TestMinerWhoseAttackNeverBeganCountsAsHonest(t *testing.T) {
	const endTime = 8 * units.Second
	chain := NewChainScorer()
	chain.Observe(&trace.Label{Kind: trace.LabelAdversary, Node: 1, Name: "active", Value: 0.25})
	chain.Observe(&trace.Label{At: endTime, Kind: trace.LabelAdversary, Node: 2, Name: "dormant", Value: 0.5})
	for node, hashrate := range []float64{0.25, 0.25, 0.5} {
		chain.Observe(&trace.Label{Kind: trace.LabelHashrate, Node: units.Node(node), Value: hashrate})
	}
	for i, minerDigit := range "01111222" {
		id := fmt.Sprint("b", i)
		chain.Observe(&trace.Block{At: units.Time(i) * units.Second, ID: id, Height: int64(i + 1), Miner: "n" + string(minerDigit)})
		chain.Observe(&trace.BestChainBlock{ID: id})
	}
	defense := NewDefenseScorer(chain, 0, 0)
	defense.Observe(&trace.Penalty{ID: "b7", Forfeited: 1})

	active := &AdversaryMetrics{BlockCount: new(int64)}
	summary := &Summary{Adversaries: map[string]*AdversaryMetrics{"active": active}}
	chain.Score(summary, endTime)
	defense.Score(summary, endTime)

	// n1 has half of the blocks for a quarter of the hashes, and n0 and n2 forfeit one of their four rewards.
	if math.Abs(*active.AdvantagePercent-200) > 1e-9 || *summary.Defense.HonestLossPercent != 25 {
		t.Errorf("AdvantagePercent = %v and HonestLossPercent = %v, expected 200 and 25",
			*active.AdvantagePercent, *summary.Defense.HonestLossPercent)
	}
}
