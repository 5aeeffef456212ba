package apitest_test

import (
	"context"
	"testing"

	"github.com/holiman/uint256"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/cli"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/miner/difficulty"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/trustagent"
	"github.com/wavetank/wavetank/units"
)

// The compiler checks this file. requireType[T](value) compiles only if value is assignable to T.
func requireType[T any](T) struct{} { return struct{}{} }

// Functions and methods.
var _ = []struct{}{
	requireType[func() int](cli.Main),

	requireType[func(string, string, func() adversary.Config)](adversary.Register),
	requireType[func() adversary.Mining](adversary.DefaultMining),
	requireType[func(*adversary.Base, units.Time) bool]((*adversary.Base).Attacks),
	requireType[func(adversary.Key, int64) adversary.Key](adversary.Key.With),
	requireType[func(adversary.Key) *adversary.Stream](adversary.Key.Stream),
	requireType[func(*adversary.Stream) float64]((*adversary.Stream).Float),
	requireType[func(*adversary.Stream) float64]((*adversary.Stream).Normal),
	requireType[func(*adversary.Stream) float64]((*adversary.Stream).Exp),

	requireType[func(*miner.Rules, *chain.Block, int64) float64]((*miner.Rules).Next),
	requireType[func(*miner.Rules, *chain.Target) float64]((*miner.Rules).Difficulty),
	requireType[func(string, string, func() difficulty.Config)](difficulty.Register),

	requireType[func(uint32) *uint256.Int](chain.Threshold),
	requireType[func(*uint256.Int) uint32](chain.Compact),
	requireType[func(uint32) chain.Target](chain.TargetOfBits),

	requireType[func(string, string, func() topologies.Config)](topologies.Register),
	requireType[func(string, string, func() netem.Latency)](config.Register[netem.Latency]),

	requireType[func(testing.TB, string, ...string) *scenario.Scenario](runtest.Resolve),
	requireType[func(testing.TB, int) orchestrator.Launcher](runtest.Cluster),
	requireType[func(testing.TB, orchestrator.Launcher, *scenario.Scenario) *runtest.Result](runtest.Same),
}

// Interfaces. Each may gain methods, but must keep these. If one were renamed, a user's type that embeds the honest value
// would still compile, and its override would no longer be called.
var _ = []struct{}{
	requireType[interface{ Common() *adversary.Base }](adversary.Config(nil)),
	requireType[interface {
		adversary.Config
		Holds() *adversary.Mining
		Mine(adversary.Seat, miner.Strategy) miner.Strategy
	}](adversary.Miner(nil)),
	requireType[interface {
		adversary.Config
		Vote(adversary.Seat, node.Voting) node.Voting
	}](adversary.Voter(nil)),

	requireType[interface {
		Start()
		Receive(units.Node, pbft.Message)
		Wake()
		Deadline() units.Time
		Tick()
	}](pbft.Voter(nil)),
	requireType[interface {
		Now() units.Time
		Send(units.Node, pbft.Message)
		Broadcast(pbft.Message)
		Emit(trace.Row)
	}](pbft.Host(nil)),
	requireType[interface {
		Ready(pbft.Round) bool
		Candidate(pbft.Round, pbft.Draft) chain.ID
		Judge(int64, chain.ID, units.Node) pbft.Judgement
		Settle(int64, *pbft.Decision, units.Node) []chain.ID
		Recall(int64) *pbft.Decision
	}](pbft.Ledger(nil)),
	requireType[interface {
		Kind() string
		Subject() string
		Size() int
		AppendBinary([]byte) ([]byte, error)
	}](pbft.Message(nil)),

	requireType[interface {
		Release(*miner.Situation) []*chain.Block
		Parent(*miner.Situation) *chain.Block
		Power(*miner.Situation, *chain.Block) (float64, units.Time)
		Stamp(*miner.Situation, *chain.Block) int64
		Name(*miner.Situation, string) string
		Vote(*miner.Situation) chain.Vote
		Withhold(*miner.Situation, *chain.Block) bool
		Learn(*miner.Situation, *chain.Block, units.Node)
		Shows(*miner.Situation, *chain.Block, units.Node) bool
		Hear(*miner.Situation, trace.Row)
	}](miner.Strategy(nil)),
	requireType[interface {
		Weights([]units.Node, int64) ([]float64, error)
	}](miner.Hashrate(nil)),
	requireType[interface{ Rule(int64) difficulty.Rule }](difficulty.Config(nil)),

	requireType[interface {
		Delays(*topologies.Graph, int64) (netem.Delays, error)
	}](netem.Latency(nil)),
	requireType[interface {
		Where() *netem.Scope
		Effect() netem.Effect
	}](netem.Fault(nil)),
	requireType[interface {
		Graph(int, int64) (*topologies.Graph, error)
	}](topologies.Config(nil)),

	requireType[interface{ Table() trace.Table }](trace.Row(nil)),
	requireType[interface{ Check() error }](config.Checker(nil)),
	requireType[interface {
		Set(string) error
		String() string
		Type() string
	}](config.Scalar(nil)),
}

