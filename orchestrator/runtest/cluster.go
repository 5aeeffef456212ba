package runtest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/cluster"
)

// Cluster returns a launcher that distributes one run over workerCount workers. The workers are goroutines that share no state and
// communicate over loopback TCP, so with [Same] it detects an adversary whose nodes depend on shared memory.
// The launcher can be used only once, and the test's cleanup waits for the workers to exit.
func Cluster(t testing.TB, workerCount int) orchestrator.Launcher {
	t.Helper()
	listenerConfig := cluster.Config{WorkerCount: workerCount, ListenAddress: "127.0.0.1:0", JoinTimeout: time.Minute}
	listener, err := cluster.OpenControlListener(t.Context(), listenerConfig)
	if err != nil {
		t.Fatal(err)
	}

	var workers sync.WaitGroup
	ctx, cancelWorkers := context.WithCancel(context.Background())
	t.Cleanup(func() {
		defer cancelWorkers()
		listener.Close()
		// Workers exit when their run ends. If the test failed, the run may never have started.
		if t.Failed() {
			cancelWorkers()
		}
		workers.Wait()
	})

	for index := range workerCount {
		workers.Go(func() {
			workerConfig := cluster.WorkerConfig{OrchestratorAddress: listener.Address(), Index: index, ConnectTimeout: time.Minute}
			if _, err := cluster.RunWorker(ctx, workerConfig); err != nil && ctx.Err() == nil {
				t.Error(err)
			}
		})
	}
	return cluster.NewLauncher(listener)
}
