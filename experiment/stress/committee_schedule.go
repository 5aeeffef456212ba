package stress

// This file generates the schedules of a [Committee], which draw their network and their adversaries too.

import (
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/units"
)

const (
	// maxExtraNodeCount is the maximum number of nodes outside the committee in a hybrid schedule.
	maxExtraNodeCount = 8
	// maxDegree is the number of neighbors of each node in a hybrid schedule that has enough nodes.
	maxDegree = 4
	// minRecoveryUnits is the shortest recovery period. Every attack starts within it.
	minRecoveryUnits = 2
)

// The probabilities of the optional parts of a schedule.
const (
	honestErrorProbability          = 0.25 // honest validators cast wrong votes, and may propose invalid blocks
	consecutiveProposersProbability = 0.3  // the faulty validators are consecutive proposers
	temporaryAttackProbability      = 0.2  // an adversary has a start time and an end time
)

// The YAML fragments from which a schedule is drawn. A draw is uniform, so repeating an entry increases its probability.
// An entry of adversaryChoices is a value of "kind", followed by the keys of that kind.
var (
	// Each latency distribution has a 99th percentile of about 100ms. The constant one produces simultaneous events.
	latencyChoices = []string{
		"{kind: constant, delay: 100ms}", "{median: 50ms, sigma: 0.3}", "{median: 30ms, sigma: 0.5}", "{median: 15ms, sigma: 0.8}",
	}
	adversaryChoices = []string{
		"flip, rate: 100%", "flip, rate: 50%, collude: true", "flip, tipping: true", "flip, idle: 3 rounds, active: 3 rounds",
		"silent", "silent, as: proposer", "silent, as: voter",
		"delay", "delay, margin: 50ms",
		"invalid_proposer", "forge", "spam, burst: 4",
		"equivocate", "equivocate", "equivocate", "equivocate, as: proposer", "equivocate, as: voter",
		"twins", "twins", "twins, reshuffle: 200ms",
	}
)

// committeeSampler draws one schedule of a committee.
type committeeSampler struct {
	sampler
	committee Committee
	nodeCount int
	// tolerance is f, the maximum number of faulty validators.
	tolerance      int
	byzantineNodes []units.Node
	// yaml becomes schedule.fixedYAML.
	yaml strings.Builder
}

// generateCommitteeSchedule returns the schedule of committee and seed. It has faultyCount faulty validators or, if faultyCount is
// negative, a random number from 0 to f.
func generateCommitteeSchedule(committee Committee, seed int64, faultyCount int) *schedule {
	s := &committeeSampler{
		committee: committee,
		random:    keyed.New(seed, "fault schedule").For(committee.String()).Stream(),
		nodeCount: committee.ValidatorCount,
		tolerance: (committee.ValidatorCount - 1) / 3,
		timeUnit:  units.Second,
	}
	s.writeLine("name: stress-%s", committee)
	s.writeLine("consensus: %s", committee.getConsensusName())

	s.writeNetwork()
	s.writePBFT()

	if faultyCount < 0 {
		faultyCount = s.drawFaultyCount()
	}
	s.writeAdversaries(faultyCount)

	if committee.IsGoverned {
		graceRounds := s.chooseOne(1, 3, 10)
		s.writeLine("trust: {model: formula, govern: true, every: 1, grace: %d}", graceRounds)
	}
	faults := s.drawCommitteeFaults()
	return &schedule{fixedYAML: s.yaml.String(), seed: seed, faults: faults, timeUnit: s.timeUnit, minRecovery: minRecoveryUnits * s.timeUnit}
}

// writeNetwork writes the network section and the node count. For a hybrid committee, it also adds nodes outside the
// committee, doubles s.timeUnit and writes the mining section.
func (s *committeeSampler) writeNetwork() {
	latency := s.chooseOne(latencyChoices...)
	s.writeLine("network:")
	s.writeLine("  latency: %s", latency)

	if s.committee.IsHybrid {
		s.nodeCount += s.drawCount(maxExtraNodeCount)
		s.timeUnit = 2 * units.Second
		s.writeLine("  topology: {kind: regular, degree: %d}", min(maxDegree, s.nodeCount-1))

		blockTime := s.chooseOne("1s", "1s", "3s") // short, so that forks are frequent
		s.writeLine("mining: {block_time: %s}", blockTime)
	}
	s.writeLine("nodes: %d", s.nodeCount)
}

