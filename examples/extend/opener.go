package main

import (
	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/units"
)

func init() {
	adversary.Register("opener", "Mines only after the difficulty has dropped.", func() adversary.Config {
		return &Opener{Mining: adversary.DefaultMining(), Drop: 0.02}
	})
}

// Opener holds the adversary's keys. Embedding Mining gives it nodes, hashrate, from and until.
type Opener struct {
	adversary.Mining `yaml:",inline"`
	Drop             units.Share `yaml:"drop" help:"How far below the last block's the difficulty must be."`
}

// Mine is called once for each of the adversary's nodes.
func (c *Opener) Mine(_ adversary.Seat, honest miner.Strategy) miner.Strategy {
	return &opener{Strategy: honest, drop: float64(c.Drop)}
}

// opener embeds the honest strategy, and overrides one of its decisions.
type opener struct {
	miner.Strategy
	drop float64
}

// Power returns the part of its hashrate to run, and when to be asked again if the tip has not changed by then.
func (o *opener) Power(s *miner.Situation, parent *chain.Block) (float64, units.Time) {
	next, last := s.Rules.Next(parent, o.Stamp(s, parent)), s.Rules.Difficulty(&parent.Target)
	if next < last*(1-o.drop) {
		return 1, units.Never
	}
	return 0, units.Never
}
