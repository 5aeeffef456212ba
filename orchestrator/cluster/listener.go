package cluster

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/rs/zerolog"

	"github.com/wavetank/wavetank/internal/process"
)

// acceptRetryDelay is the pause after a failed Accept.
const acceptRetryDelay = 100 * time.Millisecond

// Config configures the orchestrator's side of a cluster.
type Config struct {
	// WorkerCount is the number of workers. It must pass [CheckWorkerCount].
	WorkerCount int
	// ListenAddress is the host and port at which to wait for workers. If it is empty, the workers are started as child
	// processes, on loopback and with a random secret.
	ListenAddress string
	// Secret is required unless ListenAddress is empty or a loopback address.
	Secret Secret
	// JoinTimeout is how long the run waits for the next worker to join, and then for all workers to start.
	JoinTimeout time.Duration
}

// ControlListener is the open control port of a run that has not yet started.
type ControlListener struct {
	Config
	socket net.Listener
}

// OpenControlListener opens the control port. The caller must then call Start or Close.
func OpenControlListener(ctx context.Context, config Config) (*ControlListener, error) {
	address := config.ListenAddress
	if address == "" {
		address = "127.0.0.1:0"
		config.Secret = Secret{text: new(rand.Text())}
	}

	socket, err := listenTCP(ctx, address, config.Secret)
	if err != nil {
		return nil, fmt.Errorf("--listen %s: %w", address, err)
	}
	return &ControlListener{Config: config, socket: socket}, nil
}

// listenTCP listens on address, which must include a host and pass secret.checkAddress.
func listenTCP(ctx context.Context, address string, secret Secret) (net.Listener, error) {
	tcpAddress, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if tcpAddress.IP == nil {
		return nil, fmt.Errorf("specify the host too, such as 127.0.0.1%s, or 0.0.0.0%[1]s for every interface", address)
	}
	if err := secret.checkAddress(extractIP(tcpAddress)); err != nil {
		return nil, err
	}

	listenConfig := net.ListenConfig{KeepAliveConfig: controlKeepAlive}
	return listenConfig.Listen(ctx, "tcp", tcpAddress.String())
}

// Address returns the host and port to which workers connect.
func (l *ControlListener) Address() string { return l.socket.Addr().String() }

// Close closes the control port. Control links that are already open stay open.
func (l *ControlListener) Close() { l.socket.Close() }

// pendingWorker is a worker that has authenticated and sent its joinRequest, and has not yet been registered or rejected.
type pendingWorker struct {
	link    *controlLink
	request joinRequest
}

// rejectJoin sends reason to the worker and closes its control link.
func (w pendingWorker) rejectJoin(reason string) {
	_ = w.link.encoder.Encode(joinResponse{Refusal: reason}) // the link is closed even if this fails
	w.link.Close()
}

// acceptConnections runs authenticateWorker for each incoming connection, until l is closed.
func (l *ControlListener) acceptConnections(ctx context.Context, tlsConfig *tls.Config, output chan<- pendingWorker) {
	defer process.ExitOnPanic()

	for {
		conn, err := l.socket.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			// The process is out of file descriptors until some handshakes time out.
			time.Sleep(acceptRetryDelay)
			continue
		}
		go l.authenticateWorker(ctx, conn, tlsConfig, output)
	}
}

// authenticateWorker performs the TLS handshake on conn and reads the joinRequest. It then sends the worker to
// output, or rejects it once ctx is canceled. A connection that fails to authenticate is closed without a response.
func (l *ControlListener) authenticateWorker(ctx context.Context, conn net.Conn, tlsConfig *tls.Config, output chan<- pendingWorker) {
	defer process.ExitOnPanic()

	pending := pendingWorker{link: newControlLink(tls.Server(conn, tlsConfig))}

	handshakeTimer := time.AfterFunc(baseHandshakeTimeout+l.JoinTimeout, func() { conn.Close() })
	err := pending.link.decoder.Decode(&pending.request) // the first read performs the handshake
	hasTimedOut := !handshakeTimer.Stop()
	if hasTimedOut || err != nil {
		zerolog.Ctx(ctx).Warn().Stringer("from", conn.RemoteAddr()).Err(err).Msg("rejected a connection")
		conn.Close()
		return
	}

	select {
	case output <- pending:
	case <-ctx.Done():
		pending.rejectJoin("the run accepts no more workers")
	}
}
