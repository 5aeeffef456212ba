package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/scenario"
)

// These constants limit the length of the error for a join timeout.
const (
	maxListedMissingWorkers = 8
	maxListedRejections     = 3
)

// Start waits for the workers, after starting them if they are child processes, and returns the engine once their hosts are
// connected. It always closes l.
//
// Canceling ctx aborts only the startup. After that the caller handles an interruption at the end of a period, so that the
// run ends cleanly.
func (l *ControlListener) Start(ctx context.Context, s *scenario.Scenario) (engine.Engine, error) {
	defer l.Close()

	c := newCoordinator(context.WithoutCancel(ctx), s, l.WorkerCount)
	stopCancelPropagation := context.AfterFunc(ctx, func() { c.cancel(context.Cause(ctx)) })
	defer stopCancelPropagation()

	if err := c.startCluster(l, s); err != nil {
		c.cancel(err)
		c.Close()
		return nil, err
	}
	return c, nil
}

// startCluster executes the phases of a run that precede the first period.
func (c *coordinator) startCluster(listener *ControlListener, s *scenario.Scenario) error {
	// The files are read first, because the user may edit them for the next run during the wait for workers.
	files, err := s.EncodeFiles()
	if err != nil {
		return err
	}

	if listener.ListenAddress == "" {
		c.children, err = startChildProcesses(listener, c.cancel)
		if err != nil {
			return err
		}
	}
	if err := c.waitForWorkers(listener); err != nil {
		return err
	}

	if err := c.sendJoinResponses(listener.Config, files); err != nil {
		return err
	}
	if err := c.collectResponses(); err != nil {
		return err
	}

	// Each worker hosts a contiguous range of nodes, so the concatenation is indexed by node.
	var ports []uint16
	for _, w := range c.workers {
		ports = append(ports, w.ports...)
	}
	for _, w := range c.workers {
		c.sendMessage(w, request{Kind: requestConnect, Ports: ports})
	}
	defer c.membership.endStartup()
	return c.collectResponses()
}

// waitForWorkers registers a worker at each index. The join timeout restarts whenever one is registered.
func (c *coordinator) waitForWorkers(listener *ControlListener) error {
	tlsConfig, err := listener.Secret.newTLSConfig()
	if err != nil {
		return err
	}

	registrationCtx, endRegistration := context.WithCancel(c.ctx)
	defer endRegistration()
	pendingWorkers := make(chan pendingWorker)
	go listener.acceptConnections(registrationCtx, tlsConfig, pendingWorkers)

	var rejectionReasons []string
	timeout := time.After(listener.JoinTimeout)
	for slices.Contains(c.workers, nil) {
		select {
		case <-c.ctx.Done():
			return context.Cause(c.ctx)

		case <-timeout:
			return c.newJoinTimeoutError(listener.JoinTimeout, rejectionReasons)

		case pending := <-pendingWorkers:
			if pending.request.Index == AnyIndex {
				pending.request.Index = slices.Index(c.workers, nil)
			}

			reason := c.findRejectionReason(pending.request)
			if reason == "" {
				c.registerWorker(pending)
				timeout = time.After(listener.JoinTimeout)
				continue
			}

			zerolog.Ctx(c.ctx).Warn().Stringer("from", pending.link.RemoteAddr()).Msg(reason)
			if !slices.Contains(rejectionReasons, reason) && len(rejectionReasons) < maxListedRejections {
				rejectionReasons = append(rejectionReasons, reason)
			}
			pending.rejectJoin(reason)
		}
	}
	return c.checkWorkerReachability()
}

// findRejectionReason returns the reason for which join cannot be accepted, or "" if it can.
func (c *coordinator) findRejectionReason(join joinRequest) string {
	name := formatWorkerName(join.Index)
	switch {
	case join.Build != process.BuildID():
		return fmt.Sprintf("%s was rejected: it is build %.80s, and the orchestrator is build %s", name, join.Build, process.BuildID())
	case join.Index < 0 || join.Index >= len(c.workers):
		return fmt.Sprintf("%s was rejected: the run has only worker-0 to %s", name, formatWorkerName(len(c.workers)-1))
	case c.workers[join.Index] != nil:
		return fmt.Sprintf("a second %s was rejected", name)
	}
	return ""
}

