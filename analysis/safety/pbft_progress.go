package safety

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// maxDecisionHeights is the maximum number of heights that a lagging validator downloads before it commits them.
const maxDecisionHeights = 256

// observeViewChange updates c.latestViewChanges with a request for a view.
func (c *Checker) observeViewChange(request *trace.ViewChange) {
	if !c.isHonestAt(request.Node, request.At) {
		return
	}
	if len(c.latestViewChanges) > 0 {
		last := c.latestViewChanges[len(c.latestViewChanges)-1]
		if request.Height > last.Height {
			c.latestViewChanges = c.latestViewChanges[:0]
		} else if request.Height < last.Height || request.View <= last.View {
			return
		}
	}
	c.latestViewChanges = append(c.latestViewChanges, request)
}

func (r pbftRules) checkProgress(endTime units.Time) (outcome, unknownReason string) {
	check := newProgressCheck(r.Checker, endTime)
	return check.decideOutcome(check)
}

// progressCheck is the stallFinder of the built-in protocols.
type progressCheck struct {
	*finalState
	// timing and component describe the end of the run.
	timing         *timingModel
	component      gossipComponent
	supplyByHeight map[int64]*blockSupply
}

func newProgressCheck(c *Checker, endTime units.Time) *progressCheck {
	state := newFinalState(c, endTime)
	return &progressCheck{
		finalState:     state,
		timing:         newTimingModel(&c.config, state.quorum, endTime),
		component:      c.config.findGossipComponent(state.quorum),
		supplyByHeight: map[int64]*blockSupply{},
	}
}

func (p *progressCheck) findStall() (height int64, description string) {
	if !p.quorum.hasQuorum() {
		// No commit is possible, so neither delays nor forks can explain the wait.
		timeout := p.config.computeMinProgressTimeout()
		startTime := p.endTime - timeout
		if p.findConfirmationTime(0, nil) >= startTime || p.hasQuorumDuring(p.openHeight, startTime, p.endTime) {
			return 0, ""
		}
		return p.openHeight, p.describeCommitteeStall(timeout)
	}

	if timeout := p.findExpiredTimeout(p.openHeight, p.openTime, p.computeCommitteeDownloadDuration()); timeout > 0 {
		return p.openHeight, p.describeCommitteeStall(timeout)
	}
	return p.findValidatorStall()
}

// findValidatorStall is findStall for a single validator that does not follow a committee that is ahead of it.
func (p *progressCheck) findValidatorStall() (height int64, description string) {
	// The committee's timeout does not wait for messages that are slower than the longest view, but a slow validator is no stall.
	catchUpDuration := multiplyTime(messagesPerRound, p.timing.messageDuration)
	for _, node := range p.listFollowers() {
		lastCommit := &p.validators[node].lastCommit
		nextHeight := lastCommit.Height + 1
		if nextHeight >= p.openHeight {
			continue
		}
		downloadDuration := p.computeDownloadDuration(min(p.openHeight-nextHeight, maxDecisionHeights))
		if timeout := p.findExpiredTimeout(nextHeight, lastCommit.At, catchUpDuration+downloadDuration); timeout > 0 {
			return nextHeight, p.describeValidatorStall(node, lastCommit.At, timeout)
		}
	}
	return 0, ""
}

// computeDownloadDuration returns how long a lagging validator may take to download the transactions of heightCount blocks.
func (p *progressCheck) computeDownloadDuration(heightCount int64) units.Time {
	if p.config.Workload.Rate == 0 || p.config.HasMining {
		return 0
	}
	return multiplyTime(heightCount, p.timing.messageDuration)
}

// computeCommitteeDownloadDuration returns how long the committee may wait for a lagging validator that its quorum needs.
func (p *progressCheck) computeCommitteeDownloadDuration() units.Time {
	isLagging := func(node units.Node) bool { return p.validators[node].lastCommit.Height+1 < p.openHeight }
	if !slices.ContainsFunc(p.listFollowers(), isLagging) {
		return 0
	}
	return p.computeDownloadDuration(p.openHeight)
}

// findExpiredTimeout returns the progress timeout of height, extended by extraDuration, if it expired within a steady interval
// after lastCommitTime. Otherwise it returns 0.
func (p *progressCheck) findExpiredTimeout(height int64, lastCommitTime, extraDuration units.Time) units.Time {
	minTimeout := p.config.computeMinProgressTimeout()
	for _, interval := range p.steadyIntervals {
		if interval.end-max(interval.start, lastCommitTime) <= minTimeout {
			continue
		}
		waitStart := max(lastCommitTime, p.findCandidateReadyTime(height, interval.start))
		if waitStart >= p.endTime {
			break
		}
		timeout := p.computeProgressTimeout(height, lastCommitTime, waitStart) + extraDuration
		if interval.end-waitStart > timeout {
			return timeout
		}
	}
	return 0
}

// computeProgressTimeout returns how long after waitStart a validator that last committed at lastCommitTime must commit height.
func (p *progressCheck) computeProgressTimeout(height int64, lastCommitTime, waitStart units.Time) units.Time {
	timeout := p.timing.computeViewsDuration(p.findLastViewChange(height, waitStart).View)

	// Attacks and broken links can withhold the quorum for a view change. No later view then starts, so none needs to be waited for.
	if height == p.openHeight && !p.quorum.hasHonestQuorum() {
		lastRequest := p.findLastViewChange(height, p.endTime)
		timeout = min(timeout, max(lastRequest.At-waitStart, 0)+p.timing.computeSingleViewDuration(lastRequest.View))
	}

	// What a fault dropped before waitStart is sent again with the next retransmission, and a response may need another.
	timeout += 2 * p.config.computeResendInterval(waitStart-lastCommitTime)

	if p.config.HasMining {
		// Every uncommitted block may be queued on each hop, once as gossip and once in a response.
		queuedBlockCount := 2 * p.getOrCollectSupply(height).countMinedBefore(waitStart+units.Microsecond)
		timeout += multiplyTime(p.component.hopCount, p.computeHopDuration(queuedBlockCount)) + p.timing.clockSkew
	}
	timeout = max(timeout, multiplyTime(stallFactor, p.longestHeightDuration))
	return (timeout/units.Millisecond + 1) * units.Millisecond
}

