package cluster

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/units"
)

const (
	// maxDiscoveryAttempts is the maximum number of state exchanges in discoverWorkers.
	maxDiscoveryAttempts = 20
	// discoveryBackoffStep is the amount by which the delay before each of those exchanges grows.
	discoveryBackoffStep = 50 * time.Millisecond
)

// readRequests passes the coordinator's requests to requests, and cancels s.ctx when the control link closes. It reads even
// while the worker is busy, so that the worker exits immediately if the orchestrator terminates.
func (s *workerSession) readRequests(requests chan<- request) {
	defer process.ExitOnPanic()

	for {
		var req request
		if err := s.link.decoder.Decode(&req); err != nil {
			s.cancel(fmt.Errorf("the orchestrator was lost, or ended the run as invalid: %w", err))
			return
		}

		if req.Kind == requestShutdown {
			// This read blocks until the orchestrator closes the link, which it does once all workers have been sent the
			// request. Closing the sockets earlier would look like a failure to the other workers.
			_ = s.link.decoder.Decode(&req)
			s.cancel(errRunEnded)
			return
		}
		requests <- req
	}
}

// serveRequests sends the ports of the local nodes, and then a response to each request. It returns the first error, or the
// cause of s.ctx.
func (s *workerSession) serveRequests(requests <-chan request) error {
	resp := response{Ports: s.listLocalPorts()}
	for {
		err := s.link.encoder.Encode(resp)
		if err != nil {
			return err
		}

		select {
		case req := <-requests:
			resp, err = s.handleRequest(req)
			if err != nil {
				return err
			}
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
	}
}

// listLocalPorts returns the libp2p ports of the local nodes, in node order.
func (s *workerSession) listLocalPorts() []uint16 {
	var ports []uint16
	for _, address := range s.transport.ListenAddresses() {
		if address.IsValid() {
			ports = append(ports, address.Port())
		}
	}
	return ports
}

// handleRequest executes any request except requestShutdown.
func (s *workerSession) handleRequest(req request) (resp response, err error) {
	s.shard.ScheduleRemoteFrames(req.RemoteFrames)

	switch req.Kind {
	case requestConnect:
		return response{}, s.connectHosts(req.Ports)
	case requestRunUntil:
		return s.executeWindows(req.Until)
	case requestBeginPeriod:
		s.membership.endStartup()
		s.shard.BeginPeriod(req.Until, req.Commands)
	case requestFinish:
		_, frameCounts, _ := s.shard.Finish(req.Until, req.IsInterrupted) // TakeOutput returns the rows and the error
		resp.FrameCounts = &frameCounts
	}

	resp.NextEventTime = s.shard.NextEventTime()
	resp.Batch, resp.RemoteFrames, err = s.shard.TakeOutput()
	return resp, err
}

// executeWindows executes consecutive windows up to until, while the shard's event budget lasts. After a frame for another
// worker, it stops at the earliest time at which a reply to that frame could be due.
func (s *workerSession) executeWindows(until units.Time) (response, error) {
	var resp response
	isBudgetExhausted := false
	for s.shard.NextEventTime() < until && !isBudgetExhausted {
		isBudgetExhausted = s.shard.RunWindow(until)

		batch, remoteFrames, err := s.shard.TakeOutput()
		if err != nil {
			return resp, err
		}
		appendBatch(&resp.Batch, batch)
		resp.RemoteFrames = append(resp.RemoteFrames, remoteFrames...)

		for _, frame := range remoteFrames {
			until = min(until, frame.Due+s.lookahead)
		}
	}

	s.transport.FlushRemoteFrames()
	resp.NextEventTime = s.shard.NextEventTime()
	return resp, nil
}

// connectHosts connects the local nodes to all nodes to which they have a link. ports is indexed by node.
func (s *workerSession) connectHosts(ports []uint16) error {
	s.discoverWorkers()

	nodeCount := len(ports)
	addresses := make([]netip.AddrPort, nodeCount)
	for node, port := range ports {
		workerIndex := computeWorkerIndex(units.Node(node), nodeCount, s.assignment.WorkerCount)
		workerName := formatWorkerName(workerIndex)
		ip, isKnown := s.membership.findMemberIP(workerName)
		if !isKnown {
			return fmt.Errorf("memberlist has no address for %s", workerName)
		}
		addresses[node] = netip.AddrPortFrom(ip, port)
	}
	return s.transport.Connect(s.ctx, addresses)
}

// discoverWorkers exchanges state with the orchestrator until all members are known, or for maxDiscoveryAttempts. The
// orchestrator has the complete list or is about to, and requesting it is much faster than waiting for memberlist's gossip.
func (s *workerSession) discoverWorkers() {
	memberCount := s.assignment.WorkerCount + 1 // including the orchestrator
	for attempt := range maxDiscoveryAttempts {
		if s.membership.countKnownMembers() >= memberCount || s.ctx.Err() != nil {
			return
		}
		time.Sleep(time.Duration(attempt) * discoveryBackoffStep)
		_ = s.membership.exchangeState(s.assignment.MembershipAddress) // connectHosts reports a worker that stays unknown
	}
}
