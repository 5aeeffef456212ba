package audit

import (
	"encoding/json/v2"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/audit/blockfile"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator/runtest"
)

// equalMinersScenario has twelve miners of equal hashrate, under a rule that retargets after each block.
const equalMinersScenario = `
duration: 8000 blocks
nodes: 12
network: {topology: {kind: ring}, latency: {kind: constant, delay: 50ms}}
mining: {hashrate: {kind: equal}, difficulty: {kind: dgw}}
`

// emulateChain runs equalMinersScenario with overrides, and returns the best chain and the summary.
func emulateChain(t *testing.T, overrides ...string) (*blockfile.List, *analysis.Summary) {
	t.Helper()
	runResult := runtest.RunInMemory(t, equalMinersScenario, overrides...)
	scorer := analysis.NewChainScorer()
	for _, row := range runResult.Rows {
		scorer.Observe(row)
	}

	list := &blockfile.List{HasHeights: true, HasMiners: true}
	for _, block := range scorer.BestChain {
		list.Blocks = append(list.Blocks, blockfile.Block{
			Height:      block.Height,
			TimeSeconds: float64(block.TimestampSeconds),
			Difficulty:  block.Difficulty,
			Miner:       block.Miner,
		})
	}
	return list, runResult.Summary
}

// generateChain returns blocks of equal, steady miners named from m0, under a rule that retargets each block to an interval of 600 s.
func generateChain(seed uint64, blockCount, minerCount int) *blockfile.List {
	random := rand.New(rand.NewPCG(seed, 0))
	list := &blockfile.List{HasHeights: true, HasMiners: true}
	block := blockfile.Block{TimeSeconds: 1.7e9, Difficulty: 600}
	for range blockCount {
		intervalSeconds := math.Round(random.ExpFloat64() * block.Difficulty)
		block.Height++
		block.TimeSeconds += intervalSeconds
		block.Miner = fmt.Sprint("m", random.IntN(minerCount))
		list.Blocks = append(list.Blocks, block)
		block.Difficulty *= math.Exp((1 - intervalSeconds/600) / 40)
	}
	return list
}

// requireFiniteNumbers fails if result contains NaN or an infinity, which JSON cannot encode.
func requireFiniteNumbers(t *testing.T, result *Result) {
	t.Helper()
	if _, err := json.Marshal(result); err != nil {
		t.Fatal(err)
	}
}

// runDefaultAudit audits list with the default options.
func runDefaultAudit(t *testing.T, list *blockfile.List) *Result {
	t.Helper()
	result, err := Run(list, DefaultOptions())
	if err != nil {
		t.Fatal(err)
	}
	requireFiniteNumbers(t, result)
	return result
}

