package trustagent

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// noisyValidatorCount is the committee size of generateNoisyRounds.
const noisyValidatorCount = 20

var verdictByLetter = map[rune]string{'a': trace.Accept, 'r': trace.Reject, '-': trace.Absent}

// buildHistory returns a history with one round per second. Each string is a round, with a key of verdictByLetter for each validator.
// The proposer rotates, and a round is accepted if more than two thirds of the validators accept.
func buildHistory(rounds ...string) *History {
	validatorCount := len(rounds[0])
	history := &History{Validators: units.ListFirstNodes(validatorCount)}
	for i, verdicts := range rounds {
		round := &trace.Round{
			At:          units.Time(i+1) * units.Second,
			Round:       int64(i + 1),
			Proposer:    units.Node(i % validatorCount),
			Decision:    trace.Reject,
			AcceptCount: int64(strings.Count(verdicts, "a")),
			RejectCount: int64(strings.Count(verdicts, "r")),
		}
		if 3*int(round.AcceptCount) > 2*validatorCount {
			round.Decision = trace.Accept
		}
		history.Observe(round)

		for node, letter := range verdicts {
			history.Observe(&trace.Vote{
				Round: round.Round, Node: units.Node(node), Verdict: verdictByLetter[letter], Latency: 50, CPUTime: 20, MemoryBytes: 900,
			})
		}
	}
	return history
}

func buildRepeatedHistory(repeatCount int, rounds ...string) *History {
	return buildHistory(slices.Repeat(rounds, repeatCount)...)
}

// generateNoisyRounds returns rounds for buildHistory in which each validator rejects with probability 0.1.
// The first colluderCount validators reject together, and the others independently.
func generateNoisyRounds(seed int64, roundCount, colluderCount int) []string {
	const rejectProbability = 0.1

	random := keyed.New(seed, "noisy").Stream()
	var rounds []string
	for range roundCount {
		verdicts := []byte(strings.Repeat("a", noisyValidatorCount))
		colludersReject := random.Float() < rejectProbability
		for i := range verdicts {
			rejects := random.Float() < rejectProbability
			if i < colluderCount {
				rejects = colludersReject
			}
			if rejects {
				verdicts[i] = 'r'
			}
		}
		rounds = append(rounds, string(verdicts))
	}
	return rounds
}

// newNoDecayConfig returns a configuration of model whose half-life is so long that the decay is negligible.
func newNoDecayConfig(model string) Config {
	c := DefaultConfig()
	c.SelectModel(model)
	c.HalfLifeRounds = 1e9
	return c
}

// computeAllScores replays history to a new agent, and returns all rows that the agent emits.
func computeAllScores(t *testing.T, history *History, c Config) []*trace.TrustScore {
	t.Helper()
	agent, err := New(c, history.Validators, 1)
	if err != nil {
		t.Fatal(err)
	}

	var scores []*trace.TrustScore
	appendScore := func(row trace.Row) { scores = append(scores, row.(*trace.TrustScore)) }
	if err := history.Replay(agent, appendScore); err != nil {
		t.Fatal(err)
	}
	return scores
}

// computeFinalScores is like computeAllScores, but returns only the rows of the last round, by validator index.
func computeFinalScores(t *testing.T, history *History, c Config) []*trace.TrustScore {
	t.Helper()
	scores := computeAllScores(t, history, c)
	return scores[len(scores)-len(history.Validators):]
}

