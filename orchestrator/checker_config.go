package orchestrator

import (
	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// newCheckerConfig returns the configuration of the safety checker for a run of s.
func newCheckerConfig(s *scenario.Scenario) safety.CheckerConfig {
	config := safety.CheckerConfig{
		Validators:          s.Validators(),
		Faulty:              s.FaultyValidators(),
		HasMining:           s.HasMining(),
		BlockTime:           s.Mining.BlockTime,
		FutureLimit:         s.Mining.ComputeFutureLimit(),
		Confirmations:       s.PBFT.Confirmations,
		Timeout:             s.PBFT.Timeout,
		BlockPeriod:         s.PBFT.BlockPeriod,
		Workload:            safety.Workload{Rate: s.Workload.Rate, MaxDelay: s.Workload.MaxDelay(), Capacity: s.Workload.Capacity},
		MaxResendInterval:   s.PBFT.MaxResendInterval,
		ErrorRate:           float64(s.PBFT.ErrorRate),
		InvalidProposalRate: float64(s.PBFT.InvalidProposals),
	}
	if s.HasOutsideProtocol() {
		config.SetProtocol(&s.ProtocolSpec, s.Members())
	}
	if len(config.Validators) == 0 {
		return config
	}
	config.Network = describeNetwork(s)
	config.NetworkError = s.StoredNetworkError

	for _, fault := range s.Faults {
		// A change of hashrate delays no message and no block.
		effect := fault.Value.Effect()
		if effect == (netem.Effect{Surge: effect.Surge}) {
			continue
		}
		scope := fault.Value.Where()
		filter := netem.NewFrameFilter(fault.Value)
		config.Faults = append(config.Faults,
			safety.Fault{Effect: effect, FrameFilter: *filter, Kind: fault.Kind, From: scope.At, Until: scope.EndTime()})
	}
	for _, attacker := range s.FilterAdversaries[adversary.Config]() {
		base := attacker.Common()
		_, isMining := attacker.(adversary.Miner)
		config.Attacks = append(config.Attacks,
			safety.Attack{Nodes: base.Nodes, IsMining: isMining, Intervals: base.ListIntervals()})
	}
	return config
}

// describeNetwork returns the properties of the links of s from which the checker computes its progress timeout.
func describeNetwork(s *scenario.Scenario) safety.Network {
	computeSlowDelay := func(sizeBytes int) units.Time {
		return s.Layout.ComputeDelayQuantile(1-safety.NegligibleProbability, sizeBytes)
	}
	// The largest message is a retransmission, which has less than two verdicts' worth of signatures for each validator.
	maxMessageSizeBytes := 2 * (len(s.Validators()) + 1) * pbft.VerdictSizeBytes

	network := safety.Network{
		SlowDelay:               computeSlowDelay(0),
		FastDelay:               s.Layout.ComputeFastestMedianDelay(),
		MessageTransmissionTime: computeSlowDelay(maxMessageSizeBytes) - computeSlowDelay(0),
		LossRate:                float64(s.Network.Loss),
	}
	// The message also waits for those to the other validators, and its receiver must process one with two signatures from each.
	validatorCount := len(s.Validators())
	network.MessageTransmissionTime += s.Layout.ComputeQueueingDelay(pbft.VerdictSizeBytes, 2*validatorCount)
	network.MessageTransmissionTime += 2 * s.CPU.Value.GetCosts().ComputePhaseTime(validatorCount)
	if !s.HasMining() && s.Workload.IsEnabled() {
		network.MessageTransmissionTime += s.ComputeBatchTransmissionTime()
	}
	if s.HasMining() {
		network.BlockTransmissionTime = computeSlowDelay(int(s.Mining.BlockSize)) - computeSlowDelay(0)
		network.BlockTransmissionTime += s.Layout.ComputeGossipQueueingDelay(int(s.Mining.BlockSize))
		network.ExtraMessagesPerHop = s.Mining.CountMessagesPerHop() - 1
		network.ValidationTime = s.Mining.ValidationTime
		network.DownloadTimeout = node.ComputeDownloadTimeout(&s.Mining, s.Layout)
		for _, id := range units.ListFirstNodes(s.Nodes) {
			network.Neighbors = append(network.Neighbors, s.Layout.Neighbors(id))
		}
	}
	return network
}
