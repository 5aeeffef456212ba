package defense

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// minEpisodeRoundCount is the number of rounds that one transition needs.
const minEpisodeRoundCount = 2

// recordedEpisode is an undefended run in the form that training replays.
type recordedEpisode struct {
	// config is the defense of the run's scenario.
	config              defenseagent.Config
	rounds              []*defenseagent.Round
	retrospectiveReward *defenseagent.RetrospectiveReward
	// firstAttackRoundIndex is the index of the first round that ends at or after the start of the attack, or len(rounds) if none does.
	firstAttackRoundIndex int
	// isAttackBlock contains the ground truth for each block, indexed by height - 1. Only validation reads it.
	isAttackBlock []bool
}

// recordEpisode samples the attack and the seed of the run with runIndex, and runs it without a defense.
func (t Training) recordEpisode(ctx context.Context, runIndex int) (*recordedEpisode, error) {
	random := keyed.New(t.Seed, "defense training").With(int64(runIndex)).Stream()
	attackOverrides := sampleAttackOverrides(random)
	seedOffset := int64(random.Uint64() >> 16) // 48 bits, so that the seed stays below a scenario's limit of 2^53

	runScenario, err := resolveTestbed(minTrainingSeed+seedOffset, append(attackOverrides, t.Overrides...))
	if err != nil {
		return nil, err
	}
	if runScenario.Defense.Controller.Kind != defenseagent.ControllerStatic {
		return nil, errControllerOverride
	}
	if hasAdaptiveAdversary(runScenario) {
		return nil, errors.New("training replays recorded runs, so no adversary may be adaptive")
	}

	run, err := runUndefended(ctx, runScenario)
	if err != nil {
		return nil, err
	}
	return newRecordedEpisode(runScenario, run)
}

func newRecordedEpisode(runScenario *scenario.Scenario, run *testbedRun) (*recordedEpisode, error) {
	blocks := run.confirmations.Chain
	rounds := defenseagent.NewRecording(&runScenario.Defense, run.confirmations).Rounds
	if len(rounds) < minEpisodeRoundCount {
		return nil, fmt.Errorf("a run of %d blocks is too short for training, which needs at least %d defense rounds; increase duration",
			len(blocks), minEpisodeRoundCount)
	}

	attackStartTime := units.Never
	if attacker, ok := runScenario.Adversaries[scoredAdversaryName]; ok {
		attackStartTime = attacker.Value.Common().StartTime()
	}
	firstAttackRoundIndex := sort.Search(len(rounds), func(i int) bool {
		lastBlock := blocks[rounds[i].Height-1]
		return lastBlock.At >= attackStartTime
	})

	schedule := run.summary.BuildAttackSchedule()
	isAttackBlock := make([]bool, len(blocks))
	for i, block := range blocks {
		isAttackBlock[i] = run.chainScorer.GroundTruth.IsAttackBlock(schedule, block)
	}

	return &recordedEpisode{
		config:                runScenario.Defense,
		rounds:                rounds,
		retrospectiveReward:   defenseagent.NewRetrospectiveReward(&runScenario.Defense, rounds),
		firstAttackRoundIndex: firstAttackRoundIndex,
		isAttackBlock:         isAttackBlock,
	}, nil
}

// sampleAttackOverrides returns the overrides of a run from the paper's training mix (section 3.5). The last one is the adversary.
//
// The paper specifies neither the attacker's number of identities nor its start time. Here, half of the attackers have
// several identities, and a third start between day 5 and day 20.
func sampleAttackOverrides(random *keyed.Stream) []string {
	windowBlocks := sampleElement(random, []int{100, 144, 288})
	nodeCount := sampleElement(random, []int{64, 128, 256})
	shape, amplitude := sampleWaveform(random)

	var startTime units.Time
	if random.IntN(3) == 0 {
		startTime = units.Time(5+random.IntN(16)) * units.Day
	}

	hashrate := random.Between(0.15, 0.35)
	attackerNodeCount := sampleElement(random, []int{1, 1, 8, 38})

	adversaryYAML := fmt.Sprintf(
		"{kind: wave, shape: %s, amplitude: %.3f, hashrate: %.3f, nodes: %d, active: %d blocks, idle: %d blocks, from: %s}",
		shape, amplitude, hashrate, attackerNodeCount, windowBlocks, 2*windowBlocks, startTime)
	return []string{
		"network.topology.degree=4", // halves the cost of a run, and affects little except its stale rate
		fmt.Sprint("nodes=", nodeCount),
		fmt.Sprint("mining.difficulty.window=", windowBlocks),
		fmt.Sprint("defense.window=", windowBlocks),
		"adversaries.wave=" + adversaryYAML,
	}
}

// sampleWaveform returns one of the paper's four attack types, with the probabilities 40%, 30%, 20% and 10%.
func sampleWaveform(random *keyed.Stream) (shape string, amplitude float64) {
	quantile := random.Float()
	switch {
	case quantile < 0.4:
		return "square", 0.9
	case quantile < 0.7:
		return "square", random.Between(0.5, 1)
	case quantile < 0.9:
		return "jitter", 0.9
	default:
		return "square", 0.15
	}
}

// sampleElement returns a uniformly random element of values.
func sampleElement(random *keyed.Stream, values []int) int {
	return values[random.IntN(len(values))]
}
