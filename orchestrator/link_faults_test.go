package orchestrator_test

import (
	"slices"
	"testing"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const tracedLineScenario = `
duration: 10h
nodes: 4
network: {topology: {kind: line}, latency: {kind: constant, delay: 100ms}}
mining: {hashrate: {kind: equal}}
trace: {messages: true}
`

// messageCut is a fault as an extension would write it. Unlike a partition, it accepts message_kinds.
type messageCut struct {
	netem.Scope        `yaml:",inline"`
	netem.LinkScope    `yaml:",inline"`
	netem.MessageScope `yaml:",inline"`
}

func (*messageCut) Effect() netem.Effect { return netem.Effect{Cut: true} }

func init() {
	config.Register("message_cut", "Drops messages between its nodes and the others.", func() netem.Fault { return &messageCut{} })
}

func TestOneWayLatencyDelaysOnlyItsDirection(t *testing.T) {
	result := requirePassingRun(t, tracedLineScenario, "faults=[{kind: latency, nodes: n1, direction: outbound, factor: 3, delay: 1s}]")

	var delayedCount int64
	for _, frame := range runtest.FilterRows[*trace.Message](result) {
		expectedDelay := 100 * units.Millisecond
		if frame.From == 1 {
			expectedDelay = 1300 * units.Millisecond
			delayedCount++
		}
		if delay := frame.DueTime - frame.At; delay != expectedDelay {
			t.Fatalf("delay of %+v = %s, expected %s", frame, delay, expectedDelay)
		}
	}
	if actual := result.Faults[0]; delayedCount == 0 || actual.FrameCount != delayedCount || actual.Direction != netem.Outbound {
		t.Errorf("fault metrics = %+v, expected %d outbound frames and at least one", actual, delayedCount)
	}
}

func TestRestrictedFaultsDropExactlyTheMatchingFrames(t *testing.T) {
	for _, testCase := range []struct {
		fault, expectedTarget string
		isMatch               func(frame *trace.Message) bool
	}{
		{"partition, nodes: n0-n1, direction: outbound", "links from n0-n1",
			func(frame *trace.Message) bool { return frame.From <= 1 && frame.To > 1 }},
		{"partition, nodes: n2, peers: n0-n1", "links between n2 and n0-n1",
			func(frame *trace.Message) bool { return max(frame.From, frame.To) == 2 }},
		{"loss, rate: 100%, nodes: n0-n1, direction: inbound", "links to n0-n1",
			func(frame *trace.Message) bool { return frame.To <= 1 }},
		{"loss, rate: 100%, nodes: n0, peers: n3, direction: inbound", "links from n3 to n0",
			func(frame *trace.Message) bool { return frame.From == 3 && frame.To == 0 }},
		{"loss, rate: 100%, nodes: n1, message_kinds: [block, commit]", "block, commit messages to and from n1",
			func(frame *trace.Message) bool {
				return (frame.From == 1 || frame.To == 1) && (frame.Kind == "block" || frame.Kind == "commit")
			}},
		{"message_cut, nodes: n0-n1, peers: n2, direction: outbound, message_kinds: [accept]", "accept messages from n0-n1 to n2",
			func(frame *trace.Message) bool { return frame.From <= 1 && frame.To == 2 && frame.Kind == "accept" }},
	} {
		t.Run(testCase.fault, func(t *testing.T) {
			result := runtest.RunInMemory(t, tracedLineScenario, "consensus=hybrid", "duration=3h", "faults=[{kind: "+testCase.fault+"}]")

			var droppedCount int64
			for _, frame := range runtest.FilterRows[*trace.Message](result) {
				if frame.Dropped != testCase.isMatch(frame) {
					t.Fatalf("frame %+v has the wrong delivery outcome", frame)
				}
				if frame.Dropped {
					droppedCount++
				}
			}
			if actual := result.Faults[0].FrameCount; actual != droppedCount || actual == 0 {
				t.Errorf("affected frame count = %d, expected %d and at least 1", actual, droppedCount)
			}
			hasTarget := func(event *trace.Event) bool { return event.Detail == testCase.expectedTarget }
			if !slices.ContainsFunc(runtest.FilterRows[*trace.Event](result), hasTarget) {
				t.Errorf("no event has the detail %q", testCase.expectedTarget)
			}
		})
	}
}

func TestOneWayPartitionDropsFramesInFlightInItsDirection(t *testing.T) {
	// The first verdicts are sent at 100ms and are due at 200ms.
	result := runtest.RunInMemory(t, pbftScenario, "nodes=4", "duration=1s", "cpu=none", "trace.messages=true",
		"faults=[{kind: partition, nodes: n3, direction: inbound, at: 150ms, for: 1ms}]")

	for _, frame := range runtest.FilterRows[*trace.Message](result) {
		if expected := frame.To == 3 && frame.At == 100*units.Millisecond; frame.Dropped != expected {
			t.Errorf("frame %+v has the wrong delivery outcome", frame)
		}
	}
	if result.Faults[0].FrameCount == 0 {
		t.Error("the fault dropped no frame")
	}
}

func TestRestrictedFaultsGiveOneTraceOnEveryEngine(t *testing.T) {
	s := runtest.Resolve(t, hybridScenario, "duration=4h", "nodes=6", "trace.messages=true", `faults=[
		{kind: partition, nodes: n0, direction: inbound, at: 10m, for: 1h}, {kind: partition, nodes: n4, peers: 2, at: 1h, for: 2h},
		{kind: latency, nodes: n1, direction: outbound, factor: 20%}, {kind: loss, rate: 40%, message_kinds: [block, commit]}]`)

	runtest.Same(t, tcp.NewLauncher(), s)
	result := runtest.Same(t, runtest.Cluster(t, 2), s)
	for _, fault := range result.Faults {
		if fault.FrameCount == 0 {
			t.Errorf("fault %+v affected no frame", fault)
		}
	}
}

func TestProgressHoldsUnderLinkFaultsThatPBFTTolerates(t *testing.T) {
	for _, fault := range []string{
		"partition, nodes: n3, direction: inbound",
		"partition, nodes: n3, direction: outbound",
		"partition, nodes: n0-n2, direction: outbound",
		"partition, nodes: n0, peers: n1-n2",
		"loss, rate: 100%, message_kinds: [commit]", // a resend contains the commit
		"loss, rate: 100%, message_kinds: [proposal, accept, commit, view_change]",
		"loss, rate: 100%, message_kinds: [resend, decision]",
		"latency, nodes: n3, direction: inbound, delay: 1h",
	} {
		t.Run(fault, func(t *testing.T) {
			result := requirePassingRun(t, pbftScenario, "nodes=4", "duration=2m", "faults=[{at: 1s, kind: "+fault+"}]")
			assertProgress(t, &result.Safety, safety.ProgressHeld)
		})
	}
}

func TestStallUnderLinkFaultsNamesThem(t *testing.T) {
	for fault, expectedDetail := range map[string]string{
		"partition, nodes: n2-n3, direction: outbound":      "partly connected: n0-n1; partition of links from n2-n3)",
		"loss, rate: 100%, message_kinds: [commit, resend]": "loss of commit, resend messages to and from n0-n3)",
	} {
		t.Run(fault, func(t *testing.T) {
			result := requireStalledRun(t, pbftScenario, "nodes=4", "duration=1h", "faults=[{at: 1s, kind: "+fault+"}]")
			assertContains(t, result.Safety.FirstViolations[0].Detail, "it had no fully connected quorum")
			assertContains(t, result.Safety.FirstViolations[0].Detail, expectedDetail)
		})
	}
}

// The checker is told of a link fault, but not of the crash that stalls the run. It must then find the stall itself.
func TestStallDespiteLinkFaultsIsViolation(t *testing.T) {
	brokenLink := safety.Fault{Cut: true, Nodes: units.SelectNodes(0), Peers: units.SelectNodes(3), Until: units.Never}
	lostCommits := safety.Fault{Loss: 1, Nodes: units.SelectNodes(0, 1, 2, 3), MessageKinds: []string{"commit"}, Until: units.Never}
	for _, testCase := range []struct {
		fault                        safety.Fault
		crashedNodes, expectedDetail string
	}{
		{brokenLink, "n1-n2", "it had a quorum (3 of 4 available"},
		{lostCommits, "n1-n2", "it had a quorum (4 of 4 available"},
		{brokenLink, "n3", "n3 committed nothing"},
		{brokenLink, "n0", "n0 committed nothing"},
	} {
		crash := "faults=[{kind: crash, at: 2s, nodes: " + testCase.crashedNodes + "}]"
		result := runtest.RunInMemory(t, pbftScenario, "nodes=4", "duration=5m", crash)
		s := result.Scenario
		checker := safety.NewChecker(safety.CheckerConfig{
			Validators:        s.Validators(),
			Timeout:           s.PBFT.Timeout,
			MaxResendInterval: s.PBFT.MaxResendInterval,
			Faults:            []safety.Fault{testCase.fault},
		})
		for _, row := range result.Rows {
			checker.Observe(row)
		}

		report := checker.Finish(s.Duration.Time)
		if report.Progress != safety.ProgressViolated || report.ViolationCount != 1 {
			t.Fatalf("crash of %s: report = %+v, expected one violation, of progress", testCase.crashedNodes, report)
		}
		assertContains(t, report.FirstViolations[0].Detail, testCase.expectedDetail)
	}
}
