package redteam

import (
	"math"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/portable"
	"github.com/wavetank/wavetank/miner/difficulty"
	"github.com/wavetank/wavetank/scenario"
)

const (
	// defaultWindowBlocks is searchSpace.windowBlocks under a difficulty rule without epochs.
	defaultWindowBlocks = 144
	// bitcoinWindowBlocks is the epoch length of the rules bitcoin and eda.
	bitcoinWindowBlocks = 2016
	// minPhasesPerRun limits the length of a wave's phase, so that a run contains several cycles.
	minPhasesPerRun = 4
)

// The bounds of a hopper's parameters.
const (
	minThresholdPermille = 100
	maxThresholdPermille = 3000
	minMeanWindowBlocks  = 2
	maxMeanWindowBlocks  = 1_000_000
)

// searchSpace contains the bounds of a search that depend on the scenario.
type searchSpace struct {
	// windowBlocks is the phase length that is most likely to resonate with the difficulty rule or the defense.
	windowBlocks int
	// maxPhaseBlocks is the maximum length of a wave's active or idle phase.
	maxPhaseBlocks int
	// maxNodeCount is 1 if the scenario has no defense, since more identities only help to evade one.
	maxNodeCount int
}

func newSearchSpace(baseScenario *scenario.Scenario) searchSpace {
	expectedBlockCount := int(baseScenario.ExpectedDuration() / baseScenario.Period)
	space := searchSpace{
		windowBlocks:   selectWindowBlocks(baseScenario),
		maxPhaseBlocks: max(expectedBlockCount/minPhasesPerRun, 2),
		maxNodeCount:   1,
	}
	if baseScenario.HasDefense() {
		space.maxNodeCount = max(baseScenario.Nodes/2, 1)
	}
	return space
}

// selectWindowBlocks returns the epoch length of the scenario's difficulty rule, or defaultWindowBlocks if it has no epochs.
func selectWindowBlocks(baseScenario *scenario.Scenario) int {
	rule := baseScenario.Mining.Difficulty
	if epochRule, ok := rule.Value.(*difficulty.Epoch); ok {
		return int(epochRule.Window)
	}
	if rule.Kind == "bitcoin" || rule.Kind == "eda" {
		return bitcoinWindowBlocks
	}
	return defaultWindowBlocks
}

// listStandardAttacks returns the well-known attacks that the first round starts from. A wave must align exactly with
// the epochs of a difficulty rule, which random sampling would not find. Under a defense, each attack is followed by a copy
// with the maximum number of nodes, and by one with fresh identities.
func (s searchSpace) listStandardAttacks() []attack {
	window := s.windowBlocks
	baseAttacks := []attack{
		{shape: squareShape, idleBlocks: window, thresholdPermille: 1000, amplitudePercent: 100},
		{shape: squareShape, idleBlocks: 2 * window, thresholdPermille: 1000, amplitudePercent: 100},
		{shape: squareShape, idleBlocks: window, thresholdPermille: 1000, amplitudePercent: 25},
		{shape: hopperShape, idleBlocks: window, thresholdPermille: 1000, amplitudePercent: 100},
		{shape: hopperShape, idleBlocks: window, thresholdPermille: 950, amplitudePercent: 100},
		{shape: hopperShape, idleBlocks: window, thresholdPermille: 1000, amplitudePercent: 25},
	}

	var attacks []attack
	for _, baseAttack := range baseAttacks {
		baseAttack.activeBlocks = window
		baseAttack.meanWindowBlocks = 3 * window
		baseAttack.nodeCount = 1
		attacks = append(attacks, s.clampAttack(baseAttack))

		if s.maxNodeCount > 1 {
			splitAttack := baseAttack
			splitAttack.nodeCount = s.maxNodeCount
			freshIdentityAttack := baseAttack
			freshIdentityAttack.hasFreshIdentities = true
			attacks = append(attacks, s.clampAttack(splitAttack), s.clampAttack(freshIdentityAttack))
		}
	}
	return attacks
}

// sampleAttack returns a random attack. Half of them are hoppers, since only a hopper reacts to the difficulty.
func (s searchSpace) sampleAttack(random *keyed.Stream) attack {
	hopperIndex := len(attackShapes) - 1
	shapeIndex := min(random.IntN(2*hopperIndex), hopperIndex)

	// The order of the fields is the order of the random draws.
	return s.clampAttack(attack{
		shape:              attackShapes[shapeIndex],
		activeBlocks:       sampleLogUniform(random, 2, s.maxPhaseBlocks),
		idleBlocks:         sampleLogUniform(random, 2, s.maxPhaseBlocks),
		thresholdPermille:  int(random.Between(850, 1100)),
		meanWindowBlocks:   sampleLogUniform(random, 10, 20*s.windowBlocks),
		amplitudePercent:   int(random.Between(5, 130)), // clamping turns about a quarter of these into 100
		nodeCount:          sampleLogUniform(random, 1, s.maxNodeCount),
		hasFreshIdentities: random.IntN(5) == 0,
	})
}

// mutateAttack returns an attack that differs from parent in about two parameters.
func (s searchSpace) mutateAttack(parent attack, random *keyed.Stream) attack {
	child := parent
	child.activeBlocks = mutateParameter(random, parent.activeBlocks, 0.4)
	child.idleBlocks = mutateParameter(random, parent.idleBlocks, 0.4)
	child.thresholdPermille = mutateParameter(random, parent.thresholdPermille, 0.025)
	child.meanWindowBlocks = mutateParameter(random, parent.meanWindowBlocks, 0.8)
	child.amplitudePercent = mutateParameter(random, parent.amplitudePercent, 0.35)
	child.nodeCount = mutateParameter(random, parent.nodeCount, 0.8)

	if random.IntN(10) == 0 {
		child.hasFreshIdentities = !parent.hasFreshIdentities
	}
	if random.IntN(10) == 0 {
		child.shape = attackShapes[random.IntN(len(attackShapes))]
	}
	return s.clampAttack(child)
}

// clampAttack returns a with each parameter limited to its bounds.
func (s searchSpace) clampAttack(a attack) attack {
	a.activeBlocks = clampInt(a.activeBlocks, 1, s.maxPhaseBlocks)
	a.idleBlocks = clampInt(a.idleBlocks, 1, s.maxPhaseBlocks)
	a.thresholdPermille = clampInt(a.thresholdPermille, minThresholdPermille, maxThresholdPermille)
	a.meanWindowBlocks = clampInt(a.meanWindowBlocks, minMeanWindowBlocks, maxMeanWindowBlocks)
	a.amplitudePercent = clampInt(a.amplitudePercent, 1, 100)
	a.nodeCount = clampInt(a.nodeCount, 1, s.maxNodeCount)
	a.hasFreshIdentities = a.hasFreshIdentities && s.maxNodeCount > 1
	return a
}

// sampleLogUniform returns a value from low to high whose logarithm is uniformly distributed, rounded to an integer.
func sampleLogUniform(random *keyed.Stream, low, high int) int {
	logValue := random.Between(portable.Log(float64(low)), portable.Log(float64(high)))
	return int(math.Round(portable.Exp(logValue)))
}

// mutateParameter multiplies value by a lognormal factor with probability 2/5, and otherwise returns it unchanged.
// sigma is the standard deviation of the factor's logarithm.
func mutateParameter(random *keyed.Stream, value int, sigma float64) int {
	if random.IntN(5) >= 2 {
		return value
	}
	factor := portable.Exp(float64(sigma * random.Normal()))
	return int(math.Round(float64(value) * factor))
}

func clampInt(value, low, high int) int {
	return min(max(value, low), high)
}
