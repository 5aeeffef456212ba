package rl

// EpisodeStats is one point of the training curves, and one line of [CurvesFile]. Checkpoints store its field names.
type EpisodeStats struct {
	// Episode is the number of the episode, starting at 1.
	Episode int `json:"episode"`
	// Steps and Updates are cumulative counts since the start of training.
	Steps   int `json:"steps"`
	Updates int `json:"updates"`
	// Reward is the sum of the episode's rewards.
	Reward float64 `json:"reward"`
	// Epsilon is the exploration rate at the end of the episode.
	Epsilon float64 `json:"epsilon"`
	// Loss, MeanQ and GradientNorm are means over the episode's updates, and nil if it had none. The norm is taken before clipping.
	Loss         *float64 `json:"loss"`
	MeanQ        *float64 `json:"mean_q"`
	GradientNorm *float64 `json:"gradient_norm"`
	// Measures contains the metrics from [Learner.RecordMetric], such as a validation score.
	Measures map[string]float64 `json:"measures,omitempty"`
}

// episodeAccumulator contains the counts and sums of the episode in progress. Checkpoints store its field names.
type episodeAccumulator struct {
	Steps, Updates int
	// Reward is a sum over the steps. Loss, Q and Norm are the sums of the loss, mean Q-value and gradient norm of the updates.
	Reward, Loss, Q, Norm float64
	Measures              map[string]float64
}

func (a *episodeAccumulator) addStep(reward float64) {
	a.Steps++
	a.Reward += reward
}

func (a *episodeAccumulator) addUpdate(loss, meanQ, gradientNorm float64) {
	a.Updates++
	a.Loss += loss
	a.Q += meanQ
	a.Norm += gradientNorm
}

// computeMeanPerUpdate returns sum divided by the episode's update count, or nil if that count is zero.
func (a *episodeAccumulator) computeMeanPerUpdate(sum float64) *float64 {
	if a.Updates == 0 {
		return nil
	}
	return new(sum / float64(a.Updates))
}

// RecordMetric sets a metric in the [EpisodeStats.Measures] of the episode in progress. value must be finite, since it is
// written as JSON.
func (l *Learner) RecordMetric(name string, value float64) {
	if l.Open.Measures == nil {
		l.Open.Measures = map[string]float64{}
	}
	l.Open.Measures[name] = value
}

// EndEpisode appends the statistics of the episode in progress to the training curves and returns them. It does not mark the last
// transition as terminal: see [Transition.IsTerminal].
func (l *Learner) EndEpisode() EpisodeStats {
	sums := l.Open
	stats := EpisodeStats{
		Episode:      len(l.Curve) + 1,
		Steps:        l.StepCount(),
		Updates:      l.Updates,
		Reward:       sums.Reward,
		Epsilon:      l.Epsilon(),
		Loss:         sums.computeMeanPerUpdate(sums.Loss),
		MeanQ:        sums.computeMeanPerUpdate(sums.Q),
		GradientNorm: sums.computeMeanPerUpdate(sums.Norm),
		Measures:     sums.Measures,
	}
	l.Curve = append(l.Curve, stats)
	l.Open = episodeAccumulator{}
	return stats
}

// Episodes returns the statistics of the completed episodes.
func (l *Learner) Episodes() []EpisodeStats { return l.Curve }
