package node

import (
	"iter"

	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

// IterateHashrateScales yields the factor by which faults multiply the hashrate of the node id: at startTime, and then at
// each time before endTime at which it may change.
func IterateHashrateScales(faults []netem.Fault, id units.Node, startTime, endTime units.Time) iter.Seq2[units.Time, float64] {
	return func(yield func(at units.Time, scale float64) bool) {
		state := netem.NewNodeFaults(faults, id)
		for now := startTime; now < endTime; now = state.NextChangeTime {
			state.AdvanceTo(now)
			if !yield(now, state.HashrateScale) {
				return
			}
		}
	}
}

// ComputeHashCapacitySeconds returns the maximum amount of hashing that faults allow the node id between startTime and
// endTime, in seconds at the node's nominal hashrate.
func ComputeHashCapacitySeconds(faults []netem.Fault, id units.Node, startTime, endTime units.Time) float64 {
	var capacitySeconds, previousScale float64
	for at, scale := range IterateHashrateScales(faults, id, startTime, endTime) {
		capacitySeconds += float64((scale - previousScale) * (endTime - at).Seconds())
		previousScale = scale
	}
	return capacitySeconds
}
