package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/nodefactory"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// AnyIndex requests the lowest worker index that is still free.
const AnyIndex = -1

// streamStallTimeout is a worker's [tcp.Config.StallTimeout]. The membership detects a worker that no process can reach,
// and this timeout detects a network failure between only two workers.
const streamStallTimeout = 25 * time.Second

// errRunEnded is the cause with which a coordinator's or a worker's context is canceled if the run had no failure.
var errRunEnded = errors.New("the run has ended")

// WorkerConfig configures a worker.
type WorkerConfig struct {
	// OrchestratorAddress is the host and port of the run's [ControlListener].
	OrchestratorAddress string
	// Index is the requested worker index, or [AnyIndex].
	Index int
	// Secret must equal the orchestrator's. It is required unless OrchestratorAddress is a loopback address.
	Secret Secret
	// ConnectTimeout is how long the worker keeps trying to connect to the orchestrator.
	ConnectTimeout time.Duration
}

// RunWorker joins a run and hosts its share of the nodes until the run ends. It returns those nodes, and a nil error only
// if the orchestrator ended the run without a failure. See also [ErrJoinRejected].
func RunWorker(ctx context.Context, config WorkerConfig) (units.Selection, error) {
	link, assignment, err := joinCluster(ctx, config)
	if err != nil {
		return units.Selection{}, cmp.Or(context.Cause(ctx), err)
	}

	s := &workerSession{link: link, assignment: assignment, secret: config.Secret, name: formatWorkerName(assignment.Index)}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	defer s.Close()
	context.AfterFunc(s.ctx, func() { link.Close() }) // also interrupts a blocked write

	err = s.executeRun()
	s.reportFailure(err)
	<-s.ctx.Done()

	cause := context.Cause(s.ctx)
	if errors.Is(cause, errRunEnded) {
		return s.localNodes, nil
	}
	return s.localNodes, fmt.Errorf("%s: %w", s.name, cmp.Or(s.reportedErr, cause))
}

// workerSession is the state of a worker that has joined a run.
//
// Whether it has failed or finished, it keeps its sockets open until the orchestrator closes the control link. A worker
// whose sockets close early is therefore always the cause of a failure, and never a consequence of one.
type workerSession struct {
	link       *controlLink
	assignment joinResponse
	secret     Secret
	name       string

	// ctx is canceled when the orchestrator closes the control link or is lost, or when the worker is interrupted.
	ctx    context.Context
	cancel context.CancelCauseFunc

	reportOnce sync.Once
	// reportedErr is the error that reportFailure sent, or nil.
	reportedErr error

	// executeRun sets the remaining fields.

	localNodes units.Selection
	lookahead  units.Time
	membership *membership
	transport  *tcp.Transport
	shard      *engine.Shard
}

// executeRun starts the worker's nodes and serves requests. It returns the error that stopped it, which is never nil.
func (s *workerSession) executeRun() (err error) {
	// A panic, for example in a user's adversary, would close the sockets, and the run would report only a closed stream.
	defer func() {
		if panicValue := recover(); panicValue != nil {
			err = fmt.Errorf("panic: %v; run without --workers for its stack trace", panicValue)
		}
	}()

	requests := make(chan request, 1)
	go s.readRequests(requests)

	runScenario, err := scenario.LoadFromFiles(s.assignment.Files)
	if err != nil {
		return err
	}
	s.localNodes = listWorkerNodes(s.assignment.Index, runScenario.Nodes, s.assignment.WorkerCount)
	s.lookahead = runScenario.Layout.ComputeLookahead()
	zerolog.Ctx(s.ctx).Info().Str("worker", s.name).Stringer("nodes", s.localNodes).Msg("joined the run")

	localIP := extractIP(s.link.LocalAddr())
	s.membership, err = startMembership(s.assignment, membershipConfig{
		name:        s.name,
		bindAddress: localIP,
		secret:      s.secret,
		isMonitored: func(name string) bool { return name == orchestratorName },
		onMemberLost: func(string) {
			s.cancel(errors.New("the orchestrator was lost: it stopped responding"))
		},
	})
	if err != nil {
		return err
	}

	joinCtx, cancelJoin := context.WithTimeout(s.ctx, s.assignment.JoinTimeout)
	defer cancelJoin()
	if err := s.membership.exchangeStateWithRetry(joinCtx, s.assignment.MembershipAddress); err != nil {
		return err
	}

	if err := s.startShard(runScenario, localIP); err != nil {
		return err
	}
	return s.serveRequests(requests)
}

// startShard starts the hosts of the local nodes on localIP, and sets s.transport and s.shard.
func (s *workerSession) startShard(runScenario *scenario.Scenario, localIP netip.Addr) (err error) {
	const usesSockets = true
	engineConfig, err := nodefactory.NewEngineConfig(runScenario, usesSockets)
	if err != nil {
		return err
	}

	networkConfig := p2p.NetworkConfig{
		IsLocal:       s.localNodes.Contains,
		ListenAddress: localIP,
		Secret:        s.secret.deriveKey("peers " + s.assignment.RunID),
		OnFailure:     s.reportFailure,
	}
	// Either all workers are on loopback or none is. On loopback the hosts use no private network, as in a single process.
	if !localIP.IsLoopback() {
		networkConfig.PSK = s.secret.deriveKey("network " + s.assignment.RunID)
	}

	transportConfig := tcp.Config{NetworkConfig: networkConfig, StallTimeout: streamStallTimeout, StartupTimeout: s.assignment.JoinTimeout}
	s.transport, err = tcp.Listen(s.ctx, transportConfig, engineConfig)
	if err != nil {
		return err
	}
	context.AfterFunc(s.ctx, s.transport.Close)

	s.shard = engine.New(engineConfig.RestrictToNodes(s.localNodes.Contains), s.transport)
	return nil
}

// reportFailure sends err to the orchestrator, unless s.ctx is canceled. Only the first call has an effect. It may be called
// from any goroutine.
func (s *workerSession) reportFailure(err error) {
	s.reportOnce.Do(func() {
		if s.ctx.Err() != nil {
			return
		}
		s.reportedErr = err

		failure := response{Failure: err.Error()}
		if linkErr, ok := errors.AsType[*p2p.LinkError](err); ok {
			failure.FailedLinkNodes = []units.Node{linkErr.From, linkErr.To}
		}
		_ = s.link.encoder.Encode(failure) // if this fails, the orchestrator detects the broken control link instead
	})
}

// Close stops the hosts and the membership, if they were started.
func (s *workerSession) Close() {
	if s.transport != nil {
		s.transport.Close()
	}
	if s.membership != nil {
		s.membership.Close()
	}
}
