package trace

import "github.com/wavetank/wavetank/units"

func init() {
	registerRowTypes(&Block{}, &BestChainBlock{}, &Arrival{}, &TipChange{}, &NodeFinalState{})
}

// Block is a mined block, which may be stale or withheld.
type Block struct {
	// At is the time at which the block was mined, and TimestampSeconds is the time that its header claims.
	At     units.Time `json:"t_us"`
	ID     string     `json:"id"`
	Parent string     `json:"parent"`
	Height int64      `json:"height"`
	// Miner is the name in the header, which may be synthetic: see [LabelAlias].
	Miner            string `json:"miner"`
	TimestampSeconds int64  `json:"timestamp_s"`
	// Bits is the target in compact form.
	Bits uint32 `json:"bits"`
	// Difficulty is the block's work divided by the genesis block's work.
	Difficulty float64 `json:"difficulty"`
	// Vote is a bit mask: 1 approves a governance proposal, and 2 supports a rollback.
	Vote uint8 `json:"vote"`
}

// Table implements [Row].
func (*Block) Table() Table { return "blocks" }

// BestChainBlock identifies the block of the final best chain at one height.
type BestChainBlock struct {
	Height int64  `json:"height"`
	ID     string `json:"id"`
}

// Table implements [Row].
func (*BestChainBlock) Table() Table { return "chain" }

// Arrival records that a node accepted a block. A miner accepts its own block immediately.
type Arrival struct {
	At    units.Time `json:"t_us"`
	Block string     `json:"block"`
	Node  units.Node `json:"node"`
	// TipHeight is the height of the node's best chain after it accepted the block.
	TipHeight int64 `json:"tip_height"`
}

// Table implements [Row].
func (*Arrival) Table() Table { return "arrivals" }

// TipChange records that the observer's best chain has a new tip.
type TipChange struct {
	At     units.Time `json:"t_us"`
	Node   units.Node `json:"node"`
	ID     string     `json:"id"`
	Height int64      `json:"height"`
	// RemovedCount counts the blocks that the change removed from the best chain.
	RemovedCount int64 `json:"removed"`
}

// Table implements [Row].
func (*TipChange) Table() Table { return "tips" }

// NodeFinalState reports a node's state when the run stops.
type NodeFinalState struct {
	Node units.Node
	// Live is false if the node is crashed.
	Live bool
	// Tip is the ID of the last block of the node's best chain, and Work is that chain's total work as a big-endian integer.
	Tip  string
	Work [32]byte
	// WithheldTip and WithheldWork are the same for a private branch that the node publishes as the run stops, because it has more
	// work than the node's best chain. WithheldTip is empty if there is none.
	WithheldTip  string
	WithheldWork [32]byte
	// Final is the height of the node's highest final block.
	Final int64
	// Refused counts the malformed or invalid messages that the node rejected.
	Refused int64
}

// Table implements [Row].
func (*NodeFinalState) Table() Table { return TableUnstored }
