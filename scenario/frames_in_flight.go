package scenario

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/units"
)

const (
	// votesPerRound is the number of frames that a round puts on each link of the committee: a verdict and a commit.
	votesPerRound = 2
	// backoffRestartsPerDelay is how often a stalled replica is taken to restart its backoff within one link delay.
	backoffRestartsPerDelay = 2
)

// listFrameDemands returns the estimated peak numbers of frames in flight, by cause.
func (s *Scenario) listFrameDemands(size *runSize) []resourceDemand {
	var demands []resourceDemand
	if s.HasMining() {
		demands = append(demands, s.estimateGossipFrames(size))
	}
	if s.HasCommittee() {
		demands = append(demands, s.estimateCommitteeFrames(size)...)
	}
	if s.HasOutsideProtocol() {
		// Its message pattern is unknown, so this assumes one frame on each link. The engine enforces the limit during the run.
		linkCount := s.Layout.LinkCount()
		cause := fmt.Sprintf("a network of %d links", linkCount)
		demands = append(demands, resourceDemand{amount: float64(linkCount), key: "nodes", cause: cause, remedy: "reduce the nodes"})
	}
	return demands
}

// estimateGossipFrames returns the frames of the blocks in flight. Each block puts one frame on every gossip link, and needs
// state for every node until it has reached all of them.
func (s *Scenario) estimateGossipFrames(size *runSize) resourceDemand {
	linkDelay := s.computeMedianLinkDelay()
	peakDelay := linkDelay
	transmissionTime := s.Layout.ComputeDelayQuantile(0.5, int(s.Mining.BlockSize)) - linkDelay
	backlog := s.estimateBlockBacklog(size, transmissionTime)
	countBlocksInFlight := func(delay float64) float64 {
		return min(float64(size.peakBlockRate*(delay+float64(transmissionTime)))+backlog, size.blockCount)
	}

	var frameCount float64
	for sender := range units.Node(s.Nodes) {
		for _, receiver := range s.Layout.Neighbors(sender) {
			delay := s.computePeakDelay(&size.faultLoad, sender, receiver)
			peakDelay = max(peakDelay, delay)
			frameCount += countBlocksInFlight(float64(delay))
		}
	}
	hopCount := slices.Max(s.computeGossipHopCounts(0))
	propagationTime := float64(float64(hopCount)*float64(linkDelay)) + float64(peakDelay-linkDelay)
	frameCount += float64(countBlocksInFlight(propagationTime) * float64(s.Nodes) / engine.NodesPerFrame)

	switch {
	case size.peakHashrate > 1 || peakDelay > linkDelay:
		return resourceDemand{amount: frameCount, key: "faults", remedy: "weaken the faults or reduce the links",
			cause: fmt.Sprintf("a block time of %s with a hashrate factor of %.3g and a link delay of %s",
				s.Mining.BlockTime, size.peakHashrate, peakDelay)}
	case backlog > 0:
		return resourceDemand{amount: frameCount, key: "network.bandwidth", remedy: "increase it or shorten the run",
			cause: fmt.Sprintf("a block time of %s with a transmission time of %s", s.Mining.BlockTime, transmissionTime)}
	default:
		return resourceDemand{amount: frameCount, key: "mining.block_time", remedy: "increase mining.block_time",
			cause: fmt.Sprintf("a block time of %s with a median link delay of %s", s.Mining.BlockTime, linkDelay)}
	}
}

// estimateBlockBacklog returns the blocks that are queued on each link at the end of the run, if one takes transmissionTime.
func (s *Scenario) estimateBlockBacklog(size *runSize, transmissionTime units.Time) float64 {
	if transmissionTime == 0 {
		return 0
	}

	// A node sends only the blocks that it has mined, or that its own links had the capacity to deliver.
	capacity := float64(s.ExpectedDuration()) / float64(transmissionTime)
	deliverableCount := (size.blockCount + float64(capacity*float64(s.Layout.LinkCount()))) / float64(s.Nodes)
	return max(min(size.blockCount, deliverableCount)-capacity, 0)
}

// estimateCommitteeFrames returns the frames in flight of the committee's protocol, followed by those of each spam adversary.
func (s *Scenario) estimateCommitteeFrames(size *runSize) []resourceDemand {
	validators := s.Validators()
	linkDelay := s.computeMedianLinkDelay()
	peakDelay, hasFastQuorum := s.summarizeCommitteeDelays(size)

	// A fast quorum does not wait for a slow link, which then carries many rounds at once.
	countRounds := func(delay units.Time) float64 {
		if !hasFastQuorum {
			return 1
		}
		return max(min(float64(delay)*size.peakRoundRate, size.roundCount), 1)
	}
	countFrames := func(delay units.Time) float64 {
		return float64(votesPerRound*countRounds(delay)) + float64(backoffRestartsPerDelay*s.PBFT.EstimateResendCount(delay))
	}

	protocol := resourceDemand{amount: s.sumOverCommitteeLinks(size, validators, countFrames), key: "pbft.timeout",
		cause:  fmt.Sprintf("a timeout of %s with %d validators and a link delay of %s", s.PBFT.Timeout, len(validators), peakDelay),
		remedy: "increase pbft.timeout"}
	if peakDelay > linkDelay {
		protocol.key = "faults"
		protocol.remedy = "reduce the delay of the faults, or the validators"
	}

	demands := []resourceDemand{protocol}
	for name, spam := range s.FilterAdversaries[*adversary.Spam]() {
		demands = append(demands, resourceDemand{
			amount: float64(spam.BurstSize) * s.sumOverCommitteeLinks(size, spam.Nodes.Nodes, countRounds),
			key:    "adversaries." + name + ".burst",
			cause:  fmt.Sprintf("a burst of %d from %d of %d validators", spam.BurstSize, len(spam.Nodes.Nodes), len(validators)),
			remedy: "reduce the burst or the adversary's nodes",
		})
	}
	return demands
}

// summarizeCommitteeDelays returns the peak delay of the slowest link between validators, and whether a quorum of validators
// each receive the votes of a quorum over links that no fault slows.
func (s *Scenario) summarizeCommitteeDelays(size *runSize) (peakDelay units.Time, hasFastQuorum bool) {
	validators := s.Validators()
	quorumSize := pbft.NewCommittee(validators).Quorum
	linkDelay := s.computeMedianLinkDelay()

	fastReceiverCount := 0
	for _, receiver := range validators {
		fastSenderCount := 1 // the receiver itself
		for _, sender := range validators {
			if sender == receiver {
				continue
			}
			delay := s.computePeakDelay(&size.faultLoad, sender, receiver)
			peakDelay = max(peakDelay, delay)
			if delay <= linkDelay {
				fastSenderCount++
			}
		}
		if fastSenderCount >= quorumSize {
			fastReceiverCount++
		}
	}
	return peakDelay, fastReceiverCount >= quorumSize
}

// sumOverCommitteeLinks adds the values of the peak delays of the links from each of senders to the other validators.
// A delay counts only up to the duration of the run.
func (s *Scenario) sumOverCommitteeLinks(size *runSize, senders []units.Node, computeValue func(delay units.Time) float64) (sum float64) {
	for _, sender := range senders {
		for _, receiver := range s.Validators() {
			if sender == receiver {
				continue
			}
			delay := s.computePeakDelay(&size.faultLoad, sender, receiver)
			if s.Duration.Time > 0 {
				delay = min(delay, s.Duration.Time)
			}
			sum += computeValue(delay)
		}
	}
	return sum
}
