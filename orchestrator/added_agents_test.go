package orchestrator_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const actionTable trace.Table = "actions"

// actionRow is a row of a table that wavetank does not define.
type actionRow struct {
	At units.Time `json:"t_us"`
}

func (*actionRow) Table() trace.Table { return actionTable }

// scriptedAgent records the rows that it observes, and calls step and finish if they are not nil.
type scriptedAgent struct {
	rows         []trace.Row
	step, finish func(now units.Time, output trace.AgentOutput)
}

func (a *scriptedAgent) Observe(row trace.Row) { a.rows = append(a.rows, row) }

func (a *scriptedAgent) Step(now units.Time, output trace.AgentOutput) {
	if a.step != nil {
		a.step(now, output)
	}
}

func (a *scriptedAgent) Finish(endTime units.Time, output trace.AgentOutput) {
	if a.finish != nil {
		a.finish(endTime, output)
	}
}

func TestAddedAgentObservesExactlyTheRowsOfTheTrace(t *testing.T) {
	const scenarioYAML = hybridScenario + "adversaries: {liar: {kind: flip, nodes: n1}, miner: {kind: selfish, nodes: n9}}"
	expected := requirePassingRun(t, scenarioYAML)
	if len(runtest.FilterRows[*trace.Label](expected)) == 0 {
		t.Fatal("the run has no label")
	}
	expectedRows := slices.DeleteFunc(expected.Rows, func(row trace.Row) bool {
		return row.Table() == trace.TableLabels || row.Table() == trace.TableUnstored
	})

	agent := &scriptedAgent{}
	execution, _ := startSpiedRun(t, scenarioYAML, orchestrator.Options{Agents: []trace.Agent{agent}})
	if digest := completeRun(execution).Digest; digest != expected.Digest {
		t.Errorf("digest = %s, expected %s as without the agent", digest, expected.Digest)
	}
	if !reflect.DeepEqual(agent.rows, expectedRows) {
		t.Errorf("the agent's %d rows differ from the %d stored rows that are not labels", len(agent.rows), len(expectedRows))
	}
}

func TestCommandsArriveOnePeriodAfterTheyAreSent(t *testing.T) {
	const period = 10 * units.Minute
	beforeFirstStep, fromAgent, betweenSteps := &trace.DetectionFeedback{Mined: 1}, &trace.DetectionFeedback{Mined: 2}, &trace.Ballot{}
	agent := &scriptedAgent{step: func(now units.Time, output trace.AgentOutput) {
		if now == 2*period {
			output.SendCommand(1, fromAgent)
		}
	}}
	execution, spy := startSpiedRun(t, sixPeriodScenario, orchestrator.Options{Agents: []trace.Agent{agent}})

	if err := execution.SendCommand(0, beforeFirstStep); err != nil {
		t.Fatal(err)
	}
	execution.StepPeriod()
	execution.StepPeriod()
	if err := execution.SendCommand(3, betweenSteps); err != nil {
		t.Fatal(err)
	}
	completeRun(execution)

	expected := map[units.Time][]engine.Command{
		period:     {{To: 0, Row: beforeFirstStep}},
		3 * period: {{To: 1, Row: fromAgent}, {To: 3, Row: betweenSteps}},
	}
	if !reflect.DeepEqual(spy.commandsByTime, expected) {
		t.Errorf("commands by time = %v, expected %v", spy.commandsByTime, expected)
	}
}

func TestAddedAgentSteersAdversaryIdenticallyOnEveryEngine(t *testing.T) {
	s := runtest.Resolve(t, "{duration: 12h, nodes: 4, adversaries: {w: {kind: wave, nodes: n3, active: 6 blocks, idle: 6 blocks}}}")
	computeDigest := func(launcher orchestrator.Launcher) string {
		agent := &scriptedAgent{step: func(_ units.Time, output trace.AgentOutput) {
			output.SendCommand(3, &trace.DetectionFeedback{Mined: 1, Flagged: 1})
		}}
		summary, err := orchestrator.Run(t.Context(), s, orchestrator.Options{Engine: launcher, Agents: []trace.Agent{agent}})
		if err != nil || summary.Status != analysis.StatusPassed {
			t.Fatalf("%s: Run returned %+v and %v, expected a passed run", launcher.Name, summary, err)
		}
		return summary.Digest
	}

	expected := computeDigest(memory.NewLauncher())
	if expected == runtest.RunOnEngine(t, memory.NewLauncher(), s).Digest {
		t.Error("the agent's commands did not change the trace")
	}
	if actual := computeDigest(runtest.Cluster(t, 2)); actual != expected {
		t.Errorf("digest across workers = %s, expected %s as in memory", actual, expected)
	}
}

