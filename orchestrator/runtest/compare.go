package runtest

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
)

// determinismRunCount is the number of runs that RequireDeterministic compares. Two runs are too few, because Go iterates over a map
// with few entries in the same order more often than not.
const determinismRunCount = 8

// Same runs s on the memory engine and on the engine that launcher starts, and returns the result of the latter. It fails the test
// unless both runs are valid and have equal digests and frame counts. Set trace.messages in s to compare every frame.
func Same(t testing.TB, launcher orchestrator.Launcher, s *scenario.Scenario) *Result {
	t.Helper()
	expected := RunOnEngine(t, memory.NewLauncher(), s)
	actual := RunOnEngine(t, launcher, s)

	if difference := describeDifference(expected, actual, memory.EngineName, launcher.Name); difference != "" {
		RequireDeterministic(t, s) // the engine is not the cause if runs in memory differ too
		t.Fatalf("the runs differ, although runs in memory are equal; the nodes may depend on shared memory\n%s\nscenario:\n%s",
			difference, formatScenario(s))
	}
	return actual
}

// RequireDeterministic runs s several times on the memory engine, with a row for every frame. If two runs differ, it fails the test
// with the first row that does.
func RequireDeterministic(t testing.TB, s *scenario.Scenario) {
	t.Helper()
	withMessages := *s
	withMessages.Trace.Messages = true

	expected := RunOnEngine(t, memory.NewLauncher(), &withMessages)
	for runNumber := 2; runNumber <= determinismRunCount; runNumber++ {
		actual := RunOnEngine(t, memory.NewLauncher(), &withMessages)
		if difference := describeDifference(expected, actual, "run 1", fmt.Sprint("run ", runNumber)); difference != "" {
			t.Fatalf("the protocol %s, or an extension in the scenario, is not deterministic: two runs in memory with one seed differ. "+
				"Look for the wall clock, the order of a map, a goroutine, a global variable, or random numbers that are not keyed.\n"+
				"%s\nscenario:\n%s", s.Consensus.Kind, difference, formatScenario(s))
		}
	}
}

// describeDifference returns the first row in which two results differ, or else their differing totals, or "" if they are equal.
func describeDifference(expected, actual *Result, expectedName, actualName string) string {
	// The memory engine has no sockets, so the byte count is excluded from the comparison.
	expectedNetwork := expected.Network
	expectedNetwork.TCPBytes = actual.Network.TCPBytes
	if actual.Digest == expected.Digest && actual.Network == expectedNetwork {
		return ""
	}

	for i := range min(len(actual.Rows), len(expected.Rows)) {
		if !reflect.DeepEqual(actual.Rows[i], expected.Rows[i]) {
			return fmt.Sprintf("row %d is the first that differs:\n%s: %T %+[3]v\n%s: %T %+[5]v",
				i, expectedName, expected.Rows[i], actualName, actual.Rows[i])
		}
	}
	return fmt.Sprintf("%s: %d rows, network %+v\n%s: %d rows, network %+v",
		expectedName, len(expected.Rows), expected.Network, actualName, len(actual.Rows), actual.Network)
}
