package trustagent

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/wavetank/wavetank/rl"
)

// OfflineEpisode contains the samples of one recorded run, for offline training. No state depends on the
// agent's actions, so the states are computed once and reused in every episode.
type OfflineEpisode struct {
	validatorCount int
	samples        []verdictSample
}

// BuildOfflineEpisode computes the samples of the history. [Config.ResolveDefaults] must have been called on c.
func (h *History) BuildOfflineEpisode(c Config) *OfflineEpisode {
	assembler := roundAssembler{validators: h.Validators}
	for _, row := range h.rows {
		assembler.addRow(row)
	}

	episode := &OfflineEpisode{validatorCount: len(h.Validators)}
	extractor := newFeatureExtractor(len(h.Validators))
	decayFactor := c.computeDecayFactor()
	for _, round := range assembler.takeRounds() {
		episode.samples = extractor.appendSamples(episode.samples, round)
		extractor.addRound(round, decayFactor)
	}
	return episode
}

// StepCount returns the number of training steps in the episode: one for each sample.
func (e *OfflineEpisode) StepCount() int { return len(e.samples) }

// ComputeDigest returns a hash of the samples. Training uses it to reject a checkpoint that was made from other data.
func (e *OfflineEpisode) ComputeDigest() string {
	hasher := sha256.New()
	for i := range e.samples {
		sample := &e.samples[i]
		_ = binary.Write(hasher, binary.LittleEndian, sample.state[:]) // A write to a hash never fails.
		fmt.Fprint(hasher, sample.validatorIndex, sample.isDissent)
	}
	return fmt.Sprintf("%.8x", hasher.Sum(nil))
}

// TrainLearner trains learner on each sample once. It records two metrics: "accuracy" is the fraction of correct greedy
// predictions, and "agreed" is the fraction of samples without a dissent, which is the accuracy of always predicting agreement.
func (e *OfflineEpisode) TrainLearner(ctx context.Context, learner *rl.Learner) error {
	const samplesPerContextCheck = 1024

	runner := newEpisodeRunner(learner, e.validatorCount)
	var correctCount, agreementCount int
	for i := range e.samples {
		if i%samplesPerContextCheck == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}

		sample := &e.samples[i]
		if predictDissent(learner, sample) == sample.isDissent {
			correctCount++
		}
		if !sample.isDissent {
			agreementCount++
		}
		runner.addSample(sample)
	}
	runner.flushTransitions()

	sampleCount := float64(len(e.samples))
	learner.RecordMetric("accuracy", float64(correctCount)/sampleCount)
	learner.RecordMetric("agreed", float64(agreementCount)/sampleCount)
	return nil
}
