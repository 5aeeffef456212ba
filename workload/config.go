package workload

import (
	"github.com/wavetank/wavetank/internal/defect"
	"github.com/wavetank/wavetank/units"
)

// The defaults of the keys tx_size and batch_size.
const (
	DefaultTransactionSize units.ByteSize = 250
	DefaultBatchSize       int64          = 1000
)

// Config is the workload section of a scenario. The zero value means that there are no transactions.
type Config struct {
	Rate            float64        `yaml:"rate,omitempty" min:"0" max:"1000000" help:"The transactions that clients submit per second. Default: 0, which means no workload."`
	TransactionSize units.ByteSize `yaml:"tx_size,omitempty" min:"1B" max:"10MB" help:"The size of one transaction. Default: 250B."`
	BatchSize       int64          `yaml:"batch_size,omitempty" min:"1" max:"10000000" help:"The maximum number of transactions in a block that is not mined. Default: 1000. A mined block has as many as fit in mining.block_size."`
	Delay           units.Time     `yaml:"delay,omitempty" min:"1us" max:"1h" help:"The mean time that a transaction takes to reach a node. Each delay is uniform from 0.5 to 1.5 times this. Default: the mean delay of a link, times the mean number of gossip hops if there is gossip."`

	// Capacity is the maximum number of transactions in a block: BatchSize, or what fits in a mined block. The scenario sets it.
	Capacity int64 `yaml:"-"`
	// Defect is a bug to inject. Only tests set it.
	Defect defect.Defect `yaml:"-"`
}

// IsEnabled reports whether the run has transactions.
func (c *Config) IsEnabled() bool { return c.Rate > 0 }

// MinDelay returns the shortest time that a transaction takes to reach a node.
func (c *Config) MinDelay() units.Time { return c.Delay / 2 }

// MaxDelay returns the longest time that a transaction takes to reach a node.
func (c *Config) MaxDelay() units.Time { return c.MinDelay() + c.Delay }

// ComputeMaxBodySize returns the size in bytes of the transactions of a full block, which is 0 without a workload.
func (c *Config) ComputeMaxBodySize() int { return int(c.Capacity) * int(c.TransactionSize) }
