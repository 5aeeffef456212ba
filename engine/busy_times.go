package engine

import (
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

// BusyTimes contains how long each resource of one node was working.
type BusyTimes struct{ Uplink, Downlink, CPU units.Time }

// CollectBusyTimes returns the value of FrameCounts.BusyTimes at now.
func CollectBusyTimes(traffic *netem.Traffic, now units.Time, getDriver func(units.Node) *NodeDriver) []BusyTimes {
	busyTimes := make([]BusyTimes, traffic.NodeCount())
	for node := range busyTimes {
		busyTimes[node].CPU = getDriver(units.Node(node)).ComputeBusyTime(now)
	}
	for node, uplink := range traffic.Uplinks {
		busyTimes[node].Uplink = uplink.ComputeBusyTime(now)
	}
	for node, downlink := range traffic.Downlinks {
		busyTimes[node].Downlink = downlink.ComputeBusyTime(now)
	}
	return busyTimes
}

// addBusyTimes returns total with the busy times of another shard added to it. total is nil for the first.
func addBusyTimes(total, other []BusyTimes) []BusyTimes {
	if total == nil {
		return other
	}
	for node, times := range other {
		total[node].Uplink += times.Uplink
		total[node].Downlink += times.Downlink
		total[node].CPU += times.CPU
	}
	return total
}
