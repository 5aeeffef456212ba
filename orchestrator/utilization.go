package orchestrator

import (
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// buildUtilizationMetrics returns the section utilization of a run of duration.
func buildUtilizationMetrics(busyTimesByNode []engine.BusyTimes, duration units.Time) analysis.UtilizationMetrics {
	var uplinkTimes, downlinkTimes, cpuTimes []units.Time
	for _, busyTimes := range busyTimesByNode {
		uplinkTimes = append(uplinkTimes, busyTimes.Uplink)
		downlinkTimes = append(downlinkTimes, busyTimes.Downlink)
		cpuTimes = append(cpuTimes, busyTimes.CPU)
	}
	return analysis.UtilizationMetrics{
		Uplink:   analysis.ComputeUtilization(uplinkTimes, duration),
		Downlink: analysis.ComputeUtilization(downlinkTimes, duration),
		CPU:      analysis.ComputeUtilization(cpuTimes, duration),
	}
}

// setProposerUtilization sets the proposer's fields of summary.Utilization for a run of s. countByProposer contains the number of
// transactions in each proposer's blocks that were confirmed in the measured duration.
func setProposerUtilization(summary *analysis.Summary, s *scenario.Scenario, countByProposer map[units.Node]int64, duration units.Time) {
	const bitsPerByte = 8
	if summary.Workload.Throughput == nil || !s.HasCommittee() || s.HasMining() {
		return
	}
	transactionBits := bitsPerByte * float64(s.Workload.TransactionSize)
	bitsPerSecond := *summary.Workload.Throughput * transactionBits

	// Each member sends the transactions that it proposes to all others.
	var uplinkShare float64
	memberCount := float64(len(s.Members()))
	for _, member := range s.Members() {
		if uplink, _ := s.Layout.GetNodeRates(member); uplink > 0 {
			sentBits := float64(countByProposer[member]) * transactionBits * (memberCount - 1)
			uplinkShare += sentBits / float64(uplink) / duration.Seconds()
		}
	}
	if uplinkShare > 0 {
		summary.Utilization.ProposerUplink = new(min(uplinkShare, 1))
	}
	if bandwidth := s.Network.Bandwidth; bandwidth > 0 {
		summary.Utilization.ProposerLinks = new(min(bitsPerSecond/float64(bandwidth), 1))
	}
}
