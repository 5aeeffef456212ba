package cluster_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/cluster"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

const (
	fourNodeScenario = "{nodes: 4, duration: 2h}"
	// outOfRangeIndex is a worker index that no run in these tests has.
	outOfRangeIndex = 5
)

// loadSecret returns the secret text, which it passes through the environment.
func loadSecret(t *testing.T, text string) cluster.Secret {
	t.Helper()
	t.Setenv(cluster.SecretVariable, text)
	secret, err := cluster.LoadSecret("")
	if err != nil {
		t.Fatal(err)
	}
	return secret
}

// openListener opens a control port on loopback, which is closed at the end of the test.
func openListener(t *testing.T, config cluster.Config) *cluster.ControlListener {
	t.Helper()
	config.ListenAddress = "127.0.0.1:0"
	listener, err := cluster.OpenControlListener(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(listener.Close)
	return listener
}

func runWorker(t *testing.T, listener *cluster.ControlListener, index int, secret cluster.Secret) error {
	config := cluster.WorkerConfig{OrchestratorAddress: listener.Address(), Index: index, Secret: secret, ConnectTimeout: time.Minute}
	_, err := cluster.RunWorker(t.Context(), config)
	return err
}

func TestClusterTraceEqualsMemoryTrace(t *testing.T) {
	for seed := range int64(9) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := runtest.Resolve(t, runtest.GenerateScenario(100+seed))
			workerCounts := []int{2, 3, 1, s.Nodes}
			workerCount := workerCounts[int(seed)%len(workerCounts)]
			runtest.Same(t, runtest.Cluster(t, workerCount), s)
		})
	}
}

func TestWorkerRowTypesArePreservedByGob(t *testing.T) {
	// The orchestrator, its derivers and its agents produce these tables, so their rows never cross a control link.
	orchestratorTables := []trace.Table{"rounds", "votes", "flags", "params", "trust", "penalties", "governance", "sites", "load"}
	for _, row := range trace.RowTypes {
		if !slices.Contains(orchestratorTables, row.Table()) {
			checkFieldsArePreservedByGob(t, fmt.Sprintf("%T", row), reflect.TypeOf(row).Elem())
		}
	}
}

// checkFieldsArePreservedByGob reports each pointer, interface or unexported field of structType and its nested structs. gob
// omits zero values, so a pointer to one would be decoded as nil and written to the trace as null.
func checkFieldsArePreservedByGob(t *testing.T, path string, structType reflect.Type) {
	t.Helper()
	for field := range structType.Fields() {
		fieldPath := path + "." + field.Name
		kind := field.Type.Kind()
		switch {
		case kind == reflect.Struct:
			checkFieldsArePreservedByGob(t, fieldPath, field.Type)
		case kind == reflect.Pointer || kind == reflect.Interface || !field.IsExported():
			t.Errorf("%s has type %s, expected an exported field that is neither a pointer nor an interface", fieldPath, field.Type)
		}
	}
}

func TestRejectedConnectionsReceiveNoDataAndDoNotAffectRun(t *testing.T) {
	correctSecret := loadSecret(t, "the right secret of this test")
	wrongSecret := loadSecret(t, "the wrong secret of this test")
	listener := openListener(t, cluster.Config{WorkerCount: 1, Secret: correctSecret, JoinTimeout: time.Minute})

	var clients sync.WaitGroup
	defer clients.Wait()
	clients.Go(func() {
		idleConn, _ := net.Dial("tcp", listener.Address())
		defer idleConn.Close()

		httpConn, _ := net.Dial("tcp", listener.Address())
		defer httpConn.Close()
		fmt.Fprint(httpConn, "GET / HTTP/1.1\r\n\r\n")
		received, _ := io.ReadAll(httpConn) // the connection may end with a reset
		if len(received) > 0 {
			t.Errorf("a client without TLS received %q, expected no data", received)
		}

		for _, secret := range []cluster.Secret{wrongSecret, {}} {
			const expectedText = "different cluster secret"
			err := runWorker(t, listener, 0, secret)
			if !errors.Is(err, cluster.ErrJoinRejected) || !strings.Contains(err.Error(), expectedText) {
				t.Errorf("a worker without the secret returned %v, expected ErrJoinRejected with %q", err, expectedText)
			}
		}

		err := runWorker(t, listener, outOfRangeIndex, correctSecret)
		checkErrorContains(t, "a worker with an out-of-range index", err, "only worker-0")

		if err := runWorker(t, listener, cluster.AnyIndex, correctSecret); err != nil {
			t.Errorf("a valid worker returned %v, expected nil", err)
		}
	})

	runtest.Same(t, cluster.NewLauncher(listener), runtest.Resolve(t, fourNodeScenario))
}

