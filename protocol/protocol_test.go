package protocol_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/engine/wallclock"
	"github.com/wavetank/wavetank/internal/testprotocol"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// threeNodeScenario lacks only the consensus.
const threeNodeScenario = "{nodes: 3, duration: 5s, network: {latency: {kind: constant, delay: 100ms}}}"

func resolveScript(t *testing.T, s script, overrides ...string) *scenario.Scenario {
	t.Helper()
	return runtest.Resolve(t, threeNodeScenario, append(overrides, "consensus="+registerScript(t, "scripted", s))...)
}

// requireSameOnAllEngines returns the result of s, which must be equal in memory, on TCP and across workers.
func requireSameOnAllEngines(t *testing.T, s *scenario.Scenario) *runtest.Result {
	t.Helper()
	runtest.Same(t, tcp.NewLauncher(), s)
	return runtest.Same(t, runtest.Cluster(t, 2), s)
}

// formatLog returns the time and the text of each row that node emitted.
func formatLog(result *runtest.Result, node units.Node) string {
	var entries []string
	for _, row := range runtest.FilterRows[*logRow](result) {
		if row.Node == node {
			entries = append(entries, fmt.Sprint(row.At.Seconds(), " ", row.Text))
		}
	}
	return strings.Join(entries, ", ")
}

func TestRegisteredProtocolHasOneDigestOnAllEngines(t *testing.T) {
	result := requireSameOnAllEngines(t, runtest.Resolve(t, `
consensus: slots
nodes: 4
duration: 30s
network: {latency: {kind: lognormal, median: 50ms}, loss: 2%}
trace: {messages: true}
faults:
  - {kind: partition, at: 5s, for: 4s, nodes: 2}
  - {kind: crash, at: 12s, for: 5s, nodes: 1}
`))
	if len(runtest.FilterRows[*trace.Commit](result)) < 40 || len(runtest.FilterRows[*testprotocol.Lock](result)) < 30 {
		t.Errorf("the run has %d commits and %d locks, expected at least 40 and 30",
			len(runtest.FilterRows[*trace.Commit](result)), len(runtest.FilterRows[*testprotocol.Lock](result)))
	}
}

func TestRegisteredProtocolCommitsOnWallClock(t *testing.T) {
	s := runtest.Resolve(t, "{consensus: slots, nodes: 4, duration: 1m, network: {latency: {kind: constant, delay: 4s}}}")
	result := runtest.RunOnEngine(t, wallclock.NewLauncher(40, func(string) {}), s)
	if len(runtest.FilterRows[*trace.Commit](result)) == 0 {
		t.Error("no node committed")
	}
}

func TestCrashedNodeReceivesNoTickAndNoMessage(t *testing.T) {
	s := resolveScript(t, script{
		onStart: func(env *protocol.Env) { env.Emit(&logRow{Text: "start", Count: new(0)}) },
		onTick: func(env *protocol.Env) {
			env.Emit(&logRow{Text: "tick"})
			if env.ID() == 0 {
				env.Send(1, newTextMessage(""))
			}
		},
		onReceive: func(env *protocol.Env, from units.Node, _ *textMessage) {
			env.Emit(&logRow{Text: "from " + from.String()})
		},
	}, "faults=[{kind: crash, nodes: n1, at: 1500ms, for: 2s}]")

	const expected = "0 start, 1 tick, 1.1 from n0, 3.5 start, 4.1 from n0, 4.5 tick"
	if actual := formatLog(requireSameOnAllEngines(t, s), 1); actual != expected {
		t.Errorf("steps of n1 = %q, expected %q", actual, expected)
	}
}

func TestCrashIsReportedOnceForOverlappingFaults(t *testing.T) {
	var crashTimes []units.Time
	s := resolveScript(t, script{onCrash: func(env *protocol.Env) { crashTimes = append(crashTimes, env.Now()) }},
		"faults=[{kind: crash, nodes: n1, at: 1s, for: 2s}, {kind: crash, nodes: n1, at: 2s, for: 2s}, {kind: crash, nodes: n2, at: 0s}]")
	runtest.RunOnEngine(t, memory.NewLauncher(), s)
	if expected := []units.Time{units.Second}; !slices.Equal(crashTimes, expected) {
		t.Errorf("Crash was called at %v, expected %v", crashTimes, expected)
	}
}

