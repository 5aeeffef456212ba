package report

import (
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/audit"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func assertNearlyEqual(t *testing.T, description string, actual, expected float64) {
	t.Helper()
	testenv.AssertNear(t, description, actual, expected, 1e-6)
}

func TestFiguresAgreeWithSummaryAndTables(t *testing.T) {
	run := runScenario(t, hybridScenario)
	waveMetrics := run.summary.Adversaries["wave"]

	t.Run("profit", func(t *testing.T) {
		series := requirePlot(t, run.page, "profit").Panels[0].Series
		assertNearlyEqual(t, "final advantage", getLastElement(series[0].Y), *waveMetrics.AdvantageInAttackPercent)
		assertNearlyEqual(t, "final profit", getLastElement(series[1].Y), *waveMetrics.ProfitInAttackPercent)

		const expectedText = "% less per hash than the honest miners after penalties"
		if *waveMetrics.ProfitPercent >= 0 || !strings.Contains(run.page.Verdict, expectedText) {
			t.Errorf("profit and verdict = %v%% and %q, expected a loss and %q", *waveMetrics.ProfitPercent, run.page.Verdict, expectedText)
		}
	})

	t.Run("forks", func(t *testing.T) {
		chainMetrics := run.summary.Chain
		staleCounts := getStaleBlockSeries(t, run.page).Y
		assertNearlyEqual(t, "stale block count", getLastElement(staleCounts), float64(chainMetrics.MinedCount-chainMetrics.Height))
		reorgDepths := requirePlot(t, run.page, "forks").Panels[1].Series[0].Y
		assertNearlyEqual(t, "maximum reorg depth", slices.Max(reorgDepths), float64(chainMetrics.MaxReorgDepth))
	})

	t.Run("trust", func(t *testing.T) {
		actual := getLastElement(requirePlot(t, run.page, "trust").Panels[0].Series[1].Y)
		expected := run.summary.Trust.Scores["n3"]
		assertNearlyEqual(t, "final trust score of n3, in thousandths", math.Round(actual*1e3), math.Round(expected*1e3))
	})

	t.Run("difficulty", func(t *testing.T) {
		const wavePercent, honestPercent, durationDays = 35, 65, 8
		plot := requirePlot(t, run.page, "difficulty")
		assertNearlyEqual(t, "maximum hashrate of the wave", slices.Max(plot.Panels[1].Series[1].Y), wavePercent)
		assertNearlyEqual(t, "start of the partition, in days", plot.Highlights[0].Intervals[0].From, 2)

		// The wave mines either at full hashrate or not at all, so all of its hashes and blocks are in its attack phases.
		phases := plot.Highlights[1].Intervals
		attackDays := 0.0
		for _, phase := range phases {
			attackDays += phase.To - phase.From
		}
		hashShare := wavePercent * attackDays / (wavePercent*attackDays + honestPercent*durationDays)
		assertNearlyEqual(t, "hash share of the wave", hashShare, *waveMetrics.HashShare)

		for _, block := range mustSucceed(trace.ReadTable[trace.Block](run.directory)) {
			day := float64(block.At) / float64(units.Day)
			containsBlock := func(phase figure.Interval) bool { return phase.From <= day && day <= phase.To }
			if block.Miner == "n15" && !slices.ContainsFunc(phases, containsBlock) {
				t.Fatalf("the wave found block %s on day %v, expected a day within %v", block.ID, day, phases)
			}
		}
	})

	t.Run("verdicts", func(t *testing.T) {
		committee := &run.collector.committee
		type bucketKey struct {
			node  units.Node
			index int
		}
		expectedCountByBucket := map[bucketKey]int32{}
		rounds := mustSucceed(trace.ReadTable[trace.Round](run.directory))
		for _, vote := range mustSucceed(trace.ReadTable[trace.Vote](run.directory)) {
			if vote.Verdict == trace.Reject && rounds[vote.Round-1].Decision == trace.Accept {
				expectedCountByBucket[bucketKey{node: vote.Node, index: int((vote.Round - 1) / committee.roundsPerBucket)}]++
			}
		}

		for _, validator := range committee.validators {
			for i, bucket := range validator.buckets {
				expected := expectedCountByBucket[bucketKey{node: validator.node, index: i}]
				if actual := bucket.dissentingRejectCount; actual != expected {
					t.Errorf("dissenting rejects of %s in bucket %d = %d, expected %d", validator.node, i, actual, expected)
				}
			}
		}
		if committee.roundsPerBucket < 4 {
			t.Errorf("roundsPerBucket = %d, expected at least 4, so that buckets have been merged repeatedly", committee.roundsPerBucket)
		}
		if actual, expected := requireLanes(t, run.page, "verdicts")[1].Label, "n3 liar"; actual != expected {
			t.Errorf("label of the first validator = %q, expected %q", actual, expected)
		}
	})

	t.Run("flags", func(t *testing.T) {
		if lane := requireLanes(t, run.page, "flags")[0]; lane.Label != "n15 wave" || len(lane.Cells) < 2 {
			t.Errorf("first lane = %+v, expected the label %q and at least 2 cells", lane, "n15 wave")
		}
	})
}

