package netem

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

const ms = units.Millisecond

// newFullMeshTraffic returns the Traffic of three fully connected nodes. latency replaces networkConfig.Latency.
func newFullMeshTraffic(t *testing.T, networkConfig Config, latency Latency, faults ...Fault) *Traffic {
	t.Helper()
	graph, err := new(topologies.Full).Graph(3, 1)
	if err != nil {
		t.Fatal(err)
	}

	networkConfig.Latency = config.Choice[Latency]{Value: latency}
	layout, err := NewLayout(networkConfig, graph, nil, faults, 1)
	if err != nil {
		t.Fatal(err)
	}
	return NewTraffic(layout)
}

// sendFrame schedules one frame on link and returns it with its delivery outcome.
func sendFrame(traffic *Traffic, link Link, now units.Time, sizeBytes int) Frame {
	frames := []Frame{{Link: link}}
	traffic.ScheduleFrames(frames, now, Transmission{MessageKind: "block", SizeBytes: sizeBytes, ReadyTime: now})
	return frames[0]
}

// negativeLatency is an invalid latency model, such as an extension could register.
type negativeLatency struct{}

func (negativeLatency) Delays(*topologies.Graph, int64) (Delays, error) {
	return Delays{Base: newConstantBaseDelay(-ms)}, nil
}

func TestNewLayoutRejectsInvalidExtensionOutput(t *testing.T) {
	validLatency := &ConstantLatency{Delay: ms}
	testCases := []struct {
		name          string
		edges         []topologies.Edge
		latency       Latency
		faults        []Fault
		expectedError string
	}{
		{
			name:          "repeated edge",
			edges:         []topologies.Edge{{A: 0, B: 1}, {A: 1, B: 0}},
			latency:       validLatency,
			expectedError: "repeated edge between n0 and n1",
		},
		{
			name:          "self-loop",
			edges:         []topologies.Edge{{A: 0, B: 1}, {A: 1, B: 1}},
			latency:       validLatency,
			expectedError: "repeated edge between n1 and n1",
		},
		{
			name:          "negative base delay",
			edges:         []topologies.Edge{{A: 0, B: 1}},
			latency:       negativeLatency{},
			expectedError: "from n0 to n1 a negative delay",
		},
		{
			name:          "fault with negative delay",
			edges:         []topologies.Edge{{A: 0, B: 1}},
			latency:       validLatency,
			faults:        []Fault{&LatencyFault{Factor: 1, Delay: -ms}},
			expectedError: "could make a delay negative",
		},
	}
	for _, tc := range testCases {
		t.Run(tc.name, func(t *testing.T) {
			networkConfig := Config{Latency: config.Choice[Latency]{Value: tc.latency}}
			_, err := NewLayout(networkConfig, &topologies.Graph{Nodes: 2, Edges: tc.edges}, nil, tc.faults, 1)
			if err == nil || !strings.Contains(err.Error(), tc.expectedError) {
				t.Errorf("error = %v, expected one that contains %q", err, tc.expectedError)
			}
		})
	}
}

func TestTrafficOverlapsDelaysOfSimultaneousFrames(t *testing.T) {
	const delay = 100 * ms
	traffic := newFullMeshTraffic(t, Config{}, &ConstantLatency{Delay: delay})

	expected := Frame{Link: 0, IsDelivered: true, DueTime: delay}
	for i := range 1000 {
		expected.ContinuesBurst = i > 0
		if actual := sendFrame(traffic, 0, 0, 1000); actual != expected {
			t.Fatalf("frame %d = %+v, expected %+v", i, actual, expected)
		}
	}
}

func TestBurstHasDelayOfLoneFrame(t *testing.T) {
	latency := &LognormalLatency{Median: 100 * ms, Sigma: 1}
	loneTraffic := newFullMeshTraffic(t, Config{}, latency)
	burstTraffic := newFullMeshTraffic(t, Config{}, latency)

	for now := units.Time(0); now < 10*units.Second; now += 150 * ms {
		expected := sendFrame(loneTraffic, 0, now, 1).DueTime
		for i := range 300 {
			if actual := sendFrame(burstTraffic, 0, now, 1).DueTime; actual != expected {
				t.Fatalf("frame %d of the burst at %s: due time = %s, expected %s", i, now, actual, expected)
			}
		}
	}
}

