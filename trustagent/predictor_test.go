package trustagent

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/trace"
)

// extractLastSample returns a validator's sample in the last round of history, in which every validator must have a sample.
func extractLastSample(history *History, validatorIndex int) verdictSample {
	samples := history.BuildOfflineEpisode(newNoDecayConfig(ModelDDQN)).samples
	return samples[len(samples)-len(history.Validators)+validatorIndex]
}

// A validator's vote also changes the round's counts and may change its decision. None of these may affect the state.
func TestStateIsIndependentOfValidatorsOwnVote(t *testing.T) {
	const otherCount = noisyValidatorCount - 1
	for otherRejectCount := range otherCount + 1 {
		otherVerdicts := strings.Repeat("r", otherRejectCount) + strings.Repeat("a", otherCount-otherRejectCount)
		earlierRounds := generateNoisyRounds(int64(otherRejectCount), 30, 3)

		for _, validatorIndex := range []int{0, 10, 19} {
			buildHistoryWithVerdict := func(verdict string) *History {
				lastRound := otherVerdicts[:validatorIndex] + verdict + otherVerdicts[validatorIndex:]
				return buildHistory(append(earlierRounds, lastRound)...)
			}
			acceptHistory := buildHistoryWithVerdict("a")
			rejectHistory := buildHistoryWithVerdict("r")
			rejectVote := rejectHistory.rows[len(rejectHistory.rows)-noisyValidatorCount+validatorIndex].(*trace.Vote)
			rejectVote.Latency = 999
			rejectVote.CPUTime = 999
			rejectVote.MemoryBytes = 999

			acceptSample := extractLastSample(acceptHistory, validatorIndex)
			rejectSample := extractLastSample(rejectHistory, validatorIndex)
			if acceptSample.validatorIndex != validatorIndex || acceptSample.state != rejectSample.state ||
				acceptSample.isDissent == rejectSample.isDissent {
				t.Fatalf("validator %d with %d other rejects: expected samples that differ only in isDissent\naccept: %+v\nreject: %+v",
					validatorIndex, otherRejectCount, acceptSample, rejectSample)
			}
		}
	}
}

func TestPenaltyAppliesOnlyToSystematicDissent(t *testing.T) {
	const colluderCount = 3
	history := buildHistory(generateNoisyRounds(7, 400, colluderCount)...)
	for validatorIndex, score := range computeFinalScores(t, history, newNoDecayConfig(ModelDDQN)) {
		isColluder := validatorIndex < colluderCount
		if isColluder && score.Penalty < 0.6 {
			t.Errorf("colluder %s: penalty = %v, expected at least 0.6", score.Node, score.Penalty)
		}
		if !isColluder && score.Penalty > 0.1 {
			t.Errorf("honest validator %s: penalty = %v, expected at most 0.1", score.Node, score.Penalty)
		}
	}
}

func TestPenaltyIgnoresVerdictThatCausesTie(t *testing.T) {
	// n3 always rejects. So whenever n0 rejects too, n1 and n2 each predictably oppose the majority of the other three.
	history := buildRepeatedHistory(200, "aaar", "aaar", "raar")
	scores := computeFinalScores(t, history, newNoDecayConfig(ModelDDQN))
	if actual := scores[1].Penalty; actual != 0 {
		t.Errorf("honest penalty = %v, expected 0", actual)
	}
	if actual := scores[3].Penalty; actual < 0.9 {
		t.Errorf("Byzantine penalty = %v, expected at least 0.9", actual)
	}
}
