package orchestrator_test

import (
	"context"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// splittingEngine returns from Advance after a random part of the virtual time that the caller has requested.
type splittingEngine struct {
	engine.Engine
	random   *keyed.Stream
	nextTime units.Time
}

func (e *splittingEngine) Advance(until units.Time) (batch *trace.Batch, nextTime units.Time, err error) {
	splitTime := e.nextTime + 1 + units.Time(e.random.IntN(int(units.Second)))
	batch, e.nextTime, err = e.Engine.Advance(min(splitTime, until))
	return batch, e.nextTime, err
}

func TestDigestDoesNotDependOnWhereAdvanceReturns(t *testing.T) {
	for seed := range int64(12) {
		launcher := orchestrator.Launcher{Start: func(ctx context.Context, s *scenario.Scenario) (engine.Engine, error) {
			memoryEngine, err := memory.NewLauncher().Start(ctx, s)
			return &splittingEngine{Engine: memoryEngine, random: keyed.New(seed, "split times").Stream()}, err
		}}
		runtest.Same(t, launcher, runtest.Resolve(t, runtest.GenerateScenario(seed)))
	}
}

func TestEnginesMatchWhenOneInstantExceedsEventBudget(t *testing.T) {
	s := runtest.Resolve(t, `
duration: 350ms
consensus: pbft
nodes: 10
network: {latency: {kind: constant, delay: 100ms}}
adversaries: {flood: {kind: spam, nodes: 3, burst: 350}}
trace: {messages: true}
`)
	runtest.Same(t, tcp.NewLauncher(), s)
	runtest.Same(t, runtest.Cluster(t, 2), s)
}

func TestEnginesStopAtSameTimeAfterDifficultyCollapse(t *testing.T) {
	// Only the blocks of n0 collapse, and the partition keeps them off the sockets.
	s := runtest.Resolve(t, `
duration: 10 blocks
nodes: 2
mining: {difficulty: {kind: asert}, hashrate: {kind: list, shares: [99%]}}
faults: [{kind: clock_skew, nodes: n0, offset: 3650d}, {kind: partition, nodes: n0}]
`)
	result := runtest.Same(t, runtest.Cluster(t, 2), s)
	if result.Status != analysis.StatusFailed || !strings.Contains(result.Reasons[0], "collapsed") {
		t.Errorf("status = %s, reasons = %q; expected failed with the reason \"collapsed\"", result.Status, result.Reasons)
	}
}

// runUntilRowCancels runs s, and cancels it at the first row of type T. It returns the number of rows after that one.
func runUntilRowCancels[T trace.Row](t *testing.T, launcher orchestrator.Launcher, s *scenario.Scenario) (*analysis.Summary, int) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	laterRowCount := 0
	onRow := func(row trace.Row) {
		if ctx.Err() != nil {
			laterRowCount++
		} else if _, isMatch := row.(T); isMatch {
			cancel()
		}
	}
	summary, err := orchestrator.Run(ctx, s, orchestrator.Options{Engine: launcher, OnRow: onRow, SkipDigest: true})
	if err != nil {
		t.Fatal(err)
	}

	if summary.Status != analysis.StatusInvalid || !strings.Contains(summary.Reasons[0], "interrupted") {
		t.Errorf("%s: status = %s, reasons = %q; expected invalid and interrupted", launcher.Name, summary.Status, summary.Reasons)
	}
	return summary, laterRowCount
}

func TestCancellationStopsRunWithinPeriod(t *testing.T) {
	// The timeout makes the whole run one period, with 20,000 rounds of 27 frames.
	const scenarioYAML = "{duration: 1m, consensus: pbft, nodes: 4, network: {latency: {kind: constant, delay: 1ms}}, pbft: {timeout: 1h}}"
	s := runtest.Resolve(t, scenarioYAML)
	for _, launcher := range []orchestrator.Launcher{memory.NewLauncher(), tcp.NewLauncher(), runtest.Cluster(t, 2)} {
		summary, _ := runUntilRowCancels[*trace.Commit](t, launcher, s)
		if summary.Network.Sent > 10_000 {
			t.Errorf("%s: sent frames = %d, expected at most 10000", launcher.Name, summary.Network.Sent)
		}
	}
}

func TestCancellationLimitsFinalRows(t *testing.T) {
	// The timeout makes the whole run one period, so all its rounds and votes are emitted at the end.
	s := runtest.Resolve(t, `
duration: 52000 rounds
consensus: pbft
nodes: 2
network: {latency: {kind: constant, delay: 1ms}}
pbft: {timeout: 1h}
`)
	summary, laterRowCount := runUntilRowCancels[*trace.Round](t, memory.NewLauncher(), s)
	if laterRowCount > 201_000 || !strings.Contains(strings.Join(summary.Reasons, " "), "rows are missing") {
		t.Errorf("rows after the cancellation = %d, reasons = %q; expected about 200000, and a reason that reports the missing rows",
			laterRowCount, summary.Reasons)
	}
}
