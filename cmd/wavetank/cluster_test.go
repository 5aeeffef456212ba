package main

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// longClusterScenario runs for longer than any test, so a test must end it.
const longClusterScenario = "{nodes: 9, duration: 3000d}"

// listWorkerPIDs returns the process IDs of the children of orchestrator, ordered by worker index.
func listWorkerPIDs(t *testing.T, shell *clitest.Shell, orchestrator *clitest.Process) []int {
	t.Helper()
	// Each line is "PID wavetank worker ADDRESS --index N", so field 6 is the worker index.
	processTable := shell.RequireSuccess(fmt.Sprintf("ps -o pid=,args= --ppid %d | sort -k 6", orchestrator.PID()))
	var pids []int
	for line := range strings.Lines(processTable) {
		pid, err := strconv.Atoi(strings.Fields(line)[0])
		if err != nil {
			t.Fatalf("the ps line %q does not begin with a process ID: %v", line, err)
		}
		pids = append(pids, pid)
	}
	return pids
}

// waitForExit waits up to 30 seconds for each of pids to exit. A zombie counts as exited: a process whose parent has died
// may remain one, and it uses no resources.
func waitForExit(t *testing.T, shell *clitest.Shell, pids []int) {
	t.Helper()
	for _, pid := range pids {
		shell.RequireSuccess(fmt.Sprintf("timeout 30 bash -c 'while ps -o stat= -p %d | grep -qv Z; do sleep 0.05; done'", pid))
	}
}

func TestLocalWorkersKeepDigestWhenOneIsPaused(t *testing.T) {
	t.Parallel()
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", smallHybridScenario)
	expectedDigest := shell.RequireSummary("wavetank run s.yaml --engine memory --json").Digest

	orchestrator := shell.StartProcess("wavetank run s.yaml --workers 3 --log info --out run", runStartedPattern)
	// The orchestrator is paused until worker 1 is, because the run could otherwise end while its workers are listed.
	sendSignal(t, orchestrator, syscall.SIGSTOP)
	workerPIDs := listWorkerPIDs(t, shell, orchestrator)
	shell.RequireSuccess(fmt.Sprintf("kill -STOP %d; kill -CONT %d; sleep 5; kill -CONT %[1]d", workerPIDs[1], orchestrator.PID()))

	stderr := requireProcessExitCode(t, orchestrator, clitest.ExitPassed)
	if actualDigest := shell.ReadSummary("run").Digest; actualDigest != expectedDigest {
		t.Errorf("the digest is %s, expected %s:\n%s", actualDigest, expectedDigest, stderr)
	}
	waitForExit(t, shell, workerPIDs)
}

func TestClusterReportsKilledWorker(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", longClusterScenario)
	orchestrator := shell.StartProcess("wavetank run s.yaml --workers 3 --log info --out run", blockStoredPattern)
	workerPIDs := listWorkerPIDs(t, shell, orchestrator)
	if err := syscall.Kill(workerPIDs[1], syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}

	stderr := requireProcessExitCode(t, orchestrator, clitest.ExitInvalid)
	const expectedOutput = "worker-1 was lost"
	if !strings.Contains(stderr, expectedOutput) {
		t.Errorf("the standard error does not contain %q:\n%s", expectedOutput, stderr)
	}
	checkIncompleteRun(t, shell, "run")
	waitForExit(t, shell, workerPIDs)
}

func TestWorkersExitWithOrchestrator(t *testing.T) {
	for _, testCase := range terminationCases {
		t.Run(testCase.signal.String(), func(t *testing.T) {
			shell := clitest.NewShell(t)
			shell.WriteFile("s.yaml", longClusterScenario)
			orchestrator := shell.StartProcess("wavetank run s.yaml --workers 3 --log info --out run", blockStoredPattern)
			workerPIDs := listWorkerPIDs(t, shell, orchestrator)
			if len(workerPIDs) != 3 {
				t.Errorf("the worker process IDs are %v, expected 3 of them", workerPIDs)
			}

			sendSignal(t, orchestrator, testCase.signal)
			requireProcessExitCode(t, orchestrator, testCase.expectedExitCode)
			checkIncompleteRun(t, shell, "run")
			waitForExit(t, shell, workerPIDs)
		})
	}
}

func TestClusterRejectsWorkerOfDifferentBuild(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", longClusterScenario)
	// The last word of the orchestrator's first log line is its address.
	const script = `
cp "$(which wavetank)" other && echo changed >> other
mkfifo stderr_pipe
wavetank run s.yaml --workers 1 --listen 127.0.0.1:0 --wait 5s 2> stderr_pipe &
{ read -r line; ./other worker "${line##* }" || echo "worker exit $?"; cat; } < stderr_pipe
wait $!`
	shell.RequireExitCode(clitest.ExitInvalid, script, "worker exit 2", "worker-0 did not join", "worker-0 was rejected: it is build")
}

