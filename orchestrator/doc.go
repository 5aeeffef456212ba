// Package orchestrator owns one run of a scenario. [StartRun] starts an engine and returns an [Execution], whose caller advances it
// one period at a time. Each step writes the trace and passes its rows to the agents, and [Execution.Finish] returns the summary.
// [Run] is that loop. [CheckRunDirectory] and [ExplainHeight] apply the safety checker to a stored run.
//
// Terms:
//
//   - The period is the virtual time between two steps of the agents. A command that an agent sends in its step is delivered
//     to the nodes one period later.
//   - An agent receives only the rows of the trace, so it gives the same output on a stored run as on a live one.
//   - A deriver computes rows or commands from other rows, such as rounds from votes. It implements [trace.Agent], but also
//     receives the labels and the unstored rows.
//   - A scorer receives every row and label, and computes one section of the summary. It cannot affect the run.
//   - A component is the part of a run that belongs to one protocol or agent: its tables, derivers, agents and scorers, its counts
//     in [Progress], its pacing and its halt conditions. The loop and the recorder know only the list in component.go.
//   - A run is halted if it stops before it reaches the scenario's duration. Its status is then failed or invalid.
package orchestrator
