package main

import (
	"github.com/holiman/uint256"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner/difficulty"
)

func init() {
	difficulty.Register("wtema", "Moves the target after each block, by how late or early it was.", func() difficulty.Config {
		return &WTEMA{Smoothing: 72}
	})
}

// WTEMA holds the rule's keys.
type WTEMA struct {
	Smoothing int64 `yaml:"smoothing" min:"2" max:"10000" help:"About how many blocks the rule averages over."`
}

// Rule returns the rule for a block time in seconds. It uses integers, so that every machine agrees.
func (c *WTEMA) Rule(blockTime int64) difficulty.Rule {
	whole, easiest := c.Smoothing*blockTime, chain.Threshold(0x1d00ffff)
	return difficulty.Rule{
		// Lookback says how many blocks below the parent Next reads. The genesis block gets that much history.
		Lookback: 1,
		Next: func(parent *chain.Block, _ int64) chain.Target {
			late := parent.Time - parent.Prev.Time - blockTime
			times := uint64(min(max(whole+late, whole/2), 2*whole))
			threshold, _ := new(uint256.Int).MulDivOverflow(chain.Threshold(parent.Bits), uint256.NewInt(times), uint256.NewInt(uint64(whole)))
			if threshold.Gt(easiest) {
				threshold = easiest
			}
			return chain.TargetOfBits(chain.Compact(threshold))
		},
	}
}