// checkErrorContains reports a failure unless err, which subject returned, contains expectedText.
func checkErrorContains(t *testing.T, subject string, err error, expectedText string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expectedText) {
		t.Errorf("%s returned %v, expected an error that contains %q", subject, err, expectedText)
	}
}

func TestInputFileEditedDuringJoinDoesNotAffectRun(t *testing.T) {
	graphPath := filepath.Join(t.TempDir(), "graph.txt")
	writeGraph := func(edges string) {
		if err := os.WriteFile(graphPath, []byte(edges), 0o666); err != nil {
			t.Error(err)
		}
	}
	writeGraph("0 1\n1 2\n2 3\n")
	s := runtest.Resolve(t, "{duration: 2h, trace: {arrivals: true}}", "network.topology={kind: file}", "network.topology.path="+graphPath)
	listener := openListener(t, cluster.Config{WorkerCount: 1, JoinTimeout: time.Minute})

	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() {
		// This worker's rejection shows that the run has started to wait for workers.
		_ = runWorker(t, listener, outOfRangeIndex, cluster.Secret{})
		writeGraph("0 1\n0 2\n0 3\n")

		if err := runWorker(t, listener, 0, cluster.Secret{}); err != nil {
			t.Errorf("a valid worker returned %v, expected nil", err)
		}
	})

	runtest.Same(t, cluster.NewLauncher(listener), s)
}

func TestJoinTimeoutNamesMissingWorker(t *testing.T) {
	listener := openListener(t, cluster.Config{WorkerCount: 2, JoinTimeout: 3 * time.Second})
	workerResult := make(chan error)
	go func() { workerResult <- runWorker(t, listener, 1, cluster.Secret{}) }()

	const expectedReason = "worker-0 did not join"
	s := runtest.Resolve(t, fourNodeScenario)
	summary, err := orchestrator.Run(t.Context(), s, orchestrator.Options{Engine: cluster.NewLauncher(listener)})
	if err != nil || summary.Status != analysis.StatusInvalid || !strings.Contains(summary.Reasons[0], expectedReason) {
		t.Errorf("Run returned %+v and error %v, expected an invalid run with the reason %q", summary, err, expectedReason)
	}

	if err := <-workerResult; err == nil {
		t.Error("worker-1 returned nil, expected an error because the run did not start")
	}
}

func TestListenerRequiresSecretForNonLoopbackAddress(t *testing.T) {
	_, err := cluster.OpenControlListener(t.Context(), cluster.Config{WorkerCount: 1, ListenAddress: "0.0.0.0:0"})
	checkErrorContains(t, "OpenControlListener", err, "secret is required")
}

func TestLoadSecretRejectsShortSecretWithoutPrintingIt(t *testing.T) {
	const secretText = "short"
	t.Setenv(cluster.SecretVariable, secretText)

	_, err := cluster.LoadSecret("")
	if err == nil || strings.Contains(err.Error(), secretText) {
		t.Errorf("LoadSecret returned %v, expected an error that does not contain %q", err, secretText)
	}
}

func TestFormattedConfigOmitsSecret(t *testing.T) {
	config := cluster.Config{Secret: loadSecret(t, "this must never be printed")}

	actual := fmt.Sprintf("%+v %#[1]v", config)
	if strings.Contains(actual, "never") {
		t.Errorf("formatted config = %s, expected it not to contain the secret", actual)
	}
}
