package defenseagent

import (
	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// ConfirmationRecorder follows the observer's best chain as an [Agent] does,
// but only records the time at which the agent would have evaluated each block.
type ConfirmationRecorder struct {
	chainView
	confirmationDepth int

	// Chain contains the confirmed blocks, from height 1.
	Chain []*trace.Block
	// confirmationTimes has one element for each block of Chain.
	confirmationTimes []units.Time
}

// NewConfirmationRecorder returns a recorder with no blocks, which uses the confirmation depth of c.
func NewConfirmationRecorder(c *Config) *ConfirmationRecorder {
	return &ConfirmationRecorder{blockByID: map[string]*trace.Block{}, confirmationDepth: c.Confirmations}
}

// Step records the newly confirmed blocks. It must be called at the end of each period.
func (r *ConfirmationRecorder) Step(now units.Time) { r.syncChain(r.confirmationDepth, now) }

// Finish records the remaining blocks, including the unconfirmed ones.
func (r *ConfirmationRecorder) Finish(endTime units.Time) { r.syncChain(tipDepth, endTime) }

// syncChain removes the blocks that a reorg reverted, and appends the blocks of the best chain that are at least minDepth deep.
func (r *ConfirmationRecorder) syncChain(minDepth int, now units.Time) {
	forkHeight, newBlocks := r.diffBestChain(r.Chain, minDepth)
	r.Chain = append(r.Chain[:forkHeight], newBlocks...)
	r.confirmationTimes = r.confirmationTimes[:forkHeight]
	for range newBlocks {
		r.confirmationTimes = append(r.confirmationTimes, now)
	}
}

// Recording contains the rounds of a finished chain. If no adversary reacts to flags, replaying it gives the same decisions
// as a live defense, without the cost of the simulation and of the detector. It is safe for concurrent use.
type Recording struct {
	// Rounds are in ascending order of height.
	Rounds []*Round

	recorder *ConfirmationRecorder
	// operatorNames is indexed by detect.OperatorID.
	operatorNames []string
	// pendingEntries has one entry for each block after the last round.
	pendingEntries []LedgerEntry
}

// NewRecording scores the chain of recorder, which must be finished.
// The result depends only on c.WindowBlocks, c.BlockTime, c.KnownHonest, and Traits.UsesVarianceTest.
func NewRecording(c *Config, recorder *ConfirmationRecorder) *Recording {
	r := &Recording{recorder: recorder}
	extractor := newFeatureExtractor(c)
	isSeenByName := map[string]bool{}
	for _, block := range recorder.Chain {
		// The detector also numbers the operators in order of first appearance.
		if !isSeenByName[block.Miner] {
			isSeenByName[block.Miner] = true
			r.operatorNames = append(r.operatorNames, block.Miner)
		}

		round := extractor.addBlock(block)
		if round != nil {
			r.Rounds = append(r.Rounds, round)
		}
	}
	r.pendingEntries = extractor.pendingEntries
	return r
}

// Replay evaluates the rounds under c and controller, which must not be a [Governor].
// It calls emitRow with each row that an [Agent] would have emitted, except for those that a reorg reverted.
func (r *Recording) Replay(c *Config, controller Controller, emitRow func(trace.Row)) error {
	engine := NewPenaltyEngine(c)
	for _, round := range r.Rounds {
		result, err := engine.RunRound(round, controller)
		if err != nil {
			return err
		}
		confirmationTime := r.recorder.confirmationTimes[round.Height-1]
		for _, row := range engine.buildRoundRows(result, confirmationTime, r.getOperatorName) {
			emitRow(row)
		}
	}

	engine.finalizeLedger(r.pendingEntries)
	for _, row := range engine.BuildPenaltyRows(r.recorder.Chain) {
		emitRow(row)
	}
	return nil
}

func (r *Recording) getOperatorName(operator detect.OperatorID) string {
	return r.operatorNames[operator]
}
