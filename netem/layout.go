package netem

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

// Link is the index of a one-way link in a [Layout]. It is the same in every process of a run.
type Link int32

// NoLink is the value that [Layout.FindLink] returns for two nodes that are not connected.
const NoLink Link = -1

// Layout is the immutable part of a network: its links, their base delays and the fault schedule.
type Layout struct {
	// UnusedProperties lists the link properties that the network's input files specify and the emulation ignores.
	UnusedProperties []UnusedProperty

	// Links are numbered by sender. The gossip links of node n are [firstLink[n], gossipEnd[n]), and its
	// validator links are [gossipEnd[n], firstLink[n+1]). Each of the two ranges is sorted by receiver.
	firstLink []Link
	gossipEnd []Link

	// These slices are indexed by link.
	senders         []units.Node
	receivers       []units.Node
	baseDelayMicros []float64

	maxBaseDelayMicros float64
	delayFactors       *quantileTable

	seed      int64
	lossRate  float64
	bandwidth units.BitRate // 0 means unlimited
	faults    []Fault

	packetLossRate float64
	// uplinks and downlinks are indexed by node, or are nil if no node has a limit. lowestNodeRate is the lowest of their limits.
	uplinks, downlinks []units.BitRate
	lowestNodeRate     units.BitRate
	// maxDegree is the maximum number of neighbors.
	maxDegree int
}

// NewLayout creates a link in each direction for every edge of graph and for every pair of validators,
// which must be in ascending order.
//
// It rejects a self-loop, a repeated edge, a negative base delay and a fault that could make a delay
// negative. Only a topology, latency model or fault that is registered by an extension can produce those.
func NewLayout(c Config, graph *topologies.Graph, validators []units.Node, faults []Fault, seed int64) (*Layout, error) {
	delays, err := c.Latency.Value.Delays(graph, seed)
	if err != nil {
		return nil, config.WrapKeyError("latency", err)
	}
	if err := checkFaultDelays(faults); err != nil {
		return nil, err
	}

	l := &Layout{
		UnusedProperties: c.findUnusedProperties(graph.Map, delays),
		delayFactors:     newQuantileTable(delays.Factor),
		seed:             seed,
		lossRate:         float64(c.Loss),
		bandwidth:        c.Bandwidth,
		faults:           faults,
		packetLossRate:   float64(c.PacketLoss),
	}
	if err := l.assignNodeRates(&c, graph); err != nil {
		return nil, err
	}
	l.lowestNodeRate = findLowestRate(slices.Concat(l.uplinks, l.downlinks)...)

	for i, neighbors := range graph.BuildAdjacencyLists() {
		sender := units.Node(i)
		slices.Sort(neighbors)
		if err := checkNeighbors(sender, neighbors); err != nil {
			return nil, err
		}

		l.maxDegree = max(l.maxDegree, len(neighbors))
		l.firstLink = append(l.firstLink, l.LinkCount())
		l.gossipEnd = append(l.gossipEnd, l.LinkCount()+Link(len(neighbors)))

		receivers := slices.Concat(neighbors, listValidatorLinkReceivers(sender, neighbors, validators))
		for _, receiver := range receivers {
			if err := l.addLink(sender, receiver, delays); err != nil {
				return nil, config.WrapKeyError("latency", err)
			}
		}
	}
	l.firstLink = append(l.firstLink, l.LinkCount())
	return l, nil
}

// checkFaultDelays returns an error if a fault could make a frame arrive before it is sent.
func checkFaultDelays(faults []Fault) error {
	for _, fault := range faults {
		effect := fault.Effect()
		if effect.Delay < 0 || effect.Stretch < -1 {
			return fmt.Errorf("a fault (%T) with Delay %s and Stretch %g could make a delay negative; "+
				"to shorten delays, use a Stretch between -1 and 0", fault, effect.Delay, effect.Stretch)
		}
	}
	return nil
}

// checkNeighbors returns an error if sortedNeighbors contains node itself or a duplicate.
func checkNeighbors(node units.Node, sortedNeighbors []units.Node) error {
	for i, neighbor := range sortedNeighbors {
		isDuplicate := i > 0 && neighbor == sortedNeighbors[i-1]
		if neighbor == node || isDuplicate {
			return config.Errorf("topology", "has a self-loop or a repeated edge between %s and %s", node, neighbor)
		}
	}
	return nil
}

// listValidatorLinkReceivers returns the other validators that sender has no gossip link to, or nil if sender is not a validator.
func listValidatorLinkReceivers(sender units.Node, sortedNeighbors, validators []units.Node) []units.Node {
	if !slices.Contains(validators, sender) {
		return nil
	}

	var receivers []units.Node
	for _, validator := range validators {
		_, isNeighbor := slices.BinarySearch(sortedNeighbors, validator)
		if !isNeighbor && validator != sender {
			receivers = append(receivers, validator)
		}
	}
	return receivers
}

