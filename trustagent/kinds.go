package trustagent

// This file registers the built-in models.

import (
	"context"
	"errors"

	"github.com/wavetank/wavetank/trace"
)

func init() {
	Register(ModelNone, "Validators are not scored.", func() ModelConfig { return &noneConfig{} })
	Register(ModelReputation, "The share of all verdicts that matched the reference.", func() ModelConfig { return &reputationConfig{} })
	Register(ModelBeta, "The mean of a beta distribution over verdicts, proposals and equivocation proofs.",
		func() ModelConfig { return &betaConfig{} })
	Register(ModelEigenTrust, "EigenTrust over the pairwise agreement of verdicts.", func() ModelConfig { return &eigenTrustConfig{} })
	Register(ModelFormula, "The trust formula without its penalty.", func() ModelConfig { return &formulaConfig{} })
	Register(ModelDDQN, "The trust formula, with the penalty from a Double DQN that predicts dissents.",
		func() ModelConfig { return &ddqnConfig{} })
}

type noneConfig struct{}

func (*noneConfig) NewModel(Setup) (Model, error) { return nil, errors.New("it computes no scores") }

type reputationConfig struct{}

func (*reputationConfig) NewModel(setup Setup) (Model, error) {
	return evidenceModel{evidenceByValidator: setup.evidenceByValidator, computeScore: (*validatorEvidence).computeReputationScore}, nil
}

type betaConfig struct{}

func (*betaConfig) NewModel(setup Setup) (Model, error) {
	return evidenceModel{evidenceByValidator: setup.evidenceByValidator, computeScore: (*validatorEvidence).computeBetaScore}, nil
}

type eigenTrustConfig struct{}

func (*eigenTrustConfig) NewModel(setup Setup) (Model, error) {
	return newEigenTrustModel(setup.ValidatorCount, setup.DecayFactor), nil
}

type formulaConfig struct{}

func (*formulaConfig) getTraits() modelTraits { return modelTraits{usesWeights: true} }

func (*formulaConfig) NewModel(setup Setup) (Model, error) {
	return formulaModel{weights: setup.config.Weights}, nil
}

type ddqnConfig struct{}

func (*ddqnConfig) getTraits() modelTraits {
	return modelTraits{usesWeights: true, hasPenalty: true, policyTask: &Task}
}

func (*ddqnConfig) NewModel(setup Setup) (Model, error) { return newDissentPredictor(setup) }

// evidenceModel scores each validator by a function of its evidence, which the agent updates.
type evidenceModel struct {
	evidenceByValidator []validatorEvidence
	computeScore        func(*validatorEvidence) float64
}

func (evidenceModel) ObserveRound(context.Context, *Round) error { return nil }

func (m evidenceModel) ComputeScores(context.Context, []trace.TrustScore) ([]float64, error) {
	scores := make([]float64, len(m.evidenceByValidator))
	for i := range scores {
		scores[i] = m.computeScore(&m.evidenceByValidator[i])
	}
	return scores, nil
}

// formulaModel scores each validator by the trust formula.
type formulaModel struct{ weights Weights }

func (formulaModel) ObserveRound(context.Context, *Round) error { return nil }

func (m formulaModel) ComputeScores(_ context.Context, terms []trace.TrustScore) ([]float64, error) {
	scores := make([]float64, len(terms))
	for i := range scores {
		scores[i] = m.weights.ComputeScore(&terms[i])
	}
	return scores, nil
}
