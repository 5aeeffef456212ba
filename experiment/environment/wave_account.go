package environment

import (
	"slices"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// attackerAccount tracks what a wave attacker knows of its own revenue and costs: which blocks of its best chain it found,
// which of those the defense's public ledger penalizes, and the hashes that it has spent.
type attackerAccount struct {
	episode         *episode
	nodes           units.Selection
	attackIntervals units.Intervals
	// isFoundBlock is the set of the blocks that the nodes found during the attack.
	isFoundBlock map[*chain.Block]bool
	// rowByBlockID is empty without a defense.
	rowByBlockID map[string]*trace.Block

	// entries is the best chain at the latest decision, indexed by height - 1. The counts are sums over it.
	entries                  []accountEntry
	ownCount, penalizedCount int

	// hashrate is the sum of hashrateByNode since lastChangeTime, and priorHashes is the total that was spent before that time.
	hashrateByNode        map[units.Node]float64
	hashrate, priorHashes float64
	lastChangeTime        units.Time
}

// accountEntry is one block of the attacker's best chain. isPenalized implies isOwn.
type accountEntry struct {
	block              *chain.Block
	isOwn, isPenalized bool
}

func newAttackerAccount(e *episode, attack *adversary.Base) *attackerAccount {
	return &attackerAccount{
		episode:         e,
		nodes:           attack.Nodes,
		attackIntervals: attack.ListIntervals(),
		isFoundBlock:    map[*chain.Block]bool{},
		rowByBlockID:    map[string]*trace.Block{},
		hashrateByNode:  map[units.Node]float64{},
	}
}

// observeRow implements roleHooks.observeRow. Of the labels, it reads only the hashrate of the attacker's own nodes.
func (a *attackerAccount) observeRow(row trace.Row) {
	switch row := row.(type) {
	case *trace.Block:
		if a.episode.scenario.HasDefense() {
			a.rowByBlockID[row.ID] = row
		}
	case *trace.Label:
		if row.Kind == trace.LabelHashrate && a.nodes.Contains(row.Node) {
			a.priorHashes = a.computeHashes(row.At)
			a.lastChangeTime = row.At
			a.hashrate += row.Value - a.hashrateByNode[row.Node]
			a.hashrateByNode[row.Node] = row.Value
		}
	}
}

// computeHashes returns the hashes that were spent in the attack before now, in seconds of the whole network's hashrate.
func (a *attackerAccount) computeHashes(now units.Time) float64 {
	attackDuration := a.attackIntervals.Clamp(a.lastChangeTime, now).SumDurations()
	return a.priorHashes + float64(a.hashrate*attackDuration.Seconds())
}

// computeNetReward returns the attacker's block rewards after penalties.
func (a *attackerAccount) computeNetReward() float64 {
	return float64(a.ownCount) - float64(float64(a.episode.scenario.Defense.Penalty)*float64(a.penalizedCount))
}

// syncChain sets the best chain to the one that ends at tip, and updates the penalties that can have changed since the last call.
func (a *attackerAccount) syncChain(tip *chain.Block) {
	var newEntries []accountEntry
	forkBlock := tip
	for ; forkBlock.Height > 0 && !a.containsBlock(forkBlock); forkBlock = forkBlock.Prev {
		newEntries = append(newEntries, accountEntry{block: forkBlock, isOwn: a.isFoundBlock[forkBlock]})
	}
	slices.Reverse(newEntries)

	// A flag can freeze only an unvested reward, and is confirmed or released within a window.
	defense := &a.episode.scenario.Defense
	mutableBlockCount := int(defense.Vesting.Blocks) + defense.WindowBlocks + defense.Confirmations
	startIndex := max(int(forkBlock.Height)-mutableBlockCount, 0)

	oldOwnCount, oldPenalizedCount := countOwnBlocks(a.entries[startIndex:])
	a.entries = append(a.entries[:forkBlock.Height], newEntries...)
	for i := startIndex; i < len(a.entries); i++ {
		entry := &a.entries[i]
		entry.isPenalized = entry.isOwn && a.isPenalized(entry.block)
	}
	newOwnCount, newPenalizedCount := countOwnBlocks(a.entries[startIndex:])
	a.ownCount += newOwnCount - oldOwnCount
	a.penalizedCount += newPenalizedCount - oldPenalizedCount
}

func (a *attackerAccount) containsBlock(block *chain.Block) bool {
	return block.Height <= int64(len(a.entries)) && a.entries[block.Height-1].block == block
}

func (a *attackerAccount) isPenalized(block *chain.Block) bool {
	row := a.rowByBlockID[block.Name]
	return row != nil && a.episode.execution.IsPenalized(row)
}

// countOwnBlocks returns the number of the attacker's blocks in entries, and how many of them are penalized.
func countOwnBlocks(entries []accountEntry) (ownCount, penalizedCount int) {
	for _, entry := range entries {
		if entry.isOwn {
			ownCount++
		}
		if entry.isPenalized {
			penalizedCount++
		}
	}
	return ownCount, penalizedCount
}
