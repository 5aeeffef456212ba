package netem

import (
	"math"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/units"
)

// Frame is one message on one link. The caller sets Link, and [Traffic.ScheduleFrames] sets the other fields.
type Frame struct {
	Link Link
	// IsDelivered is false if the frame is dropped.
	IsDelivered bool
	// ContinuesBurst is true if the frame shares the random delay of the previous frame on its link.
	ContinuesBurst bool
	// DueTime is when the frame arrives, or would have arrived if it is dropped.
	DueTime units.Time
}

// Traffic computes the delivery outcome of the frames that are sent over a [Layout].
type Traffic struct {
	*Layout
	// AffectedByFault counts, for each fault, the frames that it dropped or delayed.
	AffectedByFault []int64
	// Uplinks and Downlinks are indexed by node, or are nil if no node has such a limit.
	Uplinks, Downlinks []Resource
	// lastReceiveTimes has the latest result of ReserveDownlink for each node.
	lastReceiveTimes []units.Time

	linkStates []linkState
	// continuationCounts is, by link, the number of frames that have continued a burst.
	continuationCounts []uint32
	// sendTimeID is a nonzero 32-bit name for sendTime, the time of the latest frame.
	sendTimeID uint32
	sendTime   units.Time
	// busyUntil is, by link, the time at which the last queued bit is transmitted. It is nil with unlimited bandwidth.
	busyUntil              []units.Time
	lossKey, packetLossKey keyed.Key

	// linkFaults are the faults that can affect a frame, in the order of Layout.faults. timeline has indexes into it.
	linkFaults []scheduledFault
	timeline   FaultTimeline
	// No fault affects a frame that is due before firstAffectedTime, and timeline is up to date until nextFaultChangeTime.
	// Both start at 0, so the first frame computes them.
	firstAffectedTime   units.Time
	nextFaultChangeTime units.Time
}

// linkState is the data that ScheduleFrames needs for every frame on one link. Its size, 32 bytes, affects the speed of every run.
type linkState struct {
	latencyKey keyed.Key
	// burstCount is the number of bursts sent so far, and so the counter of the next burst's random delay.
	burstCount uint32
	// sendTimeID is the value of Traffic.sendTimeID when the latest burst was sent, or 0.
	sendTimeID uint32
	// lastDueTime is the due time of the latest frame that was not dropped.
	lastDueTime     units.Time
	baseDelayMicros float64
}

// scheduledFault is a [Fault] with its effect and scope precomputed.
type scheduledFault struct {
	Effect
	index        int // in Layout.faults
	startTime    units.Time
	includesNode []bool
	// filter is nil unless the fault is restricted to a direction, peers or message kinds.
	filter *FrameFilter
}

// NewTraffic returns the state of layout's links before any frame is sent.
func NewTraffic(layout *Layout) *Traffic {
	t := &Traffic{
		Layout:             layout,
		AffectedByFault:    make([]int64, len(layout.faults)),
		linkStates:         make([]linkState, layout.LinkCount()),
		continuationCounts: make([]uint32, layout.LinkCount()),
		sendTimeID:         1,
		lossKey:            keyed.New(layout.seed, "loss"),
		packetLossKey:      keyed.New(layout.seed, "packet loss"),
	}

	latencyKey := keyed.New(layout.seed, "latency")
	for link := range layout.LinkCount() {
		t.linkStates[link] = linkState{
			latencyKey:      layout.deriveLinkKey(latencyKey, link),
			baseDelayMicros: layout.baseDelayMicros[link],
		}
	}
	if layout.bandwidth > 0 {
		t.busyUntil = make([]units.Time, layout.LinkCount())
	}
	if layout.uplinks != nil {
		t.Uplinks = make([]Resource, layout.NodeCount())
	}
	if layout.downlinks != nil {
		t.Downlinks = make([]Resource, layout.NodeCount())
		t.lastReceiveTimes = make([]units.Time, layout.NodeCount())
	}

	var faults []Fault
	for i, fault := range layout.faults {
		effect := fault.Effect()
		if effect.Down || effect.AffectsFrames() {
			faults = append(faults, fault)
			t.linkFaults = append(t.linkFaults, newScheduledFault(fault, i, layout.NodeCount()))
		}
	}
	t.timeline = NewFaultTimeline(faults)
	return t
}

