package adversary_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis/safety"
	_ "github.com/wavetank/wavetank/internal/testprotocol"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// wrapperScenario lacks only the adversary. A slot of its protocol takes 500 ms.
const wrapperScenario = `
{consensus: slots, cpu: none, nodes: 4, duration: 30s, network: {latency: {kind: constant, delay: 100ms}}, trace: {messages: true}}`

var wrapperKinds = []string{"silent", "delay", "drop", "replay", "twins"}

// listFramesFromN1 runs wrapperScenario, and returns the frames that n1 sent for which isSelected is true.
func listFramesFromN1(t *testing.T, isSelected func(*trace.Message) bool, overrides ...string) []*trace.Message {
	t.Helper()
	frames := runtest.FilterRows[*trace.Message](runtest.RunInMemory(t, wrapperScenario, overrides...))
	return slices.DeleteFunc(frames, func(frame *trace.Message) bool { return frame.From != 1 || !isSelected(frame) })
}

func isStatusFrame(frame *trace.Message) bool { return frame.Kind == "status" }

func TestNodeWrappersAreToleratedWithOneDigestAcrossWorkers(t *testing.T) {
	for _, consensus := range []string{"slots", "pbft"} {
		for _, kind := range wrapperKinds {
			t.Run(consensus+" "+kind, func(t *testing.T) {
				s := runtest.Resolve(t, wrapperScenario, "consensus="+consensus, "nodes=7", "duration=12s",
					"adversaries.a={kind: "+kind+", nodes: 2, from: 1s}", "faults=[{kind: crash, nodes: n0-n3, at: 2s, for: 1s}]")
				result := runtest.Same(t, runtest.Cluster(t, 2), s)
				if result.Safety.ViolationCount > 0 || *result.Commits.Height < 5 {
					t.Errorf("the run reached height %d with %+v, expected at least 5 and no violation", *result.Commits.Height, result.Safety)
				}
			})
		}
	}
}

func TestNodeWrapperChangesTraceOnlyOnceItsAttackBegins(t *testing.T) {
	for _, consensus := range []string{"slots", "pbft", "hybrid"} {
		computeDigest := func(adversary string) string {
			return runtest.RunInMemory(t, wrapperScenario, "consensus="+consensus, "duration=10 blocks", "adversaries="+adversary).Digest
		}
		expected := computeDigest("{}")
		for _, kind := range wrapperKinds {
			if computeDigest("{a: {kind: "+kind+", from: 30d}}") != expected {
				t.Errorf("under %s, a %s attack that never begins changes the digest", consensus, kind)
			}
			if computeDigest("{a: {kind: "+kind+"}}") == expected {
				t.Errorf("under %s, a %s attack does not change the digest", consensus, kind)
			}
		}
	}
}

func TestSilentNodeSendsOnlyOutsideItsAttack(t *testing.T) {
	frames := listFramesFromN1(t, isStatusFrame, "adversaries.a={kind: silent, nodes: n1, from: 10s, until: 20s}")
	if expected := 3 * 40; len(frames) != expected {
		t.Errorf("n1 sent %d statuses, expected %d: one to each peer in the 40 slots outside the attack", len(frames), expected)
	}
}

func TestDelayingNodeSendsEachMessageLate(t *testing.T) {
	frames := listFramesFromN1(t, isStatusFrame, "adversaries.a={kind: delay, nodes: n1, by: 70ms}")
	isOnTime := func(frame *trace.Message) bool { return frame.At%(500*units.Millisecond) != 70*units.Millisecond }
	if len(frames) != 3*60 || slices.ContainsFunc(frames, isOnTime) {
		t.Errorf("n1 sent %d statuses, the first at %s, expected 180, each 70 ms into its slot", len(frames), frames[0].At)
	}
}

func TestDroppingNodeOmitsSelectedMessagesAtItsRate(t *testing.T) {
	const slotCount, rate = 2000, 0.3
	frameCountByReceiver := map[units.Node]float64{}
	for _, frame := range listFramesFromN1(t, isStatusFrame, "duration=1000s",
		"adversaries.a={kind: drop, nodes: n1, rate: 30%, peers: n2, message_kinds: [status]}") {
		frameCountByReceiver[frame.To]++
	}

	standardError := math.Sqrt(slotCount * rate * (1 - rate))
	if math.Abs(frameCountByReceiver[2]-slotCount*(1-rate)) > 4*standardError || frameCountByReceiver[3] != slotCount {
		t.Errorf("statuses by receiver = %v, expected about 1400 to n2 and 2000 to the others", frameCountByReceiver)
	}
}

func TestDroppedPBFTVerdictIsAbsentFromTrace(t *testing.T) {
	result := runtest.RunInMemory(t, wrapperScenario, "consensus=pbft", "adversaries.a={kind: drop, nodes: n1, rate: 100%}")
	votes := slices.DeleteFunc(runtest.FilterRows[*trace.Vote](result), func(vote *trace.Vote) bool { return vote.Node != 1 })
	if len(votes) == 0 || slices.ContainsFunc(votes, func(vote *trace.Vote) bool { return vote.Verdict != trace.Absent }) {
		t.Errorf("n1 has %d votes, expected some, all absent", len(votes))
	}
}

func TestReplayingNodeRepeatsOldMessages(t *testing.T) {
	// Honest nodes send only at multiples of the link delay.
	isReplayed := func(frame *trace.Message) bool { return frame.At%(100*units.Millisecond) != 0 }
	frames := listFramesFromN1(t, isReplayed, "adversaries.a={kind: replay, nodes: n1, from: 10050ms, until: 20s, interval: 1s, burst: 2}")
	if expected := 10 * 2 * 3; len(frames) != expected {
		t.Errorf("n1 replayed %d frames, expected %d: 10 bursts of 2 broadcasts", len(frames), expected)
	}
}

func TestTwinsForkRegisteredProtocolOnlyBeyondItsTolerance(t *testing.T) {
	for twinCount, expected := range map[int]bool{1: false, 2: true} {
		for seed := range 5 {
			result := runtest.RunInMemory(t, wrapperScenario, fmt.Sprint("seed=", seed),
				fmt.Sprintf("adversaries.a={kind: twins, nodes: %d, from: 3s}", twinCount))
			if actual := result.Safety.HasViolation(safety.PropertyAgreement); actual != expected {
				t.Errorf("with %d of 4 twins and seed %d, a fork is %t, expected %t", twinCount, seed, actual, expected)
			}
		}
	}
}

func TestKeysThatDoNotFitProtocolAreRejected(t *testing.T) {
	source, err := scenario.Parse("test.yaml", []byte(wrapperScenario))
	if err != nil {
		t.Fatal(err)
	}
	for adversary, expectedText := range map[string]string{
		"{kind: silent, as: voter}":           "adversaries.a.as: applies only under pbft",
		"{kind: delay, margin: 1ms}":          "adversaries.a.margin: applies only under pbft",
		"{kind: drop, message_kinds: [vote]}": "choose from status, propose",
		"{kind: drop, peers: 4}":              "only 3 other members",
		"{kind: drop, nodes: n1, peers: n1}":  "n1 is not one of the other members",
		"{kind: flip}":                        "does not run under consensus slots",
		"{kind: selfish}":                     "no node mines under consensus slots",
	} {
		_, err := source.Resolve("adversaries.a=" + adversary)
		if err == nil || !strings.Contains(err.Error(), expectedText) {
			t.Errorf("%s gives the error %v, expected one with %q", adversary, err, expectedText)
		}
	}
}
