package analysis

import (
	"fmt"
	"math"
	"sort"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
	"github.com/wavetank/wavetank/workload"
)

// maxUsualBacklogShare is the share of the submitted transactions above which a backlog gets a note, if it also exceeds one block.
const maxUsualBacklogShare = 0.05

// WorkloadMetrics describes the transactions of a run. Every field is nil if it has no workload.
//
// A transaction is confirmed by the first honest commit of its block or, in a run without commits, by the mining of a block of the
// final best chain. The throughput and the latencies cover those that were confirmed after the warmup.
type WorkloadMetrics struct {
	// OfferedRate is the scenario's workload.rate.
	OfferedRate *float64 `json:"offered_tps"`
	Throughput  *float64 `json:"throughput_tps"`
	// LatencyP50Seconds and LatencyP99Seconds are exact percentiles of the time from submission to confirmation.
	LatencyP50Seconds *float64 `json:"latency_p50_s"`
	LatencyP99Seconds *float64 `json:"latency_p99_s"`
	// SubmittedCount and ConfirmedCount cover the whole run, and Backlog is their difference.
	SubmittedCount *int64 `json:"submitted"`
	ConfirmedCount *int64 `json:"confirmed"`
	Backlog        *int64 `json:"backlog"`
}

// Confirmation is a block of the chain, and the time at which it confirmed its transactions.
type Confirmation struct {
	At    units.Time
	Block string
}

// WorkloadScorer computes [WorkloadMetrics] and the rows of the load table. Its cost depends on the number of ranges in the blocks'
// bodies, and not on the number of transactions.
type WorkloadScorer struct {
	config              workload.Config
	source              *workload.Source
	transactionsByBlock map[string]units.IndexSet
}

// NewWorkloadScorer returns a scorer for the run that has seed and the enabled workload config.
func NewWorkloadScorer(config workload.Config, seed int64) *WorkloadScorer {
	return &WorkloadScorer{config: config, source: workload.NewSource(config, seed), transactionsByBlock: map[string]units.IndexSet{}}
}

// Observe records the next row, which may be of any table.
func (w *WorkloadScorer) Observe(row trace.Row) {
	if body, ok := row.(*trace.BlockBody); ok {
		w.transactionsByBlock[body.Block], _ = units.ParseIndexSet(body.Transactions) // the safety checker reports a malformed one
	}
}

// CountTransactions returns the number of transactions in block.
func (w *WorkloadScorer) CountTransactions(block string) int64 {
	return w.transactionsByBlock[block].Count()
}

// EmitLoadRows emits a row for each block of chain, which starts at height 1.
func (w *WorkloadScorer) EmitLoadRows(chain []Confirmation, emitRow func(trace.Row)) {
	var confirmedCount int64
	for i, confirmation := range chain {
		transactions := w.transactionsByBlock[confirmation.Block]
		count := transactions.Count()
		confirmedCount += count

		backlog := w.source.CountSubmitted(confirmation.At) - confirmedCount
		row := &trace.Load{At: confirmation.At, Height: int64(i + 1), Block: confirmation.Block, Count: count, Backlog: backlog}
		if count > 0 {
			computeLatency := func(rank int64) *units.Time {
				return new(confirmation.At - w.source.ComputeSubmissionTime(transactions.FindElement(rank)))
			}
			row.MinLatency, row.MedianLatency, row.MaxLatency = computeLatency(count-1), computeLatency(count/2), computeLatency(0)
		}
		emitRow(row)
	}
}

// confirmedBatch is the transactions of one block, and the time at which they were confirmed.
type confirmedBatch struct {
	time         units.Time
	transactions units.IndexSet
}

// Score sets summary.Workload for a run that confirmed chain and stopped at endTime. The summary's warmup must be set.
func (w *WorkloadScorer) Score(summary *Summary, chain []Confirmation, endTime units.Time) {
	startTime := summary.MeasurementStart()
	var batches []confirmedBatch
	var confirmedCount, measuredCount int64
	var maxLatency units.Time
	for _, confirmation := range chain {
		transactions := w.transactionsByBlock[confirmation.Block]
		confirmedCount += transactions.Count()
		if confirmation.At > startTime && transactions.Count() > 0 {
			batches = append(batches, confirmedBatch{time: confirmation.At, transactions: transactions})
			measuredCount += transactions.Count()
			maxLatency = max(maxLatency, confirmation.At-w.source.ComputeSubmissionTime(transactions.FindElement(0)))
		}
	}

	submittedCount := w.source.CountSubmitted(endTime)
	backlog := submittedCount - confirmedCount
	summary.Workload = WorkloadMetrics{
		OfferedRate:    new(w.config.Rate),
		Throughput:     ComputeRatio(float64(measuredCount), (endTime - startTime).Seconds()),
		SubmittedCount: &submittedCount,
		ConfirmedCount: &confirmedCount,
		Backlog:        &backlog,
	}
	if measuredCount > 0 {
		computePercentile := func(fraction float64) *float64 {
			rank := int64(math.Ceil(fraction * float64(measuredCount)))
			return new(w.findLatency(batches, rank, maxLatency).Seconds())
		}
		summary.Workload.LatencyP50Seconds, summary.Workload.LatencyP99Seconds = computePercentile(0.5), computePercentile(0.99)
	}

	if backlog > w.config.Capacity && float64(backlog) > maxUsualBacklogShare*float64(submittedCount) {
		note := fmt.Sprintf("%d of %d transactions were still pending at the end, and the latencies omit them; "+
			"if workload.rate is above the saturation point, the latencies grow with the duration", backlog, submittedCount)
		summary.Notes = append(summary.Notes, note)
	}
}

// findLatency returns the lowest latency that at least rank transactions of batches do not exceed. None exceeds maxLatency.
func (w *WorkloadScorer) findLatency(batches []confirmedBatch, rank int64, maxLatency units.Time) units.Time {
	return units.Time(sort.Search(int(maxLatency), func(latency int) bool {
		var count int64
		for _, batch := range batches {
			slowerEnd := w.source.CountSubmitted(batch.time - units.Time(latency) - 1)
			count += batch.transactions.Count() - batch.transactions.CountBelow(slowerEnd)
		}
		return count >= rank
	}))
}