func TestReceiversDoNotShareMessageMemory(t *testing.T) {
	s := resolveScript(t, script{
		onStart: func(env *protocol.Env) {
			if env.ID() == 0 {
				env.Broadcast(newTextMessage("abc"))
			}
		},
		onReceive: func(env *protocol.Env, _ units.Node, message *textMessage) {
			env.Emit(&logRow{Text: string(message.text)})
			message.text[0] = 'x'
		},
	})
	if actual := formatLog(requireSameOnAllEngines(t, s), 2); actual != "0.1 abc" {
		t.Errorf("n2 logged %q, expected the original text", actual)
	}
}

func TestGossipTakesOneDelayPerHop(t *testing.T) {
	consensus := registerScript(t, "scripted_gossip", script{
		onStart: func(env *protocol.Env) {
			if env.ID() == 0 {
				env.Publish(newTextMessage("news"))
			}
		},
		onReceive: func(env *protocol.Env, _ units.Node, message *textMessage) {
			env.Emit(&logRow{Text: string(message.text)})
			env.Publish(message)
		},
	})
	s := runtest.Resolve(t, threeNodeScenario, "consensus="+consensus, "nodes=5", "network.topology={kind: line}")
	result := requireSameOnAllEngines(t, s)
	if actual := formatLog(result, 4); actual != "0.4 news" || result.Network.Sent != 4 {
		t.Errorf("n4 logged %q after %d frames, expected the message at 0.4 s after 4", actual, result.Network.Sent)
	}
}

func TestSignatureVerifiesOnlyForItsSignerAndData(t *testing.T) {
	s := resolveScript(t, script{
		onStart: func(env *protocol.Env) {
			if env.ID() == 0 {
				env.Send(1, newTextMessage(string(env.Sign([]byte("vote")))))
			}
		},
		onReceive: func(env *protocol.Env, from units.Node, message *textMessage) {
			env.RecordRejection()
			env.Emit(&logRow{Text: fmt.Sprint(env.Verify(from, []byte("vote"), message.text),
				env.Verify(2, []byte("vote"), message.text), env.Verify(from, []byte("veto"), message.text))})
		},
	})
	result := requireSameOnAllEngines(t, s)
	if actual := formatLog(result, 1); actual != "0.10002 true false false" || result.Network.Rejected != 1 {
		t.Errorf("n1 logged %q with %d rejections, expected only the first check to pass, and 1", actual, result.Network.Rejected)
	}
}

func TestClockFollowsSkew(t *testing.T) {
	s := resolveScript(t, script{
		editSpec: func(spec *protocol.Spec) { spec.ReadsClock = true },
		onTick:   func(env *protocol.Env) { env.Emit(&logRow{Text: fmt.Sprint(env.Clock().Seconds())}) },
	}, "faults=[{kind: clock_skew, nodes: n1, at: 1500ms, for: 2s, offset: 10s}]")

	const expected = "1 1, 2 12, 3 13, 4 4"
	if actual := formatLog(runtest.RunOnEngine(t, memory.NewLauncher(), s), 1); actual != expected {
		t.Errorf("clock of n1 = %q, expected %q", actual, expected)
	}
}

func TestFaultyProtocolMakesRunInvalidOnAllEngines(t *testing.T) {
	broadcastOnTick := func(message *textMessage) script {
		return script{onTick: func(env *protocol.Env) { env.Broadcast(message) }}
	}
	cases := map[string]struct {
		script          script
		expectedPattern string
	}{
		"panic":        {script{onTick: func(*protocol.Env) { panic("broken") }}, `failed in n. at 1s: panic at protocol_test.go:\d+: broken`},
		"constructor":  {script{onCreate: func(*protocol.Env) { panic("broken") }}, `failed in n. at 0s: panic at .*: broken`},
		"undecodable":  {broadcastOnTick(newTextMessage(undecodableText)), `failed in n. at 1.1s: .*cannot decode .*unknown tag`},
		"codec panic":  {broadcastOnTick(newTextMessage(panickingText)), `failed in n. at 1.1s: panic at scripted_test.go:\d+: truncated`},
		"unknown kind": {broadcastOnTick(&textMessage{kind: "ping"}), `"ping", which is not in Spec.MessageKinds`},
		"unknown row":  {script{onTick: func(env *protocol.Env) { env.Emit(&trace.Label{}) }}, `trace.Label, which is not in Spec.Tables`},
		"early send":   {script{onCreate: func(env *protocol.Env) { env.Broadcast(newTextMessage("a")) }}, `before Start`},
		"no gossip":    {script{onTick: func(env *protocol.Env) { env.Publish(newTextMessage("a")) }}, `protocol.Gossiper`},
		"binary value": {script{onTick: func(env *protocol.Env) { env.RecordCommit(1, "\xff") }}, `bytes of UTF-8`},
		"no link":      {script{onTick: func(env *protocol.Env) { env.Send(7, newTextMessage("a")) }}, `to n7, but there is no link`},
		"deadline":     {script{isDeadlineStuck: true}, `Deadline still returns 0s`},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := resolveScript(t, c.script)
			for _, launcher := range []orchestrator.Launcher{memory.NewLauncher(), tcp.NewLauncher()} {
				summary, err := orchestrator.Run(t.Context(), s, orchestrator.Options{Engine: launcher})
				if err != nil {
					t.Fatal(err)
				}
				pattern := regexp.MustCompile("protocol scripted.*" + c.expectedPattern)
				if summary.Status != analysis.StatusInvalid || !pattern.MatchString(summary.Reasons[0]) {
					t.Errorf("on %s the run is %s with %q, expected invalid with %q", launcher.Name, summary.Status, summary.Reasons, pattern)
				}
			}
		})
	}
}

