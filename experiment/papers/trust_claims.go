package papers

import (
	"context"
	"slices"

	"github.com/wavetank/wavetank/experiment/stats"
	"github.com/wavetank/wavetank/experiment/trust"
	"github.com/wavetank/wavetank/trustagent"
)

// The trust paper reports no AUC, so these two thresholds are wavetank's.
const (
	// minRankedLastAUC is the AUC from which the Byzantine validators count as ranked last.
	minRankedLastAUC = 0.99
	// maxUndetectedAUC is the AUC up to which a model detects too little to act on.
	maxUndetectedAUC = 0.7
)

// paperAblationCount is the number of entries at the start of [trust.CaseReport.Ablation] that are from the paper's Table 4.
const paperAblationCount = 3

// measureTrustClaims runs the experiments of the trust paper.
//
// The paper states both that its Byzantine validators oppose most rounds and that they are 88% correct, so its detection claims
// are tested on two cases. In liars, three validators flip 90% of their verdicts. In colluders, three validators jointly flip 10%,
// which is also the error rate of the honest validators.
func (r Reproduction) measureTrustClaims(ctx context.Context) ([]measuredClaim, error) {
	cases, err := trust.SelectCases("liars", "colluders")
	if err != nil {
		return nil, err
	}
	evaluation := trust.Evaluation{Cases: cases, FirstSeed: r.FirstSeed, SeedCount: r.SeedCount, Pool: r.Pool}
	report, err := evaluation.Run(ctx)
	if err != nil {
		return nil, err
	}

	liarsCase := cases[0]
	finalEpisodes, err := r.runTrustTrainings(ctx, liarsCase)
	if err != nil {
		return nil, err
	}

	liarsReport, colludersReport := report.Cases[0], report.Cases[1]
	return slices.Concat(
		listDetectionClaims(liarsReport),
		listDetectionClaims(colludersReport),
		listRankStabilityClaims(liarsReport),
		listTrainingClaims(finalEpisodes),
	), nil
}

// listDetectionClaims returns the claims on how well the models separate the Byzantine validators in one case.
func listDetectionClaims(report trust.CaseReport) []measuredClaim {
	caseSuffix := " (" + report.Name + ")"
	return []measuredClaim{
		{
			section:   "Table 2",
			quantity:  "The three Byzantine validators rank last: AUC" + caseSuffix,
			claimed:   "1",
			measured:  findModelAUC(report, trustagent.ModelDDQN),
			criterion: newMinCriterion(minRankedLastAUC),
		},
		{
			section:      "Table 3",
			quantity:     "Plain reputation cannot detect the Byzantine validators: AUC" + caseSuffix,
			claimed:      "a gap of 1.25 points",
			measured:     findModelAUC(report, trustagent.ModelReputation),
			criterion:    newMaxCriterion(maxUndetectedAUC),
			failureCause: "Counting verdicts detects any validator that dissents more often than the others.",
		},
		{
			section:   "6.7",
			quantity:  "The agent is needed: AUC with the agent minus AUC without it" + caseSuffix,
			claimed:   "14.5 times the gap",
			measured:  report.AgentGain,
			criterion: positiveEffect,
		},
	}
}

func findModelAUC(report trust.CaseReport, model string) stats.Estimate {
	modelIndex := slices.IndexFunc(report.Models, func(modelReport trust.ModelReport) bool { return modelReport.Model == model })
	return report.Models[modelIndex].AUC
}

// listRankStabilityClaims returns the claims of Table 4, on how little the ranking depends on the weights.
func listRankStabilityClaims(report trust.CaseReport) []measuredClaim {
	var claims []measuredClaim
	for _, ablation := range report.Ablation[:paperAblationCount] {
		claims = append(claims, measuredClaim{
			section:   "Table 4",
			quantity:  "The ranking is stable at " + ablation.Change + ": mean shift in rank (" + report.Name + ")",
			claimed:   "1.35",
			measured:  ablation.MeanShift,
			criterion: newMaxCriterion(1.35),
		})
	}
	return claims
}

// listTrainingClaims returns the claims on the training curves, given the final episode of each training.
func listTrainingClaims(finalEpisodes []finalEpisodeMetrics) []measuredClaim {
	var rewardSample, lossSample, qValueSample stats.Sample
	for _, episode := range finalEpisodes {
		rewardSample.Add(&episode.scaledReward)
		lossSample.Add(episode.meanLoss)
		qValueSample.Add(episode.meanQValue)
	}

	return []measuredClaim{
		{
			section:      "6.4",
			quantity:     "Reward in episode 50, of 12,000 steps",
			claimed:      "11,032",
			measured:     rewardSample.Estimate(),
			criterion:    newMinCriterion(11032),
			failureCause: "That reward requires a greedy policy that makes no errors, but honest errors here are unpredictable.",
		},
		{
			section:   "6.3",
			quantity:  "Mean loss in episode 50",
			claimed:   "below 0.1",
			measured:  lossSample.Estimate(),
			criterion: newMaxCriterion(0.1),
		},
		{
			section:   "6.5",
			quantity:  "Mean Q-value in episode 50",
			claimed:   "19.94 to 20.05",
			measured:  qValueSample.Estimate(),
			criterion: newToleranceCriterion(20, 0.06),
			failureCause: "Q converges to about the reward per step divided by (1 - discount), " +
				"so 20 would need a discount of 0.95, not the stated 0.99.",
		},
	}
}

var untestedTrustClaims = []untestedClaim{
	{
		section:  "6.7",
		quantity: "The scores spread 7.9 times as widely",
		claimed:  "6.33 against 0.80",
		reason:   "Rescaling can widen any spread, so the spread does not measure separation. The AUC rows do.",
	},
}
