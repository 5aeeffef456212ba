package dbft

import (
	neodbft "github.com/nspcc-dev/dbft"

	"github.com/wavetank/wavetank/protocol"
)

const (
	kindBlockRequest = "block_request"
	kindBlocks       = "blocks"
	// maxBatchBlocks limits the blocks in one message, as Neo does.
	maxBatchBlocks = 500
	// maxBatchBytes is the size of transactions after which no further block is added to a message.
	maxBatchBytes = 2_000_000
)

// signedBlock is a final block. Its height and parent follow from its position.
type signedBlock struct {
	prepareRequest
	// signatures has an element for each validator, which is empty if that validator's commit is missing.
	signatures [][]byte
}

// blockRequest asks for the blocks from firstHeight on.
type blockRequest struct{ firstHeight uint32 }

func (*blockRequest) Kind() string { return kindBlockRequest }

// blockBatch is the response to a blockRequest.
type blockBatch struct {
	firstHeight uint32
	blocks      []signedBlock
}

func (*blockBatch) Kind() string { return kindBlocks }

// ledger is the chain of one node.
type ledger struct {
	env        *protocol.Env
	validators []neodbft.PublicKey
	blocks     []signedBlock
	tipHash    hash
	// included is the union of the blocks' transactions.
	included protocol.Batch
}

func (l *ledger) getHeight() uint32 { return uint32(len(l.blocks)) }

func (l *ledger) newNextBlock(content prepareRequest) *block {
	return newBlock(l.env, l.getHeight()+1, l.tipHash, content)
}

// appendBlock commits signed at the next height, unless fewer than a quorum of its signatures are valid. That check is also needed
// for the library's own blocks: it does not verify a commit that arrives before the prepare request.
func (l *ledger) appendBlock(signed signedBlock) {
	next := l.newNextBlock(signed.prepareRequest)
	validCount := 0
	for i, signature := range signed.signatures {
		if len(signature) > 0 && next.Verify(l.validators[i], signature) == nil {
			validCount++
		}
	}
	if validCount < len(l.validators)-computeMaxFaulty(len(l.validators)) {
		l.env.RecordRejection()
		return
	}

	l.blocks = append(l.blocks, signed)
	l.tipHash = next.id
	l.included = l.included.Union(signed.batch)
	l.env.RecordCommit(int64(next.height), next.id.String())
}

// appendBatch appends those blocks of batch that extend the chain.
func (l *ledger) appendBatch(batch *blockBatch) {
	for i, signed := range batch.blocks {
		if batch.firstHeight+uint32(i) == l.getHeight()+1 {
			l.appendBlock(signed)
		}
	}
}

// readBatch returns the blocks from firstHeight on, which may be none.
func (l *ledger) readBatch(firstHeight uint32) *blockBatch {
	blocks := l.blocks[min(firstHeight-1, l.getHeight()):]
	blockCount := 0
	for sizeBytes := 0; blockCount < min(len(blocks), maxBatchBlocks) && sizeBytes < maxBatchBytes; blockCount++ {
		sizeBytes += blocks[blockCount].batch.Size()
	}
	return &blockBatch{firstHeight: firstHeight, blocks: blocks[:blockCount]}
}
