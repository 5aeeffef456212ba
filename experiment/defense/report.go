package defense

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/experiment/stats"
)

// Report is the result of an [Evaluation].
type Report struct {
	SeedCount int   `json:"seeds"`
	FirstSeed int64 `json:"first_seed"`
	// Controllers contains the evaluated controllers, with their settings after any tuning.
	Controllers []ControllerConfig `json:"contenders"`
	// Tuning is nil if [Evaluation.TuningSeedCount] is 0.
	Tuning *TuningResult `json:"tuning"`
	Cases  []CaseReport  `json:"cases"`
}

// CaseReport contains the results of all controllers in one case.
type CaseReport struct {
	Case
	// PeriodDays is the length of each period of [ControllerResult.ProfitByPeriod].
	PeriodDays float64 `json:"period_days"`
	// Results contains one result for each of [Report.Controllers], in the same order.
	Results []ControllerResult `json:"results"`
	// Notes is empty if no run has notes. Otherwise its only entry gives the number of seeds with notes, and the notes of the first.
	Notes []string `json:"notes"`
}

// ControllerResult contains one controller's metrics in one case, as means over the seeds. See [analysis.DefenseMetrics].
type ControllerResult struct {
	ControllerName string `json:"contender"`
	// ProfitPercent is the adversary's profit after penalties, during its attack. ProfitByPeriod is its profit in each sixth of the run.
	ProfitPercent  stats.Estimate   `json:"profit_pct"`
	ProfitByPeriod []stats.Estimate `json:"profit_pct_by_period"`
	Precision      stats.Estimate   `json:"precision"`
	Recall         stats.Estimate   `json:"recall"`
	F1             stats.Estimate   `json:"f1"`
	FPRPercent     stats.Estimate   `json:"fpr_pct"`
	ThrashPerDay   stats.Estimate   `json:"thrash_per_day"`
	// SuppressionHours is the time from the start of the attack to the first confirmed flag on an attacker.
	// It is undefined in a run without such a flag.
	SuppressionHours stats.Estimate `json:"suppression_hours"`
	// ViolationCount is the number of constraint violations, summed over all seeds.
	ViolationCount int64 `json:"violations"`
	// ProfitDifference, F1Difference and FPRDifference are this controller's metric minus that of the best static setting,
	// paired by seed. The differences in profit and FPR are in percentage points.
	ProfitDifference stats.Estimate `json:"profit_pct_difference"`
	F1Difference     stats.Estimate `json:"f1_difference"`
	FPRDifference    stats.Estimate `json:"fpr_pct_difference"`
}

// summarizeControllers returns the result of each of controllers, which must include the one named [BestStaticName].
func summarizeControllers(outcomes outcomeTable, controllers []ControllerConfig) []ControllerResult {
	bestStaticIndex := slices.IndexFunc(controllers, func(config ControllerConfig) bool { return config.Name == BestStaticName })

	results := make([]ControllerResult, len(controllers))
	for i, controllerConfig := range controllers {
		results[i] = ControllerResult{
			ControllerName:   controllerConfig.Name,
			ProfitPercent:    outcomes.estimateMean(i, getProfitPercent),
			ProfitByPeriod:   estimateProfitByPeriod(outcomes, i),
			Precision:        outcomes.estimateMean(i, getPrecision),
			Recall:           outcomes.estimateMean(i, getRecall),
			F1:               outcomes.estimateMean(i, getF1),
			FPRPercent:       outcomes.estimateMean(i, getFPRPercent),
			ThrashPerDay:     outcomes.estimateMean(i, getThrashPerDay),
			SuppressionHours: outcomes.estimateMean(i, getSuppressionHours),
			ViolationCount:   countViolations(outcomes, i),
			ProfitDifference: outcomes.estimateDifference(i, bestStaticIndex, getProfitPercent),
			F1Difference:     outcomes.estimateDifference(i, bestStaticIndex, getF1),
			FPRDifference:    outcomes.estimateDifference(i, bestStaticIndex, getFPRPercent),
		}
	}
	return results
}

func estimateProfitByPeriod(outcomes outcomeTable, controllerIndex int) []stats.Estimate {
	estimates := make([]stats.Estimate, profitPeriodCount)
	for periodIndex := range estimates {
		getPeriodProfit := func(outcome *runOutcome) *float64 { return outcome.profitPercentByPeriod[periodIndex] }
		estimates[periodIndex] = outcomes.estimateMean(controllerIndex, getPeriodProfit)
	}
	return estimates
}

func countViolations(outcomes outcomeTable, controllerIndex int) int64 {
	var violationCount int64
	for _, seedOutcomes := range outcomes {
		violationCount += *seedOutcomes[controllerIndex].ViolationCount
	}
	return violationCount
}

// summarizeNotes returns [CaseReport.Notes] for outcomes, whose seeds start at firstSeed.
// The result is never nil, so that it is encoded as a JSON array.
func summarizeNotes(outcomes outcomeTable, firstSeed int64) []string {
	var seedsWithNotesCount int
	var exampleNotes string

	for seedIndex, seedOutcomes := range outcomes {
		controllerIndex := slices.IndexFunc(seedOutcomes, func(outcome runOutcome) bool { return len(outcome.notes) > 0 })
		if controllerIndex < 0 {
			continue
		}

		if seedsWithNotesCount == 0 {
			seed := firstSeed + int64(seedIndex)
			exampleNotes = fmt.Sprintf("%d: %s", seed, strings.Join(seedOutcomes[controllerIndex].notes, "; "))
		}
		seedsWithNotesCount++
	}

	if seedsWithNotesCount == 0 {
		return []string{}
	}
	return []string{fmt.Sprintf("on %d of %d seeds, such as %s", seedsWithNotesCount, len(outcomes), exampleNotes)}
}