// Typed zero values, which make each literal below check the type of a field as well as its name.
var (
	anyTime      units.Time
	anyNode      units.Node
	anyID        chain.ID
	anyInt64     int64
	anyFloat     float64
	anyBlock     *chain.Block
	anySelection units.Selection
	anySignature pbft.Signature
	anyRound     = pbft.Round{Height: anyInt64, View: anyInt64}
)

// Data types and their fields.
var _ = []any{
	adversary.Mining{
		Base:     adversary.Base{Nodes: anySelection, From: anyTime, Until: units.Never},
		Hashrate: units.Share(0), Identities: "",
	},
	adversary.Seat{Node: anyNode, Key: adversary.Key(0)},
	node.Voting(func(pbft.Setup) pbft.Voter { return nil }),

	pbft.Setup{
		Host:      pbft.Host(nil),
		Lie:       (func(*pbft.Proposal, bool, bool) bool)(nil),
		NewLedger: (func() pbft.Ledger)(nil),
	},
	pbft.Draft{Rival: true, Flawed: true},
	[]pbft.Message{
		&pbft.Proposal{Round: anyRound, Block: anyID, Signature: anySignature, Claims: []pbft.Claim{}, Prepared: &pbft.Certificate{}},
		&pbft.Vote{
			Round: anyRound, Offer: anySignature, Dissent: []pbft.Ballot{},
			Ballot: pbft.Ballot{Step: pbft.Step(0), Node: anyNode, Block: anyID, Signature: anySignature},
		},
		&pbft.ViewChange{
			Round: anyRound, Cause: pbft.Cause(0), Prepared: &pbft.Certificate{},
			Claim: pbft.Claim{Node: anyNode, PreparedView: anyInt64, Block: anyID, Signature: anySignature},
		},
		&pbft.Resend{Height: anyInt64, Change: &pbft.ViewChange{}, Proposal: &pbft.Proposal{}, Verdict: &pbft.Vote{}, Commit: &pbft.Vote{}},
		&pbft.Decision{
			Path: []chain.ID{}, More: true,
			Certificate: pbft.Certificate{
				Round: anyRound, Block: anyID, Signers: []pbft.Endorsement{{Node: anyNode, Signature: anySignature}},
			},
		},
	},
	[]pbft.Step{pbft.Propose, pbft.Accept, pbft.Reject, pbft.Commit},
	[]pbft.Cause{pbft.TimedOut, pbft.Rejected, pbft.Joined},
	[]pbft.Judgement{pbft.Unknown, pbft.Valid, pbft.Invalid},

	miner.Situation{Now: anyTime, Clock: anyTime, Tip: anyBlock, Final: anyBlock, Rules: (*miner.Rules)(nil), Trace: pbft.Host(nil)},
	difficulty.Rule{
		Next:     func(*chain.Block, int64) chain.Target { return chain.Target{} },
		Changes:  func(*chain.Block, int64) int64 { return 0 },
		Closes:   func(int64) bool { return false },
		Lookback: anyInt64, Ascending: true,
	},
	chain.Block{
		Header: chain.Header{
			Parent: anyID, Height: anyInt64, Time: anyInt64, Nonce: uint64(0), Vote: chain.Vote(0), Miner: "",
			Target: chain.Target{Bits: uint32(0), Work: uint256.Int{}},
		},
		ID: anyID, Name: "", Index: 0, Prev: anyBlock, Total: uint256.Int{},
	},

	netem.Delays{
		Base:   func(units.Node, units.Node) (units.Time, error) { return 0, nil },
		Factor: func(float64) float64 { return 1 },
		Map:    (*topologies.Map)(nil),
	},
	netem.Scope{At: anyTime, For: anyTime, Nodes: anySelection},
	netem.LinkScope{Direction: "", Peers: anySelection},
	netem.MessageScope{MessageKinds: []string{}},
	netem.Effect{Cut: true, Down: true, Loss: anyFloat, Stretch: anyFloat, Delay: anyTime, Skew: anyTime, Surge: anyFloat},
	topologies.Graph{Nodes: 0, Edges: []topologies.Edge{{A: anyNode, B: anyNode}}, Map: (*topologies.Map)(nil)},

	config.Path(""),
	config.Choice[netem.Fault]{Kind: "", Value: netem.Fault(nil)},
}

