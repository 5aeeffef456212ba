package redteam

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/experiment/stats"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// The offsets from the scenario's seed to the first seeds of the search and of the confirmation. They keep these two
// ranges far from each other, and from the seeds of a sweep of the same scenario.
const (
	searchSeedOffset       = 1_000_000
	confirmationSeedOffset = 2_000_000
)

// halvingStage is one stage of successive halving: the best candidateCount candidates run on seedCount more seeds each.
type halvingStage struct {
	candidateCount, seedCount int
}

// halvingStages lists the stages of one round.
var halvingStages = []halvingStage{
	{candidateCount: 40, seedCount: 2},
	{candidateCount: 10, seedCount: 5},
	{candidateCount: 4, seedCount: 10},
}

// searcher is the state of a running search.
type searcher struct {
	config       Search
	attackerName string
	// fixedKeys contains the attacker's keys that the search does not vary, in YAML flow style.
	fixedKeys string
	space     searchSpace
	// baseSeed is the scenario's seed.
	baseSeed int64
	// triedAttacks contains the YAML of each attack that has been a candidate in any round.
	triedAttacks      map[string]bool
	completedRunCount int
}

// candidate is an attack with its results in the current round.
type candidate struct {
	attack                  attack
	scoreSample, dutySample stats.Sample
}

// computeMeanScore returns the candidate's mean score. It returns negative infinity if the score was undefined in a run,
// or if the mean duty is below the minimum.
func (s *searcher) computeMeanScore(c *candidate) float64 {
	score := c.scoreSample.Estimate()
	duty := c.dutySample.Estimate()

	// A run that has a score also has a duty, so duty.Mean is not nil if score.Mean is not.
	if score.UndefinedCount == 0 && score.Mean != nil && *duty.Mean >= float64(s.config.MinDuty) {
		return *score.Mean
	}
	return math.Inf(-1)
}

// findTopCandidates runs all rounds, and returns the candidates of the last stage, best first. No two stages share a seed.
func (s *searcher) findTopCandidates(ctx context.Context) ([]*candidate, error) {
	random := keyed.New(s.baseSeed, "redteam").Stream()
	nextSeed := s.baseSeed + searchSeedOffset

	var candidates []*candidate
	for range s.config.RoundCount {
		candidates = s.generateCandidates(candidates, random)

		for _, stage := range halvingStages {
			candidates = candidates[:min(len(candidates), stage.candidateCount)]
			if err := s.rankCandidates(ctx, candidates, nextSeed, stage.seedCount); err != nil {
				return nil, err
			}
			nextSeed += int64(stage.seedCount)
		}
	}

	if math.IsInf(s.computeMeanScore(candidates[0]), -1) {
		return nil, fmt.Errorf("no attack that was tried both spends %s of its hashes and mines a block of the best chain; "+
			"decrease --min-duty, or increase duration", s.config.MinDuty)
	}
	return candidates, nil
}

// generateCandidates returns the distinct candidates of a new round. The first round, which has no parents, consists of
// the standard attacks and random ones. A later round consists of parents, which are the top candidates of the previous round,
// mutations of them, and random attacks. A parent's earlier results are discarded, because its selection biased them upward.
func (s *searcher) generateCandidates(parents []*candidate, random *keyed.Stream) []*candidate {
	var candidates []*candidate
	isCandidate := map[string]bool{}
	addCandidate := func(newAttack attack) {
		attackYAML := newAttack.formatYAML(s.fixedKeys)
		if isCandidate[attackYAML] {
			return
		}
		isCandidate[attackYAML] = true
		s.triedAttacks[attackYAML] = true
		candidates = append(candidates, &candidate{attack: newAttack})
	}

	for _, parent := range parents {
		addCandidate(parent.attack)
	}
	if len(parents) == 0 {
		for _, standardAttack := range s.space.listStandardAttacks() {
			addCandidate(standardAttack)
		}
	}

	for len(candidates) < halvingStages[0].candidateCount {
		addCandidate(s.sampleNextAttack(parents, random))
	}
	return candidates
}

// sampleNextAttack returns a mutation of a random parent with probability 3/4, and otherwise, or if there are no parents, a random attack.
func (s *searcher) sampleNextAttack(parents []*candidate, random *keyed.Stream) attack {
	if len(parents) == 0 {
		return s.space.sampleAttack(random)
	}

	shouldMutate := random.IntN(4) > 0
	if !shouldMutate {
		return s.space.sampleAttack(random)
	}
	parent := parents[random.IntN(len(parents))]
	return s.space.mutateAttack(parent.attack, random)
}

// rankCandidates runs each of candidates on seedCount seeds from firstSeed, and then sorts candidates by mean score, best first.
func (s *searcher) rankCandidates(ctx context.Context, candidates []*candidate, firstSeed int64, seedCount int) error {
	attacks := make([]attack, len(candidates))
	for i, c := range candidates {
		attacks[i] = c.attack
	}

	err := s.runAttacks(ctx, attacks, firstSeed, seedCount, func(attackIndex int, outcome attackOutcome) {
		candidates[attackIndex].scoreSample.Add(outcome.score)
		candidates[attackIndex].dutySample.Add(outcome.duty)
	})
	if err != nil {
		return err
	}

	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(s.computeMeanScore(b), s.computeMeanScore(a)) })
	return nil
}

