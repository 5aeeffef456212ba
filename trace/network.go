package trace

import "github.com/wavetank/wavetank/units"

func init() { registerRowTypes(&Event{}, &Message{}, &NodeSite{}) }

// EventReorg is the [Event.Kind] of a reorg, which removes blocks from a node's best chain.
const EventReorg = "reorg"

// Event records a reorg at one node, or the start or end of a fault.
type Event struct {
	At units.Time `json:"t_us"`
	// Kind is EventReorg or a fault's kind. The end of a fault has the suffix "_end".
	Kind string     `json:"kind"`
	Node units.Node `json:"node"`
	// Block and Height identify the block that the event concerns, if any. For a reorg, that is the new tip.
	Block  string `json:"block"`
	Height int64  `json:"height"`
	// Count is the number of blocks that a reorg removed, or the number of nodes that a fault affects.
	Count int64 `json:"count"`
	// Detail lists the nodes that a fault affects.
	Detail string `json:"detail"`
}

// Table implements [Row].
func (*Event) Table() Table { return "events" }

// Message records a frame at the time when it is sent.
type Message struct {
	At   units.Time `json:"t_us"`
	From units.Node `json:"from"`
	To   units.Node `json:"to"`
	// Lane is "gossip" or "direct".
	Lane string `json:"lane"`
	Kind string `json:"kind"`
	// Block is the ID of the block that the frame contains or refers to, if any.
	Block string `json:"block"`
	// Bytes is the frame's modeled size.
	Bytes int64 `json:"bytes"`
	// DueTime is the time at which the frame arrives or, if Dropped is true, would have arrived.
	DueTime units.Time `json:"due_us"`
	Dropped bool       `json:"dropped"`
}

// Table implements [Row].
func (*Message) Table() Table { return "messages" }

// NodeSite records the site of a map or a matrix at which a node is located.
type NodeSite struct {
	Node units.Node `json:"node"`
	Site string     `json:"site"`
	// Latitude and Longitude are in degrees north and east. They are nil if the site's file has no coordinates for it.
	Latitude  *float64 `json:"latitude"`
	Longitude *float64 `json:"longitude"`
}

// Table implements [Row].
func (*NodeSite) Table() Table { return TableSites }
