package redteam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/experiment/stats"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const (
	maxRoundCount = 1000
	// minSeedCount is the number of values that a confidence interval needs.
	minSeedCount = 2
	maxSeedCount = 100_000

	// defaultAttackerName is the name of the adversary that is added to a scenario without a mining adversary.
	defaultAttackerName = "attacker"
	resultFileName      = trace.RedteamResultFile
)

// Search configures a search for the wave or hopper with the highest profit against a scenario's difficulty rule and defense.
type Search struct {
	// Source and Overrides define the scenario. Its expectations are dropped.
	Source    *scenario.Source
	Overrides []string
	// Attacker is the name of the mining adversary to replace. It may be empty if the scenario has at most one.
	Attacker string
	// Hashrate is the attacker's share of the total hashrate. Zero keeps that of the replaced adversary, or is 30% if there is none.
	Hashrate units.Share
	// MinDuty is the minimum mean duty of an attack. Without a minimum, the attack with the highest profit per hash
	// would mine only the block with the lowest difficulty.
	MinDuty units.Share
	// RoundCount is the number of rounds of successive halving.
	RoundCount int
	// SeedCount is the number of seeds of the confirmation.
	SeedCount int
	// Pool executes the runs in parallel. Its progress counts the runs of the whole search.
	Pool parallel.Pool
}

// Result describes the best attack that a search found. Its estimates are from the confirmation.
type Result struct {
	// FormatVersion is that of the stored scenario.
	FormatVersion int `json:"format_version"`
	// Attacker is the name of the adversary.
	Attacker string `json:"attacker"`
	// Attack contains the adversary's keys, in YAML flow style.
	Attack string `json:"attack"`
	// ProfitPercent and AdvantagePercent are the attacker's gains per hash during its attack, after and before penalties.
	ProfitPercent    stats.Estimate `json:"profit_pct"`
	AdvantagePercent stats.Estimate `json:"advantage_pct"`
	// RevenueRatePercent compares its reward per day during the attack with steady honest mining.
	RevenueRatePercent stats.Estimate `json:"revenue_rate_pct"`
	// Duty is the share of its available hashes that the attacker spent.
	Duty stats.Estimate `json:"duty"`
	// IsProfitable is true if the whole confidence interval of ProfitPercent is above zero.
	IsProfitable bool `json:"pays"`
	// FirstSeed is the first seed of the confirmation.
	FirstSeed int64 `json:"first_seed"`
	// AttackCount is the number of distinct attacks that were tried.
	AttackCount int `json:"attacks_tried"`
	// RunCount is the number of runs, including those of the confirmation.
	RunCount int `json:"runs"`
	// TopCandidates contains the candidates of the last stage of the last round, best first.
	TopCandidates []TopCandidate `json:"finalists"`
	// Scenario is the scenario with the attack, on FirstSeed.
	Scenario *scenario.Scenario `json:"-"`
}

// TopCandidate is an attack that reached the last stage of a search.
type TopCandidate struct {
	Attack string `json:"attack"`
	// ScorePercent is its mean score in the search, which is biased upward. It is nil if the score was undefined in a run,
	// or if the mean duty was below [Search.MinDuty].
	ScorePercent *float64 `json:"score_pct"`
}

// Validate returns the error that would prevent the search from starting, or nil.
func (s Search) Validate() error {
	_, err := s.newSearcher()
	return err
}

// Run executes the search and the confirmation.
func (s Search) Run(ctx context.Context) (*Result, error) {
	searcher, err := s.newSearcher()
	if err != nil {
		return nil, err
	}

	topCandidates, err := searcher.findTopCandidates(ctx)
	if err != nil {
		return nil, err
	}
	return searcher.confirmWinner(ctx, topCandidates)
}

// RunAndSave calls [Search.Run], and writes the winning scenario and the result to outputDirectory, which must be empty or absent.
// If the search fails or is canceled, outputDirectory is left empty.
func (s Search) RunAndSave(ctx context.Context, outputDirectory string) (*Result, error) {
	// This also creates an empty result file, which reserves the directory during the search.
	if err := trace.CreateEmptyDirectory(outputDirectory, resultFileName); err != nil {
		return nil, err
	}
	resultPath := filepath.Join(outputDirectory, resultFileName)

	result, err := s.Run(ctx)
	if err != nil {
		removeErr := os.Remove(resultPath)
		return nil, errors.Join(err, removeErr)
	}

	scenarioErr := result.Scenario.Save(outputDirectory)
	resultErr := trace.WriteJSON(resultPath, result)
	return result, errors.Join(scenarioErr, resultErr)
}