func newScheduledFault(fault Fault, index, nodeCount int) scheduledFault {
	scope := fault.Where()
	includesNode := make([]bool, nodeCount)
	for _, node := range scope.Nodes.Nodes {
		includesNode[node] = true
	}
	scheduled := scheduledFault{Effect: fault.Effect(), index: index, startTime: scope.At, includesNode: includesNode}
	if filter := NewFrameFilter(fault); filter.IsRestricted() {
		scheduled.filter = filter
	}
	return scheduled
}

// Transmission describes the frames of one message.
type Transmission struct {
	MessageKind string
	SizeBytes   int
	// ReadyTime is when the sender has computed the message. It is at least the time of sending.
	ReadyTime units.Time
	// StartsBurst begins a new burst even at the time of the previous one.
	StartsBurst bool
}

// ScheduleFrames sends each of frames, which have one sender, on its link at time now, and sets its other fields.
// now must not decrease between calls. As in TCP, the frames on one link arrive in order.
//
// The frames that a link sends at one time form a burst, which has one random delay. With a draw for each, the last
// frame would wait for the maximum of all the draws.
//
// It takes a batch because a function call per frame would cost as much as the computation.
func (t *Traffic) ScheduleFrames(frames []Frame, now units.Time, message Transmission) {
	if now != t.sendTime {
		t.advanceSendTime(now)
	}
	if t.Uplinks != nil && len(frames) > 0 {
		t.reserveUplink(frames, message.ReadyTime, message.SizeBytes)
	}
	hasQueue := t.Uplinks != nil || t.busyUntil != nil

	for i := range frames {
		frame := &frames[i]
		state := &t.linkStates[frame.Link]

		frame.ContinuesBurst = false
		if !message.StartsBurst && state.sendTimeID == t.sendTimeID {
			frame.ContinuesBurst = true
			t.continuationCounts[frame.Link]++
		} else {
			state.burstCount++
			state.sendTimeID = t.sendTimeID
		}

		randomBits := state.latencyKey.At(uint64(state.burstCount - 1))
		delayFactor, ok := t.delayFactors.interpolateSample(randomBits)
		if !ok {
			delayFactor = t.delayFactors.exactQuantile(keyed.MapToUnitInterval(randomBits))
		}
		delayMicros := float64(state.baseDelayMicros * delayFactor)

		departureTime := message.ReadyTime
		if hasQueue {
			departureTime = t.computeDepartureTime(frame, message.ReadyTime, message.SizeBytes)
		}
		if t.packetLossRate > 0 {
			departureTime += t.computeRetransmissionDelay(t.drawLossVariate(t.packetLossKey, frame.Link), message.SizeBytes, delayMicros)
		}

		dueTime := max(departureTime+roundDelay(delayMicros), state.lastDueTime)
		isDelivered := t.lossRate == 0 || t.drawLossVariate(t.lossKey, frame.Link) >= t.lossRate
		if isDelivered && dueTime >= t.firstAffectedTime {
			dueTime, isDelivered = t.applyFaults(frame.Link, message.MessageKind, now, departureTime, delayMicros)
		}

		frame.DueTime = dueTime
		frame.IsDelivered = isDelivered
		if isDelivered {
			state.lastDueTime = dueTime
		}
	}
}

// advanceSendTime sets sendTime to now, and gives it an ID that no link has.
func (t *Traffic) advanceSendTime(now units.Time) {
	if t.sendTimeID == math.MaxUint32 {
		t.sendTimeID = 0
		for i := range t.linkStates {
			t.linkStates[i].sendTimeID = 0
		}
	}
	t.sendTimeID++
	t.sendTime = now
}

// drawLossVariate returns the uniform random number in [0, 1) that lossKey gives to the latest frame on link.
func (t *Traffic) drawLossVariate(lossKey keyed.Key, link Link) float64 {
	frameCount := t.linkStates[link].burstCount + t.continuationCounts[link]
	return t.deriveLinkKey(lossKey, link).Float(uint64(frameCount - 1))
}

// roundDelay rounds a delay to the nearest microsecond. The result is at least 1, so that a frame arrives strictly after it is sent.
func roundDelay(delayMicros float64) units.Time {
	return max(units.Time(delayMicros+0.5), units.Microsecond)
}

