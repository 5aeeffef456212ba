package scenario

import (
	"cmp"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/units"
	"github.com/wavetank/wavetank/workload"
)

const (
	// maxBodyBytes limits the size of a batch, so that a message may carry several.
	maxBodyBytes = 100_000_000
	// maxTransactionsInTransit limits the transactions that are submitted within workload.delay. Creating a block takes a draw for each.
	maxTransactionsInTransit = 1_000_000
	// maxTransactions keeps the index of a transaction, plus the fraction that sets its submission time, precise as a float64.
	maxTransactions = 1e13

	// bytesPerBody is for each block with a workload, and bytesPerBodyRange for each range of transactions in it.
	bytesPerBody      = 600
	bytesPerBodyRange = 50
)

// resolveWorkload fills in the defaults of the workload, and sets its capacity. It needs the layout.
func (s *Scenario) resolveWorkload(isKeySet func(string) bool) error {
	load := &s.Workload
	if !load.IsEnabled() {
		if *load != (workload.Config{}) && !isKeySet("workload.rate") {
			return config.Errorf("workload.rate", "is required with the other keys of workload")
		}
		*load = workload.Config{}
		return nil
	}

	load.TransactionSize = cmp.Or(load.TransactionSize, workload.DefaultTransactionSize)
	if load.Delay == 0 {
		load.Delay = min(s.estimateTransactionDelay(), units.Hour)
	}
	if inTransitCount := load.Rate * load.Delay.Seconds(); inTransitCount > maxTransactionsInTransit {
		return config.Errorf("workload.rate", "with a workload.delay of %s, %.0f transactions are in transit (maximum %d); reduce either",
			load.Delay, inTransitCount, maxTransactionsInTransit)
	}
	return s.resolveBlockCapacity()
}

// resolveBlockCapacity sets s.Workload.Capacity. It needs the size of a transaction.
func (s *Scenario) resolveBlockCapacity() error {
	load := &s.Workload
	if !s.HasMining() {
		load.BatchSize = cmp.Or(load.BatchSize, workload.DefaultBatchSize)
		load.Capacity = load.BatchSize
		if load.ComputeMaxBodySize() > maxBodyBytes {
			return config.Errorf("workload.batch_size", "%d transactions of %s exceed the limit of %s for a batch",
				load.BatchSize, load.TransactionSize, units.ByteSize(maxBodyBytes))
		}
		return nil
	}

	if load.BatchSize != 0 {
		return config.Errorf("workload.batch_size", "does not apply under consensus %s; mining.block_size limits a block", s.Consensus.Kind)
	}
	load.Capacity = int64((s.Mining.BlockSize - miner.HeaderSizeBytes) / load.TransactionSize)
	if load.Capacity == 0 {
		return config.Errorf("workload.tx_size", "%s does not fit in a mining.block_size of %s with its header of %d bytes",
			load.TransactionSize, s.Mining.BlockSize, miner.HeaderSizeBytes)
	}
	return nil
}

// estimateTransactionDelay returns the default of workload.delay: one link's delay or, with gossip, that of the mean path from n0.
func (s *Scenario) estimateTransactionDelay() units.Time {
	linkDelay := s.Layout.ComputeMeanDelay()
	if !s.HasGossip() || s.Nodes == 1 {
		return linkDelay
	}

	totalHopCount := 0
	for _, hopCount := range s.computeGossipHopCounts(0)[1:] {
		totalHopCount += max(hopCount, 1)
	}
	return units.Time(float64(linkDelay) * float64(totalHopCount) / float64(s.Nodes-1))
}

// ComputeBatchTransmissionTime returns how much longer a message may take with a full batch, if every member sends one to every other.
func (s *Scenario) ComputeBatchTransmissionTime() units.Time {
	params := s.buildRunParams()
	return params.ComputeSlowDelay(params.MaxBatchSize()) - params.ComputeSlowDelay(0)
}

// validateWorkloadUnderProtocol checks that the protocol orders transactions, and the limit on their number. It needs the period.
func (s *Scenario) validateWorkloadUnderProtocol() error {
	if s.Workload.IsEnabled() && !s.ProtocolSpec.TakesBatches {
		return config.Errorf("workload", "the protocol %s orders no transactions: its Spec does not set TakesBatches", s.Consensus.Kind)
	}
	if count := s.Workload.Rate * s.ExpectedDuration().Seconds(); count > maxTransactions {
		return config.Errorf("workload.rate", "gives %.3g transactions in the run (maximum %.0g); reduce it or the duration",
			count, maxTransactions)
	}
	return nil
}

// estimateBytesPerBody returns the memory that the transactions of one block take until the end of the run. Only those that are in
// transit when a block is created split its body into ranges.
func (s *Scenario) estimateBytesPerBody() float64 {
	load := &s.Workload
	if !load.IsEnabled() {
		return 0
	}
	inTransitCount := load.Rate * min(load.Delay, 3*s.Period).Seconds()
	rangeCount := min(inTransitCount/3, float64(load.Capacity))
	return bytesPerBody + float64(bytesPerBodyRange*rangeCount)
}
