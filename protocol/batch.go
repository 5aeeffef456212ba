package protocol

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Batch is an immutable set of the workload's transactions. The zero value is empty, and equal batches are ==.
//
// Its binary and text encodings contain ranges of indexes and not the transactions, so a message that carries a batch must implement
// [Sizer] and add [Batch.Size]. A union of batches is as compact as one batch, so a node can keep that of its whole chain.
type Batch struct {
	transactions units.IndexSet
	// transactionSize is the size of each transaction in bytes, or 0 if there is none.
	transactionSize uint32
}

// TakeBatch returns the oldest transactions that have reached this node and are not in included, up to workload.batch_size.
// included is the union of the batches that precede the new one: those that the node has committed and, if the protocol pipelines,
// those of the new value's uncommitted ancestors. Nothing is removed from a pool, so a proposal that fails needs no cleanup.
// Without a workload the result is empty.
func (e *Env) TakeBatch(included Batch) Batch {
	transactions := e.workload.SelectBatch(e.id, e.Now(), included.transactions)
	if transactions == "" {
		return Batch{}
	}
	return Batch{transactions: transactions, transactionSize: uint32(e.workload.TransactionSize())}
}

// RecordBatch records that value, which this node is about to propose for the first time, contains batch. A commit of value then
// commits those transactions. Without a workload it does nothing.
func (e *Env) RecordBatch(value string, batch Batch) {
	if e.workload != nil {
		e.host.Emit(trace.NewBlockBody(e.Now(), value, batch.transactions))
	}
}

// MaxBatchSize returns the modeled size of a full batch in bytes, or 0 without a workload. Timeouts must allow for it.
func (p RunParams) MaxBatchSize() int { return p.Workload.ComputeMaxBodySize() }

// Count returns the number of transactions.
func (b Batch) Count() int { return int(b.transactions.Count()) }

// Size returns the modeled size of the transactions on a link, in bytes.
func (b Batch) Size() int { return b.Count() * int(b.transactionSize) }

// Union returns the transactions of b and of other.
func (b Batch) Union(other Batch) Batch {
	return Batch{transactions: b.transactions.Union(other.transactions), transactionSize: max(b.transactionSize, other.transactionSize)}
}

// AppendBinary implements [encoding.BinaryAppender]. An empty batch appends nothing.
func (b Batch) AppendBinary(buffer []byte) ([]byte, error) {
	if b == (Batch{}) {
		return buffer, nil
	}
	buffer = binary.AppendUvarint(buffer, uint64(b.transactionSize))
	return append(buffer, b.transactions...), nil
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (b Batch) MarshalBinary() ([]byte, error) { return b.AppendBinary(nil) }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (b *Batch) UnmarshalBinary(data []byte) error {
	transactionSize, byteCount := binary.Uvarint(data)
	transactions, isValid := units.DecodeIndexSet(data[max(byteCount, 0):])
	if !isValid || transactionSize > math.MaxUint32 || (transactions == "") != (len(data) == 0) {
		return errors.New("the encoding of the batch is malformed")
	}
	*b = Batch{transactions: transactions, transactionSize: uint32(transactionSize)}
	return nil
}

// MarshalText implements [encoding.TextMarshaler]. The text is the size of a transaction and the indexes, such as "250:0-999,1003".
func (b Batch) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%d:%s", b.transactionSize, b.transactions), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (b *Batch) UnmarshalText(text []byte) error {
	sizeText, indexText, _ := strings.Cut(string(text), ":")
	transactionSize, sizeErr := strconv.ParseUint(sizeText, 10, 32)
	transactions, indexErr := units.ParseIndexSet(indexText)
	if err := errors.Join(sizeErr, indexErr); err != nil {
		return fmt.Errorf("the text of the batch is malformed: %w", err)
	}
	*b = Batch{transactions: transactions, transactionSize: uint32(transactionSize)}
	return nil
}
