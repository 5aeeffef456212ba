package trace

import "github.com/wavetank/wavetank/units"

func init() { registerRowTypes(&BlockBody{}, &Load{}) }

// BlockBody records the transactions of a block that was mined or proposed, whether or not it joined the chain.
type BlockBody struct {
	At    units.Time `json:"t_us"`
	Block string     `json:"block"`
	Count int64      `json:"count"`
	// Transactions lists their indexes as inclusive ranges, such as "0-999,1003".
	Transactions string `json:"transactions"`
}

// NewBlockBody returns the row of the block that was created at now with transactions.
func NewBlockBody(now units.Time, block string, transactions units.IndexSet) *BlockBody {
	return &BlockBody{At: now, Block: block, Count: transactions.Count(), Transactions: transactions.String()}
}

// Table implements [Row].
func (*BlockBody) Table() Table { return "bodies" }

// Load records the transactions that one height of the final chain confirmed.
type Load struct {
	// At is the time of the height's first commit or, in a run without commits, the time at which its block was mined.
	At     units.Time `json:"t_us"`
	Height int64      `json:"height"`
	Block  string     `json:"block"`
	Count  int64      `json:"count"`
	// Backlog counts the transactions that were submitted by At and are not in the chain up to this height.
	Backlog int64 `json:"backlog"`
	// These are the times from submission until At of the block's newest, median and oldest transaction, or nil if it has none.
	MinLatency    *units.Time `json:"latency_min_us"`
	MedianLatency *units.Time `json:"latency_p50_us"`
	MaxLatency    *units.Time `json:"latency_max_us"`
}

// Table implements [Row].
func (*Load) Table() Table { return "load" }
