package scenario

import (
	"fmt"
	"math"
	"slices"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/units"
)

// defaultHybridCommitteeSize is the number of validators under hybrid. Under pbft, every node is a validator by default.
const defaultHybridCommitteeSize = 20

// Validators returns the initial committee, sorted. It is empty unless the consensus is pbft or hybrid.
func (s *Scenario) Validators() []units.Node { return s.PBFT.Validators.Nodes }

// FaultyValidators returns the members whose messages an adversary controls.
func (s *Scenario) FaultyValidators() units.Selection {
	var faulty []units.Node
	for _, choice := range s.Adversaries {
		if !adversary.IsMiner(choice.Value) {
			faulty = append(faulty, choice.Value.Common().Nodes.Nodes...)
		}
	}
	return units.SelectNodes(faulty...)
}

// selectValidators resolves pbft.validators. It needs the number of nodes.
func (s *Scenario) selectValidators() error {
	if !s.HasCommittee() {
		return nil
	}
	validators := &s.PBFT.Validators
	if validators.IsEmpty() {
		size := s.Nodes
		if s.HasMining() {
			size = min(size, defaultHybridCommitteeSize)
		}
		validators.Nodes = units.ListFirstNodes(size)
	}
	if err := s.resolveSelection(validators, "validators", units.ListFirstNodes(s.Nodes)); err != nil {
		return config.WrapKeyError("pbft.validators", err)
	}
	if size := len(validators.Nodes); size < pbft.MinValidators || size > pbft.MaxValidators {
		return config.Errorf("pbft.validators", "a committee has %d to %d validators, and this one would have %d",
			pbft.MinValidators, pbft.MaxValidators, size)
	}
	return nil
}

// resolveCommitteeTiming resolves and validates the timeout.
// It needs the layout and the adversaries' nodes.
func (s *Scenario) resolveCommitteeTiming() error {
	if !s.HasCommittee() {
		return nil
	}
	if len(s.FaultyValidators().Nodes) == len(s.Validators()) {
		return config.Errorf("adversaries",
			"control every validator; leave at least one honest, since decisions are taken from honest validators")
	}

	// blockDelay is the time between the first and the last validator receiving a mined block, or that of sending a full batch.
	var blockDelay, blockTime units.Time
	if s.HasMining() {
		blockTime = s.Mining.BlockTime
		blockSize := int(s.Mining.BlockSize)
		transferDelay := s.Layout.ComputeDelayQuantile(0.5, blockSize) + s.Layout.ComputeGossipQueueingDelay(blockSize)
		hopDelay := s.Mining.ComputeHopDelay(s.Layout.ComputeDelayQuantile(0.5, 0), transferDelay)
		blockDelay = units.Time(s.countCommitteeGossipHops()) * hopDelay
	} else if s.Workload.IsEnabled() {
		batchSize := s.buildRunParams().MaxBatchSize()
		s.PBFT.BatchTransferTime = s.Layout.ComputeDelayQuantile(0.99, batchSize) - s.Layout.ComputeDelayQuantile(0.99, 0)
		// The copies of a proposal share the proposer's uplink, but each has a downlink of its own.
		blockDelay = s.PBFT.BatchTransferTime + s.Layout.ComputeUplinkQueueingDelay(batchSize, len(s.Validators())-2)
	}
	s.PBFT.ResolveTiming(s.buildRunParams().ComputeSlowDelay(pbft.VerdictSizeBytes), blockDelay, blockTime)
	if err := s.validateTimeout(); err != nil {
		return config.WrapKeyError("pbft.timeout", err)
	}
	return nil
}

// validateTimeout rejects a timeout under which no view lasts long enough for a message to arrive.
func (s *Scenario) validateTimeout() error {
	rules := pbft.NewRules(s.PBFT, s.Seed)
	medianDelay := s.Layout.ComputeDelayQuantile(0.5, pbft.VerdictSizeBytes)
	if maxTimeout := rules.ComputeRoundTimeout(pbft.Round{View: math.MaxInt64}); maxTimeout < medianDelay {
		return fmt.Errorf("%s backs off to %s at most, and one message takes %s; increase it, or remove it to derive it from the latency",
			s.PBFT.Timeout, maxTimeout, medianDelay)
	}
	return nil
}

// countCommitteeGossipHops returns the number of gossip hops from the first validator to the farthest one.
func (s *Scenario) countCommitteeGossipHops() (maxHopCount int) {
	hopCounts := s.computeGossipHopCounts(s.Validators()[0])
	for _, validator := range s.Validators() {
		maxHopCount = max(maxHopCount, hopCounts[validator])
	}
	return maxHopCount
}

// computeGossipHopCounts returns the number of gossip hops from origin to each node, by breadth-first search.
func (s *Scenario) computeGossipHopCounts(origin units.Node) []int {
	const unvisited = -1
	hopCounts := slices.Repeat([]int{unvisited}, s.Nodes)
	hopCounts[origin] = 0
	for queue := []units.Node{origin}; len(queue) > 0; queue = queue[1:] {
		current := queue[0]
		for _, neighbor := range s.Layout.Neighbors(current) {
			if hopCounts[neighbor] == unvisited {
				hopCounts[neighbor] = hopCounts[current] + 1
				queue = append(queue, neighbor)
			}
		}
	}
	return hopCounts
}
