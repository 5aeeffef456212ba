package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/engine"
)

const bytesPerGiB = 1 << 30

// MaxMemoryBytes limits the estimated peak memory of a run on the memory engine.
const MaxMemoryBytes = 16 * bytesPerGiB

// The peak resident bytes for each item of a run. They include the report's data and the garbage collector's headroom.
const (
	bytesPerNode = 2000
	bytesPerLink = 100
	// bytesPerFaultAndNode is for each pair of a fault and a node.
	bytesPerFaultAndNode = 64

	bytesPerFrameInFlight = 125
	// bytesPerMessageRow is added for each frame in flight under trace.messages. Other rows are stored before they accumulate.
	bytesPerMessageRow = 150

	bytesPerBlock        = 1500
	bytesPerBlockAndNode = 0.5
	// bytesPerBlockAndDefense is for each block and each defense agent.
	bytesPerBlockAndDefense = 700
	// bytesPerBaselineBlock is for the chain without attacks, against which a mining adversary's revenue is measured.
	bytesPerBaselineBlock  = 500
	bytesPerHashrateChange = 200

	bytesPerRound = 700
	// bytesPerOpenRound and bytesPerOpenVote apply until the end of the round's period or, if it fails, of its timeout.
	bytesPerOpenRound        = 1000
	bytesPerOpenVote         = 400
	bytesPerReplayTransition = 320
)

// resourceDemand is the estimated amount of a resource, in frames or bytes, that one aspect of a scenario needs.
type resourceDemand struct {
	amount float64
	// key is the scenario key at which an error is reported, if this is the largest demand.
	key string
	// cause is a noun phrase, and remedy is an imperative clause.
	cause, remedy string
}

// sumDemands returns the total amount of demands, which must not be empty, and the largest of them.
func sumDemands(demands []resourceDemand) (total float64, largest resourceDemand) {
	for _, demand := range demands {
		total += demand.amount
	}
	return total, slices.MaxFunc(demands, func(a, b resourceDemand) int { return cmp.Compare(a.amount, b.amount) })
}

// validateMemory checks the limits on the estimated frames in flight and on the estimated memory. It needs the resolved scenario.
func (s *Scenario) validateMemory() error {
	size := s.estimateRunSize()
	frameCount, largest := sumDemands(s.listFrameDemands(size))
	if frameCount > engine.MaxFramesInFlight {
		return config.Errorf(largest.key, "%s gives about %.0f frames in flight (maximum %d); %s",
			largest.cause, frameCount, engine.MaxFramesInFlight, largest.remedy)
	}

	totalBytes, largest := sumDemands(s.listMemoryDemands(size, frameCount))
	if totalBytes > MaxMemoryBytes {
		return config.Errorf(largest.key, "the run needs about %.1f GiB of memory (maximum %d GiB), mostly for %s; %s",
			totalBytes/bytesPerGiB, MaxMemoryBytes/bytesPerGiB, largest.cause, largest.remedy)
	}
	return nil
}

// listMemoryDemands returns the estimated bytes, by cause, of a run that has frameCount frames in flight.
func (s *Scenario) listMemoryDemands(size *runSize, frameCount float64) []resourceDemand {
	var demands []resourceDemand
	addDemand := func(count, bytesPerItem float64, items, key, remedy string) {
		cause := fmt.Sprintf("%.0f %s", count, items)
		demands = append(demands, resourceDemand{amount: count * bytesPerItem, key: key, cause: cause, remedy: remedy})
	}

	addDemand(float64(s.Nodes), float64(bytesPerNode+bytesPerFaultAndNode*len(s.Faults)), "nodes", "nodes", "reduce the nodes")
	addDemand(float64(s.Layout.LinkCount()), bytesPerLink, "links", "nodes", "reduce the nodes")
	addDemand(frameCount, bytesPerFrameInFlight, "frames in flight", "nodes", "reduce the nodes")
	if s.Trace.Messages {
		addDemand(frameCount, bytesPerMessageRow, "message rows", "trace.messages", "disable it")
	}

	if s.HasMining() {
		addDemand(size.blockCount, s.estimateBytesPerBlock(), "blocks", "duration", s.describeBlockRemedy(size))
		churnChangeCount, waveChangeCount := s.estimateHashrateChangeCounts()
		addDemand(churnChangeCount, bytesPerHashrateChange, "changes of hashrate", "mining.churn", "make them rarer or shorten the run")
		addDemand(waveChangeCount, bytesPerHashrateChange, "changes of hashrate", "adversaries", "lengthen the waves or shorten the run")
	}

	if s.HasCommittee() {
		addDemand(size.roundCount, bytesPerRound, "rounds", "duration", "shorten the run")
		openRoundBytes := float64(bytesPerOpenRound + bytesPerOpenVote*len(s.Validators()))
		openRoundCount := min(float64(s.PBFT.Timeout)*size.peakRoundRate, size.roundCount)
		addDemand(openRoundCount, openRoundBytes, "rounds within one timeout", "pbft.timeout", "reduce it or shorten the run")
	}

	if s.HasOutsideProtocol() {
		addDemand(float64(s.ExpectedDuration()/s.Period), bytesPerRound, "heights", "duration", "shorten the run")
	}

	if s.Workload.IsEnabled() && !s.HasMining() {
		proposalCount := max(size.roundCount, float64(s.ExpectedDuration()/s.Period))
		addDemand(proposalCount, s.estimateBytesPerBody(), "batches", "duration", "shorten the run or reduce workload.delay")
	}

	if s.Trust.HasLearner() {
		verdictCount := size.roundCount * float64(len(s.Validators()))
		transitionCount := min(verdictCount, float64(s.Trust.Learning.ReplayCapacity))
		addDemand(transitionCount, bytesPerReplayTransition, "transitions", "trust.learning.replay", "reduce it")
	}
	return demands
}

// estimateBytesPerBlock returns the memory that each mined block takes until the end of the run.
func (s *Scenario) estimateBytesPerBlock() float64 {
	byteCount := bytesPerBlock
	if s.HasDefense() {
		byteCount += bytesPerBlockAndDefense
	}
	if s.Defense.EveryNode {
		byteCount += bytesPerBlockAndDefense * s.Nodes
	}
	for range s.FilterAdversaries[adversary.Miner]() {
		byteCount += bytesPerBaselineBlock
		break
	}
	return float64(byteCount) + s.estimateBytesPerBody() + float64(bytesPerBlockAndNode*float64(s.Nodes))
}

// describeBlockRemedy returns how to reduce the memory of the blocks.
func (s *Scenario) describeBlockRemedy(size *runSize) string {
	switch {
	case size.peakHashrate > 1:
		return fmt.Sprintf("shorten the run, or weaken the faults that multiply the hashrate by %.3g", size.peakHashrate)
	case s.Defense.EveryNode:
		return "shorten the run, or disable defense.every_node"
	default:
		return "shorten the run"
	}
}

// ComputeMaxStoredBlockCount returns the number of mined blocks that take [MaxMemoryBytes]. A run can mine far more blocks than
// its estimate if an attack lowers the difficulty.
func (s *Scenario) ComputeMaxStoredBlockCount() int64 {
	return int64(MaxMemoryBytes / s.estimateBytesPerBlock())
}
