//go:build slow

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/scenario"
)

var (
	extremeScenarioCount  = flag.Int("extreme-scenarios", 10, "number of accepted scenarios with extreme values to run")
	extremeFirstSeed      = flag.Int64("extreme-seed", 0, "seed of the first scenario with extreme values")
	extremeInterruptDelay = flag.Duration("extreme-interrupt", time.Second, "time after which each of those runs is interrupted")
)

func TestAcceptedExtremeScenariosNeitherPanicNorExhaustMemory(t *testing.T) {
	acceptedCount := 0
	for seed := *extremeFirstSeed; acceptedCount < *extremeScenarioCount; seed++ {
		scenarioYAML := generateExtremeScenario(seed)
		source, err := scenario.Parse("s.yaml", []byte(scenarioYAML))
		if err != nil {
			t.Fatalf("%v\n%s", err, scenarioYAML)
		}
		if _, err := source.Resolve(); err != nil {
			continue
		}

		acceptedCount++
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { checkInterruptedRun(t, scenarioYAML) })
	}
}

// checkInterruptedRun runs scenarioYAML on the memory engine until it ends or -extreme-interrupt elapses, and logs its resources.
func checkInterruptedRun(t *testing.T, scenarioYAML string) {
	const (
		maxMemoryBytes = 4e9
		// script has a limit in KiB that protects the host from a run that exceeds maxMemoryBytes.
		script = `ulimit -d 6000000; exec "$0" run s.yaml --engine memory --out run`
		// killDelay is the time after the interruption at which a run counts as hung.
		killDelay = 30 * time.Second
	)
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", scenarioYAML)

	ctx, cancel := context.WithTimeout(t.Context(), *extremeInterruptDelay)
	defer cancel()
	var stderr strings.Builder
	command := exec.CommandContext(ctx, "bash", "-c", script, clitest.BinaryPath())
	command.Dir = shell.Directory
	command.Stderr = &stderr
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = killDelay
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}

	var stopDuration time.Duration
	if interruptTime, _ := ctx.Deadline(); errors.Is(ctx.Err(), context.DeadlineExceeded) {
		stopDuration = time.Since(interruptTime)
	}
	exitCode := command.ProcessState.ExitCode()
	_, peakMemoryBytes := process.ConvertRusage(command.ProcessState.SysUsage().(*syscall.Rusage))
	t.Logf("exit code %d, %d MB, stopped in %d ms", exitCode, peakMemoryBytes/1e6, stopDuration.Milliseconds())

	hasCrashed := exitCode == clitest.ExitBadInput || exitCode == clitest.ExitKilled || strings.Contains(stderr.String(), "goroutine ")
	if hasCrashed || peakMemoryBytes > maxMemoryBytes {
		t.Errorf("expected neither a crash nor over %.0f bytes of memory:\n%s\n%.2000s", maxMemoryBytes, scenarioYAML, &stderr)
	}
}
