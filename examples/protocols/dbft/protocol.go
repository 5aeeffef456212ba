package dbft

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const (
	// delaysPerBlock is the default block time, in slow message delays. A height takes three.
	delaysPerBlock = 4
	// typicalMessageBytes is about the size of a recovery message among four validators.
	typicalMessageBytes = 500
	// View v times out after 2^(v+1) block times, and after twice that again if the node must first ask for recovery.
	// The progress timeout covers one view for each faulty primary, and one more.
	extraProgressDoublings = 4
	// maxProgressDoublings keeps the progress timeout below units.MaxTime.
	maxProgressDoublings = 19
)

func init() {
	protocol.Register("dbft", "dBFT 2.0, by the library github.com/nspcc-dev/dbft.", func() protocol.Config { return &Config{} })
}

// Config contains the keys of the protocol.
type Config struct {
	BlockTime units.Time `yaml:"block_time,omitempty" min:"1ms" max:"1h" help:"The time between blocks. Default: four slow message delays."`
}

// NewProtocol implements [protocol.Config].
func (c *Config) NewProtocol(params protocol.RunParams) (protocol.Protocol, error) {
	slowDelay := params.ComputeSlowDelay(typicalMessageBytes + params.MaxBatchSize())
	defaultBlockTime := max(delaysPerBlock*slowDelay, units.Millisecond)
	return &dbftProtocol{blockTime: cmp.Or(c.BlockTime, defaultBlockTime), maxFaulty: computeMaxFaulty(len(params.Members))}, nil
}

// computeMaxFaulty returns the number of faulty validators that dBFT tolerates. All the others are a quorum.
func computeMaxFaulty(validatorCount int) int { return (validatorCount - 1) / 3 }

type dbftProtocol struct {
	blockTime units.Time
	maxFaulty int
}

func (p *dbftProtocol) Spec() protocol.Spec {
	return protocol.Spec{
		Period:             p.blockTime,
		ProgressTimeout:    p.blockTime << min(p.maxFaulty+extraProgressDoublings, maxProgressDoublings),
		FaultTolerance:     p.maxFaulty,
		ToleratesByzantine: true,
		TakesBatches:       true,
		MessageKinds:       append(slices.Sorted(maps.Values(kindByType)), kindBlockRequest, kindBlocks),
		Tables:             []trace.Row{&Event{}},
	}
}

func (p *dbftProtocol) NewNode(env *protocol.Env) protocol.Node { return newNode(env, p.blockTime) }

func (*dbftProtocol) DecodeMessage(data []byte) (protocol.Message, error) { return decodeMessage(data) }

// The values of Event.Event.
const (
	// EventChangeViewSent means that the node has asked to leave the view.
	EventChangeViewSent = "change_view_sent"
	// EventViewEntered means that the node has entered a view above 0.
	EventViewEntered = "view_entered"
	// EventCommitSent means that the node has signed the view's block, after which it never leaves the view.
	EventCommitSent = "commit_sent"
)

// Event is a row of the table dbft_events.
type Event struct {
	protocol.RowHeader
	Height uint32 `json:"height"`
	View   byte   `json:"view"`
	Event  string `json:"event"`
}

// Table implements [trace.Row].
func (*Event) Table() trace.Table { return "dbft_events" }