// Defense controllers.
var _ = []any{
	requireType[func(string, string, func() defenseagent.ControllerConfig)](defenseagent.Register),
	requireType[func(defenseagent.ControllerConfig, defenseagent.Setup) (defenseagent.Controller, error)](
		defenseagent.ControllerConfig.NewController),
	requireType[interface {
		SelectAction(*defenseagent.Observation) (defenseagent.ControlAction, error)
		Clone() defenseagent.Controller
	}](defenseagent.Controller(nil)),
	requireType[func(defenseagent.TraitsProvider) defenseagent.Traits](defenseagent.TraitsProvider.Traits),
	requireType[func(defenseagent.Actor, []float32, rl.ActionMask) int](defenseagent.Actor.SelectAction),
	requireType[func(*defenseagent.Observation, defenseagent.Action) defenseagent.ControlAction]((*defenseagent.Observation).ApplyAction),
	requireType[func(*defenseagent.Observation, defenseagent.Params) bool]((*defenseagent.Observation).PermitsParams),
	requireType[func(defenseagent.Key) *defenseagent.Stream](defenseagent.Key.Stream),

	defenseagent.Setup{
		InitialParams: anyParams, BlocksPerRound: 0, Key: defenseagent.Key(0),
		Gain: anyFloat, TargetFPR: anyFloat, Actor: defenseagent.Actor(nil),
	},
	defenseagent.Traits{
		IsConstant: true, UsesVarianceTest: true,
		DefaultGain: &anyFloat, DefaultTargetFPR: new(units.Share), PolicyTask: new(defenseagent.NewActionTask()),
	},
	defenseagent.Observation{
		Features: anyFeatures, Params: anyParams, Mask: rl.ActionMask(0),
		Costs: defenseagent.Costs{Profit: anyFloat, FPR: anyFloat, Variance: anyFloat, Change: anyFloat},
	},
	defenseagent.ControlAction{Name: "", Params: anyParams},
	[]defenseagent.Action{
		defenseagent.ActionKeep, defenseagent.ActionTighten, defenseagent.ActionLoosen,
		defenseagent.ActionRaiseTheta, defenseagent.ActionLowerTheta, defenseagent.ActionRaiseAlpha, defenseagent.ActionLowerAlpha,
		defenseagent.ActionLengthenCooldown, defenseagent.ActionShortenCooldown, defenseagent.ActionCount,
	},
}

var (
	anyParams   = defenseagent.Params{Theta: anyFloat, Alpha: anyFloat, CooldownBlocks: 0}
	anyFeatures [defenseagent.FeatureCount]float32
)

