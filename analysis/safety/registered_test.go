package safety_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/engine/memory"
	_ "github.com/wavetank/wavetank/internal/testprotocol"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// slotsScenario has a height every 500 ms, and a progress timeout of 5.5 s.
const slotsScenario = "{consensus: slots, cpu: none, nodes: 4, duration: 1m, network: {latency: {kind: constant, delay: 100ms}}}"

// formatReport returns the progress outcome, and the first violation or the reason for an unknown outcome.
func formatReport(report *safety.Report) string {
	if len(report.FirstViolations) > 0 {
		return report.Progress + ": " + report.FirstViolations[0].String()
	}
	return report.Progress + ": " + report.ProgressUnknownReason
}

func TestRegisteredProtocolOutcomes(t *testing.T) {
	cases := []struct {
		overrides       []string
		expectedPattern string
	}{
		{nil, `^held: $`},
		{[]string{"faults=[{kind: crash, nodes: n1, at: 5s}]"}, `^held: $`},
		{[]string{"faults=[{kind: partition, nodes: n0-n1, at: 5s, for: 40s}]"}, `^held: $`},
		{[]string{"faults=[{kind: partition, nodes: n0, peers: n1, direction: outbound, at: 5s}]"}, `^held: $`},
		{[]string{"network.loss=5%"}, `^held: $`},
		{[]string{"faults=[{kind: crash, nodes: n1-n2, at: 5s}]"}, `^violated: progress .* height 11: .*no quorum \(2 of 4 available, 3 needed`},
		{[]string{"faults=[{kind: crash, nodes: n1-n2, at: 56s}]"}, `^unknown: .*ended before the progress timeout of 5.5s`},
		{[]string{"faults=[{kind: loss, rate: 100%, message_kinds: [commit], at: 5s}]"}, `^violated: .*no fully connected quorum`},
		{[]string{"faults=[{kind: latency, factor: 3, at: 5s}]"}, `^violated: .*timeout of 16.5s; it had a quorum`},
		{
			[]string{"consensus.skips_catch_up=true", "faults=[{kind: crash, nodes: n1, at: 5s, for: 5s}]"},
			`^violated: progress .* height 11: n1 committed nothing from 4.9s .* connected to a quorum`,
		},
		{[]string{"consensus.quorum=2", "faults=[{kind: partition, nodes: n0-n1, at: 5s, for: 5s}]"}, `^unknown: agreement .* height 11`},
	}
	for _, c := range cases {
		directory := t.TempDir()
		options := orchestrator.Options{Engine: memory.NewLauncher(), OutputDirectory: directory}
		summary, err := orchestrator.Run(t.Context(), runtest.Resolve(t, slotsScenario, c.overrides...), options)
		if err != nil {
			t.Fatal(err)
		}
		actual := formatReport(&summary.Safety)
		if !regexp.MustCompile(c.expectedPattern).MatchString(actual) {
			t.Errorf("with %q the result is %q, expected a match of %q", c.overrides, actual, c.expectedPattern)
		}

		storedReport, err := orchestrator.CheckRunDirectory(directory)
		if err != nil || formatReport(storedReport) != actual {
			t.Errorf("with %q the stored run gives %+v and %v, expected %q", c.overrides, storedReport, err, actual)
		}
	}
}

// checkCommits returns the report for the commits of n0, one per second, in the form "1a 2b": a height and a one-letter value.
// The values a to d are proposed, and n1 has committed "1a 2b 3c". n0 is crashed from 2.2 s to 2.8 s.
func checkCommits(spec protocol.Spec, commits string) *safety.Report {
	var config safety.CheckerConfig
	config.SetProtocol(&spec, units.ListFirstNodes(2))
	crash := safety.Fault{Effect: netem.Effect{Down: true}, From: 2200 * units.Millisecond, Until: 2800 * units.Millisecond}
	crash.Nodes = units.SelectNodes(0)
	config.Faults = []safety.Fault{crash}

	checker := safety.NewChecker(config)
	for _, value := range strings.Split("abcd", "") {
		checker.Observe(&trace.Proposal{Block: value})
	}
	for i, value := range strings.Split("abc", "") {
		checker.Observe(&trace.Commit{Node: 1, Height: int64(i + 1), Block: value})
	}
	for i, text := range strings.Fields(commits) {
		checker.Observe(&trace.Commit{At: units.Time(i+1) * units.Second, Height: int64(text[0] - '0'), Block: text[1:]})
	}
	for _, commit := range checker.CollectFirstCommits() {
		checker.Observe(&trace.BestChainBlock{Height: commit.Height, ID: commit.Block})
	}
	return checker.Finish(10 * units.Second)
}

