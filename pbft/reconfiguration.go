package pbft

// This file implements changes to the committee during a run.
//
// The trust agent sends every node the same numbered reconfiguration commands. Receiving one changes nothing by itself.
// Instead, the header of each proposed block, which votes and certificates sign, states how many reconfigurations are in effect
// at the block's height, and whether the next one takes effect at the following height.
//
// A replica starts a height only after it has committed the previous one, so all validators that vote at a height agree on
// its committee. No honest validator signs a wrong header, so a certificate can be verified against the committee that
// its header specifies, even by a node that missed the heights at which the committee changed.

import (
	"math"
	"slices"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// MaxCommitteeChanges is the maximum number of reconfigurations in a run. It bounds the memory of a committeeLog.
const MaxCommitteeChanges = 32_767

// committeeLog lists the committee that results from each reconfiguration. The nodes of a process can share one log, because
// they receive the same commands at the same time, long before any certificate can depend on them.
type committeeLog struct {
	// committees[i] is the committee after i+1 reconfigurations.
	committees []*Committee
}

// committeeEpoch is a committee and the first height at which it is known to be in effect.
type committeeEpoch struct {
	firstHeight int64
	committee   *Committee
}

// findCommitteeAfterChanges returns the committee after changeCount reconfigurations, or nil if fewer have been issued.
func (r *Rules) findCommitteeAfterChanges(changeCount int) *Committee {
	if changeCount == 0 {
		return r.InitialCommittee
	}
	if changeCount < 0 || changeCount > len(r.committeeLog.committees) {
		return nil
	}
	return r.committeeLog.committees[changeCount-1]
}

// AppendReconfiguration records the trust agent's next command. It ignores a command that is out of sequence or that
// [Committee.Reconfigure] does not allow. Recorded commands survive a crash, and have no effect until a committed block applies them.
func (r *Rules) AppendReconfiguration(command *trace.ReconfigurationCommand) {
	if command.Number != r.receivedChangeCount+1 {
		return
	}
	latestCommittee := r.findCommitteeAfterChanges(r.receivedChangeCount)
	nextCommittee, isAllowed := latestCommittee.Reconfigure(command.Change, command.Subject)
	if !isAllowed {
		return
	}

	r.receivedChangeCount++
	if r.receivedChangeCount > len(r.committeeLog.committees) {
		r.committeeLog.committees = append(r.committeeLog.committees, nextCommittee)
	}
}

// ApplyReconfiguration records that changeCount reconfigurations are in effect from firstHeight on. It does nothing and
// returns false if at least that many are already applied, or if fewer have been issued.
func (r *Rules) ApplyReconfiguration(firstHeight int64, changeCount int) bool {
	if changeCount <= r.CommitteeAt(math.MaxInt64).ChangeCount {
		return false
	}
	committee := r.findCommitteeAfterChanges(changeCount)
	if committee == nil {
		return false
	}

	r.epochs = append(r.epochs, committeeEpoch{firstHeight: firstHeight, committee: committee})
	return true
}

// CommitteeAt returns the committee of height, according to the reconfigurations applied to this copy of the rules.
// All code that counts votes gets its committee from here.
func (r *Rules) CommitteeAt(height int64) *Committee {
	for _, epoch := range slices.Backward(r.epochs) {
		if epoch.firstHeight <= height {
			return epoch.committee
		}
	}
	return r.InitialCommittee
}

// reconfiguringLedger wraps a Ledger to write, validate and apply the committee changes in its blocks.
type reconfiguringLedger struct {
	Ledger
	host *TracingHost
}

// Candidate adds the committee's state to the wrapped ledger's candidate. The block applies the next reconfiguration if one has
// been received.
func (l reconfiguringLedger) Candidate(round Round, draft Draft) chain.ID {
	rules := l.host.rules
	id := l.Ledger.Candidate(round, draft)
	if rules.receivedChangeCount == 0 {
		return id
	}

	changeCount := rules.CommitteeAt(round.Height).ChangeCount
	block := rules.Blocks.FindBlock(id)
	header := block.header
	header.ChangeCount = int32(changeCount)
	header.AppliesNextChange = rules.receivedChangeCount > changeCount
	block = assembleBlock(header, block.transactions)
	rules.Blocks.AddBlock(block)
	return block.id
}

// Judge returns Unfit for an unknown block and for one that misstates the committee, and otherwise the wrapped ledger's result.
// Commands are never withdrawn, so a header that was correct when it was proposed remains correct.
func (l reconfiguringLedger) Judge(height int64, id chain.ID, proposer units.Node) Judgement {
	rules := l.host.rules
	changeCount := rules.CommitteeAt(height).ChangeCount
	block := rules.Blocks.FindBlock(id)
	if block == nil || int(block.header.ChangeCount) != changeCount {
		return Unfit
	}
	if block.header.AppliesNextChange && rules.receivedChangeCount <= changeCount {
		return Unfit
	}
	return l.Ledger.Judge(height, id, proposer)
}

// Settle finalizes the blocks in the wrapped ledger, and then applies the reconfigurations in the decided block's header.
func (l reconfiguringLedger) Settle(nextHeight int64, decision *Decision, sender units.Node) []chain.ID {
	finalizedBlocks := l.Ledger.Settle(nextHeight, decision, sender)
	if len(finalizedBlocks) == 0 {
		return nil
	}

	rules := l.host.rules
	header := &decision.Content.header
	changeCount := int(header.ChangeCount)
	hadMissedChanges := rules.ApplyReconfiguration(decision.Height, changeCount)
	if hadMissedChanges {
		rules.catchUpHeight = decision.Height
	}

	if header.AppliesNextChange {
		isApplied := rules.ApplyReconfiguration(decision.Height+1, changeCount+1)
		if isApplied {
			l.emitCommitteeChange(decision.Height + 1)
		}
	}
	return finalizedBlocks
}

// emitCommitteeChange records in the trace the committee that takes effect at height.
func (l reconfiguringLedger) emitCommitteeChange(height int64) {
	committee := l.host.rules.CommitteeAt(height)
	l.host.Emit(&trace.CommitteeChange{
		At:        l.host.Now(),
		Node:      l.host.self,
		Height:    height,
		Number:    committee.ChangeCount,
		Change:    committee.lastChange,
		Subject:   committee.lastChangeSubject,
		Members:   units.Selection{Nodes: committee.Members}.String(),
		Proposers: units.Selection{Nodes: committee.Proposers}.String(),
		Quorum:    committee.Quorum,
	})
}
