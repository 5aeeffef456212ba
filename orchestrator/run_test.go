package orchestrator_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func TestRunWithoutBlocksPassesWithUndefinedMetrics(t *testing.T) {
	result := requirePassingRun(t, "{nodes: 4, duration: 1ms, adversaries: {wave: {kind: wave}}}")

	chain := result.Chain
	if chain.Height != 0 || !*chain.Converged {
		t.Errorf("height = %d, converged = %v; expected 0 and true", chain.Height, *chain.Converged)
	}
	if len(result.Digest) != 64 {
		t.Errorf("digest = %q, expected 64 characters", result.Digest)
	}

	wave := result.Adversaries["wave"]
	for name, metric := range map[string]*float64{
		"StaleRate":             chain.StaleRate,
		"MeanIntervalSeconds":   chain.MeanIntervalSeconds,
		"PropagationP50Seconds": chain.PropagationP50Seconds,
		"RevenueShare":          wave.RevenueShare,
		"AdvantagePercent":      wave.AdvantagePercent,
	} {
		if metric != nil {
			t.Errorf("%s = %v, expected nil", name, *metric)
		}
	}
}

func TestRunStopsAtEndOfPeriodThatReachesTargetHeight(t *testing.T) {
	const period = 10 * units.Minute
	result := runtest.RunInMemory(t, "{nodes: 8, duration: 25 blocks}")

	blocks := runtest.FilterRows[*trace.Block](result)
	index := slices.IndexFunc(blocks, func(block *trace.Block) bool { return block.Height == 25 })
	if index < 0 || result.Chain.Height < 25 {
		t.Fatalf("height = %d, first block at height 25 has index %d; expected both to reach height 25", result.Chain.Height, index)
	}

	reachedAt := blocks[index].At
	if expected := ((reachedAt/period + 1) * period).Seconds(); result.DurationSeconds != expected {
		t.Errorf("duration = %v s, expected %v s because height 25 was mined at %s", result.DurationSeconds, expected, reachedAt)
	}
}

func TestDurationInBlocksIsHeightOfFinalBestChain(t *testing.T) {
	const targetHeight, maxOvershoot = 60, 5
	for _, attackKeys := range []string{
		"kind: selfish, hashrate: 80%",
		"kind: double_spend, hashrate: 75%, confirmations: 100",
		"kind: timestamp, mode: future, offset: 30d, hashrate: 70%",
	} {
		for seed := range 3 {
			result := runtest.RunInMemory(t, "{nodes: 5, mining: {difficulty: {kind: fixed}}}",
				fmt.Sprintf("duration=%d blocks", targetHeight), fmt.Sprint("seed=", seed), "adversaries={a: {"+attackKeys+"}}")
			if actual := result.Chain.Height; actual < targetHeight || actual > targetHeight+maxOvershoot {
				t.Errorf("%s, seed %d: height = %d, expected %d to %d", attackKeys, seed, actual, targetHeight, targetHeight+maxOvershoot)
			}
		}
	}
}

func TestRunStopsWithinOnePeriodOfLastRound(t *testing.T) {
	result := requirePassingRun(t, pbftScenario, "duration=10 rounds", "adversaries={mute: {kind: silent, nodes: n19}}")

	rowCount := int64(len(runtest.FilterRows[*trace.Round](result)))
	if rowCount < 10 || rowCount > 11 {
		t.Errorf("round rows = %d, expected 10 or 11", rowCount)
	}
	if actual := *result.PBFT.RoundCount; actual != rowCount {
		t.Errorf("rounds in the summary = %d, expected the row count %d", actual, rowCount)
	}
}

func TestLongTimeoutAddsNoRoundsToRun(t *testing.T) {
	const scenarioYAML = "{consensus: pbft, nodes: 4, network: {latency: {kind: constant, delay: 100ms}}, pbft: {timeout: 5m}}"
	for _, duration := range []string{"30 rounds", "30 blocks"} {
		result := runtest.RunInMemory(t, scenarioYAML, "duration="+duration)
		if actual := *result.PBFT.RoundCount; actual < 30 || actual > 32 {
			t.Errorf("duration %s: rounds = %d, expected 30 to 32", duration, actual)
		}
	}
}

