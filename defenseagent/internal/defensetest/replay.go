package defensetest

import (
	"reflect"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// RowCollector is a [trace.AgentOutput] that stores the emitted rows.
type RowCollector struct{ Rows []trace.Row }

// Emit appends row to c.Rows.
func (c *RowCollector) Emit(row trace.Row) { c.Rows = append(c.Rows, row) }

// SendCommand discards the command.
func (*RowCollector) SendCommand(units.Node, trace.Row) {}

// ExtractObserverChain returns the observer's final best chain, from height 1. rows are those of a whole run.
func ExtractObserverChain(rows []trace.Row) []*trace.Block {
	blockByID := map[string]*trace.Block{}
	var tipID string
	for _, row := range rows {
		switch row := row.(type) {
		case *trace.Block:
			blockByID[row.ID] = row
		case *trace.TipChange:
			tipID = row.ID
		}
	}

	var chain []*trace.Block
	for block := blockByID[tipID]; block != nil; block = blockByID[block.Parent] {
		chain = append(chain, block)
	}
	slices.Reverse(chain)
	return chain
}

// ReplayChain passes the blocks of chain to a new agent in order, with no reorg, and returns the rows that it emits. All times are 0.
func ReplayChain(c *defenseagent.Config, controller defenseagent.Controller, chain []*trace.Block) []trace.Row {
	agent := defenseagent.NewAgent(c, controller)
	var output RowCollector
	for _, block := range chain {
		agent.Observe(block)
		agent.Observe(&trace.TipChange{ID: block.ID, Height: block.Height})
		agent.Step(0, &output)
	}
	agent.Finish(0, &output)
	return output.Rows
}

// Decisions contains a defense's rows without their times, so that it depends only on the final chain.
type Decisions struct {
	Flags     []trace.Flag
	Steps     []trace.DefenseStep
	Penalties []trace.Penalty
}

// NewDecisions returns the penalties in rows, together with flags and steps, which must exclude the rows that a reorg reverted.
func NewDecisions(rows []trace.Row, flags []*trace.Flag, steps []*trace.DefenseStep) Decisions {
	var decisions Decisions
	for _, row := range flags {
		flag := *row
		flag.At = 0
		decisions.Flags = append(decisions.Flags, flag)
	}
	for _, row := range steps {
		step := *row
		step.At = 0
		decisions.Steps = append(decisions.Steps, step)
	}
	for _, row := range rows {
		if penalty, ok := row.(*trace.Penalty); ok {
			decisions.Penalties = append(decisions.Penalties, *penalty)
		}
	}
	return decisions
}

// RequireEqualDecisions fails the test at the first row in which actual differs from expected.
func RequireEqualDecisions(t testing.TB, actual, expected Decisions) {
	t.Helper()
	RequireEqualRows(t, actual.Flags, expected.Flags)
	RequireEqualRows(t, actual.Steps, expected.Steps)
	RequireEqualRows(t, actual.Penalties, expected.Penalties)
}

// RequireEqualRows fails the test unless actual and expected have the same length and deeply equal elements.
func RequireEqualRows[Row any](t testing.TB, actual, expected []Row) {
	t.Helper()
	for i := range min(len(actual), len(expected)) {
		if !reflect.DeepEqual(actual[i], expected[i]) {
			t.Fatalf("%T: row %d is %+v, expected %+v", actual, i, actual[i], expected[i])
		}
	}
	if len(actual) != len(expected) {
		t.Fatalf("%T: %d rows, expected %d", actual, len(actual), len(expected))
	}
}