func TestPropagationCurvePassesThroughSummaryMedian(t *testing.T) {
	run := runScenario(t, `{nodes: 32, duration: 100 blocks, trace: {arrivals: true}}`)

	cdf := requirePlot(t, run.page, "propagation").Panels[0].Series[0]
	actual := cdf.X[slices.IndexFunc(cdf.Y, func(percent float64) bool { return percent >= 50 })]
	expected := *run.summary.Chain.PropagationP50Seconds
	if math.Abs(actual/expected-1) > 0.01 {
		t.Errorf("median of the curve = %v, expected within 1%% of %v", actual, expected)
	}
}

func TestRemovedValidatorHasMarkerAndBlankLane(t *testing.T) {
	const removalLabel = "Removed from the committee"
	run := runScenario(t, `
nodes: 10
consensus: pbft
duration: 300 rounds
trust: {model: reputation, govern: true}
adversaries: {liar: {kind: flip, nodes: n2, rate: 100%}}
`)
	if actual := *run.summary.Trust.RemovedNodes; actual != "n2" {
		t.Errorf("removed nodes = %q, expected n2", actual)
	}

	marker := getLastElement(requirePlot(t, run.page, "trust").Panels[0].Series)
	if marker.Label != removalLabel {
		t.Errorf("label of the last trust series = %q, expected %q", marker.Label, removalLabel)
	}
	lastCell := getLastElement(requireLanes(t, run.page, "verdicts")[1].Cells)
	if lastCell.Color != figure.White || math.Abs(lastCell.From-marker.X[0]) > 2 {
		t.Errorf("last cell of n2 = %+v, expected a white cell that starts within 2 rounds of %v", lastCell, marker.X[0])
	}

	changeRows := run.page.Tables[0].Rows
	if expected := *run.summary.Trust.CommitteeChangeCount; int64(len(changeRows)) != expected {
		t.Errorf("committee change rows = %q, expected %d rows", changeRows, expected)
	}
	expectedCells := []string{"n2", "liar", removalLabel, "n0-n1, n3-n9"}
	if actual := getLastElement(changeRows)[2:6]; !slices.Equal(actual, expectedCells) {
		t.Errorf("cells of the last committee change = %q, expected %q", actual, expectedCells)
	}
}

