package orchestrator

import (
	"context"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/rounds"
	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// componentBuilders lists the components of every run. Their hooks are called in this order, so it determines the order of the rows
// and of the summary's notes, and a component may use the results of those before it.
var componentBuilders = []func(*componentEnv) (component, error){
	newNetworkComponent,
	newChainComponent,
	newMiningComponent,
	newSafetyComponent,
	newVotingComponent,
	newOutsideProtocolComponent,
	newWorkloadComponent,
	newDefenseComponent,
	newTrustComponent,
	newSteadyRevenueComponent,
}

// component is the part of a run that is specific to one protocol, agent or section of the summary. Every field is optional.
type component struct {
	// tables are the tables that the writer creates. The digest covers empty tables too, so the built-in components list theirs
	// even for a scenario to which they do not apply.
	tables []trace.Table

	// observeRow receives every row and label, before the derivers and the agents do.
	observeRow func(trace.Row)
	// observeArrivals receives the arrivals of each batch, after its rows. The engine reuses the slice.
	observeArrivals func([]trace.Arrival)
	// derivers receive every row and label, and step before all agents.
	derivers []trace.Agent
	// agents receive only the stored rows, without the labels.
	agents []trace.Agent
	// updateSummary sets the component's part of the summary. It is not called for an interrupted run.
	updateSummary func(summary *analysis.Summary, endTime units.Time)

	// updateProgress sets the component's counts in progress.
	updateProgress func(progress *Progress)
	// computeFraction replaces the default Progress.Fraction, which is the ratio of a count to the scenario's duration.
	computeFraction func(now units.Time) float64

	// checkpointInterval is the maximum virtual time between two checkpoints of a period. A valid run stops only at a checkpoint or at
	// the end of a period, since the other times at which Engine.Advance returns depend on the engine.
	checkpointInterval units.Time
	// canStopMidPeriod ends the run at the first checkpoint at which it has reached its duration, and not at the end of that period.
	canStopMidPeriod bool
	// selectPeriodDuration is called once before each period, and returns its maximum length.
	selectPeriodDuration func() units.Time

	// checkMidCheckpoint is called when the engine returns before a checkpoint. Those times depend on the engine, so the status
	// of its result must be invalid.
	checkMidCheckpoint haltCondition
	// checkCheckpoint is called at each checkpoint.
	checkCheckpoint haltCondition
	// checkPeriod is called after each period, unless the run has reached its duration.
	checkPeriod haltCondition

	// isPenalized reports whether the component withholds a share of the reward for a block.
	isPenalized func(*trace.Block) bool

	// release frees the component's resources when the run ends.
	release func()
}

// haltCondition returns the reason for which a run must stop at now, or nil. It must not depend on the labels.
type haltCondition func(now units.Time) *haltReason

// haltReason is the status of a halted run, with the message for the summary's reasons.
type haltReason struct {
	status  analysis.Status
	message string
}

// componentEnv is the input of the component builders, and has the state that one component provides to later ones.
type componentEnv struct {
	// ctx is that of the run.
	ctx      context.Context
	scenario *scenario.Scenario
	// emitRow adds a row to the run. It must not be called until every component is built.
	emitRow func(trace.Row)

	// chainScorer is set by newChainComponent.
	chainScorer *analysis.ChainScorer
	// checker is set by newSafetyComponent.
	checker *safety.Checker
	// roundAssembler is set by newVotingComponent, if the scenario has a committee.
	roundAssembler *rounds.Assembler
}

// buildComponents calls each of componentBuilders. With an error it returns the components that were built, to be released.
func buildComponents(env *componentEnv) ([]component, error) {
	components := make([]component, 0, len(componentBuilders)+1) // the run appends the caller's component
	for _, buildComponent := range componentBuilders {
		built, err := buildComponent(env)
		if err != nil {
			return components, err
		}
		components = append(components, built)
	}
	return components, nil
}

// listTables returns the table of each of rows.
func listTables(rows ...trace.Row) []trace.Table {
	tables := make([]trace.Table, len(rows))
	for i, row := range rows {
		tables[i] = row.Table()
	}
	return tables
}
