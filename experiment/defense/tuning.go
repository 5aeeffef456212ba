package defense

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/units"
)

const (
	// maxFPRUnderAttack is the limit on a candidate's mean FPR in a case with an attack. It is the paper's own rate.
	maxFPRUnderAttack = 0.038
	// maxFPRWithoutAttack is the limit in a case without an attack. It is not from the paper.
	maxFPRWithoutAttack = 0.005
	// excessFPRWeight is the cost of an FPR above its limit. It is so large that the limits take precedence over profit.
	excessFPRWeight = 1e9
)

// The grid of static settings that tuning searches.
var (
	candidateThetas         = []float64{0.3, 0.4, 0.5, 0.55, 0.6, 0.65, 0.7, 0.8, 0.9}
	candidateAlphas         = []float64{0.01, 0.05, 0.1}
	candidateCooldownRounds = []int{1, 2, 3}
)

// candidateGainsByController lists the gains that each baseline controller is tried with. With its smallest gain, a controller
// is nearly static, so tuning cannot make it much worse than the best static setting.
var candidateGainsByController = map[string][]float64{
	defenseagent.ControllerPID:        {0.3, 1, 3, 10},
	defenseagent.ControllerEWMA:       {0.3, 1, 3, 10, 30},
	defenseagent.ControllerThompson:   {0.01, 0.025, 0.05, 0.1},
	defenseagent.ControllerBandit:     {0, 0.001, 0.003, 0.01, 0.03},
	defenseagent.ControllerSupervised: {0.02, 0.05, 0.1, 0.2, 0.3},
}

// candidateTargetFPRs lists the target rates that pid is tried with, for each of its gains.
var candidateTargetFPRs = []units.Share{0.01, 0.025, 0.05}

// TuningResult describes the tuning of an [Evaluation]. The selected settings are in [Report.Controllers].
type TuningResult struct {
	SeedCount int `json:"seeds"`
	// Headroom contains one entry for each tuning case that has an attack.
	Headroom []Headroom `json:"headroom"`
}

// Headroom compares, in one case on the tuning seeds, the best static setting with the oracle: the static setting that is best
// for that case alone. The difference in profit is what a controller could gain by identifying the attack.
type Headroom struct {
	Case string `json:"case"`
	// ProfitPercent is the adversary's mean profit under the best static setting.
	ProfitPercent float64 `json:"profit_pct"`
	// OracleProfitPercent is the adversary's mean profit under OracleParams.
	OracleProfitPercent float64       `json:"hindsight_profit_pct"`
	OracleParams        InitialParams `json:"hindsight"`
}

// tuner contains the runs that candidate settings are scored on.
type tuner struct {
	pool      parallel.Pool
	cases     []Case
	seedCount int
	// seededCases is ordered by case and then by seed.
	seededCases []*evaluationCase
}

// caseScore is the result of one candidate in one case.
type caseScore struct {
	// profitPercent is the adversary's mean profit, or 0 if it is undefined, as in a case without an attack.
	profitPercent float64
	// excessFPR is the amount by which the mean FPR exceeds its limit, or 0.
	excessFPR float64
}

// scoreTable contains the scores of a list of candidates, indexed by candidate and then by case.
type scoreTable [][]caseScore

// tuneControllers searches a grid for the best static setting, and then searches for the best gain of each baseline controller
// that starts from it. It stores the selected settings in controllers.
func (e *Evaluation) tuneControllers(ctx context.Context, controllers []ControllerConfig) (*TuningResult, error) {
	t, err := newTuner(ctx, e.Pool, e.TuningSeedCount, e.Overrides)
	if err != nil {
		return nil, fmt.Errorf("tuning: %w", err)
	}

	staticCandidates := listStaticCandidates()
	staticScores, err := t.scoreCandidates(ctx, staticCandidates)
	if err != nil {
		return nil, err
	}
	bestStaticIndex := staticScores.findBestCandidate(0, len(t.cases))

	for i, controllerConfig := range controllers {
		if controllerConfig.InitialParams != nil {
			controllerConfig.InitialParams = staticCandidates[bestStaticIndex].InitialParams
		}
		controllers[i], err = t.tuneGain(ctx, controllerConfig)
		if err != nil {
			return nil, err
		}
	}

	return &TuningResult{SeedCount: t.seedCount, Headroom: t.computeHeadroom(staticCandidates, staticScores, bestStaticIndex)}, nil
}

// newTuner prepares each tuning case, with overrides applied, on seedCount tuning seeds.
func newTuner(ctx context.Context, pool parallel.Pool, seedCount int, overrides []string) (*tuner, error) {
	cases := listTuningCases()
	prepareCase := func(ctx context.Context, jobIndex int) (*evaluationCase, error) {
		attackCase := cases[jobIndex/seedCount]
		seed := firstTuningSeed + int64(jobIndex%seedCount)
		return newEvaluationCase(ctx, seed, slices.Concat(attackCase.Overrides, overrides))
	}

	seededCases, err := parallel.Collect(ctx, pool, len(cases)*seedCount, prepareCase)
	if err != nil {
		return nil, err
	}
	return &tuner{pool: pool, cases: cases, seedCount: seedCount, seededCases: seededCases}, nil
}