// computeHopDuration returns how long queuedBlockCount mined blocks can take from one node's view to its neighbor's.
func (p *progressCheck) computeHopDuration(queuedBlockCount int) units.Time {
	network := &p.config.Network
	durationPerBlock := network.BlockTransmissionTime + network.ValidationTime
	// An announcer can fail to respond: a frame is lost, or it crashes or withholds the block.
	if p.timing.maxLossCount > 0 || len(p.config.Faults) > 0 || len(p.config.Attacks) > 0 {
		durationPerBlock += network.DownloadTimeout
	}
	return multiplyTime(1+network.ExtraMessagesPerHop, p.timing.linkDelay) + multiplyTime(queuedBlockCount, durationPerBlock)
}

// findLastViewChange returns the first request for the highest view that an honest validator requested by maxTime, at height or
// above. It returns the zero value if there is none.
func (p *progressCheck) findLastViewChange(height int64, maxTime units.Time) trace.ViewChange {
	for _, request := range slices.Backward(p.latestViewChanges) {
		if request.Height >= height && request.At <= maxTime {
			return *request
		}
	}
	return trace.ViewChange{}
}

// findCandidateReadyTime returns the time, from startTime on, at which a block that the committee has to commit at height was on
// its way, or units.Never. A block mined before startTime may not have reached the committee until a later block extended it.
func (p *progressCheck) findCandidateReadyTime(height int64, startTime units.Time) units.Time {
	if !p.config.HasMining {
		return startTime
	}
	supply := p.getOrCollectSupply(height)

	// Gossip is not retransmitted, so a node discovers a lost block through a later one.
	lostBlockCount := p.timing.maxLossCount * int64(p.component.hopCount)
	spareCount := lostBlockCount + max(supply.forkHeight-supply.confirmedHeight, 0) + forkResolutionBlocks
	if p.quorum.needsForwardNodes() {
		spareCount += forwardBranchLeadBlocks
	}
	return supply.findMiningTime(supply.confirmedHeight+min(spareCount, maxSpareBlocks), startTime, &p.component)
}

// findConfirmationTime returns the time from which the open height had a candidate with spareCount blocks beyond its confirmations,
// or units.Never. Unless component is nil, one of its nodes must have mined the last of those blocks.
func (p *progressCheck) findConfirmationTime(spareCount int64, component *gossipComponent) units.Time {
	if !p.config.HasMining {
		return p.openTime
	}
	supply := p.getOrCollectSupply(p.openHeight)
	return max(p.openTime, supply.findMiningTime(supply.confirmedHeight+spareCount, 0, component))
}

func (p *progressCheck) getOrCollectSupply(height int64) *blockSupply {
	if p.supplyByHeight[height] == nil {
		p.supplyByHeight[height] = new(p.collectBlockSupply(height))
	}
	return p.supplyByHeight[height]
}

func (p *progressCheck) findUnknownReason() string {
	if !p.quorum.hasQuorum() {
		return p.describeCommitteeWait() + ", but " + p.describeUnexpiredTimeout()
	}

	// Without a quorum of honest validators, no view change is guaranteed to end a wait.
	usualWait := p.config.BlockPeriod + p.config.Timeout
	if p.quorum.hasHonestQuorum() {
		usualWait = p.config.computeMinProgressTimeout()
	}
	usualWait = max(usualWait, multiplyTime(usualWaitFactor, p.longestHeightDuration))
	if p.endTime-p.findConfirmationTime(forkResolutionBlocks, &p.component) > usualWait {
		return p.describeCommitteeWait() + ", but " + p.describeUnexpiredTimeout()
	}

	getLastHeight := func(node units.Node) int64 { return p.validators[node].lastCommit.Height }
	if missingHeight := p.describeMissingHeight(getLastHeight); missingHeight != "" {
		return missingHeight + ", but " + p.describeUnexpiredTimeout()
	}
	return ""
}

// describeUnexpiredTimeout returns a clause that explains why the progress timeout had not expired at the end of the run.
func (p *progressCheck) describeUnexpiredTimeout() string {
	if p.findConfirmationTime(0, &p.component) == units.Never {
		return "no further mined block was certain to reach the committee"
	}
	for i, effectEndTime := range p.config.computeEffectEndTimes() {
		fault := &p.config.Faults[i]
		if fault.Until >= p.endTime || effectEndTime < p.endTime {
			continue
		}
		effect := "frames that it delayed may block their links"
		if fault.Skew > 0 {
			effect = "blocks that it dated in the future may be pending"
		}
		return fmt.Sprintf("the %s fault ended at %s, and %s until %s", fault.Kind, fault.Until, effect, effectEndTime)
	}

	timeout := p.config.computeMinProgressTimeout()
	if p.quorum.hasQuorum() {
		waitStart := max(p.openTime, p.findCandidateReadyTime(p.openHeight, p.config.findLastChangeTime(p.endTime)))
		if waitStart == units.Never {
			return "no branch led by enough blocks for the progress timeout to start"
		}
		timeout = p.computeProgressTimeout(p.openHeight, p.openTime, waitStart)
	}
	return fmt.Sprintf("the run ended before the progress timeout of %s expired", timeout)
}
