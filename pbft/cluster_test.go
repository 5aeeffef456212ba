package pbft

import (
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
	"github.com/wavetank/wavetank/workload"
)

// testTimeout is the Config.Timeout of a testCluster.
const testTimeout = 3 * units.Second

// testCluster is a committee of replicas whose frames stay in flight until the test delivers or drops them.
type testCluster struct {
	keyring *Keyring
	now     units.Time
	// replicas, hosts and isCrashed are indexed by node.
	replicas  []*Replica
	hosts     []*TracingHost
	isCrashed []bool

	inFlight []frame
	entries  []trace.Entry
	// shouldDrop, if not nil, is called for each frame when it is sent, and the frame is dropped if it returns true.
	shouldDrop frameFilter
}

// frame is a message on its way from one node to another.
type frame struct {
	sender, receiver units.Node
	message          Message
}

// frameFilter reports whether a frame matches a condition.
type frameFilter func(frame) bool

// clusterHost is the Host of one node of a testCluster.
type clusterHost struct {
	cluster *testCluster
	self    units.Node
}

func (h clusterHost) Now() units.Time { return h.cluster.now }

func (h clusterHost) Emit(row trace.Row) {
	h.cluster.entries = append(h.cluster.entries, trace.Entry{At: h.cluster.now, Node: h.self, Row: row})
}

func (h clusterHost) Send(receiver units.Node, message Message) {
	sent := frame{sender: h.self, receiver: receiver, message: message}
	if h.cluster.shouldDrop == nil || !h.cluster.shouldDrop(sent) {
		h.cluster.inFlight = append(h.cluster.inFlight, sent)
	}
}

func (h clusterHost) Broadcast(message Message) {
	for _, receiver := range h.cluster.keyring.InitialCommittee.Members {
		if receiver != h.self {
			h.Send(receiver, message)
		}
	}
}

// boundedLedger is a synthetic ledger that has no blocks above maxHeight, so that the replicas stop there.
type boundedLedger struct {
	*SyntheticLedger
	maxHeight int64
}

func (l boundedLedger) Ready(round Round) bool { return round.Height <= l.maxHeight }

// newTestCluster returns validatorCount replicas that stop after committing maxHeight. They are not started.
func newTestCluster(validatorCount int, maxHeight int64, config Config) *testCluster {
	return newLoadedCluster(validatorCount, maxHeight, config, workload.Config{})
}

// newLoadedCluster is newTestCluster with the transactions of load.
func newLoadedCluster(validatorCount int, maxHeight int64, config Config, load workload.Config) *testCluster {
	const seed = 1
	config.Validators = units.SelectNodes(units.ListFirstNodes(validatorCount)...)
	config.Timeout = testTimeout
	cluster := &testCluster{
		keyring:   NewKeyring(NewRules(config, seed), seed, false),
		isCrashed: make([]bool, validatorCount),
	}

	cluster.keyring.Workload = workload.NewSource(load, seed)
	for _, node := range config.Validators.Nodes {
		setup := cluster.keyring.NewSetup(node, clusterHost{cluster: cluster, self: node}, nil)
		setup.NewLedger = func() Ledger {
			return boundedLedger{SyntheticLedger: NewSyntheticLedger(setup.Rules, node, setup.Host), maxHeight: maxHeight}
		}
		host := NewTracingHost(setup, NewHonestVoter)
		cluster.hosts = append(cluster.hosts, host)
		cluster.replicas = append(cluster.replicas, host.Voter.(*Replica))
	}
	return cluster
}

// startReplicas starts every replica that is not crashed.
func (c *testCluster) startReplicas() {
	for node, host := range c.hosts {
		if !c.isCrashed[node] {
			host.Start()
		}
	}
}

// restartReplica advances the clock by delay and restarts the crashed node.
func (c *testCluster) restartReplica(node units.Node, delay units.Time) {
	c.now += delay
	c.isCrashed[node] = false
	c.hosts[node].Start()
}

