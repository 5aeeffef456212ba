package pbft

import (
	"github.com/wavetank/wavetank/internal/defect"
	"github.com/wavetank/wavetank/units"
)

const (
	// MinValidators is the minimum committee size. A single validator would commit indefinitely without virtual time advancing.
	MinValidators = 2
	// MaxValidators is the maximum committee size. A round of n validators sends about 2n^2 frames.
	MaxValidators = 1024
)

// maxExpectedRoundDuration keeps the default timeout, which is three times the expected round duration, within its limit of 30 days.
const maxExpectedRoundDuration = 10 * units.Day

// Config is the pbft section of a scenario.
type Config struct {
	Validators       units.Selection `yaml:"validators,omitempty" help:"The members of the committee. The default is every node under pbft, and the first 20 nodes under hybrid."`
	Timeout          units.Time      `yaml:"timeout,omitempty" min:"1ms" max:"30d" help:"How long a validator waits in a round before it requests a view change. The default is 10 times the 99th percentile of the slowest link's delay with the queues of one phase of votes, plus an allowance for sending a full block."`
	BlockPeriod      units.Time      `yaml:"block_period,omitempty" max:"1d" only:"pbft" help:"The minimum time between two heights: a validator waits this long after a commit before it proposes or starts its timeout. Default: 0."`
	Confirmations    int64           `yaml:"confirmations" min:"1" max:"1000" only:"hybrid" help:"The depth that a mined block must reach before the committee votes on it. The tip has depth 1."`
	InvalidProposals units.Share     `yaml:"invalid_proposals" help:"The probability that an honest proposer proposes an invalid block."`
	ErrorRate        units.Share     `yaml:"error_rate" help:"The probability that an honest validator's verdict is wrong."`

	// ExpectedRoundDuration is a duration that a round without faults rarely exceeds: slightly more than three slow link delays.
	// ResolveTiming sets it.
	ExpectedRoundDuration units.Time `yaml:"-"`
	// BlockDelay is the argument blockDelay of ResolveTiming.
	BlockDelay units.Time `yaml:"-"`
	// BatchTransferTime is the time in which the slowest link transmits one full batch, or 0 without a workload. The scenario sets it.
	BatchTransferTime units.Time `yaml:"-"`
	// MaxResendInterval is the limit of the retransmission backoff. ResolveTiming sets it.
	MaxResendInterval units.Time `yaml:"-"`
	// Defect is a bug to inject. Only tests set it.
	Defect defect.Defect `yaml:"-"`
}

// DefaultConfig returns the defaults that do not depend on the rest of a scenario.
func DefaultConfig() Config { return Config{Confirmations: 1} }

// ResolveTiming sets c.ExpectedRoundDuration and c.MaxResendInterval, and c.Timeout if the scenario did not set it.
// slowLinkDelay is a delay that a link rarely exceeds. blockDelay is how much longer a validator may wait for a block's content:
// the transmission of a full batch, or the time between the first and the last validator receiving a mined block.
// blockTime is the target interval of mined blocks, or 0 without mining.
func (c *Config) ResolveTiming(slowLinkDelay, blockDelay, blockTime units.Time) {
	c.BlockDelay = blockDelay

	// A round takes three link delays, and a third of a delay is added as a margin.
	duration := 10*slowLinkDelay/3 + blockDelay
	nextWholeMillisecond := (duration/units.Millisecond + 1) * units.Millisecond
	c.ExpectedRoundDuration = min(nextWholeMillisecond, maxExpectedRoundDuration)

	if c.Timeout == 0 {
		// The resend interval then equals the expected round duration, so a replica rarely resends in a round without faults.
		c.Timeout = resendsPerTimeout * c.ExpectedRoundDuration
	}
	c.MaxResendInterval = c.computeMaxResendInterval(blockTime)
}
