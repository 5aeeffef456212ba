package workload

import (
	"math"

	"github.com/wavetank/wavetank/internal/defect"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/units"
)

// Source generates the transactions of one run.
type Source struct {
	config                    Config
	submissionKey, arrivalKey keyed.Key
	// intervalMicroseconds is the mean time between two submissions.
	intervalMicroseconds float64
	// selected contains every transaction that SelectBatch has returned. It is maintained only under defect.LoseProposedTransactions.
	selected units.IndexSet
}

// NewSource returns the source of the run that has seed, or nil if config, which must be resolved, has no transactions.
func NewSource(config Config, seed int64) *Source {
	if !config.IsEnabled() {
		return nil
	}
	return &Source{
		config:               config,
		submissionKey:        keyed.New(seed, "workload submission"),
		arrivalKey:           keyed.New(seed, "workload arrival"),
		intervalMicroseconds: float64(units.Second) / config.Rate,
	}
}

// ComputeSubmissionTime returns when a client submits the transaction index: at a uniformly random time in the interval of that
// index, where the intervals are consecutive and 1/rate long. The result never decreases with index.
func (s *Source) ComputeSubmissionTime(index int64) units.Time {
	position := float64(index) + s.submissionKey.Float(uint64(index))
	return units.Time(min(position*s.intervalMicroseconds, float64(units.Never)))
}

// CountSubmitted returns the number of transactions that are submitted at or before time.
func (s *Source) CountSubmitted(time units.Time) int64 {
	if time < 0 {
		return 0
	}
	// The estimate is one less than the number of complete intervals, so that rounding cannot make it too high.
	count := max(int64(float64(time)/s.intervalMicroseconds)-1, 0)
	for s.ComputeSubmissionTime(count) <= time {
		count++
	}
	return count
}

// computeArrivalTime returns when the transaction index reaches the node whose subkey of s.arrivalKey is nodeKey.
func (s *Source) computeArrivalTime(index int64, nodeKey keyed.Key) units.Time {
	jitter := units.Time(nodeKey.Float(uint64(index)) * float64(s.config.Delay))
	return s.ComputeSubmissionTime(index) + s.config.MinDelay() + jitter
}

// CountInFlight returns how many of transactions have not reached node by now. A nil source returns 0.
func (s *Source) CountInFlight(node units.Node, now units.Time, transactions units.IndexSet) (count int64) {
	if s == nil {
		return 0
	}

	certainEnd := s.CountSubmitted(now - s.config.MaxDelay())
	nodeKey := s.arrivalKey.With(int64(node))
	for start, end := range transactions.Ranges {
		for index := max(start, certainEnd); index < end; index++ {
			if s.computeArrivalTime(index, nodeKey) > now {
				count++
			}
		}
	}
	return count
}

// SelectBatch returns the transactions of a block that node creates at now, on a chain that contains the transactions included.
// They are the oldest that have reached node and are not in included, up to the capacity of a block. A nil source returns none.
func (s *Source) SelectBatch(node units.Node, now units.Time, included units.IndexSet) units.IndexSet {
	if s == nil {
		return ""
	}

	switch s.config.Defect {
	case defect.LoseProposedTransactions:
		batch := s.selectOldestPending(node, now, included.Union(s.selected))
		s.selected = s.selected.Union(batch)
		return batch
	case defect.RepeatReorderedTransactions:
		return s.selectOldestPending(node, now, selectFirstRange(included))
	default:
		return s.selectOldestPending(node, now, included)
	}
}

func (s *Source) selectOldestPending(node units.Node, now units.Time, included units.IndexSet) units.IndexSet {
	// Only the transactions from certainEnd up to possibleEnd need a draw: all earlier ones have arrived, and no later one has.
	certainEnd := s.CountSubmitted(now - s.config.MaxDelay())
	possibleEnd := s.CountSubmitted(now - s.config.MinDelay())
	nodeKey := s.arrivalKey.With(int64(node))

	var batch units.IndexSetBuilder
	addArrived := func(start, end int64) {
		batch.AddRange(start, min(end, certainEnd, start+s.config.Capacity-batch.Count()))
		for index := max(start, certainEnd); index < min(end, possibleEnd) && batch.Count() < s.config.Capacity; index++ {
			if s.computeArrivalTime(index, nodeKey) <= now {
				batch.AddRange(index, index+1)
			}
		}
	}

	var gapStart int64
	for start, end := range included.Ranges {
		addArrived(gapStart, start)
		gapStart = end
	}
	addArrived(gapStart, math.MaxInt64)
	return batch.Build()
}

// selectFirstRange returns the lowest range of set.
func selectFirstRange(set units.IndexSet) units.IndexSet {
	var builder units.IndexSetBuilder
	for start, end := range set.Ranges {
		builder.AddRange(start, end)
		break
	}
	return builder.Build()
}

// TransactionSize returns the size of one transaction.
func (s *Source) TransactionSize() units.ByteSize { return s.config.TransactionSize }

// ComputeSize returns the size of transactions in bytes. A nil source returns 0.
func (s *Source) ComputeSize(transactions units.IndexSet) int {
	if s == nil {
		return 0
	}
	return int(transactions.Count()) * int(s.config.TransactionSize)
}
