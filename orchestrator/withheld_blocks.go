package orchestrator

import (
	"maps"
	"slices"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// withheldBlockTracker derives the labels of the kind [trace.LabelWithheld]. The trace has that information only under trace.arrivals.
type withheldBlockTracker struct {
	groundTruth *analysis.GroundTruth
	// blockByID contains the adversaries' blocks that no honest miner has accepted so far.
	blockByID map[string]*trace.Block
}

func newWithheldBlockTracker(groundTruth *analysis.GroundTruth) *withheldBlockTracker {
	return &withheldBlockTracker{groundTruth: groundTruth, blockByID: map[string]*trace.Block{}}
}

// Observe implements [trace.Agent].
func (t *withheldBlockTracker) Observe(row trace.Row) {
	if block, isBlock := row.(*trace.Block); isBlock && t.groundTruth.ResolveHonestMiner(block) == units.NoNode {
		t.blockByID[block.ID] = block
	}
}

func (t *withheldBlockTracker) recordArrival(arrival *trace.Arrival) {
	if t.blockByID[arrival.Block] != nil && t.groundTruth.FindMiningLabel(arrival.Node) == nil {
		delete(t.blockByID, arrival.Block)
	}
}

// Step implements [trace.Agent]. It does nothing, because a block can be published until the run ends.
func (*withheldBlockTracker) Step(units.Time, trace.AgentOutput) {}

// Finish implements [Finisher]. It emits the labels.
func (t *withheldBlockTracker) Finish(endTime units.Time, output trace.AgentOutput) {
	for _, id := range slices.Sorted(maps.Keys(t.blockByID)) {
		output.Emit(&trace.Label{At: endTime, Kind: trace.LabelWithheld, Node: t.groundTruth.ResolveMiner(t.blockByID[id]), Block: id})
	}
}
