package stress

import (
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/units"
)

// The kinds of fault that a search draws.
const (
	partitionFault = "partition"
	crashFault     = "crash"
	lossFault      = "loss"
	latencyFault   = "latency"
	clockSkewFault = "clock_skew"
)

// fault is one entry of a schedule's faults. Its slices are shared between copies, so they must not be modified.
type fault struct {
	// text is set for a fault of the user's scenario, and is its YAML. The only other fields that such a fault has are its times.
	text string

	kind string
	// duration is 0 for a permanent fault.
	startTime, duration units.Time
	nodes, peers        []units.Node
	direction           string

	// lossPercent and messageKinds apply to a loss, delayFactor or addedDelay to a latency fault, and clockOffset to a clock skew.
	lossPercent  int
	messageKinds []string
	delayFactor  int
	addedDelay   units.Time
	clockOffset  units.Time
}

// String returns the fault as a YAML flow mapping.
func (f fault) String() string {
	if f.text != "" {
		return f.text
	}

	var text strings.Builder
	writeEntry := func(isPresent bool, format string, value any) {
		if isPresent {
			fmt.Fprintf(&text, format, value)
		}
	}
	writeEntry(true, "{kind: %s", f.kind)
	writeEntry(f.lossPercent > 0, ", rate: %d%%", f.lossPercent)
	writeEntry(f.delayFactor > 0, ", factor: %d", f.delayFactor)
	writeEntry(f.addedDelay > 0, ", delay: %s", f.addedDelay)
	writeEntry(f.clockOffset != 0, ", offset: %s", f.clockOffset)
	writeEntry(true, ", at: %s", f.startTime)
	writeEntry(f.duration > 0, ", for: %s", f.duration)
	writeEntry(true, ", nodes: %s", formatNodeList(f.nodes))
	writeEntry(f.direction != "", ", direction: %s", f.direction)
	writeEntry(len(f.peers) > 0, ", peers: %s", formatNodeList(f.peers))
	writeEntry(len(f.messageKinds) > 0, ", message_kinds: [%s]", strings.Join(f.messageKinds, ", "))
	return text.String() + "}"
}

// getEndTime returns the time at which a temporary fault ends, or at which a permanent one starts.
func (f fault) getEndTime() units.Time { return f.startTime + f.duration }

// findLastChangeTime returns the last time at which one of faults starts or ends, or releases a message that it has delayed.
func findLastChangeTime(faults []fault) (lastChangeTime units.Time) {
	for _, f := range faults {
		lastChangeTime = max(lastChangeTime, f.getEndTime()+f.addedDelay)
	}
	return lastChangeTime
}

// formatNodeList returns nodes as a YAML flow sequence.
func formatNodeList(nodes []units.Node) string {
	return "[" + units.SelectNodes(nodes...).String() + "]"
}