// Trust models.
var _ = []any{
	requireType[func(string, string, func() trustagent.ModelConfig)](trustagent.Register),
	requireType[func(trustagent.ModelConfig, trustagent.Setup) (trustagent.Model, error)](trustagent.ModelConfig.NewModel),
	requireType[interface {
		ObserveRound(context.Context, *trustagent.Round) error
		ComputeScores(context.Context, []trace.TrustScore) ([]float64, error)
	}](trustagent.Model(nil)),
	requireType[func(*trustagent.Round) trace.Round]((*trustagent.Round).Row),
	requireType[func(*trustagent.Round) int]((*trustagent.Round).ProposerIndex),
	requireType[func(*trustagent.Round, int) trace.Vote]((*trustagent.Round).Vote),
	requireType[func(*trustagent.Round) string]((*trustagent.Round).Reference),
	requireType[func(trustagent.Key) *trustagent.Stream](trustagent.Key.Stream),

	trustagent.Setup{ValidatorCount: 0, DecayFactor: anyFloat, Key: trustagent.Key(0)},
	trace.Round{At: anyTime, Round: anyInt64, Proposer: anyNode, Decision: trace.Accept, IsReproposal: true},
	trace.Vote{Node: anyNode, Verdict: trace.Reject, Latency: anyTime},
	trace.Vote{Verdict: trace.Absent},
	trace.TrustScore{CorrectRate: anyFloat, FaultRate: anyFloat, ProposerScore: anyFloat, AbsenceRate: anyFloat, ProofCount: anyInt64},
}

// The interface of registered protocols.
var _ = []struct{}{
	requireType[func(string, string, func() protocol.Config)](protocol.Register),
	requireType[func(protocol.Config, protocol.RunParams) (protocol.Protocol, error)](protocol.Config.NewProtocol),
	requireType[func(protocol.Gossiper)](protocol.Gossiper.UsesGossip),
	requireType[func(protocol.MemberSelector, int) ([]units.Node, error)](protocol.MemberSelector.SelectMembers),
	requireType[func(protocol.Protocol) protocol.Spec](protocol.Protocol.Spec),
	requireType[func(protocol.Protocol, *protocol.Env) protocol.Node](protocol.Protocol.NewNode),
	requireType[func(protocol.Protocol, []byte) (protocol.Message, error)](protocol.Protocol.DecodeMessage),
	requireType[func(protocol.Crasher, units.Time)](protocol.Crasher.Crash),
	requireType[func(protocol.Stopper, units.Time)](protocol.Stopper.Stop),
	requireType[func(protocol.Sizer) int](protocol.Sizer.Size),
	requireType[func(protocol.SubjectNamer) string](protocol.SubjectNamer.Subject),
	requireType[protocol.RowHeader](protocol.RowHeader{At: 0, Node: 0}),
	requireType[protocol.RunParams](protocol.RunParams{Seed: 0, NodeCount: 0, Members: nil}),
	requireType[func(protocol.RunParams, int) units.Time](protocol.RunParams.ComputeSlowDelay),
	requireType[func(protocol.RunParams) int](protocol.RunParams.MaxBatchSize),
	requireType[func(*protocol.Env, protocol.Batch) protocol.Batch]((*protocol.Env).TakeBatch),
	requireType[func(*protocol.Env, string, protocol.Batch)]((*protocol.Env).RecordBatch),
	requireType[interface {
		Count() int
		Size() int
		Union(protocol.Batch) protocol.Batch
		AppendBinary([]byte) ([]byte, error)
		MarshalBinary() ([]byte, error)
		UnmarshalBinary([]byte) error
		MarshalText() ([]byte, error)
		UnmarshalText([]byte) error
	}](new(protocol.Batch)),
	requireType[func(protocol.RunParams, string) protocol.Key](protocol.RunParams.NewKey),
	requireType[func(*protocol.Env) *protocol.Stream]((*protocol.Env).Random),
	requireType[func(*protocol.Env, protocol.Host) *protocol.Env]((*protocol.Env).WithHost),
	requireType[protocol.NodeFactory](func(*protocol.Env) protocol.CompleteNode { return nil }),
	requireType[func(adversary.NodeWrapper, adversary.Seat, protocol.Spec, protocol.NodeFactory) protocol.NodeFactory](
		adversary.NodeWrapper.WrapNode),
	requireType[func(testing.TB, *scenario.Scenario)](runtest.RequireDeterministic),
	requireType[func(*runtest.Result) []*trace.Vote](runtest.FilterRows[*trace.Vote]),
}
