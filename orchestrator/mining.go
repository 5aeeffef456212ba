package orchestrator

import (
	"fmt"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const (
	// blockCountMargin is added to the expected block count, so that random variation alone never fails a short run.
	blockCountMargin = 1000
	// blockCountChecksPerPeriod is the number of checkpoints in a period with mining. After a collapse of the difficulty, a whole
	// period can contain over 100,000 blocks.
	blockCountChecksPerPeriod = 32
)

var miningTables = listTables(&trace.Block{}, &trace.TipChange{})

// miningTracker follows the blocks of a run with mining. It is the deriver of the final best chain.
type miningTracker struct {
	*componentEnv
	attackScorer   *analysis.AttackScorer
	withheldBlocks *withheldBlockTracker
	// heightTarget is nil unless the duration is in blocks.
	heightTarget *heightTarget
	// maxBlockCount is the number of mined blocks above which the run fails.
	maxBlockCount int64
}

// newMiningComponent returns the component of a scenario with mining, or only its tables.
func newMiningComponent(env *componentEnv) (component, error) {
	s := env.scenario
	if !s.HasMining() {
		return component{tables: miningTables}, nil
	}

	tracker := &miningTracker{
		componentEnv:   env,
		attackScorer:   analysis.NewAttackScorer(env.chainScorer, s.Mining.BlockTime),
		withheldBlocks: newWithheldBlockTracker(env.chainScorer.GroundTruth),
		maxBlockCount:  computeMaxBlockCount(s),
	}
	for name, eclipse := range s.FilterAdversaries[adversary.Isolator]() {
		tracker.attackScorer.AddEclipse(name, *eclipse.GetVictims(), eclipse.Common().ListIntervals())
	}

	mining := component{
		tables:             miningTables,
		observeRow:         tracker.attackScorer.Observe,
		observeArrivals:    tracker.observeArrivals,
		derivers:           []trace.Agent{tracker, tracker.withheldBlocks},
		updateSummary:      tracker.attackScorer.Score,
		updateProgress:     func(progress *Progress) { progress.Height = env.chainScorer.MaxHeight },
		checkpointInterval: s.Period / blockCountChecksPerPeriod,
		checkMidCheckpoint: tracker.checkBlockMemory,
		checkCheckpoint:    tracker.checkBlockCount,
		checkPeriod:        newOverrunCondition(s),
	}
	if s.Trace.Arrivals {
		mining.tables = append(listTables(&trace.Arrival{}), miningTables...)
	}
	if s.Duration.Blocks > 0 {
		tracker.heightTarget = newHeightTarget(s, env.chainScorer)
		mining.computeFraction = tracker.heightTarget.computeFraction
	}
	return mining, nil
}

// Observe implements [trace.Agent].
func (m *miningTracker) Observe(row trace.Row) {
	if m.heightTarget != nil {
		m.heightTarget.observeRow(row)
	}
}

// Step implements [trace.Agent]. It does nothing, because the chain is emitted only by Finish.
func (*miningTracker) Step(units.Time, trace.AgentOutput) {}

// Finish implements [Finisher]. It emits the best chain.
func (m *miningTracker) Finish(_ units.Time, output trace.AgentOutput) {
	for _, block := range m.chainScorer.SelectBestChain() {
		output.Emit(block)
	}
}

// observeArrivals passes arrivals to the scorers, and emits them as rows if the scenario sets trace.arrivals.
func (m *miningTracker) observeArrivals(arrivals []trace.Arrival) {
	chainScorer, storeArrivals := m.chainScorer, m.scenario.Trace.Arrivals
	for i := range arrivals {
		arrival := &arrivals[i]
		chainScorer.RecordArrival(arrival)
		m.attackScorer.RecordArrival(arrival)
		m.withheldBlocks.recordArrival(arrival)
		if m.heightTarget != nil {
			m.heightTarget.recordArrival(arrival)
		}
		if storeArrivals {
			m.emitRow(new(*arrival)) // a copy, because the engine reuses the slice
		}
	}
}

// checkBlockCount fails the run if the difficulty has collapsed.
func (m *miningTracker) checkBlockCount(now units.Time) *haltReason {
	minedCount := m.chainScorer.MinedCount()
	if minedCount <= m.maxBlockCount {
		return nil
	}
	message := fmt.Sprintf("the difficulty has collapsed: %d blocks were mined by %s, over %d times the number expected for the whole run",
		minedCount, now, maxOverrunFactor)
	return &haltReason{status: analysis.StatusFailed, message: message}
}

// checkBlockMemory makes the run invalid if its blocks exceed the memory limit before a checkpoint can end it.
func (m *miningTracker) checkBlockMemory(now units.Time) *haltReason {
	minedCount := m.chainScorer.MinedCount()
	if minedCount <= m.scenario.ComputeMaxStoredBlockCount() {
		return nil
	}
	message := fmt.Sprintf("the %d blocks that were mined by %s exceed the memory limit", minedCount, now)
	return &haltReason{status: analysis.StatusInvalid, message: message}
}

// computeMaxBlockCount returns the number of mined blocks above which the difficulty of a run of s counts as collapsed.
// Faults that increase the hashrate raise it, as does a low initial difficulty, but not beyond scenario.MaxPeriods.
func computeMaxBlockCount(s *scenario.Scenario) int64 {
	expectedCount := float64(s.ExpectedDuration()/s.Period + blockCountMargin)
	countWithSurges := expectedCount / min(float64(s.Mining.InitialDifficulty), 1)
	for _, fault := range s.Faults {
		countWithSurges *= max(1+fault.Value.Effect().Surge, 1)
	}

	limitWithSurges := min(maxOverrunFactor*countWithSurges, scenario.MaxPeriods)
	return int64(max(maxOverrunFactor*expectedCount, limitWithSurges))
}
