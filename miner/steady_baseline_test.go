package miner

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/miner/difficulty"
	"github.com/wavetank/wavetank/units"
)

// longIntervalRule halves the difficulty of a block if both previous intervals exceeded the block time.
type longIntervalRule struct{}

func (longIntervalRule) Rule(blockTimeSeconds int64) difficulty.Rule {
	const genesisBits, halvedDifficultyBits = 0x1a7fffff, 0x1b00ffff
	isLongInterval := func(block *chain.Block) bool { return block.Time-block.Prev.Time > blockTimeSeconds }
	return difficulty.Rule{Lookback: 2, Next: func(parent *chain.Block, _ int64) chain.Target {
		if isLongInterval(parent) && isLongInterval(parent.Prev) {
			return chain.TargetOfBits(halvedDifficultyBits)
		}
		return chain.TargetOfBits(genesisBits)
	}}
}

// sampleBaselineRewards returns, for each of seedCount seeds, the whole network's reward in blockTimeCount block times.
func sampleBaselineRewards(rule difficulty.Config, blockTimeCount, seedCount int64) []float64 {
	network := SteadyNetwork{Config: DefaultConfig(), Schedules: []HashrateSchedule{{{Hashrate: 1}}}}
	network.Config.Difficulty.Value = rule
	endTime := units.Time(blockTimeCount) * network.Config.BlockTime

	var rewards []float64
	for seed := range seedCount {
		baseline := network.SimulateBaseline(seed, endTime, func(int64) bool { return false })
		rewards = append(rewards, baseline.ComputeReward(network.Schedules, units.Intervals{{Until: endTime}}))
	}
	return rewards
}

func TestBaselineMatchesClosedFormOfNonlinearRule(t *testing.T) {
	// The number of consecutive long intervals (0, 1 or more) is a Markov chain. These are its unnormalized stationary weights.
	fullDifficultyWeight := 1 + math.Exp(-1)
	halvedDifficultyWeight := math.Exp(-2) / (1 - math.Exp(-2))
	blocksPerBlockTime := (fullDifficultyWeight + halvedDifficultyWeight) / (fullDifficultyWeight + halvedDifficultyWeight/2)

	const blockTimeCount = 2000
	actual := stat.Mean(sampleBaselineRewards(longIntervalRule{}, blockTimeCount, 10), nil)
	testenv.AssertNear(t, "mean reward", actual, blocksPerBlockTime*blockTimeCount, 0.005*blockTimeCount)
}

func TestBaselineHasLessSamplingErrorThanRun(t *testing.T) {
	const blockTimeCount = 900
	poissonDeviation := math.Sqrt(blockTimeCount)
	for _, kind := range new(config.Choice[difficulty.Config]).Kinds() {
		rewards := sampleBaselineRewards(config.NewChoice[difficulty.Config](kind.Name).Value, blockTimeCount, 10)
		testenv.AssertNear(t, fmt.Sprint("standard deviation under ", kind.Name), stat.StdDev(rewards, nil), 0, poissonDeviation/3)
	}
}

func TestBaselineExtrapolatesEquilibrium(t *testing.T) {
	const blockTimeCount = 1e9 // too many to simulate
	actual := sampleBaselineRewards(config.NewChoice[difficulty.Config]("bitcoin").Value, blockTimeCount, 1)[0]
	testenv.AssertNear(t, "reward", actual, blockTimeCount, 0.005*blockTimeCount)
}
