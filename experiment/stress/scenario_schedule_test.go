package stress

import (
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/internal/testenv"
	_ "github.com/wavetank/wavetank/internal/testprotocol"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

var rateScheduleCount = flag.Int("rate-schedules", 0, "the number of schedules over which to measure the detection rate of each bug")

// slotsScenario has a height every 500 ms.
const slotsScenario = "{consensus: slots, nodes: 4, duration: 5s, network: {latency: {kind: constant, delay: 100ms}}}"

// slotsBugs are the keys that break the protocol slots.
var slotsBugs = []struct {
	override, expectedProperty string
	maxFaultCount              int
}{
	{"consensus.quorum=2", safety.PropertyAgreement, 3},
	{"consensus.forgets_locks=true", safety.PropertyAgreement, 5},
	{"consensus.skips_catch_up=true", safety.PropertyProgress, 2},
}

func searchScenario(t *testing.T, scheduleCount int, scenarioYAML string, overrides ...string) *Result {
	t.Helper()
	search := Search{FirstSeed: 1, ScheduleCount: scheduleCount, Scenario: runtest.Resolve(t, scenarioYAML, overrides...)}
	result, err := search.Run(t.Context())
	testenv.RequireNoError(t, err)
	return result
}

func requireFailure(t *testing.T, result *Result) *Failure {
	t.Helper()
	if result.Failure == nil {
		t.Fatalf("all %d schedules passed, expected a failure", result.PassedCount)
	}
	t.Logf("seed %d: %q\n%s", result.Failure.Seed, result.Failure.Reasons, result.Failure.Scenario)
	return result.Failure
}

func TestScenarioSearchShrinksEachBugToReplayableScenario(t *testing.T) {
	for _, bug := range slotsBugs {
		t.Run(bug.override, func(t *testing.T) {
			failure := requireFailure(t, searchScenario(t, 5000, slotsScenario, bug.override))
			if failure.Property != bug.expectedProperty || failure.AddedFaultCount == 0 || failure.FaultCount > bug.maxFaultCount {
				t.Errorf("%s is violated with %d faults, expected %s with 1 to %d",
					failure.Property, failure.FaultCount, bug.expectedProperty, bug.maxFaultCount)
			}

			replay := runtest.RunOnEngine(t, tcp.NewLauncher(), runtest.Resolve(t, failure.Scenario))
			if !slices.Equal(replay.Reasons, failure.Reasons) || strings.Contains(failure.Reasons[0], "no quorum") {
				t.Errorf("the replay on TCP fails with %q, expected %q and a quorum", replay.Reasons, failure.Reasons)
			}
		})
	}
}

func TestFailureNotesThatAdversariesExceedTolerance(t *testing.T) {
	failure := requireFailure(t, searchScenario(t, 10, slotsScenario, "adversaries.a={kind: twins, nodes: 2}"))
	if len(failure.Notes) != 1 || !strings.Contains(failure.Notes[0], "Spec.FaultTolerance") {
		t.Errorf("notes = %q, expected one about the fault tolerance", failure.Notes)
	}
}

func TestScenarioSearchPassesCorrectProtocols(t *testing.T) {
	const scheduleCount = 60
	for _, overrides := range [][]string{
		nil,
		{"nodes=7", "adversaries={a: {kind: twins, nodes: 1}}"},
		{"faults=[{kind: crash, nodes: 1, at: 2s}, {kind: loss, rate: 30%, at: 1s, for: 3s}]"},
		{"consensus=pbft", "nodes=7", "adversaries={a: {kind: silent, nodes: 1, from: 2s}}"},
		{"consensus=hybrid", "nodes=8", "pbft.validators=4", "mining.block_time=2s", "duration=5 blocks"},
	} {
		result := searchScenario(t, scheduleCount, slotsScenario, overrides...)
		if result.Failure != nil || result.PassedCount != scheduleCount || result.HeightCount < 2*scheduleCount {
			t.Errorf("with %q the result is %+v with the failure %+v, expected every schedule to pass", overrides, result, result.Failure)
		}
	}
}

func TestScenarioSchedulesKeepOwnFaultsAndTolerance(t *testing.T) {
	resolved := runtest.Resolve(t, slotsScenario, "nodes=10",
		"adversaries={a: {kind: silent, nodes: 1}}", "faults=[{kind: partition, nodes: n3, at: 2s}]")
	target, err := newScenarioTarget(resolved)
	testenv.RequireNoError(t, err)

	maxFaultyCount := 0
	for seed := range int64(50) {
		generated, err := target.generateSchedule(seed).resolveScenario(units.Hour)
		testenv.RequireNoError(t, err)
		if !reflect.DeepEqual(generated.Faults[0], resolved.Faults[0]) || !reflect.DeepEqual(generated.Adversaries, resolved.Adversaries) {
			t.Fatalf("seed %d changes the scenario's fault or adversary", seed)
		}
		maxFaultyCount = max(maxFaultyCount, len(listFaultyMembers(generated)))
	}
	if maxFaultyCount != 3 {
		t.Errorf("maximum number of faulty members = %d, expected the tolerance of 3", maxFaultyCount)
	}
}

func TestScenarioThatFailsByItselfHasNoAddedFault(t *testing.T) {
	result := searchScenario(t, 10, slotsScenario, "faults=[{kind: crash, nodes: n0-n1, at: 2s}]")
	failure := requireFailure(t, result)
	if failure.Property != safety.PropertyProgress || failure.AddedFaultCount != 0 || failure.FaultCount != 1 || result.PassedCount != 0 {
		t.Errorf("failure = %+v, expected a stall with only the scenario's fault", failure)
	}
}

func TestSearchResultIsIndependentOfWorkerCount(t *testing.T) {
	var results []*Result
	for _, workerCount := range []int{1, 5} {
		search := Search{FirstSeed: 1, ScheduleCount: 1000, Scenario: runtest.Resolve(t, slotsScenario, "consensus.quorum=2")}
		search.Pool = parallel.Pool{WorkerCount: workerCount}
		result, err := search.Run(t.Context())
		testenv.RequireNoError(t, err)
		requireFailure(t, result)
		results = append(results, result)
	}
	if !reflect.DeepEqual(results[0], results[1]) {
		t.Error("the results with 1 and 5 workers differ")
	}
}

func TestFailureScenarioFindsInputFilesFromAnyDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	matrix := "site,east,west\neast,10ms,100ms\nwest,100ms,10ms\n"
	testenv.RequireNoError(t, os.WriteFile("delays.csv", []byte(matrix), 0o666))
	latency := "network.latency={kind: matrix, path: delays.csv, round_trip: false}"
	failure := requireFailure(t, searchScenario(t, 100, slotsScenario, latency, "consensus.skips_catch_up=true"))

	t.Chdir(t.TempDir())
	source, err := scenario.Parse(filepath.Join("other", "failure.yaml"), []byte(failure.Scenario))
	testenv.RequireNoError(t, err)
	_, err = source.Resolve()
	testenv.RequireNoError(t, err)
}