func TestBurstEndsWhenSendTimeIDWrapsAround(t *testing.T) {
	traffic := newFullMeshTraffic(t, Config{}, &ConstantLatency{Delay: ms})
	sendFrame(traffic, 0, 0, 1)
	traffic.sendTimeID = math.MaxUint32

	for link := range Link(2) {
		if sendFrame(traffic, link, ms, 1).ContinuesBurst {
			t.Errorf("link %d: ContinuesBurst = true for the first frame at %s, expected false", link, ms)
		}
	}
}

func TestTrafficQueuesEachDirectionIndependently(t *testing.T) {
	const megabyte = 1_000_000 // One second of transmission at this bandwidth.
	traffic := newFullMeshTraffic(t, Config{Bandwidth: 8_000_000}, &ConstantLatency{Delay: 100 * ms})
	forward, reverse := traffic.FindLink(0, 1), traffic.FindLink(1, 0)

	steps := []struct {
		link            Link
		sendTime        units.Time
		sizeBytes       int
		expectedDueTime units.Time
	}{
		{link: forward, sendTime: 0, sizeBytes: megabyte, expectedDueTime: 1100 * ms},
		{link: forward, sendTime: 0, sizeBytes: megabyte, expectedDueTime: 2100 * ms},
		{link: reverse, sendTime: 0, sizeBytes: megabyte, expectedDueTime: 1100 * ms},
		{link: forward, sendTime: 5000 * ms, sizeBytes: megabyte, expectedDueTime: 6100 * ms},
		// The largest sync response, 200 blocks of 10 GB, would overflow integer arithmetic.
		{link: reverse, sendTime: 5000 * ms, sizeBytes: 200 * 10_000 * megabyte, expectedDueTime: 5100*ms + 2_000_000*units.Second},
	}
	for i, step := range steps {
		actual := sendFrame(traffic, step.link, step.sendTime, step.sizeBytes).DueTime
		if actual != step.expectedDueTime {
			t.Errorf("frame %d: due time = %s, expected %s", i, actual, step.expectedDueTime)
		}
	}
}

func TestTrafficDelaysMatchConfiguredDistribution(t *testing.T) {
	testCases := []struct {
		name                        string
		latency                     Latency
		expectedSecondsByPercentile map[int]float64
	}{
		{
			name:                        "lognormal",
			latency:                     &LognormalLatency{Median: 2 * units.Second, Sigma: 0.53},
			expectedSecondsByPercentile: map[int]float64{10: 2 * math.Exp(-1.2816*0.53), 50: 2, 99: 2 * math.Exp(2.3263*0.53)},
		},
		{
			name:                        "uniform",
			latency:                     &UniformLatency{Min: 100 * ms, Max: 300 * ms},
			expectedSecondsByPercentile: map[int]float64{10: 0.12, 50: 0.2, 99: 0.298},
		},
	}
	for _, tc := range testCases {
		t.Run(tc.name, func(t *testing.T) {
			traffic := newFullMeshTraffic(t, Config{}, tc.latency)
			delaySeconds := make([]float64, 100_000)
			for i := range delaySeconds {
				// The frames are an hour apart, so that in-order delivery does not delay any of them.
				now := units.Time(i) * units.Hour
				frame := sendFrame(traffic, 0, now, 1)
				delaySeconds[i] = (frame.DueTime - now).Seconds()
			}
			slices.Sort(delaySeconds)

			for percentile, expected := range tc.expectedSecondsByPercentile {
				actual := delaySeconds[percentile*len(delaySeconds)/100]
				if math.Abs(actual/expected-1) > 0.02 {
					t.Errorf("percentile %d = %.4f s, expected %.4f s within 2%%", percentile, actual, expected)
				}
			}
		})
	}
}

func TestTrafficPreservesOrderAndRespectsLookahead(t *testing.T) {
	allNodes := units.SelectNodes(0, 1, 2)
	traffic := newFullMeshTraffic(t, Config{}, &LognormalLatency{Median: 100 * ms, Sigma: 1},
		&LatencyFault{At: 100 * units.Second, For: 5000 * units.Second, Nodes: allNodes, Factor: 0.1},
		&LatencyFault{At: 2000 * units.Second, For: 5000 * units.Second, Nodes: allNodes, Factor: 0.5})
	lookahead := traffic.ComputeLookahead()

	minDelay := units.Never
	var previousDueTime units.Time
	for now := units.Time(0); now < 8000*units.Second; now += 200 * ms {
		dueTime := sendFrame(traffic, 0, now, 1).DueTime
		if dueTime < previousDueTime {
			t.Fatalf("frame sent at %s: due time = %s, expected at least the previous frame's %s", now, dueTime, previousDueTime)
		}
		minDelay = min(minDelay, dueTime-now)
		previousDueTime = dueTime
	}

	if minDelay < lookahead || minDelay > lookahead+units.Microsecond {
		t.Errorf("minimum delay = %s, expected the lookahead %s or 1us more", minDelay, lookahead)
	}
}

