package defenseagent

import (
	"math"

	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/trace"
)

// LedgerEntry identifies the recipient of one block's reward.
type LedgerEntry struct {
	Operator detect.OperatorID
	// IsKnownHonest is true if the block counts toward the estimate of the false positive rate.
	IsKnownHonest bool
}

// blockReward is the state of one block's reward.
type blockReward struct {
	LedgerEntry
	// forfeitHeight is the height of the chain when the penalty share was forfeited, or 0 if it is not forfeited.
	forfeitHeight int
}

// operatorFlag is an open flag. It freezes the penalty share of the operator's blocks from fromHeight on, unless that is forfeited.
type operatorFlag struct {
	operator     detect.OperatorID
	raisedHeight int
	// cooldownEndHeight is the lowest height of a round that can confirm or release the flag.
	cooldownEndHeight int
	fromHeight        int
	isConfirmed       bool
}

// ledger records the state of each block's reward, and the open flags.
//
// A shallow copy is a snapshot. It shares the arrays of rewards and flagIndexByOperator with the original,
// so revertLaterWrites must be called on it before it is used.
type ledger struct {
	vestingBlocks int
	penaltyShare  float64

	// rewards is indexed by height - 1.
	rewards        []blockReward
	forfeitedCount int

	// flags is in ascending order of operator. Each round replaces the slice and never modifies the previous one.
	flags []operatorFlag
	// flagIndexByOperator contains each flagged operator's index in flags. The elements of other operators are arbitrary.
	flagIndexByOperator []int32
}

// appendEntries adds the rewards of the next blocks of the chain.
func (l *ledger) appendEntries(entries []LedgerEntry) {
	for _, entry := range entries {
		l.rewards = append(l.rewards, blockReward{LedgerEntry: entry})
		for len(l.flagIndexByOperator) <= int(entry.Operator) {
			l.flagIndexByOperator = append(l.flagIndexByOperator, 0)
		}
	}
}

// computeFirstUnvestedHeight returns the lowest height whose reward has not vested.
func (l *ledger) computeFirstUnvestedHeight() int { return max(len(l.rewards)-l.vestingBlocks, 0) + 1 }

// updateFlagIndex updates l.flagIndexByOperator. It must be called after each change of l.flags.
func (l *ledger) updateFlagIndex() {
	for i, flag := range l.flags {
		l.flagIndexByOperator[flag.operator] = int32(i)
	}
}

// findFlag returns the open flag of operator, or nil.
func (l *ledger) findFlag(operator detect.OperatorID) *operatorFlag {
	i := int(l.flagIndexByOperator[operator])
	if i < len(l.flags) && l.flags[i].operator == operator {
		return &l.flags[i]
	}
	return nil
}

// findFreezingFlag returns the flag that freezes the penalty share of the block at height, or nil.
func (l *ledger) findFreezingFlag(height int) *operatorFlag {
	reward := &l.rewards[height-1]
	flag := l.findFlag(reward.Operator)
	if flag != nil && reward.forfeitHeight == 0 && height >= flag.fromHeight {
		return flag
	}
	return nil
}

// IsPenalized reports whether the penalty share of the block at height is frozen or forfeited.
// It returns false for a block that is not yet in the ledger.
func (l *ledger) IsPenalized(height int) bool {
	return l.IsForfeited(height) || (height <= len(l.rewards) && l.findFreezingFlag(height) != nil)
}

// IsForfeited reports whether the penalty share of the block at height is forfeited.
// It returns false for a block that is not yet in the ledger.
func (l *ledger) IsForfeited(height int) bool {
	return height <= len(l.rewards) && l.rewards[height-1].forfeitHeight != 0
}

// countFrozenBlocks returns the number of blocks that flag freezes.
func (l *ledger) countFrozenBlocks(flag operatorFlag) (blockCount int) {
	for _, reward := range l.rewards[flag.fromHeight-1:] {
		if reward.Operator == flag.operator && reward.forfeitHeight == 0 {
			blockCount++
		}
	}
	return blockCount
}

