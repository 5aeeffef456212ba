package engine

import (
	"slices"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/units"
)

// A gossipState stores two flags for each node, packed into 64-bit words.
const (
	flagReceived  = 1 // the node has received or published the message
	flagForwarded = 2 // the node has published or forwarded the message

	flagBitsPerNode  = 2
	nodesPerFlagWord = 64 / flagBitsPerNode
)

// alreadyReceived is the earliest arrival time of a node that has the message. It precedes every due time, so all
// further frames for that node are duplicates.
const alreadyReceived units.Time = -1

// gossipState tracks the propagation of one gossip message.
type gossipState struct {
	id chain.ID
	// nodeFlags contains flagReceived and flagForwarded for each node.
	nodeFlags []uint64
	// earliestArrivalByNode is the due time of the first queued frame for each node, units.Never if there is none, or
	// alreadyReceived. It is nil while the entry is idle.
	earliestArrivalByNode []units.Time
	queuedFrameCount      int
	// burstArrivalByNode is the due time of the first queued frame for each node that continues a burst, or 0 if there is
	// none. It is nil until there is such a frame, and while the entry is idle.
	burstArrivalByNode []units.Time
	// forwardedCount is the number of nodes that have flagForwarded.
	forwardedCount int
	// envelope is that of the latest publication. The next one reuses it if it has the same message pointer.
	envelope *envelope
}

// setFlags sets flags for the node id, and returns its previous flags in the low flagBitsPerNode bits. The higher
// bits of the result belong to other nodes.
func (g *gossipState) setFlags(id units.Node, flags uint64) (previous uint64) {
	word := &g.nodeFlags[id/nodesPerFlagWord]
	shift := id % nodesPerFlagWord * flagBitsPerNode
	previous = *word >> shift
	*word |= flags << shift
	return previous
}

// hasReceived reports whether the node id has flagReceived.
func (g *gossipState) hasReceived(id units.Node) bool {
	shift := id % nodesPerFlagWord * flagBitsPerNode
	return (g.nodeFlags[id/nodesPerFlagWord]>>shift)&flagReceived != 0
}

// markReceived records that the node id has received the message, and reports whether this is the first time.
func (g *gossipState) markReceived(id units.Node) (isFirst bool) {
	g.earliestArrivalByNode[id] = alreadyReceived
	return g.setFlags(id, flagReceived)&flagReceived == 0
}

// markForwarded records that the node id has published or forwarded the message, and reports whether this is the
// first time.
func (g *gossipState) markForwarded(id units.Node) (isFirst bool) {
	g.earliestArrivalByNode[id] = alreadyReceived
	previous := g.setFlags(id, flagReceived|flagForwarded)
	if previous&flagForwarded != 0 {
		return false
	}
	g.forwardedCount++
	return true
}

// isDuplicate reports whether receiver will have the message before dueTime. A nil g represents a direct message,
// which is never a duplicate.
func (g *gossipState) isDuplicate(receiver units.Node, dueTime units.Time) bool {
	return g != nil && g.earliestArrivalByNode[receiver] < dueTime
}

// recordQueuedFrame records that the event queue contains a frame of the message that reaches receiver at dueTime.
func (g *gossipState) recordQueuedFrame(receiver units.Node, dueTime units.Time) {
	g.earliestArrivalByNode[receiver] = min(g.earliestArrivalByNode[receiver], dueTime)
	g.queuedFrameCount++
}

// recordBurstArrival records that a queued frame of the message, which reaches receiver at dueTime, continues a burst.
func (g *gossipState) recordBurstArrival(receiver units.Node, dueTime units.Time) {
	if g.burstArrivalByNode == nil {
		g.burstArrivalByNode = make([]units.Time, len(g.earliestArrivalByNode))
	}
	if previous := g.burstArrivalByNode[receiver]; previous == 0 || dueTime < previous {
		g.burstArrivalByNode[receiver] = dueTime
	}
}

// isBurstArrival reports whether a frame of the message that continues a burst reaches receiver at now.
func (g *gossipState) isBurstArrival(receiver units.Node, now units.Time) bool {
	return g.burstArrivalByNode != nil && g.burstArrivalByNode[receiver] == now
}