// registerWorker stores pending at its requested index, and starts reading its responses.
func (c *coordinator) registerWorker(pending pendingWorker) {
	index := pending.request.Index
	w := &worker{link: pending.link, name: formatWorkerName(index)}
	c.workers[index] = w
	zerolog.Ctx(c.ctx).Info().Str("worker", w.name).Stringer("from", w.link.RemoteAddr()).Msg("a worker joined")

	context.AfterFunc(c.ctx, func() { w.link.Close() }) // a failure must interrupt a blocked write
	go c.readResponses(w)
}

// newJoinTimeoutError returns an error that names the missing workers, followed by rejectionReasons.
func (c *coordinator) newJoinTimeoutError(timeout time.Duration, rejectionReasons []string) error {
	var missingNames []string
	for index, w := range c.workers {
		if w == nil {
			missingNames = append(missingNames, formatWorkerName(index))
		}
	}
	if omittedCount := len(missingNames) - maxListedMissingWorkers; omittedCount > 0 {
		missingNames = append(missingNames[:maxListedMissingWorkers], fmt.Sprintf("and %d more", omittedCount))
	}

	clauses := []string{fmt.Sprintf("%s did not join within %s", strings.Join(missingNames, ", "), timeout)}
	clauses = append(clauses, rejectionReasons...)
	return errors.New(strings.Join(clauses, "; "))
}

// checkWorkerReachability returns an error if some workers connected over loopback and others did not. A worker listens only
// on the local address of its control link, so the second group could not reach the first.
func (c *coordinator) checkWorkerReachability() error {
	isOnLoopback := func(w *worker) bool { return extractIP(w.link.RemoteAddr()).IsLoopback() }
	loopbackIndex := slices.IndexFunc(c.workers, isOnLoopback)
	externalIndex := slices.IndexFunc(c.workers, func(w *worker) bool { return !isOnLoopback(w) })
	if loopbackIndex < 0 || externalIndex < 0 {
		return nil
	}

	loopbackWorker, externalWorker := c.workers[loopbackIndex], c.workers[externalIndex]
	return fmt.Errorf("%s connected over loopback, where %s cannot reach it; make it connect to %s too",
		loopbackWorker.name, externalWorker.name, externalWorker.link.LocalAddr())
}

// sendJoinResponses starts the orchestrator's membership and sends the run to the workers. It is called only when all workers
// have joined, so that the first ones do not compete for CPU time with a platform that is still starting the last.
func (c *coordinator) sendJoinResponses(config Config, files map[string][]byte) (err error) {
	assignment := joinResponse{WorkerCount: config.WorkerCount, JoinTimeout: config.JoinTimeout, Files: files, RunID: rand.Text()}

	c.membership, err = startMembership(assignment, membershipConfig{
		name: orchestratorName,
		// Only a worker's connection shows which of this machine's addresses the workers can reach.
		bindAddress: extractIP(c.workers[0].link.LocalAddr()),
		secret:      config.Secret,
		isMonitored: func(string) bool { return true },
		onMemberLost: func(name string) {
			c.cancel(fmt.Errorf("%s was lost: it stopped responding", name))
		},
	})
	if err != nil {
		return err
	}
	c.startMembershipTimer(config.JoinTimeout)

	for index, w := range c.workers {
		assignment.Index = index
		assignment.MembershipAddress = c.membership.getLocalAddress()
		c.sendMessage(w, assignment)
	}
	return nil
}

// startMembershipTimer fails the run if a worker has not joined the membership after timeout. Nothing else detects a worker
// that is paused before that: memberlist monitors only its members, and the kernel keeps the control link alive.
func (c *coordinator) startMembershipTimer(timeout time.Duration) {
	timer := time.AfterFunc(timeout, func() {
		for _, w := range c.workers {
			if _, isKnown := c.membership.findMemberIP(w.name); !isKnown {
				c.cancel(fmt.Errorf("%s joined, but did not start within %s", w.name, timeout))
			}
		}
	})
	context.AfterFunc(c.ctx, func() { timer.Stop() })
}
