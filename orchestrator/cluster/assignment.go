package cluster

import (
	"fmt"

	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// maxWorkerCount is the maximum number of workers in one run.
const maxWorkerCount = 1024

// CheckWorkerCount returns an error unless workerCount is valid for s. Each worker must host at least one node.
func CheckWorkerCount(workerCount int, s *scenario.Scenario) error {
	limit := min(s.Nodes, maxWorkerCount)
	if workerCount < 1 || workerCount > limit {
		return fmt.Errorf("--workers %d: a run of %d nodes requires 1 to %d workers", workerCount, s.Nodes, limit)
	}
	return nil
}

// formatWorkerName returns the name of a worker in messages and in the membership.
func formatWorkerName(workerIndex int) string { return fmt.Sprintf("worker-%d", workerIndex) }

// computeWorkerIndex returns the index of the worker that hosts node. Each worker has a contiguous range of nodes, which
// keeps the default committee, and therefore most frames, within a few workers.
func computeWorkerIndex(node units.Node, nodeCount, workerCount int) int {
	return int(node) * workerCount / nodeCount
}

// listWorkerNodes returns the nodes that the worker with workerIndex hosts.
func listWorkerNodes(workerIndex, nodeCount, workerCount int) units.Selection {
	var selection units.Selection
	for _, node := range units.ListFirstNodes(nodeCount) {
		if computeWorkerIndex(node, nodeCount, workerCount) == workerIndex {
			selection.Nodes = append(selection.Nodes, node)
		}
	}
	return selection
}

// CountWorkerLinks returns the number of ordered pairs of different workers whose nodes have a link.
func CountWorkerLinks(s *scenario.Scenario, workerCount int) int {
	isLinked := map[[2]int]bool{}
	for link := range s.Layout.LinkCount() {
		sender := computeWorkerIndex(s.Layout.Sender(link), s.Nodes, workerCount)
		receiver := computeWorkerIndex(s.Layout.Receiver(link), s.Nodes, workerCount)
		if sender != receiver {
			isLinked[[2]int{sender, receiver}] = true
		}
	}
	return len(isLinked)
}