// applyFaults returns the delivery outcome, under the scheduled faults, of the latest frame on link.
// The frame is sent at now, its last bit is transmitted at departureTime, and its propagation delay
// without faults is delayMicros.
func (t *Traffic) applyFaults(
	link Link, messageKind string, now, departureTime units.Time, delayMicros float64,
) (dueTime units.Time, isDelivered bool) {
	if now >= t.nextFaultChangeTime {
		t.advanceTimeline(now)
	}
	sender, receiver := t.senders[link], t.receivers[link]

	// Delays come first, because the due time determines which partitions and crashes the frame encounters.
	var addedDelay units.Time
	for _, i := range t.timeline.activeIndexes {
		fault := &t.linkFaults[i]
		if fault.hasDelayEffect() && fault.containsEndpoint(sender, receiver) && fault.passesFilter(sender, receiver, messageKind) {
			delayMicros = min(float64(delayMicros*(1+fault.Stretch)), float64(units.MaxTime))
			addedDelay += fault.Delay
			t.AffectedByFault[fault.index]++
		}
	}
	dueTime = max(departureTime+roundDelay(delayMicros)+addedDelay, t.linkStates[link].lastDueTime)

	for _, i := range t.timeline.activeIndexes {
		fault := &t.linkFaults[i]
		isDropped := fault.isCrashOf(receiver) ||
			(fault.separatesNodes(sender, receiver) && fault.passesFilter(sender, receiver, messageKind))
		if !isDropped && fault.Loss > 0 && fault.containsEndpoint(sender, receiver) && fault.passesFilter(sender, receiver, messageKind) {
			isDropped = t.drawLossVariate(t.lossKey.With(int64(fault.index)), link) < fault.Loss
		}
		if isDropped {
			t.AffectedByFault[fault.index]++
			return dueTime, false
		}
	}

	// A partition or a crash that starts while the frame is in flight drops it too, as does a crash of its sender before it has left.
	for _, i := range t.timeline.upcomingIndexes {
		fault := &t.linkFaults[i]
		if fault.startTime > dueTime {
			break
		}
		isUnsent := fault.isCrashOf(sender) && fault.startTime < departureTime
		if isUnsent {
			t.cancelTransmissions(link, fault.startTime)
		}
		if isUnsent || fault.isCrashOf(receiver) ||
			(fault.separatesNodes(sender, receiver) && fault.passesFilter(sender, receiver, messageKind)) {
			t.AffectedByFault[fault.index]++
			return dueTime, false
		}
	}
	return dueTime, true
}

// hasDelayEffect reports whether the effect makes frames faster or slower.
func (e *Effect) hasDelayEffect() bool { return e.Stretch != 0 || e.Delay != 0 }

// containsEndpoint reports whether the fault includes sender or receiver.
func (f *scheduledFault) containsEndpoint(sender, receiver units.Node) bool {
	return f.includesNode[sender] || f.includesNode[receiver]
}

// isCrashOf reports whether the fault stops node.
func (f *scheduledFault) isCrashOf(node units.Node) bool { return f.Down && f.includesNode[node] }

// separatesNodes reports whether the fault is a partition that includes exactly one of sender and receiver.
func (f *scheduledFault) separatesNodes(sender, receiver units.Node) bool {
	return f.Cut && f.includesNode[sender] != f.includesNode[receiver]
}

// passesFilter reports whether a frame matches the fault's direction, peers and message kinds. It is separate from the
// tests above so that all of them are inlined, and a fault without a filter costs no call.
func (f *scheduledFault) passesFilter(sender, receiver units.Node, messageKind string) bool {
	return f.filter == nil || f.filter.matchesFrame(sender, receiver, messageKind)
}

// advanceTimeline moves timeline to now, and recomputes nextFaultChangeTime and firstAffectedTime.
func (t *Traffic) advanceTimeline(now units.Time) {
	_, t.nextFaultChangeTime = t.timeline.AdvanceTo(now)
	t.firstAffectedTime = t.timeline.NextStartTime()
	if len(t.timeline.activeIndexes) > 0 {
		t.firstAffectedTime = now
	}
}