func TestGovernanceFigureReactivatesProposalAfterRollback(t *testing.T) {
	events := []*trace.GovernanceEvent{
		{At: 1 * units.Day, ProposalNumber: 1, Kind: "proposed"},
		{At: 2 * units.Day, ProposalNumber: 1, Kind: "shadowed"},
		{At: 3 * units.Day, ProposalNumber: 1, Kind: "passed"},
		{At: 4 * units.Day, ProposalNumber: 1, Kind: "activated"},
		{At: 5 * units.Day, ProposalNumber: 2, Kind: "proposed"},
		{At: 6 * units.Day, ProposalNumber: 2, Kind: "shadowed"},
		{At: 7 * units.Day, ProposalNumber: 2, Kind: "passed"},
		{At: 8 * units.Day, ProposalNumber: 2, Kind: "activated"},
		{At: 9 * units.Day, ProposalNumber: 3, Kind: "proposed"},
		{At: 10 * units.Day, ProposalNumber: 2, Kind: "alarm"},
		{At: 11 * units.Day, ProposalNumber: 2, Kind: "rolled_back"},
		{At: 12 * units.Day, ProposalNumber: 3, Kind: "withdrawn"},
	}
	collector := NewRunCollector(resolveScenario(`{nodes: 4, duration: 20d}`))
	for _, event := range events {
		collector.Observe(event)
	}

	chart := collector.newPageBuilder(20*units.Day, nil).buildGovernanceFigure().Chart.(*figure.LaneChart)

	// Each lane's label is followed by the days on which its proposal was active.
	var actual []string
	for _, lane := range chart.Lanes {
		actual = append(actual, lane.Label)
		for _, cell := range lane.Cells {
			if cell.Color == figure.Green {
				actual = append(actual, fmt.Sprintf("%v to %v", cell.From, cell.To))
			}
		}
	}
	expected := []string{"Proposal 1", "4 to 8", "11 to 20", "Proposal 2, rolled back", "8 to 10", "Proposal 3, withdrawn"}
	if !slices.Equal(actual, expected) {
		t.Errorf("lanes = %q, expected %q", actual, expected)
	}
}

func TestFlagsFigureHasLaneForUnflaggedFreshIdentityAdversary(t *testing.T) {
	run := runScenario(t, `
nodes: 4
duration: 12h
defense: {controller: static}
adversaries:
  a: {kind: wave, nodes: n2, identities: fresh}
  b: {kind: wave, nodes: n3, identities: fresh}
`)
	listLaneLabels := func(page *Page) []string {
		var labels []string
		for _, lane := range requireLanes(t, page, "flags") {
			labels = append(labels, strings.TrimSpace(lane.Label))
		}
		return labels
	}

	if actual, expected := listLaneLabels(run.page), []string{"b", "a"}; !slices.Equal(actual, expected) {
		t.Errorf("lanes = %q, expected %q", actual, expected)
	}

	run.removeTable(t, trace.TableLabels)
	if actual, expected := listLaneLabels(run.loadPage(t)), []string{"a or b"}; !slices.Equal(actual, expected) {
		t.Errorf("lanes without labels.jsonl = %q, expected %q", actual, expected)
	}
}

func TestAttacksAndFaultKindsHaveDistinctColors(t *testing.T) {
	run := runScenario(t, `
nodes: 10
duration: 4h
adversaries:
  a0: {kind: wave, hashrate: 10%}
  a1: {kind: wave, hashrate: 10%}
  a2: {kind: wave, hashrate: 10%}
  a3: {kind: wave, hashrate: 10%}
  a4: {kind: wave, hashrate: 10%}
  a5: {kind: wave, hashrate: 10%}
faults:
  - {kind: crash, at: 1h, for: 1m, nodes: 1}
  - {kind: partition, at: 2h, for: 1m, nodes: 1}
  - {kind: hashrate, at: 3h, factor: 2}
`)

	colors := map[figure.Color]bool{}
	for _, highlight := range requirePlot(t, run.page, "difficulty").Highlights {
		colors[highlight.Color] = true
	}
	if len(colors) != 9 {
		t.Errorf("distinct highlight colors = %d, expected 9 for six attacks and three kinds of fault", len(colors))
	}
}

