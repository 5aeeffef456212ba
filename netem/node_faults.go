package netem

import "github.com/wavetank/wavetank/units"

// NodeEffects is the combined effect of the active faults on one node itself. Their effects on frames belong to [Traffic].
type NodeEffects struct {
	IsDown bool
	// ClockSkew is added to the virtual time to give the node's clock.
	ClockSkew units.Time
	// HashrateScale multiplies the node's hashrate. It is 0 while the node is down.
	HashrateScale float64
}

// NodeFaults tracks the faults that act on one node, or that disconnect it for a limited time.
type NodeFaults struct {
	NodeEffects
	// NextChangeTime is the next time at which one of the faults begins or ends. It is 0 before the first call of AdvanceTo.
	NextChangeTime units.Time
	faults         []Fault
	timeline       FaultTimeline
}

// NewNodeFaults returns the tracker of the node id, with those of faults that concern it.
func NewNodeFaults(faults []Fault, id units.Node) NodeFaults {
	var tracker NodeFaults
	for _, fault := range faults {
		effect := fault.Effect()
		hasNodeEffect := effect.Down || effect.Skew != 0 || effect.Surge != 0
		endsWithReconnection := (effect.Cut || effect.Loss >= 1) && fault.Where().For > 0
		if (hasNodeEffect || endsWithReconnection) && fault.Where().Nodes.Contains(id) {
			tracker.faults = append(tracker.faults, fault)
		}
	}
	tracker.timeline = NewFaultTimeline(tracker.faults)
	return tracker
}

// AdvanceTo combines the effects of the faults that are active at now, and sets NextChangeTime. It returns the faults that have
// ended since the previous call.
func (f *NodeFaults) AdvanceTo(now units.Time) (endedFaults []Fault) {
	f.NodeEffects = NodeEffects{HashrateScale: 1}
	endedFaults, f.NextChangeTime = f.timeline.AdvanceTo(now)
	for _, index := range f.timeline.ActiveIndexes() {
		effect := f.faults[index].Effect()
		f.IsDown = f.IsDown || effect.Down
		f.ClockSkew += effect.Skew
		f.HashrateScale *= 1 + effect.Surge
	}
	if f.IsDown {
		f.HashrateScale = 0
	}
	return endedFaults
}
