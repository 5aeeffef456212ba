package deploy

import (
	"slices"

	"github.com/wavetank/wavetank/scenario"
)

// The coefficients of the memory estimates. They give limits of about twice the memory that such runs were measured to use.
const (
	// An orchestrator, or a shard of a sweep.
	baseMiB     = 384
	nodesPerMiB = 8
	linksPerMiB = 2000

	// A worker, which has a libp2p host for each of its nodes.
	workerBaseMiB     = 96
	workerMiBPerNode  = 3
	workerLinksPerMiB = 2

	// The chain, which every process stores.
	bytesPerBlock = 8 << 10
	// defenseBytesPerBlockPerNode applies if every node runs its own defense agent.
	defenseBytesPerBlockPerNode = 640
)

// estimateMemoryLimitMiB returns the memory limit for the orchestrator of s, or for a shard that runs s.
func estimateMemoryLimitMiB(s *scenario.Scenario) int {
	linkCount := int(s.Layout.LinkCount())
	return baseMiB + s.Nodes/nodesPerMiB + linkCount/linksPerMiB + estimateChainMemoryMiB(s, s.Nodes)
}

// estimateWorkerMemoryLimitMiB returns the memory limit for each of workerCount workers that share the nodes of s.
func estimateWorkerMemoryLimitMiB(s *scenario.Scenario, workerCount int) int {
	// Both counts are upper bounds for one worker.
	nodeCount := 1 + s.Nodes/workerCount
	linkCount := min(nodeCount*computeMaxDegree(s), int(s.Layout.LinkCount()))
	return workerBaseMiB + workerMiBPerNode*nodeCount + linkCount/workerLinksPerMiB + estimateChainMemoryMiB(s, nodeCount)
}

// computeMaxDegree returns the largest number of outgoing links of any node of s.
func computeMaxDegree(s *scenario.Scenario) int {
	degreeByNode := make([]int, s.Nodes)
	for link := range s.Layout.LinkCount() {
		degreeByNode[s.Layout.Sender(link)]++
	}
	return slices.Max(degreeByNode)
}

// estimateChainMemoryMiB returns the memory that a process with nodeCount nodes needs for the whole chain of s.
func estimateChainMemoryMiB(s *scenario.Scenario, nodeCount int) int {
	blockBytes := bytesPerBlock
	if s.Defense.EveryNode {
		blockBytes += defenseBytesPerBlockPerNode * nodeCount
	}
	blockCount := int(s.ExpectedDuration() / s.Period)
	return (blockCount * blockBytes) >> 20
}
