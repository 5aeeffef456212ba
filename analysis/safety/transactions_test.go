package safety_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// checkBodies returns the first violation, or "", of a chain whose block at height h is created at 10h seconds. One transaction is
// submitted per second and arrives within 3s, and a block has up to 12. Each body is a count and a list, such as "3 0-1,5".
func checkBodies(spec *protocol.Spec, bodies ...string) string {
	config := safety.CheckerConfig{HasMining: spec == nil, Workload: safety.Workload{Rate: 1, MaxDelay: 3 * units.Second, Capacity: 12}}
	if spec != nil {
		config.SetProtocol(spec, units.ListFirstNodes(1))
	}
	checker := safety.NewChecker(config)

	var now units.Time
	for i, text := range bodies {
		height := int64(i + 1)
		now += 10 * units.Second
		body := &trace.BlockBody{At: now, Block: fmt.Sprint("b", height)}
		_, _ = fmt.Sscan(text, &body.Count, &body.Transactions) // an empty body has no list
		checker.Observe(body)
		if spec == nil {
			checker.Observe(&trace.Block{ID: body.Block, Parent: fmt.Sprint("b", i), Height: height})
		} else {
			checker.Observe(&trace.Proposal{At: now, Block: body.Block})
			checker.Observe(&trace.Commit{At: now, Height: height, Block: body.Block})
		}
		checker.Observe(&trace.BestChainBlock{Height: height, ID: body.Block})
	}

	if violations := checker.Finish(now).FirstViolations; len(violations) > 0 {
		return violations[0].String()
	}
	return ""
}

func TestTransactionsPropertyOnHandWrittenChains(t *testing.T) {
	registered := &protocol.Spec{Period: 10 * units.Second, ProgressTimeout: 15 * units.Second}
	cases := []struct {
		spec     *protocol.Spec
		bodies   []string
		expected string
	}{
		{bodies: []string{"8 0-6,9", "10 7-8,10-17"}},
		{bodies: []string{"8 0-6,9", "11 7-17"}, expected: "height 2: b2 repeats transaction 9"},
		{bodies: []string{"8 0-6,9", "9 8,10-17"}, expected: "height 2: b2 omits transaction 7"},
		{bodies: []string{"0"}, expected: "height 1: b1 omits transaction 0"},
		{bodies: []string{"5 0-4", "12 5-16"}},
		{bodies: []string{"5 0-4", "12 6-17"}, expected: "height 2: b2 omits transaction 5"},
		{bodies: []string{"5 0-4", "13 5-17"}, expected: "has 13 transactions (maximum 12)"},
		{bodies: []string{"9 0-7,20"}, expected: "before its transaction 20 was submitted"},
		{bodies: []string{"9 0-7"}, expected: "malformed"},
		{spec: registered, bodies: []string{"7 1-7", "10 8-17", "11 0,18-27"}},
		{spec: registered, bodies: []string{"7 1-7", "10 8-17", "10 18-27"}, expected: "height 3: b3 omits transaction 0"},
	}
	for _, c := range cases {
		if actual := checkBodies(c.spec, c.bodies...); !strings.Contains(actual, c.expected) || (actual == "") != (c.expected == "") {
			t.Errorf("the bodies %q give the violation %q, expected %q", c.bodies, actual, c.expected)
		}
	}
}

func TestStoredRunIsCheckedForTransactions(t *testing.T) {
	directory := t.TempDir()
	s := runtest.Resolve(t, slotsScenario, "consensus=pbft", "duration=5s", "workload={rate: 100000, batch_size: 10}")
	_, err := orchestrator.Run(t.Context(), s, orchestrator.Options{Engine: memory.NewLauncher(), OutputDirectory: directory})
	testenv.RequireNoError(t, err)
	report, err := orchestrator.CheckRunDirectory(directory)
	if err != nil || report.ViolationCount > 0 {
		t.Fatalf("the stored run gives %+v and %v, expected no violation", report, err)
	}

	path := trace.TablePath(directory, "bodies")
	table, err := os.ReadFile(path)
	testenv.RequireNoError(t, err)
	testenv.RequireNoError(t, os.WriteFile(path, []byte(strings.Replace(string(table), `"10-19"`, `"9-18"`, 1)), 0o600))
	report, err = orchestrator.CheckRunDirectory(directory)
	if err != nil || !report.HasViolation(safety.PropertyTransactions) {
		t.Errorf("the edited run gives %+v and %v, expected a violation of transactions", report, err)
	}
}
