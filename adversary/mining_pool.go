package adversary

import (
	"slices"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/units"
)

// poolMember is one node of a mining pool that consists of all the nodes of an adversary. A pool lets them extend one branch,
// which they could not do if each had its own private chain.
//
// At any time one member is the leader. It mines with the hashrate of all members and, as in a real pool, each block has the
// name of the random member that found it. The other members only relay.
type poolMember struct {
	attack   *Base
	schedule *PoolSchedule
	// index is the position of the member in attack.Nodes.
	index int
	// finderStream selects the member whose name each block has.
	finderStream *keyed.Stream
}

// joinPool returns nodeContext.Node as a member of the pool of all the adversary's nodes.
func (m *Mining) joinPool(nodeContext Seat) *poolMember {
	schedule := nodeContext.PoolSchedule
	if schedule.segments == nil {
		schedule.build(&m.Base, nodeContext.Layout, nodeContext.Mining)
	}
	return &poolMember{
		attack:       &m.Base,
		schedule:     schedule,
		index:        slices.Index(m.Nodes.Nodes, nodeContext.Node),
		finderStream: nodeContext.Key.For("finder").Stream(),
	}
}

// isLeader reports whether the member leads the pool at now. Outside the attack interval no member does.
func (m *poolMember) isLeader(now units.Time) bool {
	return m.attack.Attacks(now) && m.schedule.lookupSegment(now).leaderIndex == m.index
}

// drawFinder returns a random member, with a probability that is proportional to its hashrate at now. It uses rejection sampling.
func (m *poolMember) drawFinder(now units.Time) units.Node {
	members := m.attack.Nodes.Nodes
	maxScale := m.schedule.lookupSegment(now).maxScale
	for {
		index := m.finderStream.IntN(len(members))
		scale := m.schedule.lookupScale(index, now)
		if scale == maxScale || m.finderStream.Float() < scale/maxScale {
			return members[index]
		}
	}
}

// wrapStrategy returns strategy with the hashrate of the pool while the member is its leader, and with none at other times.
func (m *poolMember) wrapStrategy(strategy miner.Strategy) miner.Strategy {
	return &poolStrategy{Strategy: strategy, member: m}
}

// poolStrategy is the result of [poolMember.wrapStrategy].
type poolStrategy struct {
	miner.Strategy
	member *poolMember
}

func (p *poolStrategy) Power(s *miner.Situation, parent *chain.Block) (fraction float64, until units.Time) {
	segment := p.member.schedule.lookupSegment(s.Now)
	if segment.leaderIndex != p.member.index {
		return 0, segment.endTime
	}
	fraction, until = p.Strategy.Power(s, parent)
	return fraction * segment.hashrateMultiple, min(until, segment.endTime)
}

func (p *poolStrategy) Name(s *miner.Situation, _ string) string {
	return p.member.drawFinder(s.Now).String()
}