// tuneGain returns controllerConfig with its best gain and, for pid, its best target FPR.
// It returns a controller that has no gain unchanged.
func (t *tuner) tuneGain(ctx context.Context, controllerConfig ControllerConfig) (ControllerConfig, error) {
	candidates := listGainCandidates(controllerConfig)
	if len(candidates) == 0 {
		return controllerConfig, nil
	}

	scores, err := t.scoreCandidates(ctx, candidates)
	if err != nil {
		return ControllerConfig{}, err
	}
	return candidates[scores.findBestCandidate(0, len(t.cases))], nil
}

// scoreCandidates evaluates candidates in every tuning case on every tuning seed.
func (t *tuner) scoreCandidates(ctx context.Context, candidates []ControllerConfig) (scoreTable, error) {
	runJob := func(ctx context.Context, jobIndex int) ([]runOutcome, error) {
		return t.seededCases[jobIndex].evaluateControllers(ctx, candidates)
	}
	outcomesByJob, err := parallel.Collect(ctx, t.pool, len(t.seededCases), runJob)
	if err != nil {
		return nil, err
	}

	scores := make(scoreTable, len(candidates))
	for caseOutcomes := range slices.Chunk(outcomesByJob, t.seedCount) {
		for candidateIndex := range candidates {
			scores[candidateIndex] = append(scores[candidateIndex], scoreCandidateOnCase(caseOutcomes, candidateIndex))
		}
	}
	return scores, nil
}

// computeHeadroom returns [TuningResult.Headroom], given the scores of the static candidates and the index of the best one.
func (t *tuner) computeHeadroom(candidates []ControllerConfig, scores scoreTable, bestStaticIndex int) []Headroom {
	var headroom []Headroom
	for caseIndex, attackCase := range t.cases {
		oracleIndex := scores.findBestCandidate(caseIndex, caseIndex+1)
		oracleProfitPercent := scores[oracleIndex][caseIndex].profitPercent
		if oracleProfitPercent == 0 {
			continue // the case has no attack
		}

		headroom = append(headroom, Headroom{
			Case:                attackCase.Name,
			ProfitPercent:       scores[bestStaticIndex][caseIndex].profitPercent,
			OracleProfitPercent: oracleProfitPercent,
			OracleParams:        *candidates[oracleIndex].InitialParams,
		})
	}
	return headroom
}

func scoreCandidateOnCase(outcomes outcomeTable, candidateIndex int) caseScore {
	meanProfitPercent := outcomes.estimateMean(candidateIndex, getProfitPercent).Mean
	meanFPR := outcomes.estimateMean(candidateIndex, getFPR).Mean

	var score caseScore
	maxFPR := maxFPRWithoutAttack
	if meanProfitPercent != nil {
		score.profitPercent = *meanProfitPercent
		maxFPR = maxFPRUnderAttack
	}
	if meanFPR != nil {
		score.excessFPR = max(*meanFPR-maxFPR, 0)
	}
	return score
}

// findBestCandidate returns the index of the candidate under which the adversary's total profit in the cases
// [startCaseIndex, endCaseIndex) is lowest, among those that stay within the FPR limits there or exceed them least.
// A tie selects the lowest index.
func (s scoreTable) findBestCandidate(startCaseIndex, endCaseIndex int) int {
	bestIndex := 0
	minCost := math.Inf(1)

	for candidateIndex, caseScores := range s {
		cost := 0.0
		for _, score := range caseScores[startCaseIndex:endCaseIndex] {
			cost += score.profitPercent + float64(excessFPRWeight*score.excessFPR)
		}
		if cost < minCost {
			bestIndex = candidateIndex
			minCost = cost
		}
	}
	return bestIndex
}

// listStaticCandidates returns a static controller for each point of the grid.
func listStaticCandidates() []ControllerConfig {
	var candidates []ControllerConfig
	for _, theta := range candidateThetas {
		for _, alpha := range candidateAlphas {
			for _, cooldownRounds := range candidateCooldownRounds {
				params := &InitialParams{Theta: theta, Alpha: alpha, CooldownRounds: cooldownRounds}
				candidates = append(candidates, ControllerConfig{Controller: defenseagent.ControllerStatic, InitialParams: params})
			}
		}
	}
	return candidates
}

// listGainCandidates returns a copy of controllerConfig for each of its candidate gains and, for pid, each target FPR.
// It returns nil unless controllerConfig is a baseline controller.
func listGainCandidates(controllerConfig ControllerConfig) []ControllerConfig {
	var candidates []ControllerConfig
	for _, gain := range candidateGainsByController[controllerConfig.Controller] {
		candidate := controllerConfig
		candidate.Gain = new(gain)
		if candidate.Controller != defenseagent.ControllerPID {
			candidates = append(candidates, candidate)
			continue
		}

		for _, targetFPR := range candidateTargetFPRs {
			candidate.TargetFPR = new(targetFPR)
			candidates = append(candidates, candidate)
		}
	}
	return candidates
}
