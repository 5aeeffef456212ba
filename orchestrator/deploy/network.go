package deploy

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/orchestrator/cluster"
	"github.com/wavetank/wavetank/scenario"
)

const (
	// maxWorkersInDefaultSubnet leaves room in a Swarm's default /24 for the orchestrator and for one address on each host.
	maxWorkersInDefaultSubnet = 200
	// largeSubnet has room for the maximum number of workers, each on its own host.
	largeSubnet = "10.213.0.0/20"

	// defaultNeighborTableSize is Linux's default for the ARP table, which all containers of a host share.
	defaultNeighborTableSize = 1024
	neighborTableSetting     = "net.ipv4.neigh.default.gc_thresh3"
	// membershipEntriesPerWorker is for the random members that a worker has recently probed or gossiped with.
	membershipEntriesPerWorker = 16
)

// Subnet returns the address range of the containers' network, or "" if Docker's default is large enough.
func (j Job) Subnet() string {
	if j.WorkerCount > maxWorkersInDefaultSubnet {
		return largeSubnet
	}
	return ""
}

// estimateNeighborEntryCount returns the number of ordered pairs of containers that exchange packets at about the same time.
func estimateNeighborEntryCount(s *scenario.Scenario, workerCount int) int {
	controlEntryCount := 2 * workerCount
	estimate := cluster.CountWorkerLinks(s, workerCount) + controlEntryCount + membershipEntriesPerWorker*workerCount
	allPairCount := (workerCount + 1) * workerCount
	return min(estimate, allPairCount)
}

// NeighborTableWarning returns what to do before running the job on a Linux host with default settings, or "" if nothing is needed.
func (j Job) NeighborTableWarning() string {
	return j.formatNeighborTableWarning(defaultNeighborTableSize)
}

// CheckNeighborTable is [Job.NeighborTableWarning] for this host's own setting, or for the default if the host does not expose one.
func (j Job) CheckNeighborTable() (warning string) {
	text, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(neighborTableSetting, ".", "/"))
	tableSize, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		tableSize = defaultNeighborTableSize
	}
	return j.formatNeighborTableWarning(tableSize)
}

func (j Job) formatNeighborTableWarning(tableSize int) string {
	if j.NeighborEntryCount <= tableSize {
		return ""
	}
	return fmt.Sprintf("%d workers on one host need about %d ARP entries, which exceeds the limit of %d; first run: sysctl -w %s=%d",
		j.WorkerCount, j.NeighborEntryCount, tableSize, neighborTableSetting, 2*j.NeighborEntryCount)
}
