package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/report"
	"github.com/wavetank/wavetank/report/figure"
)

const loadScenario = `{consensus: pbft, nodes: 7, duration: 10s, warmup: 1s, network: {latency: {kind: constant, delay: 10ms}},
  workload: {rate: 1000}}`

func loadPageOfRun(t *testing.T, scenarioYAML string, overrides ...string) *report.Page {
	t.Helper()
	page, err := report.LoadRunPage(runtest.StoreRun(t, scenarioYAML, overrides...))
	testenv.RequireNoError(t, err)
	return page
}

func requireFigureChart[T figure.Chart](t *testing.T, page *report.Page, name string) T {
	t.Helper()
	index := slices.IndexFunc(page.Figures, func(candidate *figure.Figure) bool { return candidate.Name == name })
	if index < 0 {
		t.Fatalf("the page has no figure %s", name)
	}
	return page.Figures[index].Chart.(T)
}

func TestLoadFiguresAgreeWithSummary(t *testing.T) {
	page := loadPageOfRun(t, loadScenario)

	rates := requireFigureChart[*figure.Plot](t, page, "throughput").Panels[0].Series[0].Y
	var rateSum float64
	for _, rate := range rates[:len(rates)-1] {
		rateSum += rate
	}
	testenv.AssertNear(t, "mean plotted throughput", rateSum/float64(len(rates)-1), 1000, 15)

	series := requireFigureChart[*figure.Plot](t, page, "latency").Panels[0].Series
	medianIndex, _ := slices.BinarySearch(series[0].Y, 50)
	testenv.AssertNear(t, "plotted median latency in ms", series[0].X[medianIndex], series[1].X[0], 2)
}

func TestPageNamesSaturatedResource(t *testing.T) {
	for override, expectedText := range map[string]string{
		"network.uplink=10Mbit":      "busiest resource was the proposer's uplink",
		"network.downlink=1500kbit":  "busiest resource was the downlink of n",
		"cpu.verification=20ms":      "busiest resource was the processor of n",
		"workload.batch_size=10":     "a higher workload.batch_size",
		"network.bandwidth=1500kbit": "busiest resource was the proposer's links",
	} {
		findings := strings.Join(loadPageOfRun(t, loadScenario, override).Findings, " ")
		if !strings.Contains(findings, expectedText) {
			t.Errorf("with %s the findings are %q, expected %q", override, findings, expectedText)
		}
	}
	if findings := strings.Join(loadPageOfRun(t, loadScenario).Findings, " "); strings.Contains(findings, "resource") {
		t.Errorf("the findings of an unloaded committee are %q, expected none about a resource", findings)
	}
}