// auditSharedFile audits a file in the shared data directory with the default options.
func auditSharedFile(t *testing.T, relativePath string) *Result {
	t.Helper()
	list, err := blockfile.Read([]string{testenv.RequireSharedFile(t, "data/"+relativePath)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return runDefaultAudit(t, list)
}

func requireOperator(t *testing.T, result *Result, name string) *OperatorResult {
	t.Helper()
	index := slices.IndexFunc(result.Operators, func(operator *OperatorResult) bool { return operator.Name == name })
	if index < 0 {
		t.Fatalf("the result has no operator %q", name)
	}
	return result.Operators[index]
}

// assertFlagged checks that exactly the operators expectedNames are flagged.
func assertFlagged(t *testing.T, result *Result, expectedNames ...string) {
	t.Helper()
	var actualNames []string
	for _, operator := range result.Operators {
		if operator.IsFlagged {
			actualNames = append(actualNames, operator.Name)
		}
	}
	if !slices.Equal(actualNames, expectedNames) {
		t.Errorf("flagged operators = %q, expected %q", actualNames, expectedNames)
	}
}

func assertNoneFlagged(t *testing.T, result *Result) {
	t.Helper()
	assertFlagged(t, result)
}

func assertNoneSwitching(t *testing.T, result *Result) {
	t.Helper()
	for _, operator := range result.Operators {
		if operator.Verdict == VerdictSwitchesAndGains || operator.Verdict == VerdictSwitchesWithoutGain {
			t.Errorf("verdict for %s = %q, expected no switching", operator.Name, operator.Verdict)
		}
	}
}

// assertNotMeasurable checks that no operator has an estimate or a finding, and that a limitation contains expectedCause.
func assertNotMeasurable(t *testing.T, result *Result, expectedCause string) {
	t.Helper()
	assertLimitation(t, result, expectedCause)
	for _, operator := range result.Operators {
		assertVerdict(t, operator, VerdictNotMeasurable)
		if operator.AdvantagePercent != nil {
			t.Errorf("advantage of %s = %.1f%%, expected no estimate", operator.Name, *operator.AdvantagePercent)
		}
	}
}

func assertRejected(t *testing.T, list *blockfile.List, options Options, expectedError string) {
	t.Helper()
	_, err := Run(list, options)
	if err == nil || !strings.Contains(err.Error(), expectedError) {
		t.Errorf("error = %v, expected it to contain %q", err, expectedError)
	}
}

func assertLimitation(t *testing.T, result *Result, expectedText string) {
	t.Helper()
	if !strings.Contains(strings.Join(result.Limitations, "\n"), expectedText) {
		t.Errorf("limitations = %q, expected one that contains %q", result.Limitations, expectedText)
	}
}

func assertVerdict(t *testing.T, operator *OperatorResult, expected string) {
	t.Helper()
	if operator.Verdict != expected {
		t.Errorf("verdict for %s = %q, expected %q", operator.Name, operator.Verdict, expected)
	}
}

func assertAdvantageNear(t *testing.T, operator *OperatorResult, expectedPercent, tolerancePercent float64) {
	t.Helper()
	testenv.AssertNear(t, "advantage of "+operator.Name, *operator.AdvantagePercent, expectedPercent, tolerancePercent)
}

func assertOscillationStrength(t *testing.T, result *Result, expected string) {
	t.Helper()
	if result.Oscillation.Strength != expected {
		t.Errorf("oscillation = %+v, expected the strength %q", result.Oscillation, expected)
	}
}

func TestAuditFlagsSwitchingPoolInDash2015(t *testing.T) {
	result := auditSharedFile(t, "blocks/dash_2015-03.csv")
	assertFlagged(t, result, "yaamp")

	pool := requireOperator(t, result, "yaamp")
	assertAdvantageNear(t, pool, 10, 1)
	if hashrates := pool.HashrateByQuintile; hashrates[0] < 2*hashrates[quintileCount-1] {
		t.Errorf("HashrateByQuintile = %v, expected the first to be at least twice the last", hashrates)
	}

	assertVerdict(t, requireOperator(t, result, blockfile.UnknownMiner), VerdictNotOperator)
	assertLimitation(t, result, "At least one of those miners switches")
}

func TestAuditFlagsNoOperatorInStableRealChains(t *testing.T) {
	for _, fileName := range []string{"dash_2022-06a.csv", "btc_2025-03.csv"} {
		t.Run(fileName, func(t *testing.T) {
			result := auditSharedFile(t, "blocks/"+fileName)
			assertNoneSwitching(t, result)
			assertOscillationStrength(t, result, "weak")
		})
	}
}

func TestAuditFindsStrongOscillationInBitcoinCash2017(t *testing.T) {
	result := auditSharedFile(t, "difficulty/bch_477792_504999.csv")
	assertOscillationStrength(t, result, "strong")
	assertLimitation(t, result, "no miner column")
}

func TestAuditFlagsHopperAndEstimatesItsAdvantage(t *testing.T) {
	list, summary := emulateChain(t, "adversaries.a={kind: hopper, nodes: n3, amplitude: 90%}")
	result := runDefaultAudit(t, list)
	assertFlagged(t, result, "n3")
	assertAdvantageNear(t, requireOperator(t, result, "n3"), *summary.Adversaries["a"].AdvantagePercent, 6)
}

func TestAuditDoesNotFlagUnprofitableWave(t *testing.T) {
	list, _ := emulateChain(t, "adversaries.a={kind: wave, nodes: n3}")
	result := runDefaultAudit(t, list)
	assertNoneFlagged(t, result)

	attacker := requireOperator(t, result, "n3")
	assertVerdict(t, attacker, VerdictSwitchesWithoutGain)
	if *attacker.UpperBoundPercent > 0 {
		t.Errorf("upper bound of the advantage = %.1f%%, expected at most 0%%", *attacker.UpperBoundPercent)
	}
}

func TestAuditReportsHopperWithSingleUseNames(t *testing.T) {
	list, _ := emulateChain(t, "adversaries.a={kind: hopper, identities: fresh}")
	result := runDefaultAudit(t, list)
	assertNoneFlagged(t, result)
	assertLimitation(t, result, "one miner that changes its name")
}

func TestAuditWidensWindowToRetargetPeriod(t *testing.T) {
	list, summary := emulateChain(t, "duration=33000 blocks", "mining.difficulty.kind=bitcoin",
		"adversaries.a={kind: wave, nodes: n3, active: 2016 blocks, idle: 2016 blocks}")
	result := runDefaultAudit(t, list)
	if result.Options.WindowBlocks != 2016 {
		t.Errorf("WindowBlocks = %d, expected 2016", result.Options.WindowBlocks)
	}
	assertFlagged(t, result, "n3")
	assertAdvantageNear(t, requireOperator(t, result, "n3"), *summary.Adversaries["a"].AdvantagePercent, 4)

	list.Blocks = list.Blocks[:5000] // only two retargets
	assertLimitation(t, runDefaultAudit(t, list), "too rarely")
}

func TestAuditFindsRetargetPeriodDespiteEmergencyAdjustments(t *testing.T) {
	list, summary := emulateChain(t, "duration=90d", "mining.difficulty.kind=eda",
		"adversaries.a={kind: hopper, nodes: n3, hashrate: 70%, threshold: 25%, memory: 1000000}",
		"adversaries.b={kind: hopper, hashrate: 28%, threshold: 30%, memory: 1000000}")
	result := runDefaultAudit(t, list)

	hopper := requireOperator(t, result, "n3")
	expected := *summary.Adversaries["a"].AdvantagePercent
	if *hopper.LowerBoundPercent > expected || *hopper.UpperBoundPercent < expected {
		t.Errorf("window %d: confidence interval = %.0f%% to %.0f%%, expected it to contain %.0f%%",
			result.Options.WindowBlocks, *hopper.LowerBoundPercent, *hopper.UpperBoundPercent, expected)
	}
}

func TestAuditExcludesGapAndWrongTimestamp(t *testing.T) {
	list, _ := emulateChain(t, "duration=4000 blocks", "adversaries.a={kind: hopper, nodes: n3}")
	intactAdvantagePercent := *requireOperator(t, runDefaultAudit(t, list), "n3").AdvantagePercent

	list.Blocks[500].TimeSeconds += 1e9
	list.Blocks = slices.Delete(list.Blocks, 1000, 1700)
	result := runDefaultAudit(t, list)
	assertFlagged(t, result, "n3")
	assertAdvantageNear(t, requireOperator(t, result, "n3"), intactAdvantagePercent, 2)
	assertLimitation(t, result, "700 blocks missing")
	assertLimitation(t, result, "2 blocks are excluded")
}

func TestAuditReportsTooFewBlocks(t *testing.T) {
	list, _ := emulateChain(t, "duration=4000 blocks", "adversaries.a={kind: hopper, nodes: n3}")
	for _, blockCount := range []int{400, 2, 1} {
		list.Blocks = list.Blocks[:blockCount]
		result := runDefaultAudit(t, list)
		assertNoneFlagged(t, result)
		assertLimitation(t, result, "too few blocks")
	}
}

func TestAuditReportsRepeatedRows(t *testing.T) {
	list := &blockfile.List{Blocks: []blockfile.Block{{Height: 1, Difficulty: 1}, {Height: 2, Difficulty: 1}}, RepeatedRowCount: 1}
	assertLimitation(t, runDefaultAudit(t, list), "counted twice")
}

func TestAuditReportsOmittedOrphans(t *testing.T) {
	list := generateChain(1, 10, 2)
	list.OrphanCount = 3
	assertLimitation(t, runDefaultAudit(t, list), "3 rows are marked as orphans")
}

func TestAuditRejectsEmptyListAndInvalidMinAdvantage(t *testing.T) {
	assertRejected(t, nil, DefaultOptions(), "no blocks")
	assertRejected(t, &blockfile.List{}, DefaultOptions(), "no blocks")
	for _, minAdvantage := range []float64{-0.01, math.NaN(), 1} {
		options := DefaultOptions()
		options.MinAdvantage = minAdvantage
		assertRejected(t, generateChain(1, 100, 4), options, "minimum advantage")
	}
}

func TestAuditGivesNoEstimateWithTooFewRetargets(t *testing.T) {
	list := generateChain(1, 4500, 4)
	for i := range list.Blocks {
		list.Blocks[i].Difficulty = 600 + float64(i/2016)
	}
	assertNotMeasurable(t, runDefaultAudit(t, list), "changes 2 times")
}

func TestFormatIntervalRoundsOutward(t *testing.T) {
	advantage := Advantage{LowerBoundPercent: new(-0.14), UpperBoundPercent: new(-0.01)}
	if actual, expected := advantage.FormatInterval("n/a"), "-0.2% to +0.0%"; actual != expected {
		t.Errorf("FormatInterval() = %q, expected %q", actual, expected)
	}
}

func BenchmarkRunMillionBlocks(b *testing.B) {
	for _, minerCount := range []int{20, 130, 5000} {
		b.Run(fmt.Sprint(minerCount, "-miners"), func(b *testing.B) {
			list := generateChain(1, 1_000_000, minerCount)
			for b.Loop() {
				if _, err := Run(list, DefaultOptions()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
