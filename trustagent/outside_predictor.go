package trustagent

// This file has the model in which an outside agent, or its recorded actions, replaces the Double DQN.

import (
	"context"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/actionlog"
)

// ModelRecorded is the name of the model that replays the predictions of an outside agent.
const ModelRecorded = "recorded"

func init() {
	Register(ModelRecorded, "The trust formula, with the penalty from the predictions of an episode of `wavetank env`.",
		func() ModelConfig { return &RecordedConfig{} })
}

// RecordedConfig contains the keys of [ModelRecorded].
type RecordedConfig struct {
	ActionsPath config.Path `yaml:"actions" required:"true" help:"The file with the prediction of each verdict."`

	entries []actionlog.Entry
}

// Check implements [config.Checker]. It reads the actions.
func (c *RecordedConfig) Check() (err error) {
	c.entries, err = actionlog.ReadFile(string(c.ActionsPath), Task.Actions)
	return config.WrapKeyError("actions", err)
}

func (*RecordedConfig) getTraits() modelTraits {
	return modelTraits{usesWeights: true, hasPenalty: true}
}

// NewModel implements [ModelConfig].
func (c *RecordedConfig) NewModel(setup Setup) (Model, error) {
	cursor := actionlog.Cursor{Entries: c.entries}
	return PredictionSource(func(verdict Verdict) (int, error) { return cursor.TakeAction(verdict.Round) }).NewModel(setup)
}

// Verdict is one validator's verdict in one round, as the subject of a prediction.
type Verdict struct {
	Round          int64
	ValidatorIndex int
	// State has the features of [Task]. It is valid only during the call that receives it.
	State []float32

	sample *verdictSample
}

// ComputeReward returns the reward for predicting the verdict with action, an index into Task.Actions.
func (v Verdict) ComputeReward(action int) float64 { return v.sample.computeReward(action) }

// PredictionSource is the config of a model that scores as [ModelDDQN] does, but calls this function in place of the network.
// It returns an index into Task.Actions.
type PredictionSource func(verdict Verdict) (action int, err error)

// NewModel implements [ModelConfig].
func (source PredictionSource) NewModel(setup Setup) (Model, error) {
	return &outsidePredictor{penaltyModel: newPenaltyModel(setup), source: source}, nil
}

// outsidePredictor is the model of a [PredictionSource].
type outsidePredictor struct {
	penaltyModel
	source PredictionSource
	// actions is a buffer with the action for each of the round's samples.
	actions []int
}

func (p *outsidePredictor) ObserveRound(_ context.Context, round *Round) error {
	p.samples = p.extractor.appendSamples(p.samples[:0], round)
	p.actions = p.actions[:0]
	for i := range p.samples {
		sample := &p.samples[i]
		action, err := p.source(Verdict{Round: round.row.Round, ValidatorIndex: sample.validatorIndex, State: sample.state[:], sample: sample})
		if err != nil {
			return err
		}
		p.actions = append(p.actions, action)
	}

	p.countPredictedDissents(round, func(sampleIndex int) bool { return p.actions[sampleIndex] == actionPredictDissent })
	p.extractor.addRound(round, p.decayFactor)
	return nil
}
