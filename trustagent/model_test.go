package trustagent

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/trace"
)

// scriptedModel is its own config. It calls the functions that are not nil, and otherwise gives each validator a score of 100.
type scriptedModel struct {
	onSetup       func(Setup) error
	onRound       func(*Round) error
	computeScores func(terms []trace.TrustScore) []float64
}

func (m *scriptedModel) NewModel(setup Setup) (Model, error) {
	if m.onSetup == nil {
		return m, nil
	}
	return m, m.onSetup(setup)
}

func (m *scriptedModel) ObserveRound(_ context.Context, round *Round) error {
	if m.onRound == nil {
		return nil
	}
	return m.onRound(round)
}

func (m *scriptedModel) ComputeScores(_ context.Context, terms []trace.TrustScore) ([]float64, error) {
	if m.computeScores == nil {
		return slices.Repeat([]float64{maxScore}, len(terms)), nil
	}
	return m.computeScores(terms), nil
}

func newScriptedConfig(model *scriptedModel) Config {
	c := newNoDecayConfig(ModelNone)
	c.Model = config.Choice[ModelConfig]{Kind: "scripted", Value: model}
	return c
}

func TestModelReceivesVotesAndReferenceOfEachRound(t *testing.T) {
	var actual []string
	model := &scriptedModel{onRound: func(round *Round) error {
		proposerVote := round.Vote(round.ProposerIndex())
		actual = append(actual, proposerVote.Verdict+" "+round.Reference()+" "+round.Row().Decision)
		return nil
	}}
	computeAllScores(t, buildHistory("aaar", "arrr", "aarr", "aaa-"), newScriptedConfig(model))

	expected := []string{"accept accept accept", "reject reject reject", "reject  reject", "absent accept accept"}
	if !slices.Equal(actual, expected) {
		t.Errorf("proposer's verdict, reference and decision = %q, expected %q", actual, expected)
	}
}

func TestModelSetsOnlyScoreAndThereforeTier(t *testing.T) {
	model := &scriptedModel{computeScores: func(terms []trace.TrustScore) []float64 {
		clear(terms)
		return []float64{100, 75, 12.345678, 0}
	}}
	history := buildRepeatedHistory(60, "aaar")
	actual := computeFinalScores(t, history, newScriptedConfig(model))

	expectedScores := []float64{100, 75, 12.3457, 0}
	expectedTiers := []string{trace.TierHigh, trace.TierWatch, trace.TierLow, trace.TierLow}
	for i, expected := range computeFinalScores(t, history, newNoDecayConfig(ModelFormula)) {
		expected.Score = expectedScores[i]
		expected.Tier = expectedTiers[i]
		if *actual[i] != *expected {
			t.Errorf("row = %+v, expected %+v", actual[i], expected)
		}
	}
}

func TestFailureOfModelStopsAgentAndNamesModel(t *testing.T) {
	returnScores := func(scores ...float64) *scriptedModel {
		return &scriptedModel{computeScores: func([]trace.TrustScore) []float64 { return scores }}
	}
	for expectedText, model := range map[string]*scriptedModel{
		"could not start: no socket":        {onSetup: func(Setup) error { return errors.New("no socket") }},
		"could not start: panic at model_t": {onSetup: func(Setup) error { panic("setup") }},
		"in round 1: closed pipe":           {onRound: func(*Round) error { return errors.New("closed pipe") }},
		"in round 1: panic at model_test":   {onRound: func(*Round) error { panic("round") }},
		"in round 10: panic at model_test":  {computeScores: func([]trace.TrustScore) []float64 { panic("scores") }},
		"3 scores for 4 validators":         returnScores(1, 2, 3),
		"score of n1 is NaN":                returnScores(1, math.NaN(), 3, 4),
		"score of n2 is -0.5":               returnScores(1, 2, -0.5, 4),
		"score of n3 is 100.5":              returnScores(1, 2, 3, 100.5),
	} {
		history := buildRepeatedHistory(30, "aaaa")
		agent := NewWithPolicy(newScriptedConfig(model), nil, history.Validators, 1)
		err := history.Replay(agent, func(row trace.Row) { t.Errorf("%s: the agent emitted %+v, expected no row", expectedText, row) })
		if err == nil || !strings.Contains(err.Error(), "the model scripted") || !strings.Contains(err.Error(), expectedText) {
			t.Errorf("error = %v, expected the model's name and %q", err, expectedText)
		}
	}
}
