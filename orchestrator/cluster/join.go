package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"syscall"
	"time"

	"github.com/wavetank/wavetank/internal/process"
)

const (
	// dialTimeout limits one attempt to connect to the orchestrator.
	dialTimeout = 5 * time.Second
	// The delay between attempts starts at initialDialBackoff and doubles up to maxDialBackoff.
	initialDialBackoff = 50 * time.Millisecond
	maxDialBackoff     = 3 * time.Second
)

// ErrJoinRejected is wrapped by the error of a worker that cannot join a run: for example, the orchestrator's address is
// invalid, the secret is missing or different, or the orchestrator rejects the worker's build or index.
var ErrJoinRejected = errors.New("cannot join")

// joinCluster opens a control link to the orchestrator and requests a worker index. It returns when all workers have joined.
func joinCluster(ctx context.Context, config WorkerConfig) (*controlLink, joinResponse, error) {
	tlsConfig, err := config.Secret.newTLSConfig()
	if err != nil {
		return nil, joinResponse{}, err
	}
	conn, err := dialOrchestrator(ctx, config)
	if err != nil {
		return nil, joinResponse{}, err
	}
	stopCloseOnCancel := context.AfterFunc(ctx, func() { conn.Close() })
	defer stopCloseOnCancel()

	link := newControlLink(tls.Client(conn, tlsConfig))
	handshakeTimer := time.AfterFunc(baseHandshakeTimeout+config.ConnectTimeout, func() { conn.Close() })
	err = link.encoder.Encode(joinRequest{Build: process.BuildID(), Index: config.Index}) // the first write performs the handshake
	handshakeTimer.Stop()

	var assignment joinResponse
	if err == nil {
		// This read needs no timeout: the orchestrator limits its wait for the other workers.
		err = link.decoder.Decode(&assignment)
	}
	if isClosedByRemote(err) {
		conn.Close()
		return nil, joinResponse{}, fmt.Errorf("the run at %s ended before this worker could start", config.OrchestratorAddress)
	}

	if err == nil && assignment.Refusal != "" {
		err = errors.New(assignment.Refusal)
	}
	if err != nil {
		conn.Close()
		return nil, joinResponse{}, fmt.Errorf("%w the run at %s: %w", ErrJoinRejected, config.OrchestratorAddress, err)
	}
	return link, assignment, nil
}

// isClosedByRemote reports whether err means that the remote process closed or reset the connection.
func isClosedByRemote(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// dialOrchestrator connects to the control port. It retries for config.ConnectTimeout, because a platform may start a worker
// before the orchestrator.
func dialOrchestrator(ctx context.Context, config WorkerConfig) (net.Conn, error) {
	address := config.OrchestratorAddress
	if !hasHostAndPort(address) {
		return nil, fmt.Errorf("%w %q: specify the run's host and port, such as 127.0.0.1:7400", ErrJoinRejected, address)
	}

	ctx, cancel := context.WithTimeout(ctx, config.ConnectTimeout)
	defer cancel()

	dialer := newControlDialer(config.Secret)
	backoff := initialDialBackoff
	var lastErr error
	for {
		conn, err := dialer.DialContext(ctx, "tcp", address)
		if err == nil || errors.Is(err, ErrJoinRejected) {
			return conn, err
		}
		// An attempt that ctx interrupted is less informative than an earlier one.
		if ctx.Err() == nil || lastErr == nil {
			lastErr = err
		}

		select {
		case <-time.After(backoff):
		case <-ctx.Done():
			return nil, fmt.Errorf("no orchestrator responded at %s within %s: %w", address, config.ConnectTimeout, lastErr)
		}
		backoff = min(2*backoff, maxDialBackoff)
	}
}

// hasHostAndPort reports whether address consists of a non-empty host and a port number from 1 to 65535.
func hasHostAndPort(address string) bool {
	host, portText, _ := net.SplitHostPort(address) // on error, both are empty
	port, err := strconv.ParseUint(portText, 10, 16)
	return host != "" && err == nil && port != 0
}

// newControlDialer returns a dialer that applies secret.checkAddress after name resolution and before it connects.
func newControlDialer(secret Secret) *net.Dialer {
	return &net.Dialer{
		Timeout:         dialTimeout,
		KeepAliveConfig: controlKeepAlive,
		Control: func(_, resolvedAddress string, _ syscall.RawConn) error {
			ip := netip.MustParseAddrPort(resolvedAddress).Addr().Unmap()
			if err := secret.checkAddress(ip); err != nil {
				return fmt.Errorf("%w: %w", ErrJoinRejected, err)
			}
			return nil
		},
	}
}
