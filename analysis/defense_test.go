package analysis

import (
	"fmt"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// scoreFlags returns the metrics of flags on a chain with one block per hour, where n1 and n2 attack from the block at height 10 on.
func scoreFlags(flags ...*trace.Flag) DefenseMetrics {
	chain := NewChainScorer()
	for _, node := range []units.Node{1, 2} {
		chain.Observe(&trace.Label{At: 10 * units.Hour, Kind: trace.LabelAdversary, Node: node, Name: "wave", Value: 0.1})
	}
	for height := int64(1); height <= 30; height++ {
		id := fmt.Sprint("b", height)
		chain.Observe(&trace.Block{At: units.Time(height) * units.Hour, ID: id, Height: height, Miner: fmt.Sprint("n", height%3)})
		chain.Observe(&trace.BestChainBlock{Height: height, ID: id})
	}

	defense := NewDefenseScorer(chain, 0, 0)
	for _, flag := range flags {
		defense.Observe(flag)
	}
	var summary Summary
	defense.Score(&summary, 30*units.Hour)
	return summary.Defense
}

func TestDetectionDelayIgnoresFlagOnBlocksBeforeAttack(t *testing.T) {
	confirmation := &trace.Flag{At: 17 * units.Hour, Height: 12, Kind: trace.FlagConfirmed, Operator: "n1"}

	beforeAttack := &trace.Flag{At: 14 * units.Hour, Height: 9, Kind: trace.FlagRaised, Operator: "n1"}
	metrics := scoreFlags(beforeAttack, confirmation)
	if metrics.DetectionDelaySeconds != nil || metrics.DetectionDelayBlocks != nil || metrics.SuppressionDelaySeconds != nil {
		t.Errorf("flag on the last block before the attack: delays = %v, %v and %v, expected nil for each",
			metrics.DetectionDelaySeconds, metrics.DetectionDelayBlocks, metrics.SuppressionDelaySeconds)
	}

	onFirstAttackBlock := &trace.Flag{At: 15 * units.Hour, Height: 10, Kind: trace.FlagRaised, Operator: "n1"}
	metrics = scoreFlags(onFirstAttackBlock, confirmation)
	if *metrics.DetectionDelaySeconds != 5*3600 || *metrics.DetectionDelayBlocks != 1 || *metrics.SuppressionDelaySeconds != 7*3600 {
		t.Errorf("flag on the first block of the attack: delays = %gs, %d blocks and %gs, expected %ds, 1 block and %ds",
			*metrics.DetectionDelaySeconds, *metrics.DetectionDelayBlocks, *metrics.SuppressionDelaySeconds, 5*3600, 7*3600)
	}
}

func TestDetectionDelayUsesLowestOfSimultaneousFlags(t *testing.T) {
	// An observer that catches up evaluates many rounds in one step. The cooldown may shrink between those rounds,
	// so the flag that was raised second can be confirmed first.
	const stepTime = 29 * units.Hour
	metrics := scoreFlags(
		&trace.Flag{At: stepTime, Height: 12, Kind: trace.FlagRaised, Operator: "n1"},
		&trace.Flag{At: stepTime, Height: 14, Kind: trace.FlagRaised, Operator: "n2"},
		&trace.Flag{At: stepTime, Height: 16, Kind: trace.FlagConfirmed, Operator: "n2"},
		&trace.Flag{At: stepTime, Height: 18, Kind: trace.FlagConfirmed, Operator: "n1"},
	)
	if *metrics.DetectionDelayBlocks != 3 {
		t.Errorf("DetectionDelayBlocks = %d, expected 3", *metrics.DetectionDelayBlocks)
	}
}

func TestDetectionIsScoredOnBlocksDuringAttack(t *testing.T) {
	// There is one block per hour, and n1 attacks from hour 4 to hour 10. Each x marks a penalized block.
	const (
		minerDigits = "0101" + "101010" + "101010"
		penalties   = "xx.." + "x.xx.." + "xx...."
	)
	chain := NewChainScorer()
	chain.Observe(&trace.Label{At: 4 * units.Hour, Kind: trace.LabelAdversary, Node: 1, Name: "a", Value: 0.5})
	defense := NewDefenseScorer(chain, 0, 0)
	for i, minerDigit := range minerDigits {
		id := fmt.Sprint("b", i)
		chain.Observe(&trace.Block{At: units.Time(i) * units.Hour, ID: id, Height: int64(i + 1), Miner: "n" + string(minerDigit)})
		chain.Observe(&trace.BestChainBlock{ID: id})
		if penalties[i] == 'x' {
			defense.Observe(&trace.Penalty{ID: id, Forfeited: 0.5})
		}
	}
	adversary := &AdversaryMetrics{BlockCount: new(int64)}
	adversary.SetAttackIntervals(units.Intervals{{From: 4 * units.Hour, Until: 10 * units.Hour}})
	summary := &Summary{Adversaries: map[string]*AdversaryMetrics{"a": adversary}}

	defense.Score(summary, 16*units.Hour)
	testenv.AssertNear(t, "recall", *summary.Defense.Recall, 2.0/3, 1e-9)
	testenv.AssertNear(t, "precision", *summary.Defense.Precision, 2.0/3, 1e-9)
	testenv.AssertNear(t, "F1", *summary.Defense.F1, 2.0/3, 1e-9)
	testenv.AssertNear(t, "FPR", *summary.Defense.FPR, 4.0/10, 1e-9)

	summary.WarmupSeconds = (5 * units.Hour).Seconds()
	defense.Score(summary, 16*units.Hour)
	testenv.AssertNear(t, "recall after a warmup", *summary.Defense.Recall, 1.0/2, 1e-9)
	testenv.AssertNear(t, "honest loss after a warmup", *summary.Defense.HonestLossPercent, 100*2*0.5/6, 1e-9)
}
