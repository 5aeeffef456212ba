package stress

// This file draws the faults of a schedule. It knows a protocol only through a faultSpace.
//
// The draw is swarm testing: each schedule first draws the kinds of fault that it uses and the probabilities of their options. A bug
// that needs several faults of one sort, or the absence of another sort, is then far more likely than under one fixed distribution.

import (
	"slices"

	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

const (
	// maxFaultCount is the maximum number of temporary faults in a schedule.
	maxFaultCount = 8
	// maxLostKindCount is the maximum number of message kinds to which one loss is restricted.
	maxLostKindCount = 3
)

const (
	enabledClassProbability     = 0.6  // a schedule uses an entry of faultClasses
	networkWideFaultProbability = 0.3  // a fault other than a partition affects all nodes
	permanentCrashProbability   = 0.75 // members crash permanently, if the tolerance allows it
)

// faultClass is a kind of fault, with the option that changes its effect the most.
type faultClass struct {
	kind string
	// selectsMessageKinds is true if the fault is restricted to randomly drawn kinds of message.
	selectsMessageKinds bool
}

// faultClasses are drawn uniformly, so repeating an entry increases its probability.
var faultClasses = []faultClass{
	{kind: partitionFault}, {kind: partitionFault}, {kind: partitionFault},
	{kind: crashFault}, {kind: crashFault}, {kind: crashFault},
	{kind: lossFault}, {kind: lossFault},
	{kind: lossFault, selectsMessageKinds: true}, {kind: lossFault, selectsMessageKinds: true}, {kind: lossFault, selectsMessageKinds: true},
	{kind: latencyFault},
	{kind: clockSkewFault},
}

// faultSpace describes the faults from which a protocol must recover.
type faultSpace struct {
	// nodes are those that a fault can affect. members are the two or more of them that have a link to each other.
	nodes, members []units.Node
	messageKinds   []string
	readsClock     bool
	// tolerance is the maximum number of members that are faulty or crash permanently.
	tolerance int
	// faultyMembers are controlled by an adversary, or have a permanent fault of the scenario.
	faultyMembers []units.Node
	// startTime is the earliest start of a fault.
	startTime units.Time
}

// faultSampler draws the faults of one schedule.
type faultSampler struct {
	*sampler
	*faultSpace
	// faults are those drawn so far.
	faults []fault

	classes []faultClass
	// The probabilities that a fault on links has a direction, and that it is restricted to a few links between members.
	oneWayProbability, peersProbability float64
	// correlationProbability is the probability that a fault takes its start time from an earlier fault, and also that it takes its nodes
	// from one. Independent faults seldom strike the state that an earlier one has left before the protocol repairs it.
	correlationProbability float64
}

// drawFaults returns temporary faults, followed by permanent crashes. The temporary faults overlap or follow each other closely,
// and can affect any number of nodes at the same time.
func (s *sampler) drawFaults(space *faultSpace) []fault {
	f := &faultSampler{sampler: s, faultSpace: space}
	f.classes = f.drawClasses()
	f.oneWayProbability = s.chooseOne(0, 0.4, 0.8)
	f.peersProbability = s.chooseOne(0, 0, 0.25, 0.6)
	f.correlationProbability = s.chooseOne(0, 0.5, 0.9)

	uniformCount := s.drawCount(maxFaultCount)
	for range s.chooseOne(uniformCount, maxFaultCount) {
		f.faults = append(f.faults, f.drawTemporaryFault())
	}
	return append(f.faults, f.drawPermanentCrashes()...)
}

// drawClasses returns a subset of faultClasses that is not empty.
func (s *faultSampler) drawClasses() (classes []faultClass) {
	for len(classes) == 0 {
		for _, class := range faultClasses {
			isEnabled := s.drawBool(enabledClassProbability)
			if isEnabled && (class.kind != clockSkewFault || s.readsClock) {
				classes = append(classes, class)
			}
		}
	}
	return classes
}

func (s *faultSampler) drawTemporaryFault() fault {
	class := s.chooseOne(s.classes...)
	drawn := fault{kind: class.kind, startTime: s.drawStartTime()}

	// A crash is often only a restart, which discards volatile state while the rest of the network hardly changes.
	maxDurationUnits := s.chooseOne(0.5, 2, 4)
	if class.kind == crashFault {
		maxDurationUnits = s.chooseOne(0.1, maxDurationUnits)
	}
	drawn.duration = s.drawDuration(maxDurationUnits/20, maxDurationUnits)

	s.drawTarget(&drawn)
	s.drawIntensity(&drawn, class)
	return drawn
}

// drawStartTime returns the start or the end of an earlier fault, or else a time shortly after the start of the previous one.
func (s *faultSampler) drawStartTime() units.Time {
	maxGapUnits := s.chooseOne(0.3, 1, 2)
	gap := s.drawDuration(0, maxGapUnits)
	if len(s.faults) == 0 {
		return s.startTime + gap
	}

	previous := s.faults[len(s.faults)-1]
	if s.drawBool(s.correlationProbability) {
		earlier := s.chooseOne(previous, s.chooseOne(s.faults...))
		return s.chooseOne(earlier.startTime, earlier.getEndTime(), earlier.getEndTime())
	}
	return previous.startTime + gap
}

// drawTarget sets the nodes, the peers and the direction of drawn.
func (s *faultSampler) drawTarget(drawn *fault) {
	isLinkFault := drawn.kind != crashFault && drawn.kind != clockSkewFault
	hasPeers := isLinkFault && s.drawBool(s.peersProbability)
	if hasPeers {
		uniformCount := s.drawCount(len(s.members) - 1)
		peerCount := s.chooseOne(1, uniformCount)
		endpoints := s.drawSubset(s.members, 1+peerCount)
		drawn.nodes, drawn.peers = endpoints[:1], endpoints[1:]
	} else {
		drawn.nodes = s.drawAffectedNodes(drawn.kind == partitionFault)
	}

	// A fault on all nodes affects every link, whatever its direction.
	isOneWay := isLinkFault && len(drawn.nodes) < len(s.nodes) && s.drawBool(s.oneWayProbability)
	if isOneWay {
		drawn.direction = s.chooseOne(netem.Inbound, netem.Outbound)
	}
}

// drawAffectedNodes returns the nodes of one fault. A partition never has all nodes, because it needs two sides.
func (s *faultSampler) drawAffectedNodes(isPartition bool) []units.Node {
	isNetworkWide := !isPartition && s.drawBool(networkWideFaultProbability)
	if isNetworkWide {
		return s.nodes
	}

	isCorrelated := len(s.faults) > 0 && s.drawBool(s.correlationProbability)
	if isCorrelated {
		earlierNodes := s.chooseOne(s.faults...).nodes
		if len(earlierNodes) < len(s.nodes) {
			return s.chooseOne(earlierNodes, excludeNodes(s.nodes, earlierNodes))
		}
	}

	uniformCount := s.drawCount(len(s.nodes) - 1)
	return s.drawSubset(s.nodes, s.chooseOne(1, len(s.nodes)/2, len(s.nodes)-1, uniformCount))
}

// drawIntensity sets the keys that are specific to the class of drawn.
func (s *faultSampler) drawIntensity(drawn *fault, class faultClass) {
	switch {
	case class.selectsMessageKinds:
		drawn.lossPercent = s.chooseOne(50, 100, 100, 100)
		kindCount := s.drawCount(min(maxLostKindCount, len(s.messageKinds)))
		drawn.messageKinds = s.drawSubset(s.messageKinds, kindCount)
	case class.kind == lossFault:
		drawn.lossPercent = s.chooseOne(20, 35, 50, 80)
	case class.kind == clockSkewFault:
		maxOffsetUnits := s.chooseOne(1.0, 8, 64)
		drawn.clockOffset = s.chooseOne[units.Time](-1, 1) * s.drawDuration(maxOffsetUnits/20, maxOffsetUnits)
	case class.kind == latencyFault:
		// The factors of overlapping latency faults multiply, so a second one could delay frames for minutes.
		hasFactor := slices.ContainsFunc(s.faults, func(earlier fault) bool { return earlier.delayFactor > 0 })
		if hasFactor || s.drawBool(0.5) {
			drawn.addedDelay = s.drawDuration(0.1, 2)
		} else {
			drawn.delayFactor = s.chooseOne(4, 12)
		}
	}
}

// drawPermanentCrashes returns crashes of correct members, within the tolerance that the faulty members leave. Half of them start
// when the temporary faults end, and so have left the most disorder.
func (s *faultSampler) drawPermanentCrashes() []fault {
	maxCrashCount := s.tolerance - len(s.faultyMembers)
	hasCrashes := maxCrashCount > 0 && s.drawBool(permanentCrashProbability)
	if !hasCrashes {
		return nil
	}

	uniformCount := s.drawCount(maxCrashCount)
	crashCount := s.chooseOne(maxCrashCount, uniformCount)
	lastChangeTime := findLastChangeTime(s.faults)

	var crashes []fault
	for _, member := range s.drawSubset(excludeNodes(s.members, s.faultyMembers), crashCount) {
		uniformTime := s.drawDuration(0, float64(lastChangeTime)/float64(s.timeUnit))
		earlierEndTime := s.chooseOne(s.faults...).getEndTime()
		startTime := s.chooseOne(lastChangeTime, lastChangeTime, earlierEndTime, uniformTime)
		crashes = append(crashes, fault{kind: crashFault, startTime: startTime, nodes: []units.Node{member}})
	}
	return crashes
}

// excludeNodes returns a copy of nodes without excludedNodes.
func excludeNodes(nodes, excludedNodes []units.Node) []units.Node {
	return slices.DeleteFunc(slices.Clone(nodes), units.SelectNodes(excludedNodes...).Contains)
}
