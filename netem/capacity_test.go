package netem

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/units"
)

// A frame of kilobyte takes one second at bytePerMillisecond.
const (
	kilobyte                         = 1000
	bytePerMillisecond units.BitRate = 8000
)

var tenMillisecondLatency = &ConstantLatency{Delay: 10 * ms}

// broadcastFrame sends a frame of kilobyte from sender to the two other nodes, and returns the frames in order of receiver.
func broadcastFrame(traffic *Traffic, sender units.Node, now units.Time) []Frame {
	firstLink, _ := traffic.GossipLinkRange(sender)
	frames := []Frame{{Link: firstLink}, {Link: firstLink + 1}}
	traffic.ScheduleFrames(frames, now, Transmission{SizeBytes: kilobyte, ReadyTime: now})
	return frames
}

func TestUplinkSendsOneFrameAtATimeStartingAfterItsNode(t *testing.T) {
	cases := []struct {
		bandwidth units.BitRate
		expected  []units.Time // of the frames from n1 to n0 and to n2
	}{
		{bandwidth: 0, expected: []units.Time{2010 * ms, 1010 * ms}},
		{bandwidth: 2 * bytePerMillisecond, expected: []units.Time{2010 * ms, 1010 * ms}},
		{bandwidth: bytePerMillisecond / 4, expected: []units.Time{5010 * ms, 4010 * ms}},
	}
	for _, c := range cases {
		traffic := newFullMeshTraffic(t, Config{Uplink: NodeRates{Rate: bytePerMillisecond}, Bandwidth: c.bandwidth}, tenMillisecondLatency)
		frames := broadcastFrame(traffic, 1, 0)
		if actual := []units.Time{frames[0].DueTime, frames[1].DueTime}; !slices.Equal(actual, c.expected) {
			t.Errorf("with a bandwidth of %s the due times are %v, expected %v", c.bandwidth, actual, c.expected)
		}
	}
}

func TestUplinkAccumulatesFractionsOfMicrosecond(t *testing.T) {
	traffic := newFullMeshTraffic(t, Config{Uplink: NodeRates{Rate: 10e9}}, tenMillisecondLatency)
	var last Frame
	for range 10_000 {
		last = sendFrame(traffic, 0, 0, 125) // a tenth of a microsecond
	}
	if last.DueTime != 11*ms {
		t.Errorf("the last frame is due at %s, expected 11ms", last.DueTime)
	}
}

func TestCrashDiscardsFramesQueuedOnUplink(t *testing.T) {
	crash := &CrashFault{At: 1500 * ms, For: 100 * ms, Nodes: units.SelectNodes(0)}
	traffic := newFullMeshTraffic(t, Config{Uplink: NodeRates{Rate: bytePerMillisecond}}, tenMillisecondLatency, crash)
	if frames := broadcastFrame(traffic, 0, 0); !frames[0].IsDelivered || frames[1].IsDelivered {
		t.Errorf("frames = %+v, expected only the first to leave before the crash", frames)
	}
	if frame := sendFrame(traffic, 0, 1600*ms, kilobyte); frame.DueTime != 2610*ms {
		t.Errorf("the first frame after the restart is due at %s, expected 2.61s", frame.DueTime)
	}
}

func TestDownlinkReceivesOneFrameAtATime(t *testing.T) {
	rates := NodeRates{Rate: bytePerMillisecond}
	traffic := newFullMeshTraffic(t, Config{Uplink: rates, Downlink: rates}, tenMillisecondLatency)

	var actual []units.Time
	for _, sender := range []units.Node{1, 2} {
		frame := sendFrame(traffic, traffic.FindLink(sender, 0), 0, kilobyte)
		actual = append(actual, traffic.ReserveDownlink(frame.Link, frame.DueTime, kilobyte))
	}
	// The first frame passes through the uplink and the downlink at once.
	if expected := []units.Time{1010 * ms, 2010 * ms}; !slices.Equal(actual, expected) {
		t.Errorf("receive times = %v, expected %v", actual, expected)
	}
}

func TestPacketLossDelaysFramesWithBinomialProbability(t *testing.T) {
	const frameCount, lossRate = 20_000, 0.05
	// A short frame waits for the timeout of a round trip and 200 ms, and a long one only for a round trip.
	for packetCount, firstDelay := range map[int]units.Time{1: 220 * ms, 10: 20 * ms} {
		traffic := newFullMeshTraffic(t, Config{PacketLoss: lossRate}, tenMillisecondLatency)
		countByDelay := map[units.Time]float64{}
		for i := range frameCount {
			now := units.Time(i) * units.Minute
			frame := sendFrame(traffic, 0, now, packetCount*packetPayloadBytes)
			if frame.IsDelivered {
				countByDelay[frame.DueTime-now-10*ms]++
			}
		}

		intactRate := math.Pow(1-lossRate, float64(packetCount))
		rateByDelay := map[units.Time]float64{0: intactRate, firstDelay: math.Pow(1-lossRate*lossRate, float64(packetCount)) - intactRate}
		for delay, rate := range rateByDelay {
			if expected := frameCount * rate; math.Abs(countByDelay[delay]-expected) > 4*math.Sqrt(expected*(1-rate)) {
				t.Errorf("%g frames of %d packets are late by %s, expected about %.0f", countByDelay[delay], packetCount, delay, expected)
			}
		}
	}
}

func TestRateClassesCoverEveryNodeOnce(t *testing.T) {
	classes := []RateClass{{Rate: 1, Share: 0.25}, {Rate: 2}, {Rate: 3, Nodes: units.SelectNodes(7)}, {Rate: 4, Nodes: units.Selection{Count: 2}}}
	rates, err := assignClassRates(classes, 20, 1)
	if err != nil {
		t.Fatal(err)
	}
	countByRate := make([]int, 5)
	for _, rate := range rates {
		countByRate[rate]++
	}
	if expected := []int{0, 5, 12, 1, 2}; !slices.Equal(countByRate, expected) || rates[7] != 3 {
		t.Errorf("nodes by rate = %v with n7 at %d, expected %v with n7 at 3", countByRate, rates[7], expected)
	}

	for expectedText, invalidClasses := range map[string][]RateClass{
		"no class for 10 of the 20":   {{Rate: 1, Share: 0.5}},
		"the other classes leave 8":   {{Rate: 1, Share: 0.6}, {Rate: 2, Share: 0.6}},
		"already has the remaining":   {{Rate: 1}, {Rate: 2}},
		"n20 is not one of the 20":    {{Rate: 1, Nodes: units.SelectNodes(20)}},
		"n3 is already in an earlier": {{Rate: 1, Nodes: units.SelectNodes(3)}, {Rate: 2, Nodes: units.SelectNodes(3)}},
	} {
		_, err := assignClassRates(invalidClasses, 20, 1)
		if err == nil || !strings.Contains(err.Error(), expectedText) {
			t.Errorf("error = %v, expected one with %q", err, expectedText)
		}
	}
}
