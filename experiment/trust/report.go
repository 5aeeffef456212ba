package trust

import (
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/experiment/stats"
	"github.com/wavetank/wavetank/trustagent"
)

// Report is the result of an [Evaluation].
type Report struct {
	FirstSeed int64        `json:"first_seed"`
	SeedCount int          `json:"seeds"`
	Cases     []CaseReport `json:"cases"`
}

// CaseReport contains the metrics of one case, as means over the seeds.
type CaseReport struct {
	Name string `json:"name"`
	// Models contains one report for each of [trustagent.ScoringModels], in the same order, and then for the other registered models.
	Models []ModelReport `json:"models"`
	// AgentGain is the AUC of ddqn minus the AUC of formula, paired by seed.
	AgentGain stats.Estimate `json:"agent_gain"`
	// Ablation contains the paper's three variants of the weights, followed by one variant with each weight set to 0.
	Ablation []Ablation `json:"ablation"`
}

// ModelReport contains the means over the seeds of one model's [analysis.TrustMetrics].
type ModelReport struct {
	Model                string         `json:"model"`
	AUC                  stats.Estimate `json:"auc"`
	DetectionRate        stats.Estimate `json:"detected"`
	RoundsToDetection    stats.Estimate `json:"rounds_to_detection"`
	ByzantineLowTierRate stats.Estimate `json:"byzantine_low"`
	HonestLowTierCount   stats.Estimate `json:"honest_low"`
}

// Ablation contains the metrics of ddqn with one weight changed.
type Ablation struct {
	// Change is the weight and its new value, such as "beta=1.5".
	Change string         `json:"change"`
	AUC    stats.Estimate `json:"auc"`
	// MeanShift and MaxShift are the mean and the maximum, over the validators, of the absolute change of the final rank.
	MeanShift stats.Estimate `json:"mean_shift"`
	MaxShift  stats.Estimate `json:"max_shift"`
}

// summarizeCase returns the report of the case caseName, given its trial on each seed.
func summarizeCase(caseName string, trials []trialResult, models []modelChoice) CaseReport {
	report := CaseReport{Name: caseName}
	for _, model := range models {
		report.Models = append(report.Models, summarizeModel(trials, model.Kind))
	}

	agentAUCs := collectModelMetric(trials, trustagent.ModelDDQN, getAUC)
	formulaAUCs := collectModelMetric(trials, trustagent.ModelFormula, getAUC)
	report.AgentGain = stats.EstimatePairedDifference(agentAUCs, formulaAUCs)

	for variantIndex := range ablationVariants {
		report.Ablation = append(report.Ablation, summarizeAblation(trials, variantIndex))
	}
	return report
}

func summarizeModel(trials []trialResult, model string) ModelReport {
	estimateMean := func(getMetric metricGetter) stats.Estimate {
		return stats.EstimateMean(collectModelMetric(trials, model, getMetric))
	}
	return ModelReport{
		Model:                model,
		AUC:                  estimateMean(getAUC),
		DetectionRate:        estimateMean(getDetectionRate),
		RoundsToDetection:    estimateMean(getRoundsToDetection),
		ByzantineLowTierRate: estimateMean(getByzantineLowTierRate),
		HonestLowTierCount:   estimateMean(getHonestLowTierCount),
	}
}

func summarizeAblation(trials []trialResult, variantIndex int) Ablation {
	var aucSample, meanShiftSample, maxShiftSample stats.Sample
	for _, trial := range trials {
		result := trial.ablationResults[variantIndex]
		aucSample.Add(result.auc)
		meanShiftSample.Add(result.meanRankShift)
		maxShiftSample.Add(result.maxRankShift)
	}
	return Ablation{
		Change:    ablationVariants[variantIndex].name,
		AUC:       aucSample.Estimate(),
		MeanShift: meanShiftSample.Estimate(),
		MaxShift:  maxShiftSample.Estimate(),
	}
}

// collectModelMetric returns one metric of model for each of trials.
func collectModelMetric(trials []trialResult, model string, getMetric metricGetter) []*float64 {
	values := make([]*float64, len(trials))
	for i, trial := range trials {
		values[i] = getMetric(trial.metricsByModel[model])
	}
	return values
}

// metricGetter returns one of metrics, or nil if it is undefined.
type metricGetter func(metrics analysis.TrustMetrics) *float64

func getAUC(metrics analysis.TrustMetrics) *float64               { return metrics.AUC }
func getDetectionRate(metrics analysis.TrustMetrics) *float64     { return metrics.DetectionRate }
func getRoundsToDetection(metrics analysis.TrustMetrics) *float64 { return metrics.RoundsToDetection }
func getByzantineLowTierRate(metrics analysis.TrustMetrics) *float64 {
	return metrics.ByzantineLowTierRate
}

func getHonestLowTierCount(metrics analysis.TrustMetrics) *float64 {
	if metrics.HonestLowTierCount == nil {
		return nil
	}
	return new(float64(*metrics.HonestLowTierCount))
}
