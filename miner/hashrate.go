package miner

import (
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/portable"
	"github.com/wavetank/wavetank/units"
)

func init() {
	config.Register("lognormal", "A few large miners and many small ones.", func() Hashrate { return &LognormalHashrate{Sigma: 1} })
	config.Register("equal", "All honest miners have the same hashrate.", func() Hashrate { return &EqualHashrate{} })
	config.Register("list", "An explicit share for each honest miner.", func() Hashrate { return &ListHashrate{} })
}

// Hashrate is a kind of mining.hashrate: a distribution of the honest hashrate among the honest miners.
type Hashrate interface {
	// Weights returns the relative hashrate of each node in miners, in the same order. Each weight must be at least 0, and
	// their sum need not be 1. seed is the seed of the run.
	Weights(miners []units.Node, seed int64) ([]float64, error)
}

// LognormalHashrate draws the weight of each miner from its own random stream, so that assigning one node to an
// adversary does not change the ratios between the other miners.
type LognormalHashrate struct {
	Sigma float64 `yaml:"sigma" min:"0" max:"5" help:"Standard deviation of the logarithm of a miner's hashrate."`
}

// Weights implements [Hashrate].
func (c *LognormalHashrate) Weights(miners []units.Node, seed int64) ([]float64, error) {
	key := keyed.New(seed, "hashrate")
	weights := make([]float64, len(miners))
	for i, node := range miners {
		normalVariate := key.With(int64(node)).Stream().Normal()
		weights[i] = portable.Exp(float64(c.Sigma * normalVariate))
	}
	return weights, nil
}

// EqualHashrate gives every miner the same weight.
type EqualHashrate struct{}

// Weights implements [Hashrate].
func (*EqualHashrate) Weights(miners []units.Node, _ int64) ([]float64, error) {
	return slices.Repeat([]float64{1}, len(miners)), nil
}

// ListHashrate gives the listed shares to the first honest miners, and divides the remainder equally among the others.
type ListHashrate struct {
	Shares []units.Share `yaml:"shares" required:"true" help:"Each honest miner's share of the honest hashrate, in node order. Miners past the end of the list split the remainder equally."`
}

// Weights implements [Hashrate].
func (c *ListHashrate) Weights(miners []units.Node, _ int64) ([]float64, error) {
	var weights []float64
	remainingShare := 1.0
	for _, share := range c.Shares {
		weights = append(weights, float64(share))
		remainingShare -= float64(share)
	}

	// Rounded shares, such as three of 33.3%, do not sum to exactly 100%.
	const sumTolerance = 0.005
	unlistedCount := len(miners) - len(weights)
	switch {
	case unlistedCount < 0:
		return nil, config.Errorf("shares", "lists %d shares for %d honest miners", len(weights), len(miners))
	case remainingShare < -sumTolerance || (unlistedCount == 0 && remainingShare > sumTolerance):
		return nil, config.Errorf("shares", "sum to %.4g%%, not 100%%; they are shares of the honest hashrate, which excludes adversaries",
			100*(1-remainingShare))
	}

	for range unlistedCount {
		weights = append(weights, max(remainingShare, 0)/float64(unlistedCount))
	}
	return weights, nil
}
