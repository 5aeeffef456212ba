package netem

import (
	"github.com/wavetank/wavetank/internal/portable"
	"github.com/wavetank/wavetank/units"
)

// These are the values of TCP on Linux, over Ethernet.
const (
	packetPayloadBytes = 1460
	// minFastRetransmitPackets is the size of the smallest frame in which later packets reveal a loss before the timeout does.
	minFastRetransmitPackets = 4
	// A retransmission timeout is a round trip plus retransmissionMargin. It doubles at each attempt, up to maxRetransmissionTimeout.
	retransmissionMargin     = 200 * units.Millisecond
	maxRetransmissionTimeout = 120 * units.Second
)

// computeRetransmissionDelay returns the given quantile of the time that lost packets add to a frame of sizeBytes, on a link whose
// one-way delay is delayMicros.
//
// Each attempt resends all packets that are still missing, so a frame of k packets needs at most r retransmissions with the
// probability (1 - p^(r+1))^k.
func (l *Layout) computeRetransmissionDelay(probability float64, sizeBytes int, delayMicros float64) units.Time {
	packetCount := max((sizeBytes+packetPayloadBytes-1)/packetPayloadBytes, 1)
	// missingRate is the largest value of p^(r+1) at which that probability is reached.
	missingRate := 1 - portable.Exp(portable.Log(probability)/float64(packetCount))

	roundTripTime := roundDelay(2 * delayMicros)
	timeout := roundTripTime + retransmissionMargin
	var delay units.Time
	for lossRate := l.packetLossRate; lossRate > max(missingRate, minMissingRate); lossRate *= l.packetLossRate {
		if delay == 0 && packetCount >= minFastRetransmitPackets {
			delay = roundTripTime
			continue
		}
		delay += timeout
		timeout = max(min(2*timeout, maxRetransmissionTimeout), timeout)
	}
	return delay
}

// minMissingRate ends the retransmissions where missingRate has been rounded to 0.
const minMissingRate = 1e-17
