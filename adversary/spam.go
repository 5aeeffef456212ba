package adversary

import (
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
)

func init() {
	Register("spam",
		"Votes honestly, and in each round floods the committee with signed view changes for later views, at this and later heights.",
		func() Config { return &Spam{BurstSize: 8} })
}

// Spam configures a validator that tries to exhaust its peers' memory and to trigger unnecessary view changes.
type Spam struct {
	Base      `yaml:",inline"`
	BurstSize int64 `yaml:"burst" min:"1" max:"1000" help:"The number of view-change messages that each node sends in each round."`
}

// Vote implements [Voter].
func (c *Spam) Vote(_ Seat, honest node.Voting) node.Voting {
	return func(setup pbft.Setup) pbft.Voter {
		onVerdict := func(verdict *pbft.Vote) { c.broadcastViewChanges(&setup, verdict.Round) }
		return honest(observeVerdicts(setup, &c.Base, onVerdict))
	}
}

// broadcastViewChanges broadcasts BurstSize view changes for the views after currentRound. Every second one is for a later height.
func (c *Spam) broadcastViewChanges(setup *pbft.Setup, currentRound pbft.Round) {
	for i := range c.BurstSize {
		round := pbft.Round{Height: currentRound.Height, View: currentRound.View + 1 + i}
		if i%2 == 1 {
			round.Height += i
		}
		setup.Host.Broadcast(pbft.NewViewChange(setup.Sign, setup.Self, round, pbft.TimedOut, nil))
	}
}
