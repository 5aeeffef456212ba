package stress

import (
	"slices"

	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// recoveryMonitor finds the earliest time at which the checker can report that progress held: when every correct member has committed
// a height that began in the recovery period. It only decides when a run ends. The result is always the checker's.
type recoveryMonitor struct {
	recoveryStartTime, minEndTime units.Time
	correctMembers                []units.Node
	// heightByNode contains the maximum height that each node has committed.
	heightByNode []int64
	// heightBeforeRecovery is the maximum height that any node committed before recoveryStartTime.
	heightBeforeRecovery int64
}

func newRecoveryMonitor(s *scenario.Scenario, recoveryStartTime, minRecovery units.Time) *recoveryMonitor {
	return &recoveryMonitor{
		recoveryStartTime: recoveryStartTime,
		minEndTime:        recoveryStartTime + minRecovery,
		correctMembers:    excludeNodes(s.Members(), listFaultyMembers(s)),
		heightByNode:      make([]int64, s.Nodes),
	}
}

func (m *recoveryMonitor) observeRow(row trace.Row) {
	commit, ok := row.(*trace.Commit)
	if !ok {
		return
	}
	m.heightByNode[commit.Node] = max(m.heightByNode[commit.Node], commit.Height)
	if commit.At < m.recoveryStartTime {
		m.heightBeforeRecovery = max(m.heightBeforeRecovery, commit.Height)
	}
}

// hasRecovered reports whether the run can end at now.
func (m *recoveryMonitor) hasRecovered(now units.Time) bool {
	// The height after heightBeforeRecovery began before the recovery period.
	targetHeight := m.heightBeforeRecovery + 2
	isBehind := func(node units.Node) bool { return m.heightByNode[node] < targetHeight }
	return now >= m.minEndTime && slices.Max(m.heightByNode) >= targetHeight && !slices.ContainsFunc(m.correctMembers, isBehind)
}

// listFaultyMembers returns the members of s that an adversary controls, or whose messages a permanent fault drops or delays.
func listFaultyMembers(s *scenario.Scenario) []units.Node {
	correctMembers := slices.DeleteFunc(slices.Clone(s.Members()), func(node units.Node) bool { return !s.IsHonest(node) })
	for _, choice := range s.Faults {
		scope, effect := choice.Value.Where(), choice.Value.Effect()
		if scope.For == 0 && (effect.Down || effect.AffectsFrames()) {
			correctMembers = slices.DeleteFunc(correctMembers, scope.Nodes.Contains)
		}
	}
	return excludeNodes(s.Members(), correctMembers)
}
