package pbft

import "github.com/wavetank/wavetank/units"

// waitForBlockPeriod reports whether the replica is still in the pause of Config.BlockPeriod that follows its last commit, and sets
// the timer for its end. A proposal or a view change ends the pause early, because the other validators have then ended theirs.
func (r *Replica) waitForBlockPeriod() (isWaiting bool) {
	isWaiting = r.Host.Now() < r.blockPeriodEnd && r.round.View == 0 && r.latestProposal == nil && r.prepared == nil
	if isWaiting {
		r.periodDeadline = r.blockPeriodEnd
	} else {
		r.periodDeadline = units.Never
	}
	return isWaiting
}
