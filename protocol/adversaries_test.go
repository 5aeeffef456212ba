package protocol_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func TestSecondTwinHasNoEffectBeforeItsAttack(t *testing.T) {
	signingScript := script{
		onTick: func(env *protocol.Env) {
			env.Sign([]byte("vote"))
			env.Broadcast(newTextMessage("vote"))
		},
		onReceive: func(env *protocol.Env, _ units.Node, _ *textMessage) {
			env.RecordRejection()
			env.Emit(&logRow{Text: "received"})
		},
	}
	expected := runtest.RunOnEngine(t, memory.NewLauncher(), resolveScript(t, signingScript))
	withTwins := resolveScript(t, signingScript, "adversaries.a={kind: twins, nodes: n0, from: 4200ms}")
	actual := runtest.RunOnEngine(t, memory.NewLauncher(), withTwins)
	if actual.Network.Rejected != expected.Network.Rejected {
		t.Errorf("with twins %d messages were rejected, expected %d", actual.Network.Rejected, expected.Network.Rejected)
	}
	if actual.Digest != expected.Digest {
		t.Errorf("with twins n1 logged %q, expected %q and the same digest", formatLog(actual, 1), formatLog(expected, 1))
	}
}

func TestTwinsRecordEveryValueThatTheyCanSend(t *testing.T) {
	s := resolveScript(t, script{onTick: func(env *protocol.Env) { env.RecordProposal(env.NewValue()) }},
		"adversaries.a={kind: twins, nodes: n0, intervals: [{from: 1500ms, until: 2500ms}, {from: 3500ms, until: 3600ms}]}")

	var actualSeconds []float64
	for _, proposal := range runtest.FilterRows[*trace.Proposal](runtest.RunOnEngine(t, memory.NewLauncher(), s)) {
		if proposal.Node == 0 {
			actualSeconds = append(actualSeconds, proposal.At.Seconds())
		}
	}
	if expected := []float64{1, 2, 2, 3, 3, 4}; !slices.Equal(actualSeconds, expected) {
		t.Errorf("n0 proposed at %v, expected %v: twice from the first interval to the last", actualSeconds, expected)
	}
}

func TestScenarioNotesAdversariesThatProtocolDoesNotTolerate(t *testing.T) {
	cases := []struct {
		adversary          string
		toleratesByzantine bool
		expectedTexts      []string
	}{
		{adversary: "{kind: silent}"},
		{adversary: "{kind: twins}", toleratesByzantine: true},
		{adversary: "{kind: twins}", expectedTexts: []string{"Spec.ToleratesByzantine"}},
		{adversary: "{kind: replay}", expectedTexts: []string{"so a violation of progress"}},
		{adversary: "{kind: silent, nodes: 2}", expectedTexts: []string{"Spec.FaultTolerance"}},
		{adversary: "{kind: twins, nodes: 2}", expectedTexts: []string{"Spec.FaultTolerance", "Spec.ToleratesByzantine"}},
	}
	for _, c := range cases {
		editSpec := func(spec *protocol.Spec) {
			spec.NeverCommits, spec.FaultTolerance, spec.ToleratesByzantine = false, 1, c.toleratesByzantine
		}
		notes := resolveScript(t, script{editSpec: editSpec}, "adversaries.a="+c.adversary).Notes()
		if !slices.EqualFunc(notes, c.expectedTexts, strings.Contains) {
			t.Errorf("with %s the notes are %q, expected one for each of %q", c.adversary, notes, c.expectedTexts)
		}
	}
}