func TestStalledRunFails(t *testing.T) {
	result := runtest.RunInMemory(t, "{nodes: 4, consensus: pbft, duration: 50 rounds, faults: [{kind: crash}]}")
	if result.Status != analysis.StatusFailed || !strings.Contains(result.Reasons[0], "stalled") {
		t.Errorf("status = %s, reasons = %q; expected failed with the reason \"stalled\"", result.Status, result.Reasons)
	}
}

func TestWaitingForConfirmationsIsNotStall(t *testing.T) {
	result := requirePassingRun(t, "{nodes: 4, consensus: hybrid, duration: 3 rounds, pbft: {confirmations: 100}}")
	if result.Chain.Height < 102 {
		t.Errorf("height = %d, expected at least 102", result.Chain.Height)
	}
}

func TestDifficultyCollapseFailsRunWithinOnePeriod(t *testing.T) {
	result := runtest.RunInMemory(t,
		"{duration: 10 blocks, nodes: 1, mining: {difficulty: {kind: asert}}, faults: [{kind: clock_skew, offset: 3650d}]}")
	if result.Status != analysis.StatusFailed || result.Chain.MinedCount > 30_000 {
		t.Errorf("status = %s after %d blocks, expected failed after at most 30000", result.Status, result.Chain.MinedCount)
	}
}

func TestHashrateSurgeIsNotDifficultyCollapse(t *testing.T) {
	result := requirePassingRun(t,
		"{duration: 5h, nodes: 1, mining: {difficulty: {kind: fixed}}, faults: [{kind: hashrate, factor: 1000}]}")
	if result.Chain.MinedCount < 29_000 {
		t.Errorf("mined blocks = %d, expected at least 29000", result.Chain.MinedCount)
	}
}

func TestNetworkMetricsCountFramesInFlightAtEnd(t *testing.T) {
	result := runtest.RunInMemory(t, "{nodes: 8, duration: 100s, mining: {block_time: 1s}, network: {loss: 10%}, trace: {messages: true}}")

	var expected analysis.NetworkMetrics
	for _, message := range runtest.FilterRows[*trace.Message](result) {
		expected.Sent++
		switch {
		case message.Dropped:
			expected.Dropped++
		case message.DueTime >= 100*units.Second:
			expected.InFlight++
		default:
			expected.Delivered++
		}
	}

	if expected.InFlight == 0 || expected.Dropped == 0 {
		t.Errorf("the trace has %d frames in flight and %d dropped, expected some of each", expected.InFlight, expected.Dropped)
	}
	if result.Network != expected {
		t.Errorf("network metrics = %+v, expected %+v", result.Network, expected)
	}
}

// undercountingEngine reports one delivered frame too few.
type undercountingEngine struct{ engine.Engine }

func (e undercountingEngine) Finish(stopTime units.Time, isInterrupted bool) (*trace.Batch, engine.FrameCounts, error) {
	batch, counts, err := e.Engine.Finish(stopTime, isInterrupted)
	counts.Delivered--
	return batch, counts, err
}

func TestUnaccountedFrameMakesRunInvalid(t *testing.T) {
	launcher := orchestrator.Launcher{Start: func(ctx context.Context, s *scenario.Scenario) (engine.Engine, error) {
		memoryEngine, err := memory.NewLauncher().Start(ctx, s)
		return undercountingEngine{Engine: memoryEngine}, err
	}}
	s := runtest.Resolve(t, "{nodes: 4, duration: 1h}")

	summary, err := orchestrator.Run(t.Context(), s, orchestrator.Options{Engine: launcher})
	if err != nil {
		t.Fatal(err)
	}
	if summary.Status != analysis.StatusInvalid || !strings.Contains(summary.Reasons[0], "accounted for") {
		t.Errorf("status = %s, reasons = %q; expected invalid with a reason that contains \"accounted for\"",
			summary.Status, summary.Reasons)
	}
}
