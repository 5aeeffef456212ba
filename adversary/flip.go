package adversary

import (
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("flip", "Inverts the correct verdict in some rounds, and votes correctly in all others.",
		func() Config { return &Flip{Rate: 0.9} })
}

// Flip configures a validator that inverts its verdicts and otherwise follows the protocol. With Idle and
// Active it is a sleeper, which alternates between an idle phase of correct verdicts and an attack phase.
type Flip struct {
	Base             `yaml:",inline"`
	Rate             units.Share `yaml:"rate" help:"The share of rounds in which a node inverts its verdict."`
	Collude          bool        `yaml:"collude" help:"All the adversary's nodes invert their verdicts in the same rounds."`
	Idle             units.Span  `yaml:"idle,omitempty" help:"Makes the adversary a sleeper: the length of the phase, at the start of each cycle, in which it votes correctly. A count of blocks or rounds is a count of heights."`
	Active           units.Span  `yaml:"active,omitempty" help:"The length of a sleeper's attack phase, in the same unit as idle."`
	OnlyWhenDecisive bool        `yaml:"tipping" help:"The adversary's nodes invert their verdicts together, and only when that changes the round's outcome. They know the honest validators' errors in advance."`
}

// countHeights returns the length of a span that is in blocks or rounds, and 0 for a span of time.
func countHeights(span units.Span) int64 { return span.Blocks + span.Rounds }

// Check implements [config.Checker].
func (c *Flip) Check() error {
	hasUnpairedTime := (c.Idle.Time > 0) != (c.Active.Time > 0)
	hasUnpairedCount := (countHeights(c.Idle) > 0) != (countHeights(c.Active) > 0)
	if hasUnpairedTime || hasUnpairedCount {
		return config.Errorf("idle", "a sleeper needs both idle (%s) and active (%s), as two times or as two counts", c.Idle, c.Active)
	}
	return nil
}

// Vote implements [Voter].
func (c *Flip) Vote(nodeContext Seat, honest node.Voting) node.Voting {
	// Nodes that draw from the same key select the same rounds.
	key := nodeContext.Key
	if !c.Collude && !c.OnlyWhenDecisive {
		key = key.With(int64(nodeContext.Node))
	}

	return func(setup pbft.Setup) pbft.Voter {
		setup.Lie = func(proposal *pbft.Proposal, correctVerdict, honestVerdict bool) bool {
			now := setup.Host.Now()
			if !c.Attacks(now) {
				return honestVerdict
			}

			isSelectedRound := proposal.DrawUniform(key) < float64(c.Rate) && c.isAttackPhase(now, proposal.Height)
			if !isSelectedRound {
				return correctVerdict
			}
			if c.OnlyWhenDecisive && !c.isDecisive(setup.Rules, proposal, correctVerdict) {
				return correctVerdict
			}
			return !correctVerdict
		}
		return honest(setup)
	}
}

// isAttackPhase reports whether a sleeper is in its attack phase. Cycles of heights start at height 1, and
// cycles of time start with each attack interval. It is always true for an adversary that is not a sleeper.
func (c *Flip) isAttackPhase(now units.Time, height int64) bool {
	if idleHeights := countHeights(c.Idle); idleHeights > 0 {
		cycleHeights := idleHeights + countHeights(c.Active)
		return (height-1)%cycleHeights >= idleHeights
	}
	if c.Idle.Time == 0 {
		return true
	}
	cycleDuration := c.Idle.Time + c.Active.Time
	return (now-c.findInterval(now).From)%cycleDuration >= c.Idle.Time
}

// isDecisive reports whether the other validators' errors are too few to change the outcome of
// proposal's round, and are enough together with the inverted verdicts of the adversary's nodes.
func (c *Flip) isDecisive(rules *pbft.Rules, proposal *pbft.Proposal, correctVerdict bool) bool {
	// Iterating over the current committee excludes the adversary's nodes that have been removed from it.
	committee := rules.CommitteeAt(proposal.Height)
	adversaryCount, errorCount := 0, 0
	for _, member := range committee.Members {
		switch {
		case c.Nodes.Contains(member):
			adversaryCount++
		case proposal.Prepared != nil:
			// Honest validators make no errors on a block that has a prepared certificate.
		case rules.HasVerdictError(member, proposal.Round):
			errorCount++
		}
	}

	requiredCount := committee.Quorum
	if correctVerdict {
		requiredCount = committee.RejectThreshold()
	}
	return errorCount < requiredCount && errorCount+adversaryCount >= requiredCount
}
