package adversary

import (
	"slices"
	"sort"

	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/units"
)

// PoolSchedule is the hashrate of each member of a mining pool, and the pool's leader, as functions of time. It depends only
// on the scenario, so the members agree on it without messages. The zero value is filled in on first use.
type PoolSchedule struct {
	// stepsByMember is in the order of the adversary's nodes. The index of a member is its index in that order.
	stepsByMember [][]hashrateStep
	// segments cover the attack intervals, in order of time. The last segment of an interval also covers the time until the next.
	segments []poolSegment
}

// hashrateStep is the factor by which faults multiply a member's hashrate from startTime until its next step.
type hashrateStep struct {
	startTime units.Time
	scale     float64
}

// poolSegment is an interval in which no member's hashrate changes.
type poolSegment struct {
	startTime, endTime units.Time
	leaderIndex        int
	// hashrateMultiple is the hashrate of all members divided by the leader's. It is 0 if no member has any.
	hashrateMultiple float64
	// maxScale is the maximum hashrate scale of a member.
	maxScale float64
}

// build computes the schedule of the pool that consists of the nodes of attack.
func (p *PoolSchedule) build(attack *Base, layout *netem.Layout, mining *miner.Config) {
	members := attack.Nodes.Nodes
	faults := slices.Concat(layout.Faults(), convertDisconnectionsToCrashes(layout, members, node.GetAnnouncementKind(mining)))

	intervals := attack.ListIntervals()
	var startTimes []units.Time
	for _, interval := range intervals {
		startTimes = append(startTimes, interval.From)
	}
	for _, member := range members {
		var steps []hashrateStep
		for startTime, scale := range node.IterateHashrateScales(faults, member, attack.StartTime(), attack.EndTime()) {
			steps = append(steps, hashrateStep{startTime: startTime, scale: scale})
			if intervals.Contains(startTime) {
				startTimes = append(startTimes, startTime)
			}
		}
		p.stepsByMember = append(p.stepsByMember, steps)
	}
	slices.Sort(startTimes)
	boundaries := append(slices.Compact(startTimes), units.Never)

	p.segments = make([]poolSegment, len(boundaries)-1)
	for i := range p.segments {
		p.segments[i] = poolSegment{startTime: boundaries[i], endTime: boundaries[i+1]}
	}
	for remaining := p.segments; len(remaining) > 0; {
		// No private chain outlasts its interval, so each interval selects its leaders independently.
		intervalEnd := intervals.FindCurrentOrNext(remaining[0].startTime).Until
		countInInterval := sort.Search(len(remaining), func(i int) bool { return remaining[i].startTime >= intervalEnd })
		leaderIndex, segmentCount := p.selectLeader(remaining[:countInInterval])
		for i := range segmentCount {
			p.assignLeader(&remaining[i], leaderIndex)
		}
		remaining = remaining[segmentCount:]
	}
}

// convertDisconnectionsToCrashes returns, for each fault that disconnects some of members from the rest, a crash of those members.
// They cannot reach the leader, or receive its blocks, so the pool loses their hashrate. A fault that spares some of their links,
// or spares block announcements, disconnects no member.
func convertDisconnectionsToCrashes(layout *netem.Layout, members []units.Node, announcementKind string) (crashes []netem.Fault) {
	for _, fault := range layout.Faults() {
		if !layout.CoversAllPeers(fault) || !netem.NewFrameFilter(fault).MatchesKind(announcementKind) {
			continue
		}
		if disconnected := listDisconnectedMembers(fault, members); len(disconnected) > 0 {
			scope := *fault.Where()
			scope.Nodes = units.SelectNodes(disconnected...)
			crashes = append(crashes, &netem.CrashFault{Scope: scope})
		}
	}
	return crashes
}

// listDisconnectedMembers returns the members that fault separates from the pool. For a partition they are the smaller side, or the
// partition's own side in a tie. For a total loss they are the affected members, except the first if that would leave none.
func listDisconnectedMembers(fault netem.Fault, members []units.Node) []units.Node {
	effect := fault.Effect()
	if !effect.Cut && effect.Loss < 1 {
		return nil
	}

	affectedNodes := fault.Where().Nodes
	outside := slices.DeleteFunc(slices.Clone(members), affectedNodes.Contains)
	inside := slices.DeleteFunc(slices.Clone(members), func(member units.Node) bool { return !affectedNodes.Contains(member) })
	switch {
	case effect.Cut && len(outside) < len(inside):
		return outside
	case len(outside) == 0:
		return inside[1:]
	default:
		return inside
	}
}

// selectLeader returns the first of the members that can lead for the most consecutive segments from segments[0], and the
// number of those segments. A member can lead if it has hashrate, or if no member has any. A private chain exists only on the
// leader's node, so this keeps it from being lost to a fault, unless every member has one at some time.
func (p *PoolSchedule) selectLeader(segments []poolSegment) (leaderIndex, segmentCount int) {
	var candidates []int
	for i, segment := range segments {
		var activeMembers []int
		for memberIndex := range p.stepsByMember {
			if p.lookupScale(memberIndex, segment.startTime) > 0 {
				activeMembers = append(activeMembers, memberIndex)
			}
		}
		if len(activeMembers) == 0 {
			continue
		}
		if candidates == nil {
			candidates = activeMembers
		}

		candidates = slices.DeleteFunc(candidates, func(memberIndex int) bool { return p.lookupScale(memberIndex, segment.startTime) == 0 })
		if len(candidates) == 0 {
			return leaderIndex, i
		}
		leaderIndex = candidates[0]
	}
	return leaderIndex, len(segments)
}

// assignLeader sets the leader of segment, and the fields that depend on the members' hashrates.
func (p *PoolSchedule) assignLeader(segment *poolSegment, leaderIndex int) {
	segment.leaderIndex = leaderIndex
	leaderScale := p.lookupScale(leaderIndex, segment.startTime)
	if leaderScale == 0 {
		return
	}
	for memberIndex := range p.stepsByMember {
		scale := p.lookupScale(memberIndex, segment.startTime)
		segment.hashrateMultiple += scale / leaderScale
		segment.maxScale = max(segment.maxScale, scale)
	}
}

// lookupScale returns the factor by which faults multiply a member's hashrate at now, which must be in an attack interval.
func (p *PoolSchedule) lookupScale(memberIndex int, now units.Time) float64 {
	steps := p.stepsByMember[memberIndex]
	startedCount := sort.Search(len(steps), func(i int) bool { return steps[i].startTime > now })
	return steps[startedCount-1].scale
}

// lookupSegment returns the segment that contains now, which must be in an attack interval.
func (p *PoolSchedule) lookupSegment(now units.Time) *poolSegment {
	return &p.segments[sort.Search(len(p.segments), func(i int) bool { return p.segments[i].endTime > now })]
}
