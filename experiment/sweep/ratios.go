package sweep

import (
	"math"
	"strings"

	"github.com/wavetank/wavetank/experiment/stats"
	"github.com/wavetank/wavetank/units"
)

// ratioBuilder returns the totals from which a run computed one metric. The result is undefined if the summary lacks one of them.
type ratioBuilder func(run metricReader) *stats.Ratio

// ratioBuilderByField has an entry for each metric that is a quotient of totals, and is therefore estimated as a ratio of sums.
// The key of an adversary's metric omits adversaries.NAME.
var ratioBuilderByField = map[string]ratioBuilder{
	"chain.stale_rate":      buildStaleRate,
	"chain.mean_interval_s": buildMeanInterval,
	"chain.mean_wait_s": func(run metricReader) *stats.Ratio {
		return stats.NewRatio(run.getValue("chain.mean_wait_s")*run.computeMeasuredSeconds(), run.computeMeasuredSeconds())
	},
	"pbft.mean_commit_s": averageByWeight("pbft.mean_commit_s", "pbft.measured_commits"),

	"advantage_pct":              compareWithHonest("totals.", "reward"),
	"advantage_in_attack_pct":    compareWithHonest("totals_in_attack.", "reward"),
	"profit_pct":                 compareWithHonest("totals.", "net_reward"),
	"profit_in_attack_pct":       compareWithHonest("totals_in_attack.", "net_reward"),
	"revenue_rate_pct":           compareWithSteady("totals."),
	"revenue_rate_in_attack_pct": compareWithSteady("totals_in_attack."),
	"revenue_share":              divideFields("totals.reward", "totals.all_reward"),
	"revenue_share_in_attack":    divideFields("totals_in_attack.reward", "totals_in_attack.all_reward"),
	"hash_share":                 divideFields("totals.hashes", "totals.all_hashes"),
	"hash_share_in_attack":       divideFields("totals_in_attack.hashes", "totals_in_attack.all_hashes"),
	"success_rate":               divideFields("successes", "attempts"),
	"revenue_per_day": func(run metricReader) *stats.Ratio {
		return stats.NewRatio(run.getValue("totals.reward"), run.computeMeasuredSeconds()/units.Day.Seconds())
	},

	"defense.precision": buildDetectionScore(1, 0),
	"defense.recall":    buildDetectionScore(0, 1),
	"defense.f1":        buildDetectionScore(0.5, 0.5),
	"defense.fpr":       divideFields("defense.totals.penalized_negatives", "defense.totals.negatives"),
	"defense.honest_loss_pct": func(run metricReader) *stats.Ratio {
		return stats.NewRatio(100*run.getValue("defense.totals.honest_forfeited"), run.getValue("defense.totals.honest_reward"))
	},
	"defense.thrash_per_day": averageByWeight("defense.thrash_per_day", "duration_s"),

	// The detection rate is proportional to the number of detected validators, over which a run averages.
	"trust.rounds_to_detection": averageByWeight("trust.rounds_to_detection", "trust.detected"),
}

// findRatioBuilder returns the builder of metric, or nil if metric is not a quotient of totals.
func findRatioBuilder(metric string) ratioBuilder {
	_, fieldName := splitAdversaryMetric(metric)
	return ratioBuilderByField[fieldName]
}

// buildRatio returns the totals behind metric in the run whose defined metrics are valueByMetric, or nil if it has no builder.
func buildRatio(metric string, valueByMetric map[string]float64) *stats.Ratio {
	buildFieldRatio := findRatioBuilder(metric)
	if buildFieldRatio == nil {
		return nil
	}
	_, fieldName := splitAdversaryMetric(metric)
	return buildFieldRatio(metricReader{valueByMetric: valueByMetric, prefix: strings.TrimSuffix(metric, fieldName)})
}

// metricReader looks up the metrics of one run.
type metricReader struct {
	valueByMetric map[string]float64
	// prefix is "adversaries.NAME." while an adversary's metric is built, and otherwise "".
	prefix string
}

// getValue returns the metric whose name is r.prefix followed by name, or NaN if it is null or absent.
func (r metricReader) getValue(name string) float64 {
	value, isDefined := r.valueByMetric[r.prefix+name]
	if !isDefined {
		return math.NaN()
	}
	return value
}

// computeMeasuredSeconds returns the duration of the run after its warmup.
func (r metricReader) computeMeasuredSeconds() float64 {
	summary := metricReader{valueByMetric: r.valueByMetric}
	return summary.getValue("duration_s") - summary.getValue("warmup_s")
}

func divideFields(numeratorName, denominatorName string) ratioBuilder {
	return func(run metricReader) *stats.Ratio {
		return stats.NewRatio(run.getValue(numeratorName), run.getValue(denominatorName))
	}
}

// averageByWeight returns the builder of a metric whose summary has its denominator, weightName, but not its numerator.
func averageByWeight(metric, weightName string) ratioBuilder {
	return func(run metricReader) *stats.Ratio {
		weight := run.getValue(weightName)
		if weight == 0 {
			return stats.NewRatio(0, 0)
		}
		return stats.NewRatio(run.getValue(metric)*weight, weight)
	}
}

// compareWithHonest returns the builder of an adversary's gain in rewardName per hash, from the totals that start with prefix.
func compareWithHonest(prefix, rewardName string) ratioBuilder {
	return func(run metricReader) *stats.Ratio {
		reward, hashes := run.getValue(prefix+rewardName), run.getValue(prefix+"hashes")
		honestReward, honestHashes := run.getValue(prefix+"honest_"+rewardName), run.getValue(prefix+"honest_hashes")
		return stats.NewGainPercent(reward, hashes, honestReward, honestHashes)
	}
}

// compareWithSteady returns the builder of an adversary's gain over steady honest mining, from the totals that start with prefix.
func compareWithSteady(prefix string) ratioBuilder {
	return func(run metricReader) *stats.Ratio {
		return stats.NewGainPercent(run.getValue(prefix+"net_reward"), run.getValue(prefix+"steady_reward"), 1, 1)
	}
}

// buildDetectionScore returns the builder of TP / (TP + falsePositiveWeight * FP + falseNegativeWeight * FN).
func buildDetectionScore(falsePositiveWeight, falseNegativeWeight float64) ratioBuilder {
	return func(run metricReader) *stats.Ratio {
		truePositives := run.getValue("defense.totals.true_positives")
		falsePositives := run.getValue("defense.totals.false_positives")
		falseNegatives := run.getValue("defense.totals.false_negatives")
		return stats.NewRatio(truePositives, truePositives+falsePositiveWeight*falsePositives+falseNegativeWeight*falseNegatives)
	}
}

// buildStaleRate weights the stale rate by the blocks mined after the warmup. A summary without that count has no warmup.
func buildStaleRate(run metricReader) *stats.Ratio {
	weightName := "chain.measured_mined"
	if math.IsNaN(run.getValue(weightName)) {
		weightName = "chain.mined"
	}
	return averageByWeight("chain.stale_rate", weightName)(run)
}

// buildMeanInterval returns the measured time per block. A run without a block has no mean interval, but its time counts.
func buildMeanInterval(run metricReader) *stats.Ratio {
	seconds := run.computeMeasuredSeconds()
	meanInterval := run.getValue("chain.mean_interval_s")
	if math.IsNaN(meanInterval) {
		return stats.NewRatio(seconds, 0)
	}
	return stats.NewRatio(seconds, math.Round(seconds/meanInterval))
}
