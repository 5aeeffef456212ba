package orchestrator_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/testprotocol"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// slotsScenario commits one height in each slot of 500ms, 400ms after the slot starts. Its progress timeout is 11 slots.
const slotsScenario = `
duration: 10 blocks
consensus: slots
nodes: 4
cpu: none
network: {latency: {kind: constant, delay: 100ms}}
`

func init() {
	protocol.Register("misdescribed_slots", "slots with another Spec.", func() protocol.Config { return &misdescribedConfig{} })
}

// misdescribedConfig configures the protocol slots, and overrides fields of its Spec.
type misdescribedConfig struct {
	PeriodDivisor int  `yaml:"period_divisor" help:"Divides Spec.Period, if it is not 0."`
	NeverCommits  bool `yaml:"never_commits" help:"Sets Spec.NeverCommits, and a quorum that is never reached."`
	BacksOff      bool `yaml:"backs_off" help:"Clears Spec.HasFixedTimeouts."`
}

type misdescribedProtocol struct {
	protocol.Protocol
	config *misdescribedConfig
}

func (c *misdescribedConfig) NewProtocol(params protocol.RunParams) (protocol.Protocol, error) {
	var slotsConfig testprotocol.Config
	if c.NeverCommits {
		slotsConfig.Quorum = params.NodeCount + 1
	}
	slots, err := slotsConfig.NewProtocol(params)
	return misdescribedProtocol{Protocol: slots, config: c}, err
}

func (p misdescribedProtocol) Spec() protocol.Spec {
	spec := p.Protocol.Spec()
	spec.Period /= units.Time(max(p.config.PeriodDivisor, 1))
	spec.NeverCommits = p.config.NeverCommits
	spec.TakesBatches = !p.config.NeverCommits
	spec.HasFixedTimeouts = !p.config.BacksOff
	return spec
}

// storeSlotsRun runs slotsScenario, and returns its directory.
func storeSlotsRun(t *testing.T) (directory string) {
	t.Helper()
	directory = t.TempDir()
	execution, _ := startSpiedRun(t, slotsScenario, orchestrator.Options{OutputDirectory: directory})
	if summary := completeRun(execution); summary.Status != analysis.StatusPassed {
		t.Fatalf("status = %s, expected passed; reasons: %q", summary.Status, summary.Reasons)
	}
	return directory
}

func TestOutsideProtocolHasChainAndCommitMetrics(t *testing.T) {
	result := runtest.Same(t, runtest.Cluster(t, 2), runtest.Resolve(t, slotsScenario))

	var expectedChain []trace.BestChainBlock
	for _, commit := range runtest.FilterRows[*trace.Commit](result) {
		if commit.Node == 2 {
			expectedChain = append(expectedChain, trace.BestChainBlock{Height: commit.Height, ID: commit.Block})
		}
	}
	isEqual := func(actual *trace.BestChainBlock, expected trace.BestChainBlock) bool { return *actual == expected }
	if actual := runtest.FilterRows[*trace.BestChainBlock](result); len(actual) != 10 || !slices.EqualFunc(actual, expectedChain, isEqual) {
		t.Errorf("the best chain has %d blocks, expected the 10 commits of n2: %v", len(actual), expectedChain)
	}

	actual := fmt.Sprintln(result.Status, result.DurationSeconds, result.Chain.Height, *result.Chain.MeanIntervalSeconds,
		*result.Chain.Converged, *result.Commits.Height, *result.Commits.IntervalP50Seconds)
	if expected := "passed 5 10 0.5 true 10 0.5\n"; actual != expected {
		t.Errorf("status, duration, chain height, mean interval, convergence, commit height and median interval = %s, expected %s",
			actual, expected)
	}
}

func TestOutsideProtocolHasNotConvergedIfLiveNodeLags(t *testing.T) {
	for faultKind, expected := range map[string]bool{"crash": true, "partition": false} {
		result := requirePassingRun(t, slotsScenario, "duration=20 blocks", "faults=[{kind: "+faultKind+", nodes: n3}]")
		if actual := *result.Chain.Converged; actual != expected {
			t.Errorf("%s of n3: converged = %v, expected %v", faultKind, actual, expected)
		}
	}
}

