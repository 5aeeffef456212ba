package node

import (
	"github.com/wavetank/wavetank/cpu"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
	"github.com/wavetank/wavetank/workload"
)

// The names of the built-in protocols.
const (
	PoW    = "pow"
	PBFT   = "pbft"
	Hybrid = "hybrid"
)

// maxPeriodsPerTimeout keeps the period of a committee close enough to its timeout that a few view changes do not count as a stall.
const maxPeriodsPerTimeout = 5

func init() {
	protocol.Register(PoW, "Proof of work, with the keys under mining.",
		func() protocol.Config { return &Config{HasMining: true} })
	protocol.Register(PBFT, "PBFT on synthetic blocks, with the keys under pbft.",
		func() protocol.Config { return &Config{HasCommittee: true} })
	protocol.Register(Hybrid, "Proof of work, with a PBFT committee that makes mined blocks final.",
		func() protocol.Config { return &Config{HasMining: true, HasCommittee: true} })
}

// Config is the [protocol.Config] of a built-in protocol. Its keys are top-level sections of the scenario: see [Settings].
type Config struct {
	HasMining    bool `yaml:"-"`
	HasCommittee bool `yaml:"-"`
}

// Settings is the value of protocol.RunParams.BuiltinSettings.
type Settings struct {
	Mining miner.Config
	PBFT   pbft.Config
	// HashrateShares is each node's share of the network's initial hashrate.
	HashrateShares []float64
	// Observer is the node whose tip changes are traced.
	Observer units.Node
}

// SharedState is the [protocol.Protocol] of a built-in protocol: the configuration and the caches that the nodes of one process share.
type SharedState struct {
	Settings
	// Seed is the seed of the run.
	Seed int64
	// Layout contains the links of the run and its fault schedule.
	Layout *netem.Layout
	// CPU contains the costs of each validator.
	CPU cpu.Costs
	// MiningRules is nil if the run has no mining.
	MiningRules *miner.Rules
	// Keyring is nil if the run has no committee.
	Keyring *pbft.Keyring
	// FetchTimeout is how long a node waits for the response to the first attempt of a [FetchRequest].
	FetchTimeout units.Time
	// NewBehavior returns the behavior of the node env.ID(). It must be set before NewNode is called.
	NewBehavior func(env *protocol.Env) Behavior

	// isAnnounced caches Mining.IsAnnounced, and is false without mining.
	isAnnounced bool
	// downloadTimeout is how long a node waits for an announced block.
	downloadTimeout        units.Time
	missingTransactionsKey keyed.Key
	// latestBlockAnnouncement and latestRelayMessages are the caches of getBlockAnnouncement and getRelayMessage.
	latestBlockAnnouncement *BlockAnnouncement
	latestRelayMessages     [relayStepCount]*RelayMessage
}

// NewProtocol implements [protocol.Config].
func (c *Config) NewProtocol(params protocol.RunParams) (protocol.Protocol, error) {
	s := &SharedState{Settings: params.BuiltinSettings.(Settings), Seed: params.Seed, Layout: params.Layout, CPU: params.CPU}
	transactions := workload.NewSource(params.Workload, s.Seed)
	if c.HasCommittee {
		s.Keyring = pbft.NewKeyring(pbft.NewRules(s.PBFT, s.Seed), s.Seed, params.UsesSockets)
	}
	if c.HasMining {
		s.MiningRules = miner.NewRules(s.Mining)
		s.MiningRules.Workload = transactions
		s.FetchTimeout = computeFetchRoundTrip(&s.Mining, s.Layout)
		s.isAnnounced = s.Mining.IsAnnounced()
		s.downloadTimeout = ComputeDownloadTimeout(&s.Mining, s.Layout)
		s.missingTransactionsKey = keyed.New(s.Seed, "missing transactions")
	} else {
		s.Keyring.Workload = transactions
	}
	return s, nil
}

// computeFetchRoundTrip returns a time that a request for one block and its response rarely exceed.
func computeFetchRoundTrip(mining *miner.Config, layout *netem.Layout) units.Time {
	blockSize := int(mining.BlockSize)
	return 2 * (layout.ComputeDelayQuantile(0.99, blockSize) + layout.ComputeGossipQueueingDelay(blockSize))
}

// ComputeDownloadTimeout returns how long a node waits for an announced block before it turns to another announcer: one slow round
// trip more than the relay mode needs. It is 0 under push.
func ComputeDownloadTimeout(mining *miner.Config, layout *netem.Layout) units.Time {
	if !mining.IsAnnounced() {
		return 0
	}
	roundTripCount := mining.CountMessagesPerHop()/2 + 1
	return min(computeFetchRoundTrip(mining, layout), units.MaxTime/maxDownloads) * units.Time(roundTripCount)
}

// Spec implements [protocol.Protocol].
func (s *SharedState) Spec() protocol.Spec {
	spec := protocol.Spec{
		MessageKinds:   ListMessageKinds(s.MiningRules != nil, s.Keyring != nil),
		NeverCommits:   s.Keyring == nil,
		TakesBatches:   true,
		BypassesChecks: true,
	}
	if s.Keyring != nil {
		spec.Period = max(s.PBFT.ExpectedRoundDuration, s.PBFT.Timeout/maxPeriodsPerTimeout) + s.PBFT.BlockPeriod
		spec.FaultTolerance = s.Keyring.InitialCommittee.MaxFaulty
		spec.ToleratesByzantine = true
	}
	if s.MiningRules != nil {
		spec.Period = s.Mining.BlockTime
		spec.ReadsClock = true
		spec.MessageKinds = applyRelayMode(spec.MessageKinds, s.Mining.Relay)
	}
	return spec
}
