package cluster

import (
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wavetank/wavetank/scenario"
)

func resolveFourNodeScenario(t *testing.T) *scenario.Scenario {
	t.Helper()
	source, err := scenario.Parse("test.yaml", []byte("{nodes: 4, duration: 2h}"))
	if err != nil {
		t.Fatal(err)
	}
	s, err := source.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// openLoopbackListener opens a control port without a secret, which is closed at the end of the test.
func openLoopbackListener(t *testing.T, workerCount int, joinTimeout time.Duration) *ControlListener {
	t.Helper()
	config := Config{WorkerCount: workerCount, ListenAddress: "127.0.0.1:0", JoinTimeout: joinTimeout}
	listener, err := OpenControlListener(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(listener.Close)
	return listener
}

// slowWriteListener accepts connections whose writes are delayed, as on a real network.
type slowWriteListener struct{ net.Listener }

func (l slowWriteListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return slowWriteConn{Conn: conn}, err
}

// slowWriteConn is a connection of a slowWriteListener.
type slowWriteConn struct{ net.Conn }

func (c slowWriteConn) Write(data []byte) (int, error) {
	const writeDelay = 10 * time.Millisecond
	<-time.After(writeDelay)
	return c.Conn.Write(data)
}

func TestStartReportsWorkerThatStallsAfterJoining(t *testing.T) {
	s := resolveFourNodeScenario(t)
	listener := openLoopbackListener(t, 1, 500*time.Millisecond)

	// The worker keeps its control link open, but never joins the membership.
	go func() {
		link, _, err := joinCluster(t.Context(), WorkerConfig{OrchestratorAddress: listener.Address(), ConnectTimeout: time.Minute})
		if err == nil {
			<-t.Context().Done()
			link.Close()
		}
	}()

	_, err := listener.Start(t.Context(), s)
	if err == nil || !strings.HasPrefix(err.Error(), "worker-0") {
		t.Errorf("Start returned %v, expected an error that begins with worker-0", err)
	}
}

// With slow writes, the workers receive requestShutdown at different times. The first must not close its sockets before the
// last has received it.
func TestStaggeredShutdownFailsNoWorker(t *testing.T) {
	s := resolveFourNodeScenario(t)
	listener := openLoopbackListener(t, 4, time.Minute)
	listener.socket = slowWriteListener{Listener: listener.socket}

	var workers sync.WaitGroup
	for range listener.WorkerCount {
		workers.Go(func() {
			config := WorkerConfig{OrchestratorAddress: listener.Address(), Index: AnyIndex, ConnectTimeout: time.Minute}
			if _, err := RunWorker(t.Context(), config); err != nil {
				t.Errorf("RunWorker returned %v, expected nil", err)
			}
		})
	}
	defer workers.Wait()

	clusterEngine, err := listener.Start(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	defer clusterEngine.Close()

	if _, _, err := clusterEngine.Finish(0, false); err != nil {
		t.Errorf("Finish returned %v, expected nil", err)
	}
}