// writePBFT writes the pbft section. The validators are the first nodes.
func (s *committeeSampler) writePBFT() {
	validators := units.ListFirstNodes(s.committee.ValidatorCount)
	s.writeLine("pbft:")
	s.writeLine("  validators: %s", formatNodeList(validators))

	if s.committee.IsHybrid {
		confirmations := s.chooseOne(1, 1, 2, 3)
		s.writeLine("  confirmations: %d", confirmations)
	} else {
		timeout := s.chooseOne("700ms", "1s")
		s.writeLine("  timeout: %s", timeout)
	}

	hasHonestErrors := s.drawBool(honestErrorProbability)
	if hasHonestErrors {
		errorRate := s.chooseOne("1%", "3%")
		invalidProposalRate := s.chooseOne("0%", "20%")
		s.writeLine("  error_rate: %s", errorRate)
		s.writeLine("  invalid_proposals: %s", invalidProposalRate)
	}
}

// drawFaultyCount returns f with probability 1/2, and otherwise a uniform integer from 0 to f, which leaves room for permanent crashes.
func (s *committeeSampler) drawFaultyCount() int {
	uniformCount := s.random.IntN(s.tolerance + 1)
	return s.chooseOne(s.tolerance, uniformCount)
}

// writeAdversaries selects faultyCount validators, and divides them among one or more adversaries.
func (s *committeeSampler) writeAdversaries(faultyCount int) {
	unassignedNodes := s.drawSubset(units.ListFirstNodes(s.committee.ValidatorCount), faultyCount)
	areConsecutive := s.drawBool(consecutiveProposersProbability)
	if areConsecutive {
		unassignedNodes = units.ListFirstNodes(faultyCount)
	}
	s.byzantineNodes = unassignedNodes

	if faultyCount > 0 {
		s.writeLine("adversaries:")
	}
	for adversaryIndex := 0; len(unassignedNodes) > 0; adversaryIndex++ {
		uniformCount := s.drawCount(len(unassignedNodes))
		nodeCount := s.chooseOne(len(unassignedNodes), uniformCount)
		s.writeAdversary(adversaryIndex, unassignedNodes[:nodeCount])
		unassignedNodes = unassignedNodes[nodeCount:]
	}
}

// writeAdversary writes an adversary of a random kind that controls nodes.
func (s *committeeSampler) writeAdversary(adversaryIndex int, nodes []units.Node) {
	kindAndKeys := s.chooseOne(adversaryChoices...)
	isTemporary := s.drawBool(temporaryAttackProbability)
	if isTemporary {
		startTime := s.drawDuration(0, 2)
		endTime := startTime + s.drawDuration(1, 10)
		kindAndKeys += fmt.Sprintf(", from: %s, until: %s", startTime, endTime)
	}
	s.writeLine("  a%d: {kind: %s, nodes: %s}", adversaryIndex, kindAndKeys, formatNodeList(nodes))
}

func (s *committeeSampler) drawCommitteeFaults() []fault {
	space := faultSpace{
		nodes:         units.ListFirstNodes(s.nodeCount),
		members:       units.ListFirstNodes(s.committee.ValidatorCount),
		messageKinds:  node.ListMessageKinds(s.committee.IsHybrid, true),
		tolerance:     s.tolerance,
		faultyMembers: s.byzantineNodes,
		readsClock:    s.committee.IsHybrid,
	}
	if s.committee.IsGoverned {
		// The faults start either early or late, to overlap with both causes of a reconfiguration: a proof of misbehavior
		// bars a proposer immediately, but false votes do so only from round 50.
		lateStartTime := s.drawDuration(3, 15)
		space.startTime = s.chooseOne(0, lateStartTime)
	}
	return s.drawFaults(&space)
}

func (s *committeeSampler) writeLine(format string, args ...any) {
	fmt.Fprintf(&s.yaml, format+"\n", args...)
}