func TestScoresMatchManualCalculation(t *testing.T) {
	// n3 opposes the three others in all 120 rounds, and its own 30 proposals are the only rejected ones.
	history := buildRepeatedHistory(30, "aaar", "aaar", "aaar", "rrra")

	scores := computeFinalScores(t, history, newNoDecayConfig(ModelFormula))
	honest, byzantine := scores[0], scores[3]
	testenv.AssertNear(t, "honest correct rate", honest.CorrectRate, (120*0.75+5)/130, 1e-4)
	testenv.AssertNear(t, "honest score", honest.Score, 100*(honest.CorrectRate+0.8+2.5)/4.3, 1e-4)
	testenv.AssertNear(t, "Byzantine fault rate", byzantine.FaultRate, 120*0.75/130, 1e-4)
	testenv.AssertNear(t, "Byzantine proposer score", byzantine.ProposerScore, 1-2*(1-6.0/900)*30/32, 1e-4)
	byzantineSum := 5.0/130 - 1.2*byzantine.FaultRate + 0.8*byzantine.ProposerScore
	testenv.AssertNear(t, "Byzantine score", byzantine.Score, 100*(byzantineSum+2.5)/4.3, 1e-2)
	if honest.Tier != trace.TierHigh || byzantine.Tier != trace.TierLow {
		t.Errorf("honest and Byzantine tiers = %s and %s, expected %s and %s", honest.Tier, byzantine.Tier, trace.TierHigh, trace.TierLow)
	}

	for _, testCase := range []struct {
		model             string
		expectedHonest    float64
		expectedByzantine float64
	}{
		{model: ModelReputation, expectedHonest: 100, expectedByzantine: 0},
		{model: ModelBeta, expectedHonest: 100 * 151.0 / 152, expectedByzantine: 100 / 152.0},
	} {
		scores := computeFinalScores(t, history, newNoDecayConfig(testCase.model))
		testenv.AssertNear(t, "honest score under "+testCase.model, scores[0].Score, testCase.expectedHonest, 1e-3)
		testenv.AssertNear(t, "Byzantine score under "+testCase.model, scores[3].Score, testCase.expectedByzantine, 1e-3)
	}
}

func TestEvidenceHalvesAfterHalfLife(t *testing.T) {
	c := newNoDecayConfig(ModelFormula)
	c.HalfLifeRounds = 100
	dissentRounds := slices.Repeat([]string{"aaar"}, 100)
	agreementRounds := slices.Repeat([]string{"aaaa"}, 100)

	earlyDissenter := computeFinalScores(t, buildHistory(slices.Concat(dissentRounds, agreementRounds)...), c)[3]
	lateDissenter := computeFinalScores(t, buildHistory(slices.Concat(agreementRounds, dissentRounds)...), c)[3]
	testenv.AssertNear(t, "relative weight of dissents after one half-life", earlyDissenter.FaultRate/lateDissenter.FaultRate, 0.5, 1e-3)
}

func TestDecisiveMinorityIsCorrectOnlyUnderDecisionReference(t *testing.T) {
	// Four accepts of seven are the majority but not a quorum, so the three rejects determine the decision.
	history := buildRepeatedHistory(60, "aaaarrr")
	for _, testCase := range []struct {
		reference        string
		expectedMajority float64
		expectedMinority float64
	}{
		{reference: referenceMajority, expectedMajority: 100, expectedMinority: 0},
		{reference: referenceDecision, expectedMajority: 0, expectedMinority: 100},
	} {
		c := newNoDecayConfig(ModelReputation)
		c.Reference = testCase.reference
		scores := computeFinalScores(t, history, c)
		if scores[0].Score != testCase.expectedMajority || scores[6].Score != testCase.expectedMinority {
			t.Errorf("reference %s: majority and minority scores = %v and %v, expected %v and %v",
				testCase.reference, scores[0].Score, scores[6].Score, testCase.expectedMajority, testCase.expectedMinority)
		}
	}
}

func TestAbsenceDoesNotCountAsFault(t *testing.T) {
	for _, score := range computeAllScores(t, buildRepeatedHistory(300, "aaa-"), newNoDecayConfig(ModelDDQN)) {
		if score.Node == 3 && (score.Tier != trace.TierWatch || score.FaultRate != 0 || score.AbsenceRate < 0.99) {
			t.Fatalf("absent validator's row = %+v, expected the watch tier, fault rate 0 and an absence rate of at least 0.99", score)
		}
	}
}