// An exported figure has no caption, so the averaging must be stated in the axis label.
func TestAxisLabelStatesThatValuesAreMeans(t *testing.T) {
	run := runScenario(t, `{nodes: 2, duration: 10d, adversaries: {wave: {kind: wave, active: 1 blocks, idle: 1 blocks}}}`)

	expectedTextByFigure := map[string]string{"difficulty": ", 24\u00a0min means", "chain": ", means of 1"}
	for name, expected := range expectedTextByFigure {
		if actual := requirePlot(t, run.page, name).Panels[1].Y.Label; !strings.Contains(actual, expected) {
			t.Errorf("axis label of the figure %s = %q, expected it to contain %q", name, actual, expected)
		}
	}
}

func TestAveragedFiguresKeepExtremes(t *testing.T) {
	run := runScenario(t, `{nodes: 2, duration: 2d, mining: {block_time: 1m},
adversaries: {wave: {kind: wave, hashrate: 70%, active: 20s, idle: 70s}}, faults: [{kind: hashrate, factor: 0, at: 45h}]}`)

	band := requirePlot(t, run.page, "difficulty").Panels[1].Series[1]
	assertNearlyEqual(t, "maximum hashrate of the wave", slices.Max(band.Y), 70)
	if actual := slices.Max(band.LowerY); actual != 0 {
		t.Errorf("highest lower edge of the wave's hashrate = %v, expected 0", actual)
	}

	longestIntervals := requirePlot(t, run.page, "chain").Panels[1].Series[1]
	assertNearlyEqual(t, "longest interval, in seconds", slices.Max(longestIntervals.Y), *run.summary.Chain.MaxIntervalSeconds)
}

func TestActivityFigureCaptionStatesOmittedFlaggedOperators(t *testing.T) {
	operator := &audit.OperatorResult{
		Name:               "pool",
		IsFlagged:          true,
		Verdict:            audit.VerdictSwitchesAndGains,
		HashrateByQuintile: []float64{2, 1, 1, 1, 0},
	}

	activityFigure := buildActivityFigure(slices.Repeat([]*audit.OperatorResult{operator}, 6))

	if lineCount := len(activityFigure.Chart.(*figure.Plot).Panels[0].Series); lineCount != 4 {
		t.Errorf("line count = %d, expected 4", lineCount)
	}
	if expected := "Only 4 of the 6 flagged"; !strings.Contains(activityFigure.Caption, expected) {
		t.Errorf("caption = %q, expected it to contain %q", activityFigure.Caption, expected)
	}
}

func TestUnfinishedTrainingFigureHasWarning(t *testing.T) {
	curvesPath := testenv.WriteTempFile(t, rl.CurvesFile, `{"episode":1,"steps":5,"reward":2}`)

	page := mustSucceed(LoadTrainingPage(filepath.Dir(curvesPath)))

	if actual, expected := page.Figures[0].Warning, "INCOMPLETE TRAINING"; actual != expected {
		t.Errorf("warning = %q, expected %q", actual, expected)
	}
}

func BenchmarkBuildAndRenderPage(b *testing.B) {
	largeScenario := strings.NewReplacer("8d", "30d", "nodes: 16", "nodes: 128", "n0-n6", "n0-n19").Replace(hybridScenario)
	run := runScenario(b, largeScenario)
	for b.Loop() {
		page := mustSucceed(run.collector.BuildFinalPage(run.directory))
		mustSucceed(page.RenderHTML())
	}
}

func TestPageMemoryIsLinearInAdversaryCount(t *testing.T) {
	measureAllocatedBytes := func(adversaryCount int) float64 {
		scenarioYAML := fmt.Sprintf("duration: 2h\nnodes: %d\nadversaries:\n", adversaryCount+10)
		for i := range adversaryCount {
			scenarioYAML += fmt.Sprintf("  w%d: {kind: wave, hashrate: 0.1%%}\n", i)
		}
		run := runScenario(t, scenarioYAML)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		run.loadPage(t)
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	if ratio := measureAllocatedBytes(320) / measureAllocatedBytes(80); ratio > 5 {
		t.Errorf("4 times the adversaries allocate %.1f times the memory, expected at most 5 times", ratio)
	}
}
