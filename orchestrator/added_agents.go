package orchestrator

// This file has the agents, rows and commands that the caller adds to a run. Unlike those of the components, they are validated.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Finisher is implemented by an agent that emits final rows when the run stops.
type Finisher interface {
	// Finish is called once, after the agent has observed the final best chain. Commands that it sends are not delivered.
	Finish(endTime units.Time, output trace.AgentOutput)
}

// buildCallerComponent returns the component with Options.Agents and Options.Tables.
func (r *run) buildCallerComponent() component {
	caller := component{tables: r.options.Tables}
	for index, agent := range r.options.Agents {
		caller.agents = append(caller.agents, &addedAgent{Agent: agent, index: index, run: r})
	}
	return caller
}

// checkAddedTables returns an error unless each of Options.Tables has a valid name that no other table of the run has.
func (r *run) checkAddedTables() error {
	firstAddedIndex := len(r.tables) - len(r.options.Tables)
	for i, table := range r.options.Tables {
		if err := trace.CheckCustomTable(table); err != nil {
			return fmt.Errorf("Options.Tables[%d]: %w", i, err)
		}
		if slices.Contains(r.tables[:firstAddedIndex+i], table) {
			return fmt.Errorf("Options.Tables[%d]: the run already has a table %q", i, table)
		}
	}
	return nil
}

// emitCallerRow implements [Execution.Emit].
func (r *run) emitCallerRow(row trace.Row) error {
	if row == nil {
		return errors.New("the row is nil")
	}
	switch table := row.Table(); {
	case table == trace.TableLabels:
		return errors.New("an agent cannot emit a label")
	case table != trace.TableUnstored && !slices.Contains(r.tables, table):
		return fmt.Errorf("the run has no table %q; list it in Options.Tables", table)
	}
	r.recorder.Emit(row)
	return nil
}

// sendCallerCommand implements [Execution.SendCommand].
func (r *run) sendCallerCommand(recipient units.Node, command trace.Row) error {
	if command == nil {
		return errors.New("the command is nil")
	}
	if recipient < 0 || int(recipient) >= r.scenario.Nodes {
		return fmt.Errorf("the recipient of a command is node %d, expected 0 to %d", recipient, r.scenario.Nodes-1)
	}
	r.recorder.SendCommand(recipient, command)
	return nil
}

// addedAgent wraps the element index of Options.Agents, and is its [trace.AgentOutput].
type addedAgent struct {
	trace.Agent
	index int
	run   *run
}

// Step implements [trace.Agent].
func (a *addedAgent) Step(now units.Time, _ trace.AgentOutput) { a.Agent.Step(now, a) }

// Finish implements [Finisher].
func (a *addedAgent) Finish(endTime units.Time, _ trace.AgentOutput) {
	if finisher, ok := a.Agent.(Finisher); ok {
		finisher.Finish(endTime, a)
	}
}

// Emit implements [trace.AgentOutput].
func (a *addedAgent) Emit(row trace.Row) {
	err := a.run.emitCallerRow(row)
	a.haltOnError(err)
}

// SendCommand implements [trace.AgentOutput].
func (a *addedAgent) SendCommand(recipient units.Node, command trace.Row) {
	err := a.run.sendCallerCommand(recipient, command)
	a.haltOnError(err)
}

// haltOnError halts a valid run as invalid if err is not nil.
func (a *addedAgent) haltOnError(err error) {
	if err != nil && a.run.isValid() {
		a.run.haltWithStatus(analysis.StatusInvalid, "Options.Agents[%d] failed at %s: %v", a.index, a.run.now, err)
	}
}
