package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"github.com/wavetank/wavetank/internal/textfile"
	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/rl"
)

// maxCurvesFileBytes limits the size of the learning curves file. It is enough for about a million episodes.
const maxCurvesFileBytes = 256_000_000

// validationMetricLabels contains the figure title and the axis label of each validation metric that the training of
// the defense records.
var validationMetricLabels = map[string]struct{ title, axisLabel string }{
	"validation_reward":   {title: "Validation reward", axisLabel: "Mean reward of a step"},
	"validation_f1":       {title: "Validation F1", axisLabel: "F1 over blocks (0 to 1)"},
	"validation_fpr":      {title: "Validation false positives", axisLabel: "Honest blocks penalized (fraction)"},
	"validation_loss":     {title: "Validation loss", axisLabel: "Mean squared error"},
	"validation_accuracy": {title: "Validation accuracy", axisLabel: "Labels predicted (fraction)"},
}

// LoadTrainingPage builds the page for a training directory. The training may be unfinished.
func LoadTrainingPage(directory string) (*Page, error) {
	episodes, err := readEpisodeStats(filepath.Join(directory, rl.CurvesFile))
	if err != nil {
		return nil, err
	}
	policy, err := rl.ReadPolicy(filepath.Join(directory, rl.PolicyFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}

	page := &Page{
		Kind:    "training",
		Title:   "Unfinished training",
		Verdict: describeRewardTrend(episodes),
		Caveat: "Training rewards include random exploration, so they may rise merely because exploration decreases. " +
			"They are measured on the training data; “wavetank eval” evaluates the agent on other seeds.",
	}
	if policy != nil {
		page.Title = "The " + policy.Task.Name + " agent"
		page.Subtitle = fmt.Sprintf("%s · %s · seed %d",
			FormatCount(len(policy.Task.Features), "feature"), FormatCount(len(policy.Task.Actions), "action"), policy.Settings.Seed)
	}

	lastEpisode := episodes[len(episodes)-1]
	page.addKeyMetric("Episodes", fmt.Sprint(lastEpisode.Episode), FormatCount(lastEpisode.Steps, "step")+" in total")
	page.addKeyMetric("Updates", fmt.Sprint(lastEpisode.Updates), "of the network")
	page.addKeyMetric("Exploration", formatFractionAsPercent(&lastEpisode.Epsilon), "of actions were random at the end")
	page.addKeyMetric("Loss", formatMetric("%.3g", lastEpisode.Loss), "mean of the last episode")
	page.addLearnerFigures(episodes)
	page.addAgentMetricFigures(episodes)

	if policy != nil && policy.Trained.Steps >= lastEpisode.Steps {
		page.Status = "trained"
		page.Severity = SeverityNeutral
	} else {
		page.Status = "incomplete"
		page.Severity = SeverityInvalid
		page.addFinding("This training has not ended: it was interrupted, or is still running. " +
			"No policy has been written for its last episodes.")
		page.SetFigureWarning("INCOMPLETE TRAINING")
	}
	return page, nil
}

// readEpisodeStats reads a learning curves file, which has one JSON object per line. A file without episodes is an error.
func readEpisodeStats(path string) ([]rl.EpisodeStats, error) {
	content, err := textfile.ReadText(path, maxCurvesFileBytes)
	if err != nil {
		return nil, err
	}

	var episodes []rl.EpisodeStats
	for lineIndex, line := range bytes.Split(content, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var episode rl.EpisodeStats
		if err := json.Unmarshal(line, &episode); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, lineIndex+1, err)
		}
		episodes = append(episodes, episode)
	}

	if len(episodes) == 0 {
		return nil, fmt.Errorf("%s has no episode yet", path)
	}
	return episodes, nil
}

// describeRewardTrend returns a sentence that compares the mean reward of the first and the last tenth of episodes.
func describeRewardTrend(episodes []rl.EpisodeStats) string {
	if len(episodes) == 1 {
		return fmt.Sprintf("The only episode had a reward of %.5g.", episodes[0].Reward)
	}

	sampleSize := max(len(episodes)/10, 1)
	initialMean := computeMeanReward(episodes[:sampleSize])
	finalMean := computeMeanReward(episodes[len(episodes)-sampleSize:])
	return fmt.Sprintf("The mean reward went from %.5g in the first %s to %.5g in the last %d.",
		initialMean, FormatCount(sampleSize, "episode"), finalMean, sampleSize)
}

func computeMeanReward(episodes []rl.EpisodeStats) float64 {
	var mean float64
	for _, episode := range episodes {
		mean += episode.Reward / float64(len(episodes))
	}
	return mean
}

