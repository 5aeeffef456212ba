package scenario

import (
	"cmp"
	"strings"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/expectation"
	"github.com/wavetank/wavetank/trace"
)

// NewSummary returns the summary of a run of the scenario that has not started.
func (s *Scenario) NewSummary() *analysis.Summary {
	summary := &analysis.Summary{
		Name:         s.Name,
		Seed:         s.Seed,
		Status:       analysis.StatusPassed,
		Reasons:      []string{},
		Notes:        s.Notes(),
		Expectations: []analysis.ExpectationResult{},
		Faults:       make([]analysis.FaultMetrics, len(s.Faults)),
		Adversaries:  map[string]*analysis.AdversaryMetrics{},
	}
	for name, choice := range s.Adversaries {
		summary.Adversaries[name] = &analysis.AdversaryMetrics{Kind: choice.Kind}
	}
	return summary
}

func (s *Scenario) compileExpectations() (err error) {
	s.expectations, err = expectation.Compile(s.Expect, s.NewSummary(), listSummaryValues)
	return config.WrapKeyError("expect", err)
}

// EvaluateExpectations evaluates the scenario's expectations on summary, and records the results in it.
func (s *Scenario) EvaluateExpectations(summary *analysis.Summary) { s.expectations.Evaluate(summary) }

// listSummaryValues is the [expectation.EnumLookup] of the summary.
func listSummaryValues(path string) []string {
	switch path {
	case "status":
		return []string{string(analysis.StatusPassed), string(analysis.StatusFailed), string(analysis.StatusInvalid)}
	case "safety.progress":
		return []string{safety.ProgressHeld, safety.ProgressViolated, safety.ProgressUnknown}
	case "safety.first.property":
		return []string{safety.PropertyAgreement, safety.PropertyValidity, safety.PropertyOrder, safety.PropertyFinality, safety.PropertyProgress}
	case "trust.tiers":
		return []string{trace.TierHigh, trace.TierWatch, trace.TierLow}
	case "faults.kind":
		return listKeyValues("faults.N.kind")
	case "adversaries.kind":
		return listKeyValues("adversaries.NAME.kind")
	case "defense.controller":
		return listKeyValues("defense.controller")
	case "defense.deployment.inference":
		return listKeyValues("defense.inference")
	}
	return nil
}

// listKeyValues returns the registered kinds, or the enumerated values, of the scenario key at keyPath.
func listKeyValues(keyPath string) (values []string) {
	for _, key := range ListKeys() {
		if key.Path == keyPath {
			values = append(values, strings.Split(cmp.Or(key.Enum, key.Kind), ",")...)
		}
	}
	return values
}