// deliverMessage passes message to receiver, unless it is crashed. It encodes and decodes the message, as a socket would require.
func (c *testCluster) deliverMessage(sender, receiver units.Node, message Message) {
	if c.isCrashed[receiver] {
		return
	}

	decoded, err := c.keyring.DecodeMessage(encodeMessage(message))
	if err != nil {
		panic(err)
	}
	c.hosts[receiver].Receive(sender, decoded)
}

// deliverFrames delivers, in order, the frames in flight that match, including those that are sent as a result.
func (c *testCluster) deliverFrames(matches frameFilter) {
	var undelivered []frame
	for len(c.inFlight) > 0 {
		next := c.inFlight[0]
		c.inFlight = c.inFlight[1:]
		if matches(next) {
			c.deliverMessage(next.sender, next.receiver, next.message)
		} else {
			undelivered = append(undelivered, next)
		}
	}
	c.inFlight = undelivered
}

// runUntilTime delivers every frame without delay and fires every timer at its deadline, until no timer expires by endTime.
func (c *testCluster) runUntilTime(endTime units.Time) {
	c.runUntilCondition(endTime, func() bool { return false })
}

// runUntilCondition is runUntilTime, but returns early if isDone is true when no frame is in flight.
func (c *testCluster) runUntilCondition(endTime units.Time, isDone func() bool) {
	for {
		c.deliverFrames(func(frame) bool { return true })
		if isDone() {
			return
		}

		host := c.findNextTimerHost(endTime)
		if host == nil {
			return
		}
		c.now = max(c.now, host.Deadline())
		host.Tick()
	}
}

// findNextTimerHost returns the first running host with the earliest deadline, or nil if all deadlines are after endTime.
func (c *testCluster) findNextTimerHost(endTime units.Time) *TracingHost {
	var earliest *TracingHost
	for node, host := range c.hosts {
		if c.isCrashed[node] || host.Deadline() > endTime {
			continue
		}
		if earliest == nil || host.Deadline() < earliest.Deadline() {
			earliest = host
		}
	}
	return earliest
}

// signVote returns a vote with the valid signature of node.
func (c *testCluster) signVote(node units.Node, step Step, round Round, block *Block) *Vote {
	vote := NewVote(c.replicas[node].Sign, node, step, round, block.id)
	vote.Content = block.WithoutBody()
	return vote
}

// signProposal returns a proposal without claims that has the valid signature of node.
func (c *testCluster) signProposal(node units.Node, round Round, block *Block) *Proposal {
	signature := c.replicas[node].Sign(NewStatement(Propose, round, block.id))
	return &Proposal{Round: round, Block: block.id, Content: block, Signature: signature}
}

// signCertificate returns a certificate with the valid signatures of signers, in the given order. They need not be a quorum.
func (c *testCluster) signCertificate(step Step, round Round, block *Block, signers ...units.Node) Certificate {
	certificate := Certificate{Round: round, Block: block.id, Content: block.WithoutBody()}
	for _, node := range signers {
		signature := c.replicas[node].Sign(NewStatement(step, round, block.id))
		certificate.Signers = append(certificate.Signers, Endorsement{Node: node, Signature: signature})
	}
	return certificate
}

// newFirstBlock returns the synthetic block for view at height 1.
func (c *testCluster) newFirstBlock(view int64, draft Draft) *Block {
	return NewBlock(c.keyring.NewSyntheticHeader(Round{Height: 1, View: view}, draft), "")
}

// createCandidate returns the block that node would propose in round.
func (c *testCluster) createCandidate(node units.Node, round Round) *Block {
	replica := c.replicas[node]
	return replica.Blocks.FindBlock(replica.ledger.Candidate(round, Draft{}))
}

func encodeMessage(message Message) []byte {
	encoded, _ := message.AppendBinary(nil) // never fails
	return encoded
}