// forfeitFrozenBlocks forfeits the penalty share of each block that flag freezes, and returns the number of those blocks.
func (l *ledger) forfeitFrozenBlocks(flag operatorFlag) (blockCount int) {
	for i := flag.fromHeight - 1; i < len(l.rewards); i++ {
		reward := &l.rewards[i]
		if reward.Operator == flag.operator && reward.forfeitHeight == 0 {
			reward.forfeitHeight = len(l.rewards)
			blockCount++
		}
	}
	l.forfeitedCount += blockCount
	return blockCount
}

// Balance returns the ledger's totals, in block rewards.
func (l *ledger) Balance() trace.Balance {
	// A frozen share is held past the end of its vesting period, so the scan starts at the oldest block under a flag.
	firstUnvestedHeight := l.computeFirstUnvestedHeight()
	startHeight := firstUnvestedHeight
	for _, flag := range l.flags {
		startHeight = min(startHeight, flag.fromHeight)
	}

	var frozenCount, frozenVestedCount, forfeitedUnvestedCount int
	for height := startHeight; height <= len(l.rewards); height++ {
		isVested := height < firstUnvestedHeight
		switch {
		case l.IsForfeited(height) && !isVested:
			forfeitedUnvestedCount++
		case l.findFreezingFlag(height) != nil:
			frozenCount++
			if isVested {
				frozenVestedCount++
			}
		}
	}

	minedRewards := float64(len(l.rewards))
	vestedRewards := float64(firstUnvestedHeight - 1)
	forfeitedVestedCount := l.forfeitedCount - forfeitedUnvestedCount
	return trace.Balance{
		Mined:     minedRewards,
		Paid:      vestedRewards - l.sumPenaltyShares(forfeitedVestedCount+frozenVestedCount),
		Held:      minedRewards - vestedRewards + l.sumPenaltyShares(frozenVestedCount-forfeitedUnvestedCount),
		Frozen:    l.sumPenaltyShares(frozenCount),
		Forfeited: l.sumPenaltyShares(l.forfeitedCount),
	}
}

// sumPenaltyShares returns the total penalty share of blockCount blocks, in block rewards.
func (l *ledger) sumPenaltyShares(blockCount int) float64 {
	return float64(l.penaltyShare * float64(blockCount))
}

// ComputePenalizedSharesAbove returns the fraction of the blocks above height that are penalized, among the known-honest miners' blocks
// (fpr) and among all blocks (overallShare). fpr is NaN if there are fewer than minKnownHonestBlocks known-honest blocks.
func (l *ledger) ComputePenalizedSharesAbove(height, minKnownHonestBlocks int) (fpr, overallShare float64) {
	var penalizedCount, knownHonestCount, falsePositiveCount int
	for i := height; i < len(l.rewards); i++ {
		isPenalized := l.IsPenalized(i + 1)
		if isPenalized {
			penalizedCount++
		}
		if l.rewards[i].IsKnownHonest {
			knownHonestCount++
			if isPenalized {
				falsePositiveCount++
			}
		}
	}

	overallShare = float64(penalizedCount) / float64(len(l.rewards)-height)
	if knownHonestCount < minKnownHonestBlocks {
		return math.NaN(), overallShare
	}
	return float64(falsePositiveCount) / float64(knownHonestCount), overallShare
}

// revertLaterWrites makes a shallow copy of a ledger usable, by reverting what later rounds wrote to the arrays that it shares.
func (l *ledger) revertLaterWrites(maxCooldownBlocks int) {
	l.updateFlagIndex()

	// A later round can have forfeited only a reward that was unvested when a flag was raised, at most one cooldown ago.
	height := len(l.rewards)
	for i := max(height-l.vestingBlocks-maxCooldownBlocks, 0); i < height; i++ {
		if l.rewards[i].forfeitHeight > height {
			l.rewards[i].forfeitHeight = 0
		}
	}
}