func TestAddedTableIsStoredAndCoveredByDigestAndManifest(t *testing.T) {
	directory := t.TempDir()
	emitAction := func(now units.Time, output trace.AgentOutput) { output.Emit(&actionRow{At: now}) }
	execution, _ := startSpiedRun(t, "{duration: 20m, nodes: 4}", orchestrator.Options{
		OutputDirectory: directory,
		Agents:          []trace.Agent{&scriptedAgent{step: emitAction, finish: emitAction}},
		Tables:          []trace.Table{actionTable},
	})
	if err := execution.Emit(&actionRow{}); err != nil {
		t.Fatal(err)
	}
	summary := completeRun(execution)

	var times []units.Time
	if err := trace.ForEachRow(directory, func(row *actionRow) { times = append(times, row.At) }); err != nil {
		t.Fatal(err)
	}
	if expected := []units.Time{0, 10 * units.Minute, 20 * units.Minute, 20 * units.Minute}; !slices.Equal(times, expected) {
		t.Errorf("times of the stored rows = %v, expected %v", times, expected)
	}
	if summary.Digest == requirePassingRun(t, "{duration: 20m, nodes: 4}").Digest {
		t.Error("the digest does not cover the added table")
	}
	manifest, err := trace.ReadManifest(directory)
	if err != nil || manifest.SHA256["trace/actions.jsonl"] == "" {
		t.Errorf("ReadManifest returned %+v and %v, expected a checksum of trace/actions.jsonl", manifest, err)
	}
}

func TestRejectedOutputOfAddedAgentMakesRunInvalid(t *testing.T) {
	for expectedReason, writeOutput := range map[string]func(trace.AgentOutput){
		"an agent cannot emit a label":   func(output trace.AgentOutput) { output.Emit(&trace.Label{}) },
		`the run has no table "actions"`: func(output trace.AgentOutput) { output.Emit(&actionRow{}) },
		"the row is nil":                 func(output trace.AgentOutput) { output.Emit(nil) },
		"the command is nil":             func(output trace.AgentOutput) { output.SendCommand(0, nil) },
		"node 4, expected 0 to 3":        func(output trace.AgentOutput) { output.SendCommand(4, &trace.Ballot{}) },
		"node -1, expected 0 to 3":       func(output trace.AgentOutput) { output.SendCommand(-1, &trace.Ballot{}) },
	} {
		agent := &scriptedAgent{step: func(_ units.Time, output trace.AgentOutput) { writeOutput(output) }}
		execution, _ := startSpiedRun(t, sixPeriodScenario, orchestrator.Options{Agents: []trace.Agent{agent}, SkipDigest: true})
		summary := completeRun(execution)
		assertInvalid(t, summary, "Options.Agents[0] failed at 10m")
		assertInvalid(t, summary, expectedReason)
	}
}

func TestStartRunRejectsInvalidTableNames(t *testing.T) {
	for _, test := range []struct {
		tables        []trace.Table
		expectedError string
	}{
		{tables: []trace.Table{"../summary"}, expectedError: "must be a lowercase letter"},
		{tables: []trace.Table{""}, expectedError: "must be a lowercase letter"},
		{tables: []trace.Table{"messages"}, expectedError: "a built-in table"},
		{tables: []trace.Table{"a", "a"}, expectedError: `Options.Tables[1]: the run already has a table "a"`},
	} {
		options := orchestrator.Options{Engine: memory.NewLauncher(), Tables: test.tables}
		_, err := orchestrator.StartRun(t.Context(), runtest.Resolve(t, sixPeriodScenario), options)
		if err == nil || !strings.Contains(err.Error(), test.expectedError) {
			t.Errorf("tables %q: error = %v, expected %q", test.tables, err, test.expectedError)
		}
	}
}
