package orchestrator

import (
	"context"
	"fmt"

	"github.com/rs/zerolog"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Options contains the settings of a run that are not part of the scenario. In virtual time, only Agents and Tables change the trace.
type Options struct {
	// Engine starts the engine that executes the nodes. It is required.
	Engine Launcher
	// OutputDirectory is the run directory, which must be empty or absent. If it is "", nothing is stored.
	OutputDirectory string
	// SkipDigest leaves the summary's digest empty, which saves encoding the rows. It applies only if OutputDirectory is "".
	SkipDigest bool
	// OnProgress, if not nil, is called after each period.
	OnProgress func(Progress)
	// OnRow, if not nil, is called with every row and label.
	OnRow func(trace.Row)
	// Agents receive the stored rows, without the labels, and step after the scenario's agents. They may implement [Finisher].
	// A row or a command that [Execution.Emit] or [Execution.SendCommand] would reject makes the run invalid.
	Agents []trace.Agent
	// Tables are further tables in trace/, for the rows of Agents and of [Execution.Emit]. They are part of the digest.
	Tables []trace.Table
}

// run is the state of an [Execution].
type run struct {
	// ctx is the argument of StartRun. Canceling it interrupts the run.
	ctx        context.Context
	options    Options
	scenario   *scenario.Scenario
	summary    *analysis.Summary
	logger     *zerolog.Logger
	components []component
	recorder   *recorder
	// tables are the tables of the components and of options.
	tables []trace.Table
	// manifest is nil if the run has no directory.
	manifest *trace.Manifest

	// now is the virtual time that the engine has reached.
	now units.Time
	// isHalted is set when the run must stop before it reaches the scenario's duration.
	isHalted bool
	// progressBuffer is scratch space for computeProgress, which would otherwise allocate at each checkpoint.
	progressBuffer Progress
}

// Run executes s and returns its summary. It is the loop over an [Execution]; see [StartRun] for its errors and the use of ctx.
func Run(ctx context.Context, s *scenario.Scenario, options Options) (*analysis.Summary, error) {
	execution, err := StartRun(ctx, s, options)
	if err != nil {
		return nil, err
	}
	defer execution.Close()

	for !execution.IsDone() {
		execution.StepPeriod()
	}
	return execution.Finish(), nil
}

// newRun builds the components of a run of s and opens its output.
func newRun(ctx context.Context, s *scenario.Scenario, options Options) (*run, error) {
	r := &run{
		ctx:      ctx,
		options:  options,
		scenario: s,
		summary:  s.NewSummary(),
		logger:   zerolog.Ctx(ctx),
		recorder: &recorder{ctx: ctx, onRow: options.OnRow},
	}
	if err := r.setUpComponentsAndOutput(); err != nil {
		r.releaseComponents()
		return nil, err
	}
	return r, nil
}

func (r *run) setUpComponentsAndOutput() (err error) {
	r.components, err = buildComponents(&componentEnv{ctx: r.ctx, scenario: r.scenario, emitRow: r.recorder.Emit})
	if err != nil {
		return err
	}
	r.components = append(r.components, r.buildCallerComponent())

	r.tables = make([]trace.Table, 0, len(trace.RowTypes))
	for i := range r.components {
		r.recorder.addConsumers(&r.components[i])
		r.tables = append(r.tables, r.components[i].tables...)
	}
	if err := r.checkAddedTables(); err != nil {
		return err
	}

	r.manifest, err = r.openOutput()
	return err
}

func (r *run) releaseComponents() {
	for i := range r.components {
		if release := r.components[i].release; release != nil {
			release()
		}
	}
}

// startEngine starts the nodes and emits the adversaries' labels. If the nodes cannot start, it halts the run and returns nil.
func (r *run) startEngine() engine.Engine {
	s := r.scenario
	r.logger.Info().Str("engine", r.options.Engine.Name).Int("nodes", s.Nodes).Int64("seed", s.Seed).Msg("starting the nodes")
	nodeEngine, err := r.options.Engine.Start(r.ctx, s)
	if err != nil {
		r.haltOnEngineError("the nodes could not start", err)
		return nil
	}

	r.logger.Info().Stringer("period", s.Period).Msg("virtual time starts")
	r.recordAdversaries()
	return nodeEngine
}

// summarizeRun stops the nodes, emits the final rows and computes the summary's metrics.
func (r *run) summarizeRun(nodeEngine engine.Engine) {
	frameCounts := r.finishEngine(nodeEngine)
	r.summary.Network = buildNetworkMetrics(frameCounts, r.recorder.rejectedMessageCount)
	r.summary.Utilization = buildUtilizationMetrics(frameCounts.BusyTimes, r.now)
	r.noteUnstartedAttacks()
	r.summarizeFaults(frameCounts.AffectedByFault)
	r.summary.DurationSeconds = r.now.Seconds()

	// Even selecting the best chain of a long run takes more time than an interruption allows.
	height := r.computeProgress().Height
	if r.ctx.Err() != nil && height > maxRowsAfterInterruption {
		r.recordLateInterruption()
		r.haltWithStatus(analysis.StatusInvalid, "the trace lacks the best chain of %d blocks and the agents' final rows", height)
		return
	}
	r.recorder.finishAgents(r.now)

	// An interrupted run is invalid and has no metrics. Discarded rows would also make the safety checks report false violations.
	if r.ctx.Err() == nil {
		r.summarizeComponents()
	}
	r.recordLateInterruption()
}

func (r *run) summarizeComponents() {
	for i := range r.components {
		if updateSummary := r.components[i].updateSummary; updateSummary != nil {
			updateSummary(r.summary, r.now)
		}
	}
}

// storeResult closes the trace, evaluates the expectations of a valid run, and writes the summary and the manifest.
func (r *run) storeResult() {
	r.closeTrace()
	if r.isValid() {
		r.scenario.EvaluateExpectations(r.summary)
	}
	if r.manifest != nil {
		r.writeSummaryAndManifest(r.manifest)
	}
	r.logger.Info().Str("status", string(r.summary.Status)).Str("digest", r.summary.Digest).Msg("run ended")
}

// finishEngine stops the nodes, records their final rows and returns the frame counts.
// It makes the run invalid if the engine fails, or if the counts do not add up.
func (r *run) finishEngine(nodeEngine engine.Engine) engine.FrameCounts {
	batch, counts, err := nodeEngine.Finish(r.now, r.ctx.Err() != nil)
	if batch != nil && len(batch.Entries) > 0 {
		// Some workers of an interrupted cluster are ahead of r.now.
		r.now = max(r.now, batch.Entries[len(batch.Entries)-1].At)
	}
	r.recorder.recordBatch(batch, nil, r.now)

	accountedCount := counts.Delivered + counts.Dropped + counts.InFlight
	if err == nil && accountedCount != counts.Sent {
		err = fmt.Errorf("%d frames were sent, but %d are accounted for", counts.Sent, accountedCount)
	}
	// If the run is already invalid, the summary has the original cause.
	if err != nil && r.isValid() {
		r.haltWithStatus(analysis.StatusInvalid, "the emulator failed at the end: %v", err)
	}
	return counts
}

func buildNetworkMetrics(counts engine.FrameCounts, rejectedMessageCount int64) analysis.NetworkMetrics {
	metrics := analysis.NetworkMetrics{
		Sent:      counts.Sent,
		Delivered: counts.Delivered,
		Dropped:   counts.Dropped,
		InFlight:  counts.InFlight,
		Rejected:  rejectedMessageCount,
		TCPBytes:  counts.TCPBytes,
	}
	if lateness := counts.Lateness; lateness != nil {
		metrics.MeanLatenessSeconds = new(lateness.Mean.Seconds())
		metrics.MaxLatenessSeconds = new(lateness.Max.Seconds())
	}
	return metrics
}

// isValid reports whether the run's status so far is passed or failed.
func (r *run) isValid() bool {
	return r.summary.Status != analysis.StatusInvalid
}

// addNote appends a formatted message to the summary's notes.
func (r *run) addNote(format string, args ...any) {
	r.summary.Notes = append(r.summary.Notes, fmt.Sprintf(format, args...))
}

// haltWithStatus prevents the engine from advancing further, and downgrades the run to status with a formatted reason.
func (r *run) haltWithStatus(status analysis.Status, format string, args ...any) {
	r.isHalted = true
	r.summary.DowngradeStatus(status, fmt.Sprintf(format, args...))
}

// haltOnEngineError halts the run as invalid, with the reason "description: err".
// If r.ctx is canceled it reports the interruption instead, because cancellation also makes an engine fail.
func (r *run) haltOnEngineError(description string, err error) {
	if r.ctx.Err() != nil {
		r.haltOnInterruption()
		return
	}
	r.haltWithStatus(analysis.StatusInvalid, "%s: %v", description, err)
}

// recordLateInterruption makes the run invalid if r.ctx was canceled after the last period began, since the final rows and the
// metrics may then be incomplete. It also reports the rows that the recorder has discarded.
func (r *run) recordLateInterruption() {
	if r.ctx.Err() != nil && r.isValid() {
		r.haltOnInterruption()
	}
	if discardedCount := r.recorder.countDiscardedRows(); discardedCount > 0 {
		r.haltWithStatus(analysis.StatusInvalid, "the last %d rows are missing from the trace", discardedCount)
	}
}

// haltOnInterruption halts the run as invalid, with the cause of the cancellation of r.ctx as the reason.
func (r *run) haltOnInterruption() {
	r.haltWithStatus(analysis.StatusInvalid, "interrupted at %s: %v", r.now, context.Cause(r.ctx))
}
