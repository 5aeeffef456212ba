package safety

import (
	"fmt"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// registeredProgressCheck is the stallFinder of a registered protocol. It scales the timeout of the protocol's spec to the faults.
type registeredProgressCheck struct {
	*finalState
	highestCommitByNode map[units.Node]trace.Commit
	// slowdown is the factor by which the delay and the loss that last to the end of the run can lengthen a message.
	slowdown float64
}

func (r *registeredRules) checkProgress(endTime units.Time) (outcome, unknownReason string) {
	state := newFinalState(r.Checker, endTime)
	timing := newTimingModel(&r.config, state.quorum, endTime)
	delayFactor := max(float64(timing.linkDelay)/float64(max(r.config.Network.SlowDelay, 1)), 1)
	return state.decideOutcome(&registeredProgressCheck{
		finalState:          state,
		highestCommitByNode: r.highestCommitByNode,
		slowdown:            delayFactor * float64(1+timing.maxLossCount),
	})
}

func (p *registeredProgressCheck) findStall() (height int64, description string) {
	if !p.quorum.hasQuorum() {
		// No commit is possible, so neither delays nor backoff can explain the wait.
		timeout := p.config.Protocol.ProgressTimeout
		startTime := p.endTime - timeout
		if p.openTime >= startTime || p.hasQuorumDuring(p.openHeight, startTime, p.endTime) {
			return 0, ""
		}
		return p.openHeight, p.describeCommitteeStall(timeout)
	}

	if timeout := p.findExpiredTimeout(p.openTime, p.openTime); timeout > 0 {
		return p.openHeight, p.describeCommitteeStall(timeout)
	}
	for _, node := range p.listFollowers() {
		lastCommit := p.highestCommitByNode[node]
		nextHeight := lastCommit.Height + 1
		if nextHeight >= p.openHeight {
			continue
		}
		if timeout := p.findExpiredTimeout(lastCommit.At, p.findHeightStartTime(nextHeight+1)); timeout > 0 {
			return nextHeight, p.describeValidatorStall(node, lastCommit.At, timeout)
		}
	}
	return 0, ""
}

// findExpiredTimeout returns the progress timeout of a node that last committed at lastCommitTime and could have committed again from
// readyTime, if it expired within a steady interval. Otherwise it returns 0.
func (p *registeredProgressCheck) findExpiredTimeout(lastCommitTime, readyTime units.Time) units.Time {
	for _, interval := range p.steadyIntervals {
		waitStart := max(lastCommitTime, readyTime, interval.start)
		if timeout := p.computeProgressTimeout(lastCommitTime, waitStart); interval.end-waitStart > timeout {
			return timeout
		}
	}
	return 0
}

// computeProgressTimeout returns how long after waitStart a node that last committed at lastCommitTime must commit again.
func (p *registeredProgressCheck) computeProgressTimeout(lastCommitTime, waitStart units.Time) units.Time {
	timeout := convertToTime(float64(p.slowdown * float64(p.config.Protocol.ComputeRecoveryTimeout(waitStart-lastCommitTime))))
	timeout = max(timeout, multiplyTime(stallFactor, p.longestHeightDuration))
	return (timeout + units.Millisecond - 1) / units.Millisecond * units.Millisecond
}

func (p *registeredProgressCheck) findUnknownReason() string {
	// The progress timeout covers many failed leaders, so a wait that is close to it is not yet usual.
	const usualWaitPeriods = 10
	spec := p.config.Protocol
	usualWait := max(min(multiplyTime(usualWaitPeriods, spec.Period), spec.ProgressTimeout),
		multiplyTime(usualWaitFactor, p.longestHeightDuration))

	reason := p.describeMissingHeight(func(node units.Node) int64 { return p.highestCommitByNode[node].Height })
	if !p.quorum.hasQuorum() || p.endTime-p.openTime > usualWait {
		reason = p.describeCommitteeWait()
	}
	if reason == "" {
		return ""
	}

	timeout := spec.ProgressTimeout
	if p.quorum.hasQuorum() {
		timeout = p.computeProgressTimeout(p.openTime, max(p.openTime, p.config.findLastChangeTime(p.endTime)))
	}
	return fmt.Sprintf("%s, but the run ended before the progress timeout of %s expired", reason, timeout)
}
