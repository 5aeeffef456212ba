package safety

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/units"
)

// This file has the part of the progress check that is the same for every protocol.

// The trace itself shows how long a height takes. These are multiples of the longest height under the same faults and attacks.
const (
	// usualWaitFactor is the multiple up to which a wait at the end of the run is usual.
	usualWaitFactor = 2
	// stallFactor is the multiple up to which a wait is never a stall.
	stallFactor = 10
)

// checkProgress is protocolRules.checkProgress for any run.
func (c *Checker) checkProgress(endTime units.Time) (outcome, unknownReason string) {
	if len(c.config.Validators) == 0 {
		return ProgressUnknown, reasonNoCommittee
	}
	if c.hasViolation(PropertyAgreement) {
		return ProgressUnknown, "the chain has forked"
	}
	if c.config.NetworkError != nil {
		return ProgressUnknown, c.config.NetworkError.Error()
	}
	return c.rules.checkProgress(endTime)
}

func (c *Checker) hasViolation(property string) bool {
	for key := range c.violationDetails {
		if key.property == property {
			return true
		}
	}
	return false
}

// stallFinder applies a protocol's progress timeout to a finalState.
type stallFinder interface {
	// findStall returns the height at which the committee or one of its honest validators is stalled, and a description of the stall.
	// The description is empty if the trace proves no stall.
	findStall() (height int64, description string)
	// findUnknownReason returns why a trace without a stall does not show that progress held, or "" if it does.
	findUnknownReason() string
}

// finalState describes the committee at the end of a complete trace.
type finalState struct {
	*Checker
	endTime units.Time
	// openHeight is the lowest height that no honest validator committed, and openTime is when it started.
	openHeight int64
	openTime   units.Time
	// longestHeightDuration is the maximum over the heights since the last change of the faults and attacks before openTime.
	longestHeightDuration units.Time
	quorum                *quorumState
	steadyIntervals       []timeInterval
}

func newFinalState(c *Checker, endTime units.Time) *finalState {
	p := &finalState{
		Checker:         c,
		endTime:         endTime,
		openHeight:      c.maxCommittedHeight + 1,
		steadyIntervals: c.config.listSteadyIntervals(endTime),
	}
	p.openTime = c.findHeightStartTime(p.openHeight)
	p.longestHeightDuration = c.computeLongestHeightDuration(c.config.findLastChangeTime(p.openTime))
	p.quorum = c.computeQuorumState(p.openHeight, endTime)
	p.quorum.applyLinkFaults(&c.config)
	return p
}

// decideOutcome returns the results of protocolRules.checkProgress.
func (p *finalState) decideOutcome(finder stallFinder) (outcome, unknownReason string) {
	if p.quorum.hasQuorum() && len(p.listConnectedHonestValidators()) == 0 {
		return ProgressUnknown, "no honest validator is connected to the quorum"
	}
	if height, stall := finder.findStall(); stall != "" {
		p.addViolation(PropertyProgress, height, "%s", stall)
		return ProgressViolated, ""
	}
	if reason := finder.findUnknownReason(); reason != "" {
		return ProgressUnknown, reason
	}
	return ProgressHeld, ""
}

func (p *finalState) listConnectedHonestValidators() []units.Node {
	var nodes []units.Node
	for _, node := range p.config.Validators {
		if p.isHonestValidator(node) && p.quorum.isConnected(node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// listFollowers returns the honest validators that must commit every height that the committee commits.
func (p *finalState) listFollowers() []units.Node {
	return slices.DeleteFunc(p.listConnectedHonestValidators(), func(node units.Node) bool { return !p.quorum.canFollowCommittee(node) })
}

func (p *finalState) describeWait(subject string, lastCommitTime units.Time) string {
	return fmt.Sprintf("%s committed nothing from %s to the end at %s", subject, lastCommitTime, p.endTime)
}

func (p *finalState) describeCommitteeStall(timeout units.Time) string {
	wait := p.describeWait("the committee", p.openTime)
	return fmt.Sprintf("%s, beyond the progress timeout of %s; %s", wait, timeout, p.quorum.describeQuorum())
}

func (p *finalState) describeValidatorStall(node units.Node, lastCommitTime, timeout units.Time) string {
	return fmt.Sprintf("%s, beyond the progress timeout of %s; it was connected to a quorum that reached height %d",
		p.describeWait(node.String(), lastCommitTime), timeout, p.maxCommittedHeight)
}

// describeCommitteeWait describes a wait of the committee that is neither usual nor a proven stall.
func (p *finalState) describeCommitteeWait() string {
	wait := p.describeWait("the committee", p.openTime)
	if !p.quorum.hasHonestQuorum() {
		wait += ", when " + p.quorum.describeQuorum()
	}
	return wait
}

// describeMissingHeight names the committee, or else a follower, if it has committed no height that began after the last change of
// the faults and attacks. An earlier height is no evidence of progress under them. Otherwise it returns "".
func (p *finalState) describeMissingHeight(getLastHeight func(units.Node) int64) string {
	changeTime := p.config.findLastChangeTime(p.endTime)
	predicate := " committed no height"
	if changeTime > 0 {
		predicate += fmt.Sprintf(" that began after the faults or attacks last changed at %s", changeTime)
	}

	isNewHeight := func(height int64) bool { return height > 0 && p.findHeightStartTime(height) >= changeTime }
	if !isNewHeight(p.maxCommittedHeight) {
		return "the committee" + predicate
	}
	for _, node := range p.listFollowers() {
		if !isNewHeight(getLastHeight(node)) && !p.quorum.isAffectedByFault(node) {
			return node.String() + predicate
		}
	}
	return ""
}

// findHeightStartTime returns the time at which an honest validator first committed the height below height, or 0 if none did.
func (c *Checker) findHeightStartTime(height int64) units.Time {
	if commit := c.findFirstHonestCommit(height - 1); commit != nil {
		return commit.At
	}
	return 0
}

// computeLongestHeightDuration returns the maximum duration of the committed heights that started at or after minStartTime.
// It excludes the time for which a height waited for its block to be mined and confirmed.
func (c *Checker) computeLongestHeightDuration(minStartTime units.Time) units.Time {
	var longestDuration units.Time
	commitTime := c.findHeightStartTime(c.maxCommittedHeight + 1)
	for height := c.maxCommittedHeight; height > 0 && commitTime > 0; height-- {
		startTime := c.findHeightStartTime(height)
		if startTime < minStartTime {
			break
		}
		confirmationTime := c.findBestChainMiningTime(height + c.config.Confirmations - 1)
		longestDuration = max(longestDuration, commitTime-max(startTime, confirmationTime))
		commitTime = startTime
	}
	return longestDuration
}

// findBestChainMiningTime returns the time at which the final best chain's block at height was mined, or 0 if there is no such block.
func (c *Checker) findBestChainMiningTime(height int64) units.Time {
	if height < 1 || height > int64(len(c.bestChainIDs)) {
		return 0
	}
	if block := c.minedBlocksByID[c.bestChainIDs[height-1]]; block != nil {
		return block.At
	}
	return 0
}