func TestTrafficCompoundsNetworkLossAndLossFault(t *testing.T) {
	const frameCount = 20_000
	traffic := newFullMeshTraffic(t, Config{Loss: 0.2}, &ConstantLatency{Delay: ms}, &LossFault{Nodes: units.SelectNodes(2), Rate: 0.5})

	expectedDeliveryRates := map[Link]float64{
		traffic.FindLink(0, 1): 0.8,
		traffic.FindLink(0, 2): 0.4,
		traffic.FindLink(2, 1): 0.4,
	}
	for link, expected := range expectedDeliveryRates {
		deliveredCount := 0
		for range frameCount {
			if sendFrame(traffic, link, 0, 1).IsDelivered {
				deliveredCount++
			}
		}

		actual := float64(deliveredCount) / frameCount
		if math.Abs(actual-expected) > 0.015 {
			t.Errorf("delivery rate from %s to %s = %.3f, expected %.1f", traffic.Sender(link), traffic.Receiver(link), actual, expected)
		}
	}
}

func TestFaultAffectsOnlyFramesInItsScope(t *testing.T) {
	const (
		baseDelay            = 100 * ms
		dropped   units.Time = -1 // The expectedDelay of a frame that is not delivered.
	)
	scope := Scope{At: 1000 * ms, For: 1000 * ms, Nodes: units.SelectNodes(0, 1)}
	partition := &PartitionFault{Scope: scope}
	crash := &CrashFault{Scope: scope}
	latency := &LatencyFault{Scope: scope, Factor: 3, Delay: 50 * ms}
	loss := &LossFault{Scope: scope, Rate: 1}

	testCases := []struct {
		name          string
		fault         Fault
		from, to      units.Node
		sendTime      units.Time
		expectedDelay units.Time
	}{
		{name: "due before partition", fault: partition, from: 0, to: 2, sendTime: 899 * ms, expectedDelay: baseDelay},
		{name: "in flight at partition start", fault: partition, from: 0, to: 2, sendTime: 900 * ms, expectedDelay: dropped},
		{name: "in flight at partition end", fault: partition, from: 2, to: 1, sendTime: 1999 * ms, expectedDelay: dropped},
		{name: "within one side of partition", fault: partition, from: 0, to: 1, sendTime: 1500 * ms, expectedDelay: baseDelay},
		{name: "sent after partition", fault: partition, from: 0, to: 2, sendTime: 2000 * ms, expectedDelay: baseDelay},
		{name: "in flight to crashing node", fault: crash, from: 2, to: 0, sendTime: 950 * ms, expectedDelay: dropped},
		{name: "in flight from crashing node", fault: crash, from: 0, to: 2, sendTime: 950 * ms, expectedDelay: baseDelay},
		{name: "sent during latency fault", fault: latency, from: 2, to: 0, sendTime: 1000 * ms, expectedDelay: 350 * ms},
		{name: "sent before latency fault", fault: latency, from: 2, to: 0, sendTime: 999 * ms, expectedDelay: baseDelay},
		{name: "sent during loss fault", fault: loss, from: 1, to: 2, sendTime: 1000 * ms, expectedDelay: dropped},
		{name: "sent after loss fault", fault: loss, from: 1, to: 2, sendTime: 2000 * ms, expectedDelay: baseDelay},
	}
	for _, tc := range testCases {
		t.Run(tc.name, func(t *testing.T) {
			traffic := newFullMeshTraffic(t, Config{}, &ConstantLatency{Delay: baseDelay}, tc.fault)
			frame := sendFrame(traffic, traffic.FindLink(tc.from, tc.to), tc.sendTime, 1)

			actualDelay := dropped
			if frame.IsDelivered {
				actualDelay = frame.DueTime - tc.sendTime
			}
			if actualDelay != tc.expectedDelay {
				t.Errorf("delay = %s, expected %s (%s means dropped)", actualDelay, tc.expectedDelay, dropped)
			}

			var expectedAffectedCount int64
			if tc.expectedDelay != baseDelay {
				expectedAffectedCount = 1
			}
			if actual := traffic.AffectedByFault[0]; actual != expectedAffectedCount {
				t.Errorf("AffectedByFault[0] = %d, expected %d", actual, expectedAffectedCount)
			}
		})
	}
}
