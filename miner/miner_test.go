package miner

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/miner/difficulty"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// newGenesisContext returns the miner context at time 0 of a new chain that has the given kind of difficulty rule.
func newGenesisContext(difficultyKind string, blockTime units.Time) *Situation {
	miningConfig := DefaultConfig()
	miningConfig.Difficulty = config.NewChoice[difficulty.Config](difficultyKind)
	miningConfig.BlockTime = blockTime
	rules := NewRules(miningConfig)
	return &Situation{Tip: rules.Genesis, Final: rules.Genesis, Rules: rules}
}

// setTime sets the virtual time and the node's clock to now.
func (s *Situation) setTime(now units.Time) {
	s.Now, s.Clock = now, now
}

// newTestMiner returns a miner for node n0 and seed 1 that discards its rows.
func newTestMiner(hashrateShare float64, strategy Strategy) *Miner {
	return new(New(0, hashrateShare, strategy, 1, func(trace.Row) {}))
}

// mineNextBlock advances minerContext until miner finds a block, and makes that block the tip.
func mineNextBlock(miner *Miner, minerContext *Situation) *chain.Block {
	for {
		miner.UpdateMiningJob(minerContext, 1)
		minerContext.setTime(miner.Deadline())
		block := miner.FindBlock(minerContext)
		if block != nil {
			minerContext.Tip = block
			return block
		}
	}
}

// assertPanicContains fails the test unless action panics with a message that contains expectedText.
func assertPanicContains(t *testing.T, expectedText string, action func()) {
	t.Helper()
	defer func() {
		actual := fmt.Sprint(recover())
		if !strings.Contains(actual, expectedText) {
			t.Errorf("panic = %q, expected it to contain %q", actual, expectedText)
		}
	}()
	action()
}

// constantPowerStrategy is an honest strategy whose Power always returns the same values.
type constantPowerStrategy struct {
	Honest
	fraction float64
	until    units.Time
}

func (c constantPowerStrategy) Power(*Situation, *chain.Block) (float64, units.Time) {
	return c.fraction, c.until
}

// Without the panic, an invalid fraction would give wrong hashrate shares, and an invalid until a tick in every microsecond.
func TestUpdateMiningJobPanicsOnInvalidPower(t *testing.T) {
	for name, strategy := range map[string]constantPowerStrategy{
		"negative fraction":   {fraction: -0.5, until: units.Never},
		"NaN fraction":        {fraction: math.NaN(), until: units.Never},
		"until not after now": {fraction: 1, until: 0},
	} {
		t.Run(name, func(t *testing.T) {
			minerContext := newGenesisContext("fixed", units.Minute)
			assertPanicContains(t, "the Power method of n0", func() { newTestMiner(1, strategy).UpdateMiningJob(minerContext, 1) })
		})
	}
}

// Without the panic, the miner would find an unlimited number of blocks.
func TestUpdateMiningJobPanicsOnTargetWithZeroWork(t *testing.T) {
	minerContext := newGenesisContext("fixed", units.Minute)
	minerContext.Rules.difficultyRule.Next = func(parent *chain.Block, _ int64) chain.Target { return chain.Target{Bits: parent.Bits} }
	assertPanicContains(t, "whose Work is 0", func() { newTestMiner(1, Honest{}).UpdateMiningJob(minerContext, 1) })
}

func TestMinerBlockIntervalsAreExponential(t *testing.T) {
	const (
		blockCount          = 20000
		expectedMeanSeconds = 240 // a quarter of the hashrate at a block time of one minute
	)
	miner := newTestMiner(0.25, Honest{})
	minerContext := newGenesisContext("fixed", units.Minute)
	longIntervalCount := 0
	for range blockCount {
		startTime := minerContext.Now
		mineNextBlock(miner, minerContext)
		if minerContext.Now-startTime > 2*expectedMeanSeconds*units.Second {
			longIntervalCount++
		}
	}

	if actual := minerContext.Now.Seconds() / blockCount; math.Abs(actual/expectedMeanSeconds-1) > 0.025 {
		t.Errorf("mean interval = %.1f s, expected %d s", actual, expectedMeanSeconds)
	}
	if actual, expected := float64(longIntervalCount)/blockCount, math.Exp(-2); math.Abs(actual-expected) > 0.01 {
		t.Errorf("fraction of intervals above twice the mean = %.3f, expected %.3f", actual, expected)
	}
}

func TestMinerReschedulesBlockWhenHashrateChanges(t *testing.T) {
	miner := newTestMiner(1, Honest{})
	minerContext := newGenesisContext("fixed", units.Hour)
	miner.UpdateMiningJob(minerContext, 1)
	originalFindTime := miner.Deadline()

	// The miner stops after half of the work.
	minerContext.setTime(originalFindTime / 2)
	miner.UpdateMiningJob(minerContext, 0)
	if actual := miner.Deadline(); actual != units.Never {
		t.Fatalf("deadline at hashrate 0 = %s, expected units.Never", actual)
	}
	minerContext.setTime(originalFindTime)
	block := miner.FindBlock(minerContext)
	if block != nil {
		t.Fatalf("FindBlock at hashrate 0 = %s, expected nil", block.Name)
	}

	// It does the other half at four times the hashrate.
	minerContext.setTime(units.Day)
	miner.UpdateMiningJob(minerContext, 4)
	if actual, expected := miner.Deadline()-units.Day, originalFindTime/8; actual < expected-2 || actual > expected+2 {
		t.Errorf("time for the remaining work = %s, expected %s", actual, expected)
	}
}

func TestMinerFindsValidETCBlocksEvery13Seconds(t *testing.T) {
	const blockCount = 30000
	miner := newTestMiner(1, Honest{})
	minerContext := newGenesisContext("etc", 13*units.Second)
	for range blockCount {
		block := mineNextBlock(miner, minerContext)
		if err := minerContext.Rules.ValidateBlock(block); err != nil {
			t.Fatalf("block at height %d is invalid: %v", block.Height, err)
		}
	}

	// The closed form 9 / ln 2 ignores that timestamps are integers and strictly increasing, hence the tolerance.
	if actual := minerContext.Now.Seconds() / blockCount; math.Abs(actual-13) > 0.4 {
		t.Errorf("mean interval = %.2f s, expected 13 ± 0.4 s", actual)
	}
}