func TestCodecPanicMakesRunInvalidOnWallClock(t *testing.T) {
	s := resolveScript(t, script{onStart: func(env *protocol.Env) { env.Broadcast(newTextMessage(panickingText)) }})
	summary, err := orchestrator.Run(t.Context(), s, orchestrator.Options{Engine: wallclock.NewLauncher(1, func(string) {})})
	if err != nil {
		t.Fatal(err)
	}
	if summary.Status != analysis.StatusInvalid || !strings.Contains(summary.Reasons[0], "the protocol scripted failed in n") {
		t.Errorf("the run is %s with %q, expected invalid with the name of the protocol", summary.Status, summary.Reasons)
	}
}

func TestInvalidSpecIsScenarioError(t *testing.T) {
	editByExpectedText := map[string]func(*protocol.Spec){
		"Period must be positive":    func(spec *protocol.Spec) { spec.Period = 0 },
		"is less than Period":        func(spec *protocol.Spec) { spec.ProgressTimeout = 1 },
		"FaultTolerance is 3":        func(spec *protocol.Spec) { spec.FaultTolerance = 3 },
		"MessageKinds is empty":      func(spec *protocol.Spec) { spec.MessageKinds = nil },
		`MessageKinds has "Vote"`:    func(spec *protocol.Spec) { spec.MessageKinds = []string{"Vote"} },
		"that of a built-in table":   func(spec *protocol.Spec) { spec.Tables = []trace.Row{&trace.Block{}} },
		"another type has the table": func(spec *protocol.Spec) { spec.Tables = []trace.Row{&logRow{}, &logRow{}} },
		"failed at its creation":     func(*protocol.Spec) { panic("broken") },
	}
	for expectedText, editSpec := range editByExpectedText {
		source, err := scenario.Parse("test.yaml", []byte(threeNodeScenario))
		if err == nil {
			_, err = source.Resolve("consensus=" + registerScript(t, "scripted", script{editSpec: editSpec}))
		}
		if err == nil || !strings.Contains(err.Error(), expectedText) {
			t.Errorf("error = %v, expected one with %q", err, expectedText)
		}
	}
}

// failureRecorder is a [testing.TB] whose Fatalf records its message and ends the goroutine.
type failureRecorder struct {
	testing.TB
	message string
}

func (r *failureRecorder) Fatalf(format string, args ...any) {
	r.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestRuntestReportsNondeterminismWithFirstDifferingRow(t *testing.T) {
	s := resolveScript(t, script{onTick: func(env *protocol.Env) {
		if env.ID() == 1 && env.Now() >= 3*units.Second {
			env.Emit(&logRow{Text: fmt.Sprint(rand.Uint64())})
		}
	}})

	recorder := &failureRecorder{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtest.Same(recorder, tcp.NewLauncher(), s)
	}()
	<-done

	pattern := regexp.MustCompile(`(?s)protocol scripted.* is not deterministic.*first that differs.*log {"t_us":3000000,"node":"n1"`)
	if !pattern.MatchString(recorder.message) {
		t.Errorf("failure = %q, expected a match of %q", recorder.message, pattern)
	}
}
