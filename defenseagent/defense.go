package defenseagent

import (
	"slices"

	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// maxSnapshotCount is the number of latest rounds that have a snapshot. After a deeper reorg, the chain is replayed from height 1.
const maxSnapshotCount = 48

// Defense evaluates one chain. Its state depends only on that chain, and not on the reorgs that preceded it,
// so nodes that agree on the blocks agree on the penalties.
type Defense struct {
	*PenaltyEngine
	extractor  *featureExtractor
	controller Controller

	// initialSnapshot is the state before the first block.
	initialSnapshot snapshot
	// snapshots are the states after the latest rounds, oldest first.
	snapshots []snapshot
}

// snapshot is the state of a Defense at the end of a round.
type snapshot struct {
	// engine is a shallow copy: see [PenaltyEngine.RestoreSnapshot].
	engine     PenaltyEngine
	peerState  detect.PeerState
	controller Controller
}

// NewDefense returns the defense of a chain with no blocks. c must be resolved. controller may be a [Governor].
func NewDefense(c *Config, controller Controller) *Defense {
	d := &Defense{PenaltyEngine: NewPenaltyEngine(c), extractor: newFeatureExtractor(c), controller: controller}
	d.initialSnapshot = d.takeSnapshot()
	return d
}

func (d *Defense) takeSnapshot() snapshot {
	return snapshot{engine: *d.PenaltyEngine, peerState: d.extractor.detector.PeerState(), controller: d.controller.Clone()}
}

// Blocks returns the chain, from height 1.
func (d *Defense) Blocks() []*trace.Block { return d.extractor.blocks }

// AddBlock appends block to the chain. It returns the result of the round that block completes, or nil.
// An error is that of the controller, and d must not receive blocks after it.
func (d *Defense) AddBlock(block *trace.Block) (*RoundResult, error) {
	round := d.extractor.addBlock(block)
	if round == nil {
		return nil, nil
	}

	result, err := d.runControlledRound(round)
	if err != nil {
		return nil, err
	}

	if len(d.snapshots) == maxSnapshotCount {
		d.snapshots = slices.Delete(d.snapshots, 0, 1)
	}
	d.snapshots = append(d.snapshots, d.takeSnapshot())
	return result, nil
}

func (d *Defense) runControlledRound(round *Round) (*RoundResult, error) {
	if governor, isGoverned := d.controller.(Governor); isGoverned {
		return governor.RunRound(d, round)
	}
	return d.RunRound(round, d.controller)
}

// Rewind removes the blocks above height, and reverts all decisions that depended on them. It reports whether it reverted a round.
func (d *Defense) Rewind(height int) (hasRevertedRound bool, err error) {
	hasRevertedRound = height < len(d.rewards)

	d.snapshots = slices.DeleteFunc(d.snapshots, func(s snapshot) bool { return len(s.engine.rewards) > height })
	base := d.initialSnapshot
	if len(d.snapshots) > 0 {
		base = d.snapshots[len(d.snapshots)-1]
	}
	baseHeight := len(base.engine.rewards)
	// The blocks are copied because the replay appends to the same array.
	blocksToReplay := slices.Clone(d.Blocks()[baseHeight:height])

	*d.PenaltyEngine = base.engine
	d.RestoreSnapshot()
	d.controller = base.controller.Clone()
	d.extractor.rewindToRound(baseHeight, base.peerState)

	for _, block := range blocksToReplay {
		_, err = d.AddBlock(block)
		if err != nil {
			return false, err
		}
	}
	return hasRevertedRound, nil
}

// BuildTraceRows returns the trace rows of result, with the time now. result must be that of the latest round.
func (d *Defense) BuildTraceRows(result *RoundResult, now units.Time) []trace.Row {
	return d.buildRoundRows(result, now, d.extractor.detector.OperatorName)
}
