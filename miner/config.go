package miner

import (
	"cmp"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/miner/difficulty"
	"github.com/wavetank/wavetank/units"
)

// defaultFutureLimitBlockTimes is the future limit of a difficulty rule that sets none: Bitcoin's two hours, in block times.
const defaultFutureLimitBlockTimes = 12

// Config is the mining section of a scenario.
type Config struct {
	BlockTime   units.Time                       `yaml:"block_time" min:"1s" max:"1d" help:"The target interval between blocks, an integer number of seconds."`
	BlockSize   units.ByteSize                   `yaml:"block_size" min:"80B" max:"10GB" help:"The size of a block or, with a workload, its maximum size. It determines the transmission time on links with limited bandwidth."`
	FutureLimit units.Time                       `yaml:"future_limit,omitempty" min:"1s" max:"30d" help:"How far a header's timestamp may be ahead of a node's clock before the node defers the block. Default: the difficulty rule's own, which is 15s under etc at a 13s block time, 2h under dgw, and otherwise 12 block times."`
	Hashrate    config.Choice[Hashrate]          `yaml:"hashrate" help:"How the hashrate that is not assigned to adversaries is distributed among the honest miners."`
	Churn       Churn                            `yaml:"churn,omitempty" help:"How the hashrate of honest miners varies over time."`
	Difficulty  config.Choice[difficulty.Config] `yaml:"difficulty" help:"The difficulty rule."`

	Relay               string      `yaml:"relay" enum:"push,announce,compact" help:"How a block reaches a neighbor. push sends it unrequested. announce sends the header, and the block on request. compact sends short transaction IDs instead of the block, and then any missing transactions."`
	ValidationTime      units.Time  `yaml:"validation_time" min:"0s" max:"1h" help:"The time that a node takes to validate a block from a peer, before it mines on it or relays it."`
	MissingTransactions units.Share `yaml:"missing_transactions,omitempty" help:"Under relay: compact, the share of a block's transactions that a node lacks, besides those of the workload that have not reached it yet."`

	InitialDifficulty units.Ratio `yaml:"initial_difficulty" min:"0.1%" max:"1000%" help:"The difficulty at the start, as a share of the one at which all miners together find a block per block_time."`
}

// DefaultConfig returns the config of a scenario that has no mining section.
func DefaultConfig() Config {
	return Config{
		BlockTime:  10 * units.Minute,
		BlockSize:  1_000_000,
		Hashrate:   config.NewChoice[Hashrate]("lognormal"),
		Difficulty: config.NewChoice[difficulty.Config]("epoch"),

		Relay:             RelayPush,
		InitialDifficulty: 1,
	}
}

// Check implements [config.Checker].
func (c *Config) Check() error {
	if c.BlockTime%units.Second != 0 {
		return config.Errorf("block_time", "%s is not an integer number of seconds, which is the resolution of timestamps", c.BlockTime)
	}
	return nil
}

// ComputeFutureLimit returns c.FutureLimit or, if that is 0, the future limit of the difficulty rule.
func (c *Config) ComputeFutureLimit() units.Time {
	rule := c.Difficulty.Value.Rule(int64(c.BlockTime / units.Second))
	return cmp.Or(c.FutureLimit, units.Time(rule.FutureLimitSeconds)*units.Second, defaultFutureLimitBlockTimes*c.BlockTime)
}
