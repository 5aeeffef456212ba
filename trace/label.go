package trace

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/units"
)

func init() { registerRowTypes(&Label{}) }

// The values of [Label.Kind].
const (
	// LabelAdversary records that Node belongs to the adversary Name, which is of the kind Detail and attacks from the time At.
	// Value is the node's share of the total hashrate for a mining adversary, and 0 for a voting adversary.
	LabelAdversary = "adversary"
	// LabelHashrate records that Node's hashrate is Value from the time At, where 1 is the whole network's initial hashrate.
	LabelHashrate = "hashrate"
	// LabelAlias records that Node mined Block under the synthetic name Name.
	LabelAlias = "alias"
	// LabelWithheld records, as the run ends, that no honest miner has accepted Block, which Node mined for an adversary.
	LabelWithheld = "withheld"
	// LabelInvalidProposal records that Node proposed Block, which is invalid.
	LabelInvalidProposal = "invalid_proposal"
	// LabelLie records that Node's verdict on Block is incorrect, and is not the one that it would have signed if it were honest.
	// Detail is the round, as HEIGHT/VIEW.
	LabelLie = "lie"
)

// The values of [Label.Kind] with which a mining adversary records its own actions.
// Whether an action succeeded is determined during scoring, from the final best chain.
const (
	// LabelPayment records the start of a double-spend attempt by Node.
	LabelPayment = "payment"
	// LabelDoubleSpend records the end of a double-spend attempt by Node. If the private branch was published, Block is its block
	// that conflicts with the payment. If the branch was abandoned, Block is empty.
	LabelDoubleSpend = "double_spend"
	// LabelConfined records that Node, which runs an eclipse attack, relays Block only among its victims.
	LabelConfined = "confined"
)

// Label is one fact of a run's ground truth.
type Label struct {
	At   units.Time `json:"t_us"`
	Kind string     `json:"kind"`
	Node units.Node `json:"node"`
	// Name, Detail, Block and Value are defined by Kind. Those that a kind does not use are zero.
	Name   string  `json:"name"`
	Detail string  `json:"detail"`
	Block  string  `json:"block"`
	Value  float64 `json:"value"`
}

// NewLieLabel returns the [LabelLie] label of node's verdict on block in the round with height and view.
func NewLieLabel(now units.Time, node units.Node, block string, height, view int64) *Label {
	return &Label{At: now, Kind: LabelLie, Node: node, Block: block, Detail: fmt.Sprintf("%d/%d", height, view)}
}

// ParseLieRound returns the round of a label from [NewLieLabel]. isLie is false for any other label.
func (l *Label) ParseLieRound() (height, view int64, isLie bool) {
	if l.Kind != LabelLie {
		return 0, 0, false
	}
	heightText, viewText, _ := strings.Cut(l.Detail, "/")
	height, heightErr := strconv.ParseInt(heightText, 10, 64)
	view, viewErr := strconv.ParseInt(viewText, 10, 64)
	return height, view, heightErr == nil && viewErr == nil
}

// Table implements [Row].
func (*Label) Table() Table { return TableLabels }
