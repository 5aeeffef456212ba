package netem

// This file has the limits on the rate at which frames leave and arrive: a node's uplink, a link's bandwidth, and a node's downlink.
// A frame passes through all three at once, so without a queue it takes as long as the slowest of them needs.

import (
	"slices"

	"github.com/wavetank/wavetank/units"
)

// computeTransmissionMicros returns how long sizeBytes take at rate, or 0 if rate is unlimited.
func computeTransmissionMicros(sizeBytes int, rate units.BitRate) float64 {
	const bitsPerByte = 8
	if rate == 0 {
		return 0
	}
	return min(float64(sizeBytes)*float64(bitsPerByte*units.Second)/float64(rate), float64(units.MaxTime))
}

// findLowestRate returns the lowest of rates, or 0 if all are unlimited.
func findLowestRate(rates ...units.BitRate) (lowest units.BitRate) {
	for _, rate := range rates {
		if rate > 0 && (lowest == 0 || rate < lowest) {
			lowest = rate
		}
	}
	return lowest
}

// GetNodeRates returns the uplink and the downlink of node. 0 means unlimited.
func (l *Layout) GetNodeRates(node units.Node) (uplink, downlink units.BitRate) {
	if l.uplinks != nil {
		uplink = l.uplinks[node]
	}
	if l.downlinks != nil {
		downlink = l.downlinks[node]
	}
	return uplink, downlink
}

// HasDownlinks reports whether frames must pass through [Traffic.ReserveDownlink].
func (l *Layout) HasDownlinks() bool { return l.downlinks != nil }

// ComputeQueueingDelay returns the time for frameCount frames of sizeBytes on the slowest uplink or downlink, or 0 if none is limited.
func (l *Layout) ComputeQueueingDelay(sizeBytes, frameCount int) units.Time {
	return computeQueueingDelay(sizeBytes, frameCount, l.lowestNodeRate)
}

// ComputeUplinkQueueingDelay returns the time for frameCount frames of sizeBytes on the slowest uplink, or 0 if none is limited.
func (l *Layout) ComputeUplinkQueueingDelay(sizeBytes, frameCount int) units.Time {
	return computeQueueingDelay(sizeBytes, frameCount, findLowestRate(l.uplinks...))
}

func computeQueueingDelay(sizeBytes, frameCount int, rate units.BitRate) units.Time {
	return units.Time(min(computeTransmissionMicros(sizeBytes, rate)*float64(frameCount), float64(units.MaxTime)))
}

// ComputeGossipQueueingDelay is [Layout.ComputeQueueingDelay] for one frame to each further neighbor of the node that has the most.
func (l *Layout) ComputeGossipQueueingDelay(sizeBytes int) units.Time {
	return l.ComputeQueueingDelay(sizeBytes, max(l.maxDegree-1, 0))
}

// reserveUplink queues frames, which have one sender, on its uplink from readyTime, and sets the DueTime of each to its departure.
// It starts with the receiver that follows the sender, because starting with the first would favor the nodes with low numbers.
func (t *Traffic) reserveUplink(frames []Frame, readyTime units.Time, sizeBytes int) {
	sender := t.senders[frames[0].Link]
	uplink := &t.Uplinks[sender]
	durationMicros := computeTransmissionMicros(sizeBytes, t.uplinks[sender])

	firstIndex := max(slices.IndexFunc(frames, func(frame Frame) bool { return t.receivers[frame.Link] > sender }), 0)
	for i := range frames {
		uplink.Reserve(float64(readyTime), durationMicros)
		frames[(firstIndex+i)%len(frames)].DueTime = uplink.BusyUntil()
	}
}

// computeDepartureTime returns when the last bit of frame leaves its sender, and queues it on its link.
func (t *Traffic) computeDepartureTime(frame *Frame, readyTime units.Time, sizeBytes int) units.Time {
	departureTime := readyTime
	if t.Uplinks != nil {
		departureTime = frame.DueTime
		readyTime = max(readyTime, departureTime-units.Time(computeTransmissionMicros(sizeBytes, t.uplinks[t.senders[frame.Link]])))
	}
	if t.busyUntil != nil {
		linkTime := max(readyTime, t.busyUntil[frame.Link]) + units.Time(computeTransmissionMicros(sizeBytes, t.bandwidth))
		// The cap keeps the backlog of an overloaded link from overflowing.
		t.busyUntil[frame.Link] = min(linkTime, units.Never/2)
		departureTime = max(departureTime, linkTime)
	}
	return departureTime
}

// cancelTransmissions empties the queues of link and of its sender's uplink at crashTime.
func (t *Traffic) cancelTransmissions(link Link, crashTime units.Time) {
	if t.Uplinks != nil {
		t.Uplinks[t.senders[link]].CancelAfter(crashTime)
	}
	if t.busyUntil != nil {
		t.busyUntil[link] = min(t.busyUntil[link], crashTime)
	}
}

// ReserveDownlink queues a frame of sizeBytes that is due now on its receiver's downlink, and returns when the receiver has all of it.
// The results for one receiver with a limited downlink are strictly increasing, so its frames keep the order of their due times.
func (t *Traffic) ReserveDownlink(link Link, now units.Time, sizeBytes int) (receiveTime units.Time) {
	receiver := t.receivers[link]
	if t.downlinks[receiver] == 0 {
		return now
	}

	uplinkRate, _ := t.GetNodeRates(t.senders[link])
	firstBitMicros := float64(now) - computeTransmissionMicros(sizeBytes, findLowestRate(uplinkRate, t.bandwidth))
	downlink := &t.Downlinks[receiver]
	downlink.Reserve(firstBitMicros, computeTransmissionMicros(sizeBytes, t.downlinks[receiver]))

	receiveTime = max(now, downlink.BusyUntil(), t.lastReceiveTimes[receiver]+1)
	t.lastReceiveTimes[receiver] = receiveTime
	return receiveTime
}
