package memory_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/orchestrator/runtest"
)

func TestStartBuildsNoNodeAfterCancellation(t *testing.T) {
	const nodeCount = 2000
	s := runtest.Resolve(t, "{duration: 1h, consensus: hybrid}", fmt.Sprint("nodes=", nodeCount))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	allocationCount := testing.AllocsPerRun(1, func() {
		if _, err := memory.NewLauncher().Start(ctx, s); !errors.Is(err, context.Canceled) {
			t.Errorf("Start returned %v, expected %v", err, context.Canceled)
		}
	})
	if allocationCount > 3*nodeCount {
		t.Errorf("Start made %.0f allocations, expected too few to have built %d nodes", allocationCount, nodeCount)
	}
}
