package papers

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/experiment/stats"
)

func TestCriterionReturnsVerdictAndReason(t *testing.T) {
	// Both confidence intervals have a margin of about 2.5.
	meanOfTen := stats.EstimateMean([]*float64{new(9.0), new(10.0), new(11.0)})
	meanNearZero := stats.EstimateMean([]*float64{new(-0.9), new(0.1), new(1.1)})

	testCases := []struct {
		name            string
		criterion       criterion
		measured        stats.Estimate
		expectedVerdict Verdict
		expectedReason  string
	}{
		{
			name:            "interval within tolerance",
			criterion:       newToleranceCriterion(10, 3),
			measured:        meanOfTen,
			expectedVerdict: VerdictHolds,
			expectedReason:  "whole interval is within 3 of 10",
		},
		{
			name:            "interval outside tolerance",
			criterion:       newToleranceCriterion(20, 3),
			measured:        meanOfTen,
			expectedVerdict: VerdictDoesNotHold,
			expectedReason:  "None of the interval",
		},
		{
			name:            "mean above minimum",
			criterion:       newMinCriterion(9),
			measured:        meanOfTen,
			expectedVerdict: VerdictHolds,
			expectedReason:  "not the whole interval",
		},
		{
			name:            "mean above maximum",
			criterion:       newMaxCriterion(9),
			measured:        meanOfTen,
			expectedVerdict: VerdictDoesNotHold,
			expectedReason:  "part of the interval is",
		},
		{
			name:            "significant effect",
			criterion:       positiveEffect,
			measured:        meanOfTen,
			expectedVerdict: VerdictHolds,
			expectedReason:  "whole interval",
		},
		{
			name:            "insignificant effect",
			criterion:       positiveEffect,
			measured:        meanNearZero,
			expectedVerdict: VerdictDoesNotHold,
			expectedReason:  "no effect is shown",
		},
		{
			name:            "effect of exactly zero",
			criterion:       negativeEffect,
			measured:        stats.EstimateMean([]*float64{new(0.0), new(0.0)}),
			expectedVerdict: VerdictDoesNotHold,
			expectedReason:  "None of the interval",
		},
		{
			name:            "undefined in one run",
			criterion:       newMaxCriterion(24),
			measured:        stats.EstimateMean([]*float64{new(1.0), new(2.0), nil}),
			expectedVerdict: VerdictDoesNotHold,
			expectedReason:  "undefined in 1 of 3",
		},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			actualVerdict, actualReason := testCase.criterion.evaluateMeasurement(testCase.measured)
			if actualVerdict != testCase.expectedVerdict {
				t.Errorf("verdict = %q, expected %q", actualVerdict, testCase.expectedVerdict)
			}
			if !strings.Contains(actualReason, testCase.expectedReason) {
				t.Errorf("reason = %q, expected it to contain %q", actualReason, testCase.expectedReason)
			}
		})
	}
}