// addLink appends the link from sender to receiver, with the base delay that delays assigns to it.
func (l *Layout) addLink(sender, receiver units.Node, delays Delays) error {
	baseDelay, err := delays.Base(sender, receiver)
	if err != nil {
		return err
	}
	if baseDelay < 0 {
		return fmt.Errorf("gives the link from %s to %s a negative delay (%s)", sender, receiver, baseDelay)
	}

	l.senders = append(l.senders, sender)
	l.receivers = append(l.receivers, receiver)
	l.baseDelayMicros = append(l.baseDelayMicros, float64(baseDelay))
	l.maxBaseDelayMicros = max(l.maxBaseDelayMicros, float64(baseDelay))
	return nil
}

// NodeCount returns the number of nodes.
func (l *Layout) NodeCount() int { return len(l.gossipEnd) }

// LinkCount returns the number of one-way links. Their indexes are 0 to LinkCount()-1.
func (l *Layout) LinkCount() Link { return Link(len(l.receivers)) }

// Sender returns the node that sends on link.
func (l *Layout) Sender(link Link) units.Node { return l.senders[link] }

// Receiver returns the node that receives on link.
func (l *Layout) Receiver(link Link) units.Node { return l.receivers[link] }

// GossipLinkRange returns the half-open range [first, end) of the gossip links that node sends on.
// They are in the same order as [Layout.Neighbors].
func (l *Layout) GossipLinkRange(node units.Node) (first, end Link) {
	return l.firstLink[node], l.gossipEnd[node]
}

// IsGossipLink reports whether link is part of the gossip graph, as opposed to a validator link.
func (l *Layout) IsGossipLink(link Link) bool { return link < l.gossipEnd[l.senders[link]] }

// Neighbors returns node's neighbors in the gossip graph, in ascending order. The caller must not modify the slice.
func (l *Layout) Neighbors(node units.Node) []units.Node {
	return l.receivers[l.firstLink[node]:l.gossipEnd[node]]
}

// FindLink returns the link from sender to receiver, or NoLink if there is none.
func (l *Layout) FindLink(sender, receiver units.Node) Link {
	if offset, found := searchNodes(l.Neighbors(sender), receiver); found {
		return l.firstLink[sender] + Link(offset)
	}

	validatorReceivers := l.receivers[l.gossipEnd[sender]:l.firstLink[sender+1]]
	if offset, found := searchNodes(validatorReceivers, receiver); found {
		return l.gossipEnd[sender] + Link(offset)
	}
	return NoLink
}

// searchNodes is a binary search of sortedNodes without a data-dependent branch, which would be mispredicted for every second probe.
func searchNodes(sortedNodes []units.Node, target units.Node) (index int, found bool) {
	const signBit = 31
	for count := len(sortedNodes); count > 1; count -= count / 2 {
		isNotAboveMask := int((sortedNodes[index+count/2] - target - 1) >> signBit)
		index += count / 2 & isNotAboveMask
	}
	return index, index < len(sortedNodes) && sortedNodes[index] == target
}

// Faults returns the scheduled faults.
func (l *Layout) Faults() []Fault { return l.faults }

// ComputeLookahead returns a lower bound on the delay of every frame, under any combination of faults.
// Two events that are less than the lookahead apart cannot affect each other unless they are at the
// same node. A network without links has the lookahead units.Never.
func (l *Layout) ComputeLookahead() units.Time {
	if l.LinkCount() == 0 {
		return units.Never
	}

	minDelayMicros := slices.Min(l.baseDelayMicros) * l.delayFactors.minValue()
	for _, fault := range l.faults {
		minDelayMicros *= min(1+fault.Effect().Stretch, 1)
	}
	return max(units.Time(minDelayMicros), units.Microsecond)
}

// ComputeDelayQuantile returns the given quantile of the delay of a message of sizeBytes on the slowest
// link, without faults or queueing. Protocol timeouts are derived from it. A network without links gives 1ms.
func (l *Layout) ComputeDelayQuantile(probability float64, sizeBytes int) units.Time {
	if l.LinkCount() == 0 {
		return units.Millisecond
	}

	propagationDelay := units.Time(l.maxBaseDelayMicros * l.delayFactors.exactQuantile(probability))
	transmissionTime := units.Time(computeTransmissionMicros(sizeBytes, findLowestRate(l.bandwidth, l.lowestNodeRate)))
	delay := max(propagationDelay, units.Microsecond) + transmissionTime
	if l.packetLossRate > 0 {
		delay += l.computeRetransmissionDelay(probability, sizeBytes, float64(propagationDelay))
	}
	return delay
}

// deriveLinkKey returns link's subkey of purposeKey. It depends on the link's endpoints and not on its
// index, so that adding a link does not change the draws of the others.
func (l *Layout) deriveLinkKey(purposeKey keyed.Key, link Link) keyed.Key {
	return purposeKey.With(int64(l.senders[link])<<32 | int64(l.receivers[link]))
}
