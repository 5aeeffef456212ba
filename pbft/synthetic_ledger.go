package pbft

import (
	"slices"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/units"
)

// checkpointInterval is the number of heights between the certificates that a SyntheticLedger retains. Each block's ID covers
// its parent, so one certificate proves all the blocks below it. The interval bounds the length of Decision.Path.
const checkpointInterval = 256

// SyntheticLedger is the ledger of a committee that creates its own blocks, as under consensus: pbft.
type SyntheticLedger struct {
	rules *Rules
	self  units.Node
	host  Host

	// blockByHeight contains the final blocks. Height 0 has a block with the zero ID.
	blockByHeight []*Block
	// committedTransactions contains the transactions of all final blocks.
	committedTransactions units.IndexSet
	latestCertificate     Certificate
	// checkpoints contains the first certificate received in each checkpointInterval after the first, in ascending order of height.
	checkpoints []Certificate
	// idByHeight contains the IDs of blockByHeight. Decisions share it, since thousands may be queued for a slow validator.
	idByHeight []chain.ID
}

// NewSyntheticLedger returns a ledger in which no height is final yet. rules and host belong to the validator self.
func NewSyntheticLedger(rules *Rules, self units.Node, host Host) *SyntheticLedger {
	return &SyntheticLedger{rules: rules, self: self, host: host, blockByHeight: []*Block{{}}, idByHeight: make([]chain.ID, 1)}
}

// Ready implements [Ledger]. A block is always available, though it may be empty.
func (*SyntheticLedger) Ready(Round) bool { return true }

// Candidate implements [Ledger]. Only the normal block of the current height has transactions. A conflicting block is empty, so
// that all the nodes of an adversary create the same one.
func (l *SyntheticLedger) Candidate(round Round, draft Draft) chain.ID {
	header := l.rules.NewSyntheticHeader(round, draft)
	header.Parent = l.blockByHeight[round.Height-1].id

	var transactions units.IndexSet
	if !draft.Rival && round.Height == int64(len(l.blockByHeight)) {
		transactions = l.rules.Workload.SelectBatch(l.self, l.host.Now(), l.committedTransactions)
		header.BodySizeBytes = int64(l.rules.Workload.ComputeSize(transactions))
	}
	block := NewBlock(header, transactions)
	l.rules.Blocks.AddBlock(block)
	return block.id
}

// Judge implements [Ledger].
func (l *SyntheticLedger) Judge(height int64, id chain.ID, _ units.Node) Judgement {
	block := l.rules.Blocks.FindBlock(id)
	switch {
	case block == nil || block.header.Height != height || block.header.Parent != l.blockByHeight[height-1].id:
		return Unfit
	case block.header.IsFlawed:
		return Invalid
	}
	return Valid
}

// Settle implements [Ledger]. It stores the bodies that decision carries, and finalizes nothing until it has all of them.
func (l *SyntheticLedger) Settle(nextHeight int64, decision *Decision, _ units.Node) []chain.ID {
	if !decision.extendsBlock(l.blockByHeight[nextHeight-1].id, nextHeight) {
		return nil
	}
	for height := nextHeight; height <= decision.Height; height++ {
		l.rules.Blocks.AddBlock(decision.getBlock(height))
	}
	if decision.findMissingBody(nextHeight, &l.rules.Blocks) != 0 {
		return nil
	}

	for height := nextHeight; height <= decision.Height; height++ {
		block := l.rules.Blocks.FindBlock(decision.getBlock(height).id)
		l.blockByHeight = append(l.blockByHeight, block)
		l.committedTransactions = l.committedTransactions.Union(block.transactions)
		l.idByHeight = append(l.idByHeight, block.id)
	}
	if decision.Height/checkpointInterval > l.latestCertificate.Height/checkpointInterval {
		l.checkpoints = append(l.checkpoints, decision.Certificate)
	}
	l.latestCertificate = decision.Certificate
	return slices.Clip(l.idByHeight[nextHeight:])
}

// Recall implements [Ledger]. It uses the lowest retained certificate at or above height.
func (l *SyntheticLedger) Recall(height int64) *Decision {
	certificate := l.latestCertificate
	for _, checkpoint := range slices.Backward(l.checkpoints) {
		if checkpoint.Height < height {
			break
		}
		certificate = checkpoint
	}

	decision := &Decision{
		Certificate: certificate,
		Blocks:      slices.Clip(l.blockByHeight[height : certificate.Height+1]),
		More:        certificate.Height < l.latestCertificate.Height,
	}
	if height < certificate.Height {
		decision.Path = slices.Clip(l.idByHeight[height:certificate.Height])
	}
	return decision
}