// addEpisodeFigure adds a figure that plots series by episode. The first figure of the page has the full width.
func (p *Page) addEpisodeFigure(name, title, caption string, yAxis figure.Axis, series ...figure.Series) {
	plot := &figure.Plot{
		X:      figure.Axis{Label: "Episode", IncludedValues: []float64{0}, IsTight: true, HasIntegerTicks: true},
		Panels: []figure.Panel{{Y: yAxis, Series: series}},
	}
	p.AddFigures(&figure.Figure{Name: name, Title: title, Caption: caption, IsHalfWidth: len(p.Figures) > 0, Chart: plot})
}

// addLearnerFigures adds the figures that every training has: reward, loss, Q-value and exploration rate.
func (p *Page) addLearnerFigures(episodes []rl.EpisodeStats) {
	loss := newSeries("", figure.Blue, figure.StyleLine)
	meanQ := newSeries("", figure.Blue, figure.StyleLine)
	exploration := newSeries("", figure.Blue, figure.StyleLine)
	for _, episode := range episodes {
		x := float64(episode.Episode)
		loss.AddPoint(x, ValueOrNaN(episode.Loss))
		meanQ.AddPoint(x, ValueOrNaN(episode.MeanQ))
		exploration.AddPoint(x, 100*episode.Epsilon)
	}

	p.addEpisodeFigure("reward", "Reward", "The sum of the rewards in each episode.",
		figure.Axis{Label: "Reward"}, buildRewardSeries(episodes)...)
	p.addEpisodeFigure("loss", "Loss", "The mean over each episode's updates. An episode without updates has no point.",
		figure.Axis{Label: "Loss", AllowsLogScale: true}, loss)
	p.addEpisodeFigure("value", "Estimated value", "The mean Q-value in each episode's updates. Unbounded growth indicates divergence.",
		figure.Axis{Label: "Q (discounted reward)"}, meanQ)
	p.addEpisodeFigure("exploration", "Exploration", "Epsilon at the end of each episode.",
		newZeroBasedAxis("Random actions (%)"), exploration)
}

// buildRewardSeries returns the reward of each episode and, if there are at least 20 episodes, its moving average.
func buildRewardSeries(episodes []rl.EpisodeStats) []figure.Series {
	const maxWindowSize = 100

	rewards := newSeries("Each episode", figure.Blue, figure.StyleLine)
	for _, episode := range episodes {
		rewards.AddPoint(float64(episode.Episode), episode.Reward)
	}
	windowSize := min(len(episodes)/10, maxWindowSize)
	if windowSize <= 1 {
		return []figure.Series{rewards}
	}

	rewards.Color = figure.SkyBlue
	movingAverage := newSeries(fmt.Sprintf("Mean of the last %d", windowSize), figure.Charcoal, figure.StyleLine)
	for i, episode := range episodes {
		mean := math.NaN()
		if windowEnd := i + 1; windowEnd >= windowSize {
			mean = computeMeanReward(episodes[windowEnd-windowSize : windowEnd])
		}
		movingAverage.AddPoint(float64(episode.Episode), mean)
	}
	return []figure.Series{rewards, movingAverage}
}

// addAgentMetricFigures adds a figure for each agent-specific metric in episodes.
func (p *Page) addAgentMetricFigures(episodes []rl.EpisodeStats) {
	seriesByMetric := map[string]*figure.Series{}
	for _, episode := range episodes {
		for name, value := range episode.Measures {
			if seriesByMetric[name] == nil {
				seriesByMetric[name] = new(newSeries("", figure.Blue, figure.StyleLine))
			}
			seriesByMetric[name].AddPoint(float64(episode.Episode), value)
		}
	}

	// The trust agent's accuracy is meaningful only next to the baseline that always predicts agreement.
	accuracy, baseline := seriesByMetric["accuracy"], seriesByMetric["agreed"]
	if accuracy != nil && baseline != nil {
		accuracy.Label = "The agent"
		baseline.LegendEntry = figure.LegendEntry{Label: "Always predicting agreement", Color: figure.Gray, Style: figure.StyleDashed}
		p.addEpisodeFigure("accuracy", "Accuracy", "The accuracy of the agent's greedy prediction, with no exploration.",
			figure.Axis{Label: "Verdicts predicted (fraction)"}, *accuracy, *baseline)
		delete(seriesByMetric, "accuracy")
		delete(seriesByMetric, "agreed")
	}

	for _, name := range slices.Sorted(maps.Keys(seriesByMetric)) {
		title, axisLabel := name, name
		caption := "As recorded in " + rl.CurvesFile + "."
		if labels, ok := validationMetricLabels[name]; ok {
			title, axisLabel = labels.title, labels.axisLabel
			caption = "Measured on the held-out runs, with no exploration."
		}
		p.addEpisodeFigure(p.MakeUniqueFigureName("measure "+name), title, caption, figure.Axis{Label: axisLabel}, *seriesByMetric[name])
	}
}