// newSearcher validates s, and returns the initial state of its search.
func (s Search) newSearcher() (*searcher, error) {
	baseScenario, err := s.Source.Resolve(s.Overrides...)
	if err != nil {
		return nil, err
	}
	if err := s.validateOptions(baseScenario); err != nil {
		return nil, err
	}

	attackerName, replacedKeys, err := selectAttacker(baseScenario, s.Attacker)
	if err != nil {
		return nil, err
	}

	state := &searcher{
		config:       s,
		attackerName: attackerName,
		fixedKeys:    formatFixedKeys(s.Hashrate, replacedKeys),
		space:        newSearchSpace(baseScenario),
		baseSeed:     baseScenario.Seed,
		triedAttacks: map[string]bool{},
	}

	// The attack with the most nodes is the most likely to conflict with the scenario, so resolve it before any run starts.
	largestAttack := attack{
		shape:             hopperShape,
		thresholdPermille: 1000,
		meanWindowBlocks:  2,
		amplitudePercent:  100,
		nodeCount:         state.space.maxNodeCount,
	}
	if _, err := state.resolveScenario(largestAttack, state.baseSeed+confirmationSeedOffset); err != nil {
		return nil, err
	}
	return state, nil
}

func (s Search) validateOptions(baseScenario *scenario.Scenario) error {
	switch {
	case !baseScenario.HasMining():
		return errors.New("redteam searches for mining attacks, but no node mines under consensus pbft; " +
			"use `wavetank stress` to search for PBFT faults")
	case s.RoundCount < 1 || s.RoundCount > maxRoundCount:
		return fmt.Errorf("--rounds must be from 1 to %d, not %d", maxRoundCount, s.RoundCount)
	case s.SeedCount < minSeedCount || s.SeedCount > maxSeedCount:
		return fmt.Errorf("--seeds must be from %d to %d, not %d", minSeedCount, maxSeedCount, s.SeedCount)
	}
	return nil
}

// selectAttacker returns the name and the keys of the mining adversary to replace. requestedName is [Search.Attacker].
// For a scenario without a mining adversary, it returns a new name and the default keys.
func selectAttacker(baseScenario *scenario.Scenario, requestedName string) (name string, keys adversary.Mining, err error) {
	minerNames := slices.DeleteFunc(baseScenario.AdversaryNames(), func(adversaryName string) bool {
		_, isMiner := baseScenario.Adversaries[adversaryName].Value.(adversary.Miner)
		return !isMiner
	})

	switch {
	case requestedName == "" && len(minerNames) == 0:
		return selectUnusedName(baseScenario), adversary.DefaultMining(), nil
	case requestedName == "" && len(minerNames) == 1:
		name = minerNames[0]
	case slices.Contains(minerNames, requestedName):
		name = requestedName
	case len(minerNames) == 0:
		return "", keys, fmt.Errorf("--attacker %s: the scenario has no mining adversary; omit the flag to add one", requestedName)
	default:
		return "", keys, fmt.Errorf("specify the adversary to replace with --attacker; the mining adversaries are %q", minerNames)
	}
	return name, *getMiningKeys(baseScenario, name), nil
}

// selectUnusedName returns defaultAttackerName, with a numeric suffix if a voting adversary of baseScenario has that name.
func selectUnusedName(baseScenario *scenario.Scenario) string {
	name := defaultAttackerName
	for suffix := 2; slices.Contains(baseScenario.AdversaryNames(), name); suffix++ {
		name = fmt.Sprint(defaultAttackerName, suffix)
	}
	return name
}

// getMiningKeys returns the keys of the adversary adversaryName, which must be a mining adversary.
func getMiningKeys(runScenario *scenario.Scenario, adversaryName string) *adversary.Mining {
	return runScenario.Adversaries[adversaryName].Value.(adversary.Miner).Holds()
}

// formatFixedKeys returns the attacker's keys that the search does not vary, in YAML flow style: the hashrate and the attack interval.
// They are those of replacedKeys, except that a nonzero hashrate takes precedence.
func formatFixedKeys(hashrate units.Share, replacedKeys adversary.Mining) string {
	hashrateKey := fmt.Sprint("hashrate: ", cmp.Or(hashrate, replacedKeys.Hashrate))
	return strings.Join(append([]string{hashrateKey}, replacedKeys.FormatSchedule()...), ", ")
}
