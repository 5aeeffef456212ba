package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/wavetank/wavetank/internal/process"
)

// measurement is the resource usage of a process, including its threads and its children. The zero value means not measured.
type measurement struct {
	wallTime      time.Duration
	cpuTime       time.Duration
	peakMemoryMiB int64 // resident
}

// updateMinimum replaces m with other if other has less CPU time, or if m is not measured yet.
func (m *measurement) updateMinimum(other measurement) {
	if m.cpuTime == 0 || other.cpuTime < m.cpuTime {
		*m = other
	}
}

// caseResult has the repetition with the minimum CPU time for wavetank and for the peer.
type caseResult struct {
	wavetank measurement
	peer     measurement
}

// measureCase runs the setup command of c, and then measures c and its peer repeatCount times. The two alternate, so that a
// change in the machine's load affects both. temporaryDirectory contains the binary, and c runs in a subdirectory of it.
func (o *options) measureCase(ctx context.Context, c benchmarkCase, temporaryDirectory string) (caseResult, error) {
	caseDirectory := filepath.Join(temporaryDirectory, "case")
	defer os.RemoveAll(caseDirectory)
	if err := os.CopyFS(caseDirectory, scenarioFiles); err != nil {
		return caseResult{}, err
	}
	searchPath := temporaryDirectory + string(os.PathListSeparator) + os.Getenv("PATH")
	if _, err := measureCommand(ctx, c.setupCommand, caseDirectory, searchPath); err != nil {
		return caseResult{}, err
	}

	var result caseResult
	peerCommand := o.buildPeerCommand(c.peer)
	for range o.repeatCount {
		wavetankMeasurement, err := measureCommand(ctx, c.command, caseDirectory, searchPath)
		if err != nil {
			return caseResult{}, err
		}
		result.wavetank.updateMinimum(wavetankMeasurement)
		if err := os.RemoveAll(filepath.Join(caseDirectory, "out")); err != nil {
			return caseResult{}, err
		}

		if peerCommand == "" {
			continue
		}
		// The peer runs in the current directory, because its command may contain relative paths.
		peerMeasurement, err := measureCommand(ctx, peerCommand, "", os.Getenv("PATH"))
		if err != nil {
			return caseResult{}, err
		}
		result.peer.updateMinimum(peerMeasurement)
	}
	return result, nil
}

// buildPeerCommand returns the command that runs workload, or "" if no -peer flag names its simulator.
func (o *options) buildPeerCommand(workload peerWorkload) string {
	replacer := strings.NewReplacer("{nodes}", strconv.Itoa(workload.nodeCount), "{blocks}", strconv.Itoa(workload.blockCount))
	return replacer.Replace(o.commandByPeer[workload.name])
}

// measureCommand runs script with sh in workingDirectory, with PATH set to searchPath.
// A nonzero exit code is an error, because a command that fails early would appear to be fast.
func measureCommand(ctx context.Context, script, workingDirectory, searchPath string) (measurement, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, "sh", "-ec", script)
	command.Dir = workingDirectory
	command.Env = append(os.Environ(), "PATH="+searchPath)
	command.Stderr = &stderr
	// The shell has its own process group, so that cancellation also kills its children.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }

	startTime := time.Now()
	if err := command.Run(); err != nil {
		return measurement{}, fmt.Errorf("%s: %w\n%s", script, err, &stderr)
	}
	wallTime := time.Since(startTime)

	cpuTime, peakMemoryBytes := process.ConvertRusage(command.ProcessState.SysUsage().(*syscall.Rusage))
	return measurement{wallTime: wallTime, cpuTime: cpuTime, peakMemoryMiB: peakMemoryBytes >> 20}, nil
}