func TestOutsideProtocolWithoutCommitsHasNoChainMetrics(t *testing.T) {
	result := requirePassingRun(t, slotsScenario, "consensus={kind: misdescribed_slots, never_commits: true}", "duration=1m")
	if result.Chain != (analysis.ChainMetrics{}) || result.Commits != (analysis.CommitMetrics{}) {
		t.Errorf("chain = %+v, commits = %+v; expected no metric", result.Chain, result.Commits)
	}
}

func TestOutsideProtocolThatStallsEndsFailedRun(t *testing.T) {
	// The run ends with the first period that ends 20 progress timeouts (110s) after the last commit.
	result := runtest.RunInMemory(t, slotsScenario, "faults=[{kind: crash, nodes: n0-n1, at: 1s}]")
	const expectedReason = "stalled: 10 blocks not reached after 1m51s; the protocol slots has been at height 2 since 900ms"
	if result.Status != analysis.StatusFailed || result.Reasons[0] != expectedReason {
		t.Errorf("status = %s, reasons = %q; expected failed with %q", result.Status, result.Reasons, expectedReason)
	}
}

func TestOutsideProtocolThatBacksOffGetsItsRecoveryTimeout(t *testing.T) {
	// The wait from 0.9s to 61s gives a recovery timeout of 5.5s + 8 * 60.1s, which ends at 547.3s.
	result := runtest.RunInMemory(t, slotsScenario, "consensus={kind: misdescribed_slots, backs_off: true}",
		"faults=[{kind: crash, nodes: n0-n1, at: 1s}, {kind: crash, nodes: n2, at: 1s, for: 1m}]")
	if result.Status != analysis.StatusFailed || result.DurationSeconds != 547.5 {
		t.Errorf("status = %s after %v s, expected failed after 547.5 s", result.Status, result.DurationSeconds)
	}
}

func TestOutsideProtocolThatIsSlowOrAwaitsRecoveryIsNotStalled(t *testing.T) {
	for _, override := range []string{
		"consensus={kind: misdescribed_slots, period_divisor: 50}",
		"faults=[{kind: crash, nodes: n0-n1, at: 1s, for: 5m}]",
	} {
		if height := requirePassingRun(t, slotsScenario, override).Chain.Height; height != 10 {
			t.Errorf("%s: height = %d, expected 10", override, height)
		}
	}
}

func TestOutsideProtocolTableIsStoredAndChecksummed(t *testing.T) {
	directory := storeSlotsRun(t)
	lockCount := 0
	testenv.RequireNoError(t, trace.ForEachRow(directory, func(*testprotocol.Lock) { lockCount++ }))
	if lockCount != 40 {
		t.Errorf("stored locks = %d, expected one for each of 4 nodes and 10 heights", lockCount)
	}

	testenv.RequireNoError(t, os.WriteFile(trace.TablePath(directory, "locks"), nil, 0o666))
	manifest, err := trace.ReadManifest(directory)
	testenv.RequireNoError(t, err)
	modifiedFiles, err := trace.FindModifiedFiles(directory, manifest)
	if expected := []string{"trace/locks.jsonl"}; err != nil || !slices.Equal(modifiedFiles, expected) {
		t.Errorf("FindModifiedFiles returned %q and %v, expected %q", modifiedFiles, err, expected)
	}
}

func TestStoredRunOfUnregisteredProtocolIsErrorThatNamesIt(t *testing.T) {
	directory := storeSlotsRun(t)
	path := filepath.Join(directory, trace.ScenarioFile)
	text, err := os.ReadFile(path)
	testenv.RequireNoError(t, err)
	testenv.RequireNoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(text), "slots", "paxos")), 0o666))

	const expected = `a run of the protocol "paxos", which this program does not have`
	if _, err := orchestrator.CheckRunDirectory(directory); err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("error = %v, expected one with %q", err, expected)
	}
}