func TestRegisteredProtocolCommitRules(t *testing.T) {
	cases := []struct {
		commits      string
		skipsHeights bool
		expected     string
	}{
		{commits: "1a 2b 3c 4d"},
		{commits: "1a 2b 1a 2b 3c"},
		{commits: "1a 1a", expected: "order 1"},
		{commits: "1a 2b 3c 2b", expected: "order 2"},
		{commits: "1a 2b 4d", expected: "order 4"},
		{commits: "0a", expected: "order 0"},
		{commits: "1a 3c", expected: "order 3"},
		{commits: "1a 3c", skipsHeights: true},
		{commits: "1a 5d", skipsHeights: true, expected: "order 5"},
		{commits: "1a 2b 3c 5d", expected: "order 5"},
		{commits: "1a 2b 1d", expected: "agreement 1"},
		{commits: "1a 2b 3c 4z", expected: "validity 4"},
	}
	for _, c := range cases {
		var violations []string
		spec := protocol.Spec{Period: units.Second, ProgressTimeout: units.Minute, SkipsHeights: c.skipsHeights}
		for _, violation := range checkCommits(spec, c.commits).FirstViolations {
			violations = append(violations, fmt.Sprint(violation.Property, " ", violation.Height))
		}
		if actual := strings.Join(violations, ", "); actual != c.expected {
			t.Errorf("the commits %q give the violations %q, expected %q", c.commits, actual, c.expected)
		}
	}
}

func TestUnproposedValueMentionsForgeryOnlyAfterAttackStarts(t *testing.T) {
	for commitTime, expected := range map[units.Time]bool{units.Second: false, 3 * units.Second: true} {
		attack := safety.Attack{Nodes: units.SelectNodes(1), Intervals: units.Intervals{{From: 2 * units.Second, Until: units.Never}}}
		config := safety.CheckerConfig{Faulty: attack.Nodes, Attacks: []safety.Attack{attack}}
		config.SetProtocol(&protocol.Spec{Period: units.Second, ProgressTimeout: units.Minute}, units.ListFirstNodes(2))
		checker := safety.NewChecker(config)
		checker.Observe(&trace.Commit{At: commitTime, Height: 1, Block: "a"})
		checker.Observe(&trace.BestChainBlock{Height: 1, ID: "a"})

		detail := checker.Finish(10 * units.Second).FirstViolations[0].Detail
		if actual := strings.Contains(detail, "RecordProposal"); actual != expected {
			t.Errorf("for a commit at %s the violation is %q, expected a hint: %t", commitTime, detail, expected)
		}
	}
}

func TestRegisteredProtocolMayBackOffAfterOutage(t *testing.T) {
	// After a wait of 2.8 s, a protocol that tolerates no fault may take 4 times as long, beyond its progress timeout.
	for hasFixedTimeouts, expected := range map[bool]string{true: safety.ProgressViolated, false: safety.ProgressUnknown} {
		spec := protocol.Spec{Period: 100 * units.Millisecond, ProgressTimeout: 3 * units.Second, HasFixedTimeouts: hasFixedTimeouts}
		if actual := checkCommits(spec, "").Progress; actual != expected {
			t.Errorf("with HasFixedTimeouts %t the progress is %s, expected %s", hasFixedTimeouts, actual, expected)
		}
	}
}
