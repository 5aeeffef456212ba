package main

import (
	"context"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/trustagent"
)

func init() {
	trustagent.Register("recent", "The share of a validator's latest verdicts that matched the reference.",
		func() trustagent.ModelConfig { return &recentConfig{WindowVerdicts: 50} })
}

type recentConfig struct {
	WindowVerdicts int `yaml:"window" min:"1" max:"10000" help:"The number of latest verdicts that count."`
}

// NewModel implements [trustagent.ModelConfig].
func (c *recentConfig) NewModel(setup trustagent.Setup) (trustagent.Model, error) {
	return &recentModel{windowVerdicts: c.WindowVerdicts, isDissentByValidator: make([][]bool, setup.ValidatorCount)}, nil
}

type recentModel struct {
	windowVerdicts int
	// isDissentByValidator has, by validator index, an element for each verdict in the window, oldest first.
	isDissentByValidator [][]bool
}

// ObserveRound implements [trustagent.Model]. It ignores absences and inconclusive rounds.
func (m *recentModel) ObserveRound(_ context.Context, round *trustagent.Round) error {
	if round.Reference() == "" {
		return nil
	}
	for validatorIndex, window := range m.isDissentByValidator {
		verdict := round.Vote(validatorIndex).Verdict
		if verdict == trace.Accept || verdict == trace.Reject {
			window = append(window, verdict != round.Reference())
			m.isDissentByValidator[validatorIndex] = window[max(len(window)-m.windowVerdicts, 0):]
		}
	}
	return nil
}

// ComputeScores implements [trustagent.Model]. Verdicts that are missing from a window count as matches.
func (m *recentModel) ComputeScores(context.Context, []trace.TrustScore) ([]float64, error) {
	var scores []float64
	for _, window := range m.isDissentByValidator {
		matchCount := m.windowVerdicts
		for _, isDissent := range window {
			if isDissent {
				matchCount--
			}
		}
		scores = append(scores, 100*float64(matchCount)/float64(m.windowVerdicts))
	}
	return scores, nil
}