func TestClusterCommandsRejectBadFlagsWithoutCreatingDirectory(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", "{nodes: 4, duration: 1h}")
	requireRejections(t, shell, "wavetank", []rejectionCase{
		{arguments: "run s.yaml --workers 5", expectedOutput: "1 to 4 workers"},
		{arguments: "run s.yaml --workers 2 --wait 0", expectedOutput: "--wait 0s"},
		{arguments: "run s.yaml --workers 2 --listen ''", expectedOutput: "--listen needs"},
		{arguments: "worker 127.0.0.1:7400 --wait -1s", expectedOutput: "--wait -1s"},
		{arguments: "worker 127.0.0.1:7400 --index -2", expectedOutput: "--index -2"},
		{arguments: "deploy compose s.yaml --image ''", expectedOutput: "--image"},
		{arguments: "deploy kubernetes s.yaml --shards 0", expectedOutput: "--shards 0"},
		{arguments: "deploy kubernetes s.yaml --shards 100001", expectedOutput: "--shards 100001"},
		{arguments: "deploy kubernetes <(cat s.yaml)", expectedOutput: "not a regular file"},
	})
	shell.RequireSuccess("test ! -e runs")
}

// namespaceSecret is the value of WAVETANK_SECRET in the scripts of wrapInNetworkNamespace.
const namespaceSecret = "only-for-this-test-run"

// wrapInNetworkNamespace returns a command that runs script in a new network namespace, whose only interface is loopback.
// If the test may not create namespaces, it calls testenv.SkipOrFailInCI.
func wrapInNetworkNamespace(t *testing.T, shell *clitest.Shell, script string) (command string) {
	t.Helper()
	testenv.RequireTool(t, "ip")
	if !shell.TryScript("unshare -rn ip link add near type veth peer far") {
		testenv.SkipOrFailInCI(t, "permission to create network namespaces")
	}
	shell.WriteFile("inside.sh", "set -e; ip link set lo up; export WAVETANK_SECRET="+namespaceSecret+"\n"+script)
	return "unshare -rn bash inside.sh"
}

// By default libp2p limits the connections from one address, unless that address is a loopback address.
func TestClusterAcceptsManyConnectionsFromOneAddress(t *testing.T) {
	t.Parallel()
	shell := clitest.NewShell(t)
	const hubNode = 127
	var starEdgeList strings.Builder
	for leafNode := range hubNode {
		fmt.Fprintln(&starEdgeList, leafNode, hubNode)
	}
	shell.WriteFile("star.txt", starEdgeList.String())
	shell.WriteFile("s.yaml", "{duration: 5 blocks, network: {topology: {kind: file, path: star.txt}}}")
	expectedDigest := shell.RequireSummary("wavetank run s.yaml --engine memory --json").Digest

	// All 127 leaves dial the hub from 10.77.0.1.
	command := wrapInNetworkNamespace(t, shell, `
ip address add 10.77.0.1/32 dev lo
WAVETANK_SECRET= wavetank worker 10.77.0.1:7400 || echo "without a secret: $?"
wavetank worker 10.77.0.1:7400 --log debug &
wavetank worker 10.77.0.1:7400 --log debug &
wavetank run s.yaml --workers 2 --listen 10.77.0.1:7400 --log debug --out run
wait`)
	result := shell.RequireExitCode(clitest.ExitPassed, command, expectedDigest, "without a secret: 2", "hosted n64-n127")

	const grepNoMatchExitCode = 1
	shell.RequireExitCode(grepNoMatchExitCode, "grep -r "+namespaceSecret+" run")
	if result.Contains(namespaceSecret) {
		t.Errorf("the output contains the secret %q:\n%s%s", namespaceSecret, result.Stdout, result.Stderr)
	}
}

func TestClusterReportsWorkerThatOthersCannotReach(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", longClusterScenario)
	command := wrapInNetworkNamespace(t, shell, `
ip address add 10.77.0.1/32 dev lo
wavetank worker 127.0.0.1:7400 --index 0 &
wavetank worker 10.77.0.1:7400 --index 1 &
wavetank run s.yaml --set duration=1h --workers 2 --listen 0.0.0.0:7400`)
	shell.RequireExitCode(clitest.ExitInvalid, command, "worker-0 connected over loopback", "10.77.0.1:7400")
}

func TestClusterReportsDisconnectedWorker(t *testing.T) {
	t.Parallel()
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", longClusterScenario)
	// Worker 1 runs in a second namespace, behind the veth pair near/far. The link goes down once a block is stored.
	command := wrapInNetworkNamespace(t, shell, `
mkfifo namespace_ready link_ready stderr_pipe
unshare -n bash -c 'echo > namespace_ready; read < link_ready; ip link set lo up; ip address add 10.77.0.2/24 dev far; ip link set far up
  wavetank worker 10.77.0.1:7400 --index 1 || echo "the remote worker exited with $?"' &
read < namespace_ready
ip link add near type veth peer far netns $!
ip address add 10.77.0.1/24 dev near
ip link set near up
echo > link_ready
wavetank worker 10.77.0.1:7400 --index 0 &
wavetank run s.yaml --workers 2 --listen 10.77.0.1:7400 --log info --out run 2> stderr_pipe &
orchestrator_pid=$!
{ grep -m 1 '`+blockStoredPattern+`'; ip link set near down; cat; } < stderr_pipe
wait $orchestrator_pid || exit_code=$?
wait
exit $exit_code`)
	shell.RequireExitCode(clitest.ExitInvalid, command, "worker-1 was lost", "the remote worker exited with 3")
	checkIncompleteRun(t, shell, "run")
}
