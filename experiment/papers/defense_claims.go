package papers

import (
	"context"
	"slices"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/experiment/defense"
	"github.com/wavetank/wavetank/experiment/stats"
)

// profitCeilingCause is the failure cause of the claims of a high profit.
const profitCeilingCause = "A miner with 30% of the hashrate cannot lower the difficulty much below 70%, " +
	"which limits the profit of any wave."

// defenseReports contains the report of each case that the defense paper's claims need.
type defenseReports []defense.CaseReport

// findResult returns the result of the controller controllerName in the case caseName. Both must have been evaluated.
func (r defenseReports) findResult(caseName, controllerName string) defense.ControllerResult {
	caseIndex := slices.IndexFunc(r, func(report defense.CaseReport) bool { return report.Name == caseName })
	results := r[caseIndex].Results
	resultIndex := slices.IndexFunc(results, func(result defense.ControllerResult) bool { return result.ControllerName == controllerName })
	return results[resultIndex]
}

// measureDefenseClaims runs the experiments of the defense paper. The tolerances of the criteria are the paper's own deviations.
func (r Reproduction) measureDefenseClaims(ctx context.Context) ([]measuredClaim, error) {
	reports, err := r.runDefenseEvaluations(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(
		listAdaptiveAttackClaims(reports),
		listBaselineComparisonClaims(reports),
		listAgentQualityClaims(reports),
		listEvasionClaims(reports),
		listUnseenWaveClaims(reports),
	), nil
}

func (r Reproduction) runDefenseEvaluations(ctx context.Context) (defenseReports, error) {
	evaluations := []defense.Evaluation{
		{
			CaseNames: []string{"adaptive"},
			ControllerNames: []string{
				defenseagent.ControllerVariance, defenseagent.ControllerThompson, defenseagent.ControllerPID,
				defenseagent.ControllerEWMA, defenseagent.ControllerBandit, defenseagent.ControllerDQN,
			},
		},
		{
			CaseNames:       []string{"rotating", "poisoning", "sine", "jitter", "bitcoin"},
			ControllerNames: []string{defenseagent.ControllerDQN},
		},
	}

	var reports defenseReports
	for _, evaluation := range evaluations {
		evaluation.SeedCount = r.SeedCount
		evaluation.FirstSeed = r.FirstSeed
		evaluation.Pool = r.Pool

		report, err := evaluation.Run(ctx)
		if err != nil {
			return nil, err
		}
		reports = append(reports, report.Cases...)
	}
	return reports, nil
}

// listAdaptiveAttackClaims returns the claims of Table 9, on the profit of the adaptive attacker.
func listAdaptiveAttackClaims(reports defenseReports) []measuredClaim {
	variance := reports.findResult("adaptive", defenseagent.ControllerVariance)
	bestStatic := reports.findResult("adaptive", defense.BestStaticName)
	agent := reports.findResult("adaptive", defenseagent.ControllerDQN)
	lastPeriodIndex := len(agent.ProfitByPeriod) - 1

	return []measuredClaim{
		{
			section:      "Table 9",
			quantity:     "Adaptive attacker's profit against the variance baseline, %",
			claimed:      "+145 ± 18",
			measured:     variance.ProfitPercent,
			criterion:    newToleranceCriterion(145, 18),
			failureCause: profitCeilingCause,
		},
		{
			section:      "Table 9",
			quantity:     "Adaptive attacker's profit against the static defense, %",
			claimed:      "+65 ± 22",
			measured:     bestStatic.ProfitPercent,
			criterion:    newToleranceCriterion(65, 22),
			failureCause: profitCeilingCause,
		},
		{
			section:   "Table 9",
			quantity:  "The adaptive attacker eventually evades the static defense: profit on days 26 to 30, %",
			claimed:   "+122",
			measured:  bestStatic.ProfitByPeriod[lastPeriodIndex],
			criterion: positiveEffect,
		},
		{
			section:   "Table 9",
			quantity:  "Adaptive attacker's profit against the agent, %",
			claimed:   "-42 ± 13",
			measured:  agent.ProfitPercent,
			criterion: newMaxCriterion(-42 + 13),
		},
		{
			section:      "Table 9",
			quantity:     "Adaptive attacker's profit against the agent on days 0 to 5, %",
			claimed:      "-180",
			measured:     agent.ProfitByPeriod[0],
			criterion:    newToleranceCriterion(-180, 15),
			failureCause: "A penalty of 50% cannot reduce the profit below about -50%.",
		},
		{
			section:   "Table 9",
			quantity:  "Adaptive attacker's profit against the agent on days 26 to 30, %",
			claimed:   "-32",
			measured:  agent.ProfitByPeriod[lastPeriodIndex],
			criterion: newMaxCriterion(-32 + 15),
		},
	}
}

// listBaselineComparisonClaims returns the claims of Table 10 that compare the agent with the other controllers.
func listBaselineComparisonClaims(reports defenseReports) []measuredClaim {
	claims := []measuredClaim{{
		section:   "Table 10",
		quantity:  "The agent outperforms the static defense: difference in profit, percentage points",
		claimed:   "-107",
		measured:  reports.findResult("adaptive", defenseagent.ControllerDQN).ProfitDifference,
		criterion: negativeEffect,
	}}

	baselines := []struct{ controllerName, claimedProfit string }{
		{controllerName: defenseagent.ControllerThompson, claimedProfit: "+92"},
		{controllerName: defenseagent.ControllerPID, claimedProfit: "+78"},
		{controllerName: defenseagent.ControllerEWMA, claimedProfit: "+71"},
		{controllerName: defenseagent.ControllerBandit, claimedProfit: "+58"},
	}
	for _, baseline := range baselines {
		claims = append(claims, measuredClaim{
			section:      "Table 10",
			quantity:     "The attack remains profitable against " + baseline.controllerName + ": profit, %",
			claimed:      baseline.claimedProfit,
			measured:     reports.findResult("adaptive", baseline.controllerName).ProfitPercent,
			criterion:    positiveEffect,
			failureCause: "Each baseline controller starts from the best static setting, and its tuned gain is small.",
		})
	}
	return claims
}

// listAgentQualityClaims returns the claims on the agent's accuracy, stability and constraint violations.
func listAgentQualityClaims(reports defenseReports) []measuredClaim {
	agent := reports.findResult("adaptive", defenseagent.ControllerDQN)

	// The violations have one value for each case, not one for each seed.
	violationCounts := make([]*float64, len(reports))
	for i, report := range reports {
		result := reports.findResult(report.Name, defenseagent.ControllerDQN)
		violationCounts[i] = new(float64(result.ViolationCount))
	}

	return []measuredClaim{
		{
			section:   "Table 10",
			quantity:  "The agent's F1",
			claimed:   "0.95 ± 0.02",
			measured:  agent.F1,
			criterion: newMinCriterion(0.93),
		},
		{
			section:   "Table 10",
			quantity:  "The agent's false positive rate, %",
			claimed:   "3.8",
			measured:  agent.FPRPercent,
			criterion: newMaxCriterion(3.8),
		},
		{
			section:   "Table 10",
			quantity:  "The agent's change of theta and alpha per day",
			claimed:   "0.09",
			measured:  agent.ThrashPerDay,
			criterion: newMaxCriterion(0.09),
		},
		{
			section:   "Theorem 1",
			quantity:  "The agent's violations of hard constraints, in all runs of a case",
			claimed:   "0",
			measured:  stats.EstimateMean(violationCounts),
			criterion: newMaxCriterion(0),
		},
		{
			section:   "Table 11",
			quantity:  "The agent's F1 under a window of 2016 blocks, without retraining",
			claimed:   "0.91",
			measured:  reports.findResult("bitcoin", defenseagent.ControllerDQN).F1,
			criterion: newMinCriterion(0.91),
		},
	}
}

// listEvasionClaims returns the claims of Table 12, on attacks that are designed to evade the detector.
func listEvasionClaims(reports defenseReports) []measuredClaim {
	return []measuredClaim{
		{
			section:      "Table 12",
			quantity:     "Rotating patterns against the static defense: profit, %",
			claimed:      "+88 ± 9",
			measured:     reports.findResult("rotating", defense.BestStaticName).ProfitPercent,
			criterion:    newToleranceCriterion(88, 9),
			failureCause: profitCeilingCause,
		},
		{
			section:      "Table 12",
			quantity:     "Rotating patterns against the agent: profit, %",
			claimed:      "-28 ± 6",
			measured:     reports.findResult("rotating", defenseagent.ControllerDQN).ProfitPercent,
			criterion:    newMaxCriterion(-28 + 6),
			failureCause: "A miner that switches off little of its hashrate leaves little evidence, and gains little.",
		},
		{
			section:      "Table 12",
			quantity:     "Statistic poisoning against the static defense: profit, %",
			claimed:      "+112 ± 11",
			measured:     reports.findResult("poisoning", defense.BestStaticName).ProfitPercent,
			criterion:    newToleranceCriterion(112, 11),
			failureCause: profitCeilingCause,
		},
		{
			section:   "Table 12",
			quantity:  "Statistic poisoning against the agent: profit, %",
			claimed:   "-15 ± 5",
			measured:  reports.findResult("poisoning", defenseagent.ControllerDQN).ProfitPercent,
			criterion: newMaxCriterion(-15 + 5),
		},
	}
}

// listUnseenWaveClaims returns the claims of section 4.6, on waves that start in the middle of a run.
func listUnseenWaveClaims(reports defenseReports) []measuredClaim {
	var claims []measuredClaim
	for _, shape := range []string{"sine", "jitter"} {
		claims = append(claims, measuredClaim{
			section:      "4.6",
			quantity:     "Hours until the agent suppresses an unseen " + shape + " wave",
			claimed:      "24",
			measured:     reports.findResult(shape, defenseagent.ControllerDQN).SuppressionHours,
			criterion:    newMaxCriterion(24),
			failureCause: "One cycle of this wave takes three days.",
		})
	}
	return claims
}

var untestedDefenseClaims = []untestedClaim{
	{
		section:  "Table 13",
		quantity: "The supervised classifier misses unseen attacks",
		claimed:  "recall 0.65 ± 0.04",
		reason:   "wavetank's classifier only adjusts the detector's thresholds, and does not classify blocks.",
	},
	{
		section:  "Table 6",
		quantity: "Double, dueling and prioritized DQN each increase F1",
		claimed:  "0.88 to 0.95",
		reason:   "Each variant needs its own training: use train defense --variant, and compare with eval defense --policy.",
	},
	{
		section:  "Table 6",
		quantity: "DRQN adapts 12% faster",
		claimed:  "F1 0.94",
		reason:   "wavetank has no recurrent network.",
	},
	{
		section:  "3.2.2",
		quantity: "Discrete actions outperform DDPG",
		reason:   "wavetank has no continuous control.",
	},
	{
		section:  "Table 13",
		quantity: "The agent outperforms a GAN",
		claimed:  "F1 0.86",
		reason:   "wavetank has no GAN.",
	},
	{
		section:  "Lemma 2",
		quantity: "The agent's regret grows as T^0.65",
		reason:   "Regret needs the best policy in hindsight, which is not known.",
	},
}
