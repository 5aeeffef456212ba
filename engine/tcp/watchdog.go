package tcp

import (
	"context"
	"fmt"
	"time"

	"github.com/wavetank/wavetank/internal/process"
)

// watchdogTicksPerTimeout is the number of consecutive watchdog ticks without progress after which the transport fails.
const watchdogTicksPerTimeout = 50

// waitUntil blocks the stepping goroutine until isSatisfied returns true or the transport fails. It calls isSatisfied with
// p.mutex held, at the start and after each notifyPipeChanged. The watchdog limits the wait.
func (t *Transport) waitUntil(p *pipe, isSatisfied func() bool) {
	for {
		p.mutex.Lock()
		isDone := isSatisfied()
		p.isAwaited = !isDone
		p.mutex.Unlock()
		if isDone {
			return
		}

		t.blockingPipe.Store(p)
		select {
		case <-t.pipeChanged:
		case <-t.Context().Done():
			return
		}
		t.blockingPipe.Store(nil)
		t.progressCount.Add(1)
	}
}

// notifyPipeChanged wakes the stepping goroutine if it is in waitUntil for p. The caller must hold p.mutex.
func (t *Transport) notifyPipeChanged(p *pipe) {
	if !p.isAwaited {
		return
	}
	select {
	case t.pipeChanged <- struct{}{}:
	default: // a notification is already pending
	}
}

// startWatchdog starts a goroutine that fails the transport if the stepping goroutine is blocked on a pipe for timeout
// without progress. A lost frame would otherwise hang the run.
func (t *Transport) startWatchdog(timeout time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	go t.runWatchdog(ctx, timeout)
	return cancel
}

// runWatchdog checks for progress until ctx is canceled. It counts ticks instead of reading a clock, so the time during
// which the process is paused does not count toward timeout.
func (t *Transport) runWatchdog(ctx context.Context, timeout time.Duration) {
	defer process.ExitOnPanic()

	ticks := time.Tick(timeout / watchdogTicksPerTimeout)
	stalledTickCount := 0
	var previousProgressCount uint64

	for {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}

		blockingPipe := t.blockingPipe.Load()
		progressCount := t.progressCount.Load()
		isStalled := blockingPipe != nil && progressCount == previousProgressCount
		previousProgressCount = progressCount
		if !isStalled {
			stalledTickCount = 0
			continue
		}

		stalledTickCount++
		if stalledTickCount == watchdogTicksPerTimeout {
			t.failOnError(blockingPipe, fmt.Errorf("timed out after %s without progress", timeout))
		}
	}
}