func TestMajorityOfOnlyFValidatorsIsInconclusive(t *testing.T) {
	// A partition contains one honest validator and f = 2 Byzantine validators, which outvote it.
	honest := computeFinalScores(t, buildRepeatedHistory(100, "arr----"), newNoDecayConfig(ModelFormula))[0]
	if honest.FaultRate != 0 {
		t.Errorf("honest fault rate = %v, expected 0", honest.FaultRate)
	}
}

func TestEquivocationProofCountsFromItsDetectionTime(t *testing.T) {
	// The proof against n2 is later than the last round, so it counts only in the final scores.
	proofs := []trace.Row{
		&trace.EquivocationProof{At: 15 * units.Second, Node: 1},
		&trace.EquivocationProof{At: units.Day, Node: 2},
	}
	history := buildRepeatedHistory(40, "aaaa")
	history.rows = slices.Concat(proofs, history.rows)

	scores := computeAllScores(t, history, newNoDecayConfig(ModelFormula))
	for _, score := range scores {
		hasProof := (score.Node == 1 && score.Round >= 15) || (score.Node == 2 && score.Round == 40)
		if isLowTier := score.Tier == trace.TierLow; isLowTier != hasProof {
			t.Errorf("row %+v: low tier = %t, expected %t", score, isLowTier, hasProof)
		}
	}

	finalScores := scores[len(scores)-len(history.Validators):]
	testenv.AssertNear(t, "score after one proof", finalScores[1].Score, finalScores[0].Score/2, 1e-4)
}

// computePositiveLocalTrust returns the local trust of a validator in each other validator, with 0 for a negative value.
func computePositiveLocalTrust(rounds []string, validatorIndex int) []float64 {
	localTrust := make([]float64, len(rounds[0]))
	for otherIndex := range localTrust {
		if otherIndex == validatorIndex {
			continue
		}
		for _, verdicts := range rounds {
			if verdicts[validatorIndex] == verdicts[otherIndex] {
				localTrust[otherIndex]++
			} else {
				localTrust[otherIndex]--
			}
		}
		localTrust[otherIndex] = max(localTrust[otherIndex], 0)
	}
	return localTrust
}

func TestEigenTrustMatchesDirectSolution(t *testing.T) {
	const n = noisyValidatorCount
	rounds := generateNoisyRounds(3, 40, 3)

	// The global trust t solves (I - 0.85 Cᵀ) t = 0.15 p, where C is the normalized local trust and p is uniform.
	coefficients := mat.NewDense(n, n, nil)
	for i := range n {
		localTrust := computePositiveLocalTrust(rounds, i)
		rowSum := floats.Sum(localTrust)
		for j := range n {
			coefficients.Set(j, i, boolToFloat(i == j)-0.85*localTrust[j]/rowSum)
		}
	}
	var globalTrust mat.VecDense
	if err := globalTrust.SolveVec(coefficients, mat.NewVecDense(n, slices.Repeat([]float64{0.15 / n}, n))); err != nil {
		t.Fatal(err)
	}

	for i, score := range computeFinalScores(t, buildHistory(rounds...), newNoDecayConfig(ModelEigenTrust)) {
		expected := 100 * globalTrust.AtVec(i) / mat.Max(&globalTrust)
		testenv.AssertNear(t, "score of "+score.Node.String(), score.Score, expected, 1e-3)
	}
}

func TestCanceledAgentAbandonsRemainingRounds(t *testing.T) {
	history := buildRepeatedHistory(100, "aaar")
	config := newNoDecayConfig(ModelBeta)
	config.ScoreIntervalRounds = 1
	agent, err := New(config, history.Validators, 1)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	agent.StopOnCancel(ctx)

	scoreCount := 0
	err = history.Replay(agent, func(trace.Row) {
		scoreCount++
		cancel()
	})
	if !errors.Is(err, context.Canceled) || scoreCount != len(history.Validators) {
		t.Errorf("error = %v after %d scores, expected %v after those of one round", err, scoreCount, context.Canceled)
	}
}