// fragileConfig configures a protocol that commits a fixed value in each second, without messages.
type fragileConfig struct {
	PanicsOnRestart bool `yaml:"panics_on_restart" help:"A node panics when it restarts."`
	StopsOnRestart  bool `yaml:"stops_on_restart" help:"A node commits nothing after a restart, and its spec allows a wait of years."`
}

type fragileNode struct {
	*fragileConfig
	env                *protocol.Env
	height, crashCount int64
}

func init() {
	protocol.Register("fragile", "A protocol that does not survive a crash.", func() protocol.Config { return &fragileConfig{} })
}

func (c *fragileConfig) NewProtocol(protocol.RunParams) (protocol.Protocol, error) { return c, nil }
func (*fragileConfig) DecodeMessage([]byte) (protocol.Message, error)              { return nil, nil }

func (*fragileConfig) Spec() protocol.Spec {
	return protocol.Spec{Period: 30 * units.Day, ProgressTimeout: units.MaxTime, MessageKinds: []string{"none"}}
}

func (c *fragileConfig) NewNode(env *protocol.Env) protocol.Node {
	return &fragileNode{fragileConfig: c, env: env}
}

func (n *fragileNode) Start(units.Time) {
	if n.crashCount > 0 && n.PanicsOnRestart {
		panic("corrupt state")
	}
}

func (*fragileNode) Receive(units.Time, units.Node, protocol.Message) {}
func (n *fragileNode) Crash(units.Time)                               { n.crashCount++ }

func (n *fragileNode) Deadline() units.Time {
	if n.crashCount > 0 && n.StopsOnRestart {
		return units.Never
	}
	return units.Time(n.height+1) * 30 * units.Day
}

func (n *fragileNode) Tick(units.Time) {
	n.height++
	n.env.RecordProposal("value")
	n.env.RecordCommit(n.height, "value")
}

func TestPanicIsShrunkAndReportedAsInvalid(t *testing.T) {
	failure := requireFailure(t, searchScenario(t, 100, slotsScenario, "consensus={kind: fragile, panics_on_restart: true}"))
	if failure.Status != analysis.StatusInvalid || failure.FaultCount != 1 || !strings.Contains(failure.Reasons[0], "corrupt state") {
		t.Errorf("failure = %+v, expected an invalid run with one fault and the panic's message", failure)
	}
}

func TestUnknownProgressIsCountedAndDoesNotPass(t *testing.T) {
	const scheduleCount = 20
	result := searchScenario(t, scheduleCount, slotsScenario, "consensus={kind: fragile, stops_on_restart: true}")
	failure := requireFailure(t, result)
	if result.UnknownCount == 0 || result.PassedCount == 0 || result.PassedCount+result.UnknownCount != scheduleCount {
		t.Errorf("result = %+v, expected %d schedules, some passed and the others unknown", result, scheduleCount)
	}
	if replay := runtest.RunInMemory(t, failure.Scenario); replay.Status != analysis.StatusFailed || replay.Safety.ViolationCount > 0 {
		t.Errorf("the replay has the status %s with the reasons %q, expected a failed expectation", replay.Status, replay.Reasons)
	}
}

func TestDetectionRates(t *testing.T) {
	if *rateScheduleCount == 0 {
		t.Skip("set -rate-schedules to measure")
	}
	const firstSeed = 1_000_000
	for _, bug := range slotsBugs {
		target, err := newScenarioTarget(runtest.Resolve(t, slotsScenario, bug.override))
		testenv.RequireNoError(t, err)

		failureCount := 0
		for i := range int64(*rateScheduleCount) {
			result, err := target.generateSchedule(firstSeed + i).runUntilConclusive(t.Context())
			testenv.RequireNoError(t, err)
			if result.hasFailed() {
				failureCount++
			}
		}
		t.Logf("%s: %d of %d schedules fail", bug.override, failureCount, *rateScheduleCount)
		if failureCount == 0 {
			t.Errorf("no schedule detects %s", bug.override)
		}
	}
}
