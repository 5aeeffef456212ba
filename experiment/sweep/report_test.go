package sweep

import (
	"strings"
	"testing"
)

func TestReportStatesLimitationsOfEstimates(t *testing.T) {
	testCases := []struct {
		name           string
		config         Config
		metric         string
		expectedText   string
		unexpectedText string
	}{
		{
			// The block time changes the interval tenfold, but the variants are compared by name, which has no effect.
			name:           "only the baseline axis is compared",
			config:         newTestConfig(3, "name=x,y", "mining.block_time=1m,10m"),
			metric:         "chain.mean_interval_s",
			expectedText:   "No difference from name=x is statistically significant. Only that key is compared.",
			unexpectedText: "marked with n",
		},
		{
			name:           "one seed",
			config:         newTestConfig(1, "mining.block_time=1m,10m"),
			metric:         "chain.mean_interval_s",
			expectedText:   "one seed, so there are no intervals",
			unexpectedText: "Orange",
		},
		{
			name:           "metric defined in one variant",
			config:         newTestConfig(6, "duration=1ms,10m"),
			metric:         "chain.stale_rate",
			expectedText:   ") with duration=10m, and no other variant has a value.",
			unexpectedText: "wherever",
		},
		{
			name:           "metric undefined on some seeds",
			config:         newTestConfig(6, "duration=10m"),
			metric:         "chain.stale_rate",
			expectedText:   "An estimate marked with n uses only that many seeds",
			unexpectedText: "is 0 ± 0.",
		},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			directory := runSweepAndKeepOpen(t, testCase.config, t.TempDir())
			defer directory.Close()

			page := must(directory.BuildPage(ViewOptions{Metrics: []string{testCase.metric}}))
			html := string(must(page.RenderHTML()))

			if !strings.Contains(html, testCase.expectedText) || strings.Contains(html, testCase.unexpectedText) {
				t.Errorf("verdict = %q and caveat = %q, expected the page to contain %q and not %q",
					page.Verdict, page.Caveat, testCase.expectedText, testCase.unexpectedText)
			}
		})
	}
}
