package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/trace"
)

// Patterns for the log of `wavetank run --log info`.
const (
	// runStartedPattern matches the line that is logged when the nodes are connected.
	runStartedPattern = "virtual time starts"
	// blockStoredPattern matches a progress line with a height above 0. On a busy machine the first progress line may have height 0.
	blockStoredPattern = `"height":[1-9]`
)

// terminationCases are a signal that wavetank handles and a signal that it cannot handle.
var terminationCases = []struct {
	signal           syscall.Signal
	expectedExitCode int
}{
	{signal: syscall.SIGINT, expectedExitCode: clitest.ExitInvalid},
	{signal: syscall.SIGKILL, expectedExitCode: clitest.ExitKilled},
}

func sendSignal(t *testing.T, process *clitest.Process, signal os.Signal) {
	t.Helper()
	if err := process.Signal(signal); err != nil {
		t.Fatalf("cannot send the signal %q: %v", signal, err)
	}
}

// listTablePaths returns the paths of the trace tables in runDirectory. All paths are relative to the shell's directory.
func listTablePaths(t *testing.T, shell *clitest.Shell, runDirectory string) []string {
	t.Helper()
	tablePaths, err := fs.Glob(os.DirFS(shell.Directory), path.Join(runDirectory, "trace", "*.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return tablePaths
}

// checkIncompleteRun checks the directory of a run that ended early: the manifest does not mark it as completed,
// the trace has at least one block, and every line of every table is a complete JSON document.
//
// If the process was killed, one table may end in a truncated line. The kernel ends an interrupted write at a page boundary.
func checkIncompleteRun(t *testing.T, shell *clitest.Shell, runDirectory string) {
	t.Helper()
	manifest := shell.DecodeJSON[trace.Manifest](shell.ReadFile(runDirectory + "/manifest.json"))
	if manifest.Completed {
		t.Errorf("%s/manifest.json has completed=true, expected false", runDirectory)
	}
	if !strings.Contains(shell.ReadFile(runDirectory+"/trace/blocks.jsonl"), "\n") {
		t.Errorf("%s/trace/blocks.jsonl has no row, expected at least one", runDirectory)
	}

	// Only a killed run leaves the manifest without a wall time.
	isTruncationAllowed := manifest.WallSeconds == nil
	for _, tablePath := range listTablePaths(t, shell, runDirectory) {
		content := shell.ReadFile(tablePath)
		endsAtPageBoundary := len(content)%os.Getpagesize() == 0
		for line := range strings.Lines(content) {
			isTruncated := !strings.HasSuffix(line, "\n")
			switch {
			case isTruncated && isTruncationAllowed && endsAtPageBoundary:
				isTruncationAllowed = false
			case isTruncated || !json.Valid([]byte(line)):
				t.Fatalf("%s has the line %q, expected a JSON document and a newline", tablePath, line)
			}
		}
	}
}

func TestInterruptedOrKilledRunLeavesReadableTrace(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", "{nodes: 10, duration: 3000d}")
	for _, testCase := range terminationCases {
		runDirectory := testCase.signal.String()
		process := shell.StartProcess("wavetank run s.yaml --log info --out "+runDirectory, blockStoredPattern)
		sendSignal(t, process, testCase.signal)
		requireProcessExitCode(t, process, testCase.expectedExitCode)
		checkIncompleteRun(t, shell, runDirectory)
	}

	summary := shell.ReadSummary(syscall.SIGINT.String())
	if summary.Status != analysis.StatusInvalid || !strings.Contains(summary.Reasons[0], "interrupted") {
		t.Errorf("after SIGINT the status is %s with the reasons %q, expected invalid and interrupted", summary.Status, summary.Reasons)
	}
}

func TestRunUnderNohupIgnoresHangup(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", "{nodes: 4, duration: 3000d}")
	process := shell.StartProcess("nohup wavetank run s.yaml --log info", runStartedPattern)
	sendSignal(t, process, syscall.SIGHUP)
	sendSignal(t, process, syscall.SIGTERM)

	stderr := requireProcessExitCode(t, process, clitest.ExitInvalid)
	if !strings.Contains(stderr, syscall.SIGTERM.String()) {
		t.Errorf("the standard error does not contain %q, expected SIGTERM and not SIGHUP to end the run:\n%s", syscall.SIGTERM, stderr)
	}
}

func TestSignalBurstCountsAsOneSignal(t *testing.T) {
	// A signal that arrives a second after the first one terminates the program at once, as intended.
	// maxBurstDuration keeps the burst well below that on a busy machine.
	const (
		maxSignalCount   = 2000
		maxBurstDuration = 100 * time.Millisecond
	)
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", "{nodes: 16, duration: 3000d}")
	process := shell.StartProcess("wavetank run s.yaml --log info --out run", runStartedPattern)

	startTime := time.Now()
	for range maxSignalCount {
		_ = process.Signal(syscall.SIGTERM) // the process may exit during the burst
		if time.Since(startTime) >= maxBurstDuration {
			break
		}
	}

	requireProcessExitCode(t, process, clitest.ExitInvalid)
	shell.RequireSuccess("cat run/summary.json", `"invalid"`)
}

func TestSignalInterruptsBlockedRead(t *testing.T) {
	for _, subcommand := range []string{"audit", "validate", "run", "sweep"} {
		// `exec 3>pipe` blocks until wavetank opens the pipe for reading, which it does after it installs its signal handler.
		script := "mkfifo pipe; wavetank " + subcommand + " pipe & exec 3>pipe; kill $!; wait $!"
		clitest.NewShell(t).RequireExitCode(clitest.ExitInvalid, script)
	}
}

// wrapWithSmallFileSystem returns a command that runs script in a new mount namespace, with a 600 KiB tmpfs at ./small.
func wrapWithSmallFileSystem(script string) (command string) {
	return fmt.Sprintf("mkdir -p small && unshare -rm bash -c 'mount -t tmpfs -o size=600k tmpfs small && %s'", script)
}

func TestRunReportsFullDisk(t *testing.T) {
	shell := clitest.NewShell(t)
	if !shell.TryScript(wrapWithSmallFileSystem("true")) {
		testenv.SkipOrFailInCI(t, "permission to mount a tmpfs")
	}
	shell.WriteFile("s.yaml", "{nodes: 4, duration: 3000d}")

	const fillingRunScript = "wavetank run s.yaml --engine memory --out small/run; exit_code=$?; cp -r small/run copy; exit $exit_code"
	shell.RequireExitCode(clitest.ExitInvalid, wrapWithSmallFileSystem(fillingRunScript), "no space left on device")
	checkIncompleteRun(t, shell, "copy")
	// The process was not killed, so every table must end in a newline.
	shell.RequireSuccess(`for table in copy/trace/*; do test -z "$(tail -c 1 $table)"; done`)

	// A run that starts on a full disk must leave its output directory usable for a retry.
	const shortRunCommand = "wavetank run s.yaml --set duration=1h --engine memory --out small/run"
	const retryScript = "! cat /dev/zero > small/filler && ! " + shortRunCommand + " && rm small/filler && " + shortRunCommand
	shell.RequireSuccess(wrapWithSmallFileSystem(retryScript), "passed")
}
