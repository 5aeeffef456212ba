//go:build slow

// The tests in this file take a minute or more each, so only `go test -tags slow` compiles them.

package main

import (
	"crypto/rand"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/experiment/papers"
	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// requireComposeCommand returns the command of Docker Compose 2, or else of Compose 1.
// If the machine has neither, or no Docker engine, it calls testenv.SkipOrFailInCI.
func requireComposeCommand(t *testing.T, shell *clitest.Shell) string {
	t.Helper()
	for _, command := range []string{"docker compose", "docker-compose"} {
		if shell.TryScript("docker info && " + command + " version") {
			return command
		}
	}
	testenv.SkipOrFailInCI(t, "a Docker engine with Compose")
	return ""
}

func TestContainersMatchMemoryDigest(t *testing.T) {
	t.Parallel()
	shell := clitest.NewShell(t)
	// uniqueName names both the image and the Compose project.
	uniqueName := "wavetank-test-" + strings.ToLower(rand.Text()[:8])
	composeCommand := requireComposeCommand(t, shell) + " -p " + uniqueName
	composeCommandWithSecret := "WAVETANK_SECRET=" + rand.Text() + " " + composeCommand
	t.Cleanup(func() {
		// The shell cannot run this script, because the test's context is canceled before cleanup.
		cleanupCommand := exec.Command("bash", "-c", composeCommandWithSecret+" down --volumes --timeout 1; docker rmi "+uniqueName)
		cleanupCommand.Dir = shell.Directory
		_ = cleanupCommand.Run() // fails if the test ended before it created the project or the image
	})

	shell.RequireSuccess(filepath.Join(testenv.FindRepositoryRoot(t), "scripts/image.sh") + " " + uniqueName)
	shell.RequireSuccess("docker inspect --format '{{.Config.User}}' "+uniqueName, "65532")

	shell.WriteFile("s.yaml", smallHybridScenario)
	const scenarioArguments = ` s.yaml --seed 5 --set 'name=$HOME "quoted"' `
	expected := shell.RequireSummary("wavetank run --engine memory --json --out memory" + scenarioArguments)
	shell.RequireSuccess("wavetank deploy compose --workers 3 --image " + uniqueName + scenarioArguments + "> docker-compose.yml")
	shell.RequireSuccess(composeCommandWithSecret+" up", "passed")
	shell.RequireSuccess(`docker cp "$(` + composeCommandWithSecret + ` ps -a -q orchestrator)":/results/runs .`)
	actual := shell.RequireSummary("cat runs/*/summary.json")
	checkContainerSummary(t, actual, expected)
	shell.RequireSuccess(composeCommandWithSecret + " down --volumes")

	// The prelude makes the guide's commands use the project and the image of this test.
	shell.RequireSuccess("rm -r runs")
	prelude := `
docker() { if [ $1 = compose ]; then shift; command ` + composeCommand + ` "$@"; else command docker "$@"; fi; }
wavetank() { if [ $1 = deploy ]; then command wavetank "$@" --image ` + uniqueName + `; else command wavetank "$@"; fi; }
export WAVETANK_IMAGE=` + uniqueName
	shell.RequireSuccess(buildPageScript(t, "docs/guides/containers.md", prelude), "my passed")

	// The commands in the header of a Compose file end with the exit code of a failed run.
	shell.RequireSuccess("rm -r runs; wavetank deploy compose --workers 2 --set 'expect=[chain.height < 0]' --image " + uniqueName +
		scenarioArguments + "> docker-compose.yml")
	headerCommands := shell.RequireSuccess("sed -n 's/^#   //p' docker-compose.yml")
	shell.RequireExitCode(clitest.ExitFailed, prelude+"\n"+headerCommands, "expected chain.height < 0")
	shell.RequireSuccess("cat runs/*/summary.json", `"status": "failed"`)
}

// checkContainerSummary compares the summary of a run in containers with the summary of the same run in memory.
func checkContainerSummary(t *testing.T, actual, expected analysis.Summary) {
	t.Helper()
	if actual.Digest != expected.Digest {
		t.Errorf("the digest in containers is %s, expected %s", actual.Digest, expected.Digest)
	}
	if actual.Name != expected.Name {
		t.Errorf("the name in containers is %q, expected %q", actual.Name, expected.Name)
	}
	if actual.Network.TCPBytes == 0 {
		t.Error("network.tcp_bytes in containers is 0, expected traffic on TCP")
	}
}

// arithmeticScenario uses every component that does floating-point arithmetic.
const arithmeticScenario = `
duration: 700 blocks
consensus: hybrid
nodes: 16
network: {loss: 1%}
mining: {difficulty: {kind: lwma}, churn: {daily_cycle: 20%}}
pbft: {validators: 7, error_rate: 5%}
adversaries:
  wave: {kind: wave, shape: sine, active: 72 blocks, idle: 72 blocks}
  liar: {kind: flip, rate: 20%}
defense: {controller: dqn}
trust: {model: ddqn}
`

func TestReleaseArchivesAndGitInstallHaveSameDigest(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		testenv.SkipOrFailInCI(t, "Linux on amd64")
	}
	qemuPath := testenv.RequireTool(t, "qemu-aarch64")
	repositoryRoot := testenv.FindRepositoryRoot(t)
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", arithmeticScenario)
	expectedDigest := shell.RequireSummary("wavetank run s.yaml --engine memory --json").Digest

	shell.RequireSuccess("PLATFORMS='linux/amd64 linux/arm64' " + filepath.Join(repositoryRoot, "scripts/release.sh") + " v9.9.9 dist")
	shell.RequireSuccess("cd dist && shasum -c *.sha256 && for archive in *.tar.gz; do tar -xzf $archive; done")
	shell.RequireSuccess("git clone -q file://" + repositoryRoot + " clone")
	shell.RequireSuccess("CGO_ENABLED=0 GOBIN=$PWD/installed go -C clone install -trimpath ./cmd/wavetank")
	for _, program := range []string{"dist/*-amd64/wavetank", qemuPath + " dist/*-arm64/wavetank", "installed/wavetank"} {
		shell.RequireSuccess(program+" run s.yaml --engine memory", expectedDigest)
	}
	shell.RequireSuccess("dist/*-amd64/wavetank --version", "v9.9.9")
	shell.RequireSuccess("cat dist/*-amd64/licences/github.com/hashicorp/memberlist@*/LICENSE", "Mozilla Public License")

	// Each native binary runs the bundled testbed scenario: its first day on TCP, and all of it in memory with the bundled policy.
	for _, program := range []string{"../dist/*-amd64/wavetank", "../installed/wavetank"} {
		testbedCommand := "cd $(mktemp -d -p .) && " + program + " run testbed "
		shell.RequireSuccess(testbedCommand+"--set duration=1d --set faults=null", "testbed passed", "engine tcp")
		shell.RequireSuccess(testbedCommand+"--set defense.controller=dqn --engine memory", "testbed passed", "defense")
	}
}

func TestReproduceEvaluatesClaimsOfBothPapers(t *testing.T) {
	const (
		paperCount   = 2
		verdictCount = 3
	)
	shell := clitest.NewShell(t)
	stdout := shell.RequireSuccess("wavetank reproduce --seeds 2 --json")
	result := shell.DecodeJSON[struct{ Claims []papers.Claim }](stdout)

	claimCountByPaperAndVerdict := map[string]int{}
	for _, claim := range result.Claims {
		claimCountByPaperAndVerdict[claim.Paper+" "+string(claim.Verdict)]++
		if claim.Reason == "" {
			t.Errorf("the claim %+v has no reason", claim)
		}
		isMeasured := claim.Measured != nil
		isTested := claim.Verdict != papers.VerdictNotTested
		if isMeasured != isTested {
			t.Errorf("the claim %+v has measured=%t and tested=%t, expected them to be equal", claim, isMeasured, isTested)
		}
	}
	if len(claimCountByPaperAndVerdict) != paperCount*verdictCount {
		t.Errorf("the claim counts are %v, expected %d verdicts for each of %d papers",
			claimCountByPaperAndVerdict, verdictCount, paperCount)
	}
}
