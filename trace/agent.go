package trace

import "github.com/wavetank/wavetank/units"

// Agent consumes the rows of a run, either live or from a finished run directory. It never receives a label.
type Agent interface {
	// Observe receives the next row.
	Observe(row Row)
	// Step is called at each multiple of the run's period, after Observe has received all rows from before now.
	Step(now units.Time, output AgentOutput)
}

// AgentOutput receives the rows and commands that an [Agent] produces in a step.
type AgentOutput interface {
	// Emit adds row to the trace.
	Emit(row Row)
	// SendCommand delivers command to the node recipient, one period after the current step.
	SendCommand(recipient units.Node, command Row)
}