// seenCache contains the state of every gossip message that a shard has seen. It replaces GossipSub's seen cache,
// whose entries expire by the wall clock and would make runs nondeterministic.
//
// To limit memory use, an entry has three sizes. An active entry has all its fields. An idle entry, which has no
// queued frame, keeps only its flags. An idle entry that every node has forwarded, as nearly all are, keeps only its ID.
type seenCache struct {
	nodeCount int
	// entryByID maps to nil if every node has forwarded the message.
	entryByID     map[chain.ID]*gossipState
	activeEntries []*gossipState
	// retainedCount is the number of entries that were still active after the last scan of activeEntries.
	retainedCount int
	// freeArrivalSlices are the earliestArrivalByNode slices of entries that became idle, kept for reuse.
	freeArrivalSlices [][]units.Time
}

func newSeenCache(nodeCount int) seenCache {
	return seenCache{nodeCount: nodeCount, entryByID: map[chain.ID]*gossipState{}}
}

// activateEntry returns the active entry of the message id, after creating it or restoring it if necessary.
func (c *seenCache) activateEntry(id chain.ID) *gossipState {
	// The nodes that relay a block after a download all publish the same message, which is usually the newest.
	if lastIndex := len(c.activeEntries) - 1; lastIndex >= 0 && c.activeEntries[lastIndex].id == id {
		return c.activeEntries[lastIndex]
	}

	entry, wasSeen := c.entryByID[id]
	if entry == nil {
		entry = c.createEntry(id, wasSeen)
	}
	if entry.earliestArrivalByNode != nil {
		return entry
	}

	entry.earliestArrivalByNode = c.allocateArrivalSlice()
	for i := range entry.earliestArrivalByNode {
		entry.earliestArrivalByNode[i] = units.Never
		if wasSeen && entry.hasReceived(units.Node(i)) {
			entry.earliestArrivalByNode[i] = alreadyReceived
		}
	}
	c.activeEntries = append(c.activeEntries, entry)
	return entry
}

// createEntry adds an idle entry for the message id. isFullyForwarded sets both flags of every node, which restores an
// entry that was reduced to its ID.
func (c *seenCache) createEntry(id chain.ID, isFullyForwarded bool) *gossipState {
	wordCount := (c.nodeCount + nodesPerFlagWord - 1) / nodesPerFlagWord
	entry := &gossipState{id: id, nodeFlags: make([]uint64, wordCount)}
	if isFullyForwarded {
		for i := range c.nodeCount {
			entry.setFlags(units.Node(i), flagReceived|flagForwarded)
		}
		entry.forwardedCount = c.nodeCount
	}
	c.entryByID[id] = entry
	return entry
}

// allocateArrivalSlice returns a slice with one element for each node. The values of its elements are unspecified.
func (c *seenCache) allocateArrivalSlice() []units.Time {
	lastIndex := len(c.freeArrivalSlices) - 1
	if lastIndex < 0 {
		return make([]units.Time, c.nodeCount)
	}
	arrivalTimes := c.freeArrivalSlices[lastIndex]
	c.freeArrivalSlices = c.freeArrivalSlices[:lastIndex]
	return arrivalTimes
}

// releaseIdleEntries frees the arrival times and the envelope of each active entry that has no queued frame. If every
// node has forwarded the message, it keeps only the ID.
//
// It does nothing until the number of active entries has doubled since the last scan. A backlog on slow links keeps many
// entries active, and a scan in every period would take quadratic time.
func (c *seenCache) releaseIdleEntries() {
	if len(c.activeEntries) < 2*c.retainedCount {
		return
	}

	c.activeEntries = slices.DeleteFunc(c.activeEntries, func(entry *gossipState) bool {
		if entry.queuedFrameCount != 0 {
			return false
		}
		c.freeArrivalSlices = append(c.freeArrivalSlices, entry.earliestArrivalByNode)
		entry.earliestArrivalByNode = nil
		entry.burstArrivalByNode = nil
		entry.envelope = nil
		if entry.forwardedCount == c.nodeCount {
			c.entryByID[entry.id] = nil
		}
		return true
	})
	c.retainedCount = len(c.activeEntries)
}
