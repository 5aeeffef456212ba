package adversary

import (
	"fmt"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/units"
)

// Miner is an adversary that controls a share of the hashrate.
type Miner interface {
	Config
	// Holds returns the keys that all mining adversaries have. Embedding [Mining] provides it.
	Holds() *Mining
	// Mine returns the attack strategy of nodeContext.Node, given its honest strategy. The attack strategy is
	// called only during the attack intervals, except for Release and Hear, which are called for the entire run.
	// It keeps its state from one interval to the next.
	Mine(nodeContext Seat, honest miner.Strategy) miner.Strategy
}

// AdaptiveMiner is a mining adversary that periodically receives the number of its own blocks that the defense flagged.
type AdaptiveMiner interface {
	Miner
	// FeedbackInterval returns the time between two trace.DetectionFeedback commands, or 0 to receive none.
	FeedbackInterval() units.Time
}

// Mining contains the scenario keys that all mining adversaries have.
type Mining struct {
	Base       `yaml:",inline"`
	Hashrate   units.Share `yaml:"hashrate" above:"0%" help:"The adversary's share of the total hashrate when all miners are active, split equally among its nodes."`
	Identities string      `yaml:"identities" enum:"fixed,fresh" help:"Whether each node mines under its own name (fixed), or under a new random name for every block (fresh)."`
}

// The values of Mining.Identities.
const (
	identitiesFixed = "fixed"
	identitiesFresh = "fresh"
)

// DefaultMining returns the default values of [Mining]: 30% of the hashrate, and fixed identities.
func DefaultMining() Mining { return Mining{Hashrate: 0.3, Identities: identitiesFixed} }

// Holds returns m. A type that embeds Mining thereby implements this method of [Miner].
func (m *Mining) Holds() *Mining { return m }

// BuildStrategy returns the complete strategy of nodeContext.Node: the result of adversary.Mine,
// with the keys identities, from, until and intervals applied to it.
//
// honest applies outside the attack, so that a steady hashrate does not identify the node. The attack itself has no churn.
func BuildStrategy(adversary Miner, nodeContext Seat, honest miner.Strategy) miner.Strategy {
	strategy := adversary.Mine(nodeContext, miner.Honest{})
	if adversary.Holds().Identities == identitiesFresh {
		nameStream := nodeContext.Key.For("names").With(int64(nodeContext.Node)).Stream()
		strategy = &freshIdentityStrategy{Strategy: strategy, nameStream: nameStream}
	}

	base := adversary.Common()
	if base.findInterval(0) == (units.Interval{From: 0, Until: units.Never}) {
		return strategy
	}
	return &scheduledStrategy{Strategy: strategy, honest: honest, schedule: base}
}

// freshIdentityStrategy mines each block under a new random name, so that no name accumulates evidence for a detector.
type freshIdentityStrategy struct {
	miner.Strategy
	nameStream *keyed.Stream
}

func (f *freshIdentityStrategy) Name(*miner.Situation, string) string {
	return fmt.Sprintf("m%016x", f.nameStream.Uint64())
}

// scheduledStrategy delegates to the embedded attack strategy during the attack intervals, and to the honest strategy
// outside them. Hear and Release always go to the attack strategy, so that it receives every command and can still
// publish its withheld blocks after the attack ends.
type scheduledStrategy struct {
	miner.Strategy
	honest   miner.Strategy
	schedule *Base
}

// selectStrategy returns the strategy that applies at now.
func (st *scheduledStrategy) selectStrategy(now units.Time) miner.Strategy {
	if st.schedule.Attacks(now) {
		return st.Strategy
	}
	return st.honest
}

// Power also limits the returned time to the next start or end of the attack, where the strategy changes.
func (st *scheduledStrategy) Power(s *miner.Situation, parent *chain.Block) (fraction float64, until units.Time) {
	fraction, until = st.selectStrategy(s.Now).Power(s, parent)
	interval := st.schedule.findInterval(s.Now)
	if s.Now < interval.From {
		return fraction, min(until, interval.From)
	}
	return fraction, min(until, interval.Until)
}

func (st *scheduledStrategy) Parent(s *miner.Situation) *chain.Block {
	return st.selectStrategy(s.Now).Parent(s)
}

func (st *scheduledStrategy) Stamp(s *miner.Situation, parent *chain.Block) int64 {
	return st.selectStrategy(s.Now).Stamp(s, parent)
}

func (st *scheduledStrategy) Name(s *miner.Situation, ownName string) string {
	return st.selectStrategy(s.Now).Name(s, ownName)
}

func (st *scheduledStrategy) Vote(s *miner.Situation) chain.Vote {
	return st.selectStrategy(s.Now).Vote(s)
}

func (st *scheduledStrategy) Learn(s *miner.Situation, block *chain.Block, sender units.Node) {
	st.selectStrategy(s.Now).Learn(s, block, sender)
}

func (st *scheduledStrategy) Shows(s *miner.Situation, block *chain.Block, peer units.Node) bool {
	return st.selectStrategy(s.Now).Shows(s, block, peer)
}

func (st *scheduledStrategy) Withhold(s *miner.Situation, block *chain.Block) bool {
	return st.selectStrategy(s.Now).Withhold(s, block)
}

// IsMiner reports whether config is that of a mining adversary, and not of a Byzantine validator.
func IsMiner(config Config) bool {
	_, isMiner := config.(Miner)
	return isMiner
}