// confirmWinner measures the first of topCandidates on the confirmation seeds, and returns the result of the search.
func (s *searcher) confirmWinner(ctx context.Context, topCandidates []*candidate) (*Result, error) {
	winner := topCandidates[0].attack
	firstSeed := s.baseSeed + confirmationSeedOffset

	var profitSample, advantageSample, revenueRateSample stats.RatioSample
	var dutySample stats.Sample
	err := s.runAttacks(ctx, []attack{winner}, firstSeed, s.config.SeedCount, func(_ int, outcome attackOutcome) {
		totals := outcome.totals
		profitSample.Add(stats.NewGainPercent(*totals.NetReward, *totals.Hashes, *totals.HonestNetReward, *totals.HonestHashes))
		advantageSample.Add(stats.NewGainPercent(*totals.Reward, *totals.Hashes, *totals.HonestReward, *totals.HonestHashes))
		revenueRateSample.Add(newRevenueRate(totals))
		dutySample.Add(outcome.duty)
	})
	if err != nil {
		return nil, err
	}

	winningScenario, err := s.resolveScenario(winner, firstSeed)
	if err != nil {
		return nil, err
	}

	profit := profitSample.Estimate()
	result := &Result{
		FormatVersion:      trace.FormatVersion,
		Attacker:           s.attackerName,
		Attack:             winner.formatYAML(s.fixedKeys),
		ProfitPercent:      profit,
		AdvantagePercent:   advantageSample.Estimate(),
		RevenueRatePercent: revenueRateSample.Estimate(),
		Duty:               dutySample.Estimate(),
		IsProfitable:       profit.Excludes(0) && *profit.Mean > 0,
		FirstSeed:          firstSeed,
		AttackCount:        len(s.triedAttacks),
		RunCount:           s.completedRunCount,
		Scenario:           winningScenario,
	}
	for _, c := range topCandidates {
		result.TopCandidates = append(result.TopCandidates, TopCandidate{
			Attack:       c.attack.formatYAML(s.fixedKeys),
			ScorePercent: trace.FiniteOrNil(s.computeMeanScore(c)),
		})
	}
	return result, nil
}

// newRevenueRate returns the revenue rate of a run with totals, or nil if it is undefined.
func newRevenueRate(totals analysis.RevenueTotals) *stats.Ratio {
	if totals.SteadyReward == nil {
		return nil
	}
	return stats.NewGainPercent(*totals.NetReward, *totals.SteadyReward, 1, 1)
}

// runAttacks runs each of attacks on seedCount seeds from firstSeed, in parallel. It calls onOutcome for one run at a time,
// ordered by attack and then by seed.
func (s *searcher) runAttacks(
	ctx context.Context, attacks []attack, firstSeed int64, seedCount int, onOutcome func(attackIndex int, outcome attackOutcome),
) error {
	runJob := func(ctx context.Context, jobIndex int) (attackOutcome, error) {
		seed := firstSeed + int64(jobIndex%seedCount)
		runScenario, err := s.resolveScenario(attacks[jobIndex/seedCount], seed)
		if err != nil {
			return attackOutcome{}, err
		}
		return measureAttack(ctx, runScenario, s.attackerName)
	}
	collectResult := func(jobIndex int, outcome attackOutcome) error {
		onOutcome(jobIndex/seedCount, outcome)
		s.completedRunCount++
		if s.config.Pool.OnProgress != nil {
			s.config.Pool.OnProgress(s.completedRunCount, s.countPlannedRuns())
		}
		return nil
	}

	// The pool has no OnProgress, because it would count only the runs of this call.
	pool := parallel.Pool{WorkerCount: s.config.Pool.WorkerCount}
	return parallel.Stream(ctx, pool, len(attacks)*seedCount, runJob, collectResult)
}

// countPlannedRuns returns the number of runs in all rounds and in the confirmation.
func (s *searcher) countPlannedRuns() int {
	runsPerRound := 0
	for _, stage := range halvingStages {
		runsPerRound += stage.candidateCount * stage.seedCount
	}
	return s.config.RoundCount*runsPerRound + s.config.SeedCount
}

// resolveScenario returns the scenario on seed, with newAttack as the attacker and without expectations.
func (s *searcher) resolveScenario(newAttack attack, seed int64) (*scenario.Scenario, error) {
	attackYAML := newAttack.formatYAML(s.fixedKeys)
	attackOverrides := []string{"expect=null", "adversaries." + s.attackerName + "=" + attackYAML, fmt.Sprint("seed=", seed)}

	runScenario, err := s.config.Source.Resolve(slices.Concat(s.config.Overrides, attackOverrides)...)
	if err != nil {
		return nil, fmt.Errorf("%w\non seed %d, with the attack %s", err, seed, attackYAML)
	}
	return runScenario, nil
}
