package report

import (
	"strings"
	"testing"
)

func TestHeadlineAndProfitFigureCoverAttackInterval(t *testing.T) {
	run := runScenario(t, `{nodes: 4, duration: 10d, adversaries: {pool: {kind: selfish, hashrate: 45%, from: 7d, until: 9d}}}`)
	metrics := run.summary.Adversaries["pool"]

	for _, expected := range []string{
		formatMoreOrLess(*metrics.ProfitInAttackPercent) + " per hash than the honest miners during its attack",
		formatMoreOrLess(*metrics.RevenueRateInAttackPercent) + " than by steady honest mining",
	} {
		if !strings.Contains(run.page.Verdict, expected) {
			t.Errorf("verdict = %q, expected it to contain %q", run.page.Verdict, expected)
		}
	}

	series := requirePlot(t, run.page, "profit").Panels[0].Series[0]
	assertNearlyEqual(t, "final profit", getLastElement(series.Y), *metrics.ProfitInAttackPercent)
}

func TestRevenueRateIsNotAttributedToOneOfSeveralAttacks(t *testing.T) {
	run := runScenario(t, `{nodes: 4, duration: 2d, adversaries: {
a: {kind: wave, hashrate: 20%, amplitude: 0%}, b: {kind: selfish, hashrate: 30%}}}`)
	if expected := "the combined effect of all attacks"; !strings.Contains(run.page.Verdict, expected) {
		t.Errorf("verdict = %q, expected it to contain %q", run.page.Verdict, expected)
	}
}

func TestHeadlineClaimsNoAttackIntervalIfWarmupDidNotEnd(t *testing.T) {
	run := runScenario(t, `{nodes: 4, duration: 1d, warmup: 900 blocks, adversaries: {a: {kind: selfish, hashrate: 30%}}}`)
	if expected := "not measured"; !strings.Contains(run.page.Verdict, expected) {
		t.Errorf("verdict = %q, expected it to contain %q", run.page.Verdict, expected)
	}
}
