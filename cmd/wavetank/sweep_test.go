package main

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/experiment/sweep"
	"github.com/wavetank/wavetank/internal/clitest"
)

// newSweepShell returns a shell whose directory has a short scenario with one adversary, s.yaml.
func newSweepShell(t *testing.T) *clitest.Shell {
	t.Helper()
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", "nodes: 10\nduration: 30 blocks\nadversaries: {a: {kind: wave, nodes: 1}}\n")
	return shell
}

func TestResumedSweepEqualsUninterruptedSweep(t *testing.T) {
	const sweepCommand = "wavetank sweep s.yaml --vary nodes=10,12 --seeds 100 --jobs 2 --resume"
	shell := newSweepShell(t)
	shell.RequireSuccess(sweepCommand + " --out whole")

	for _, testCase := range terminationCases {
		// The sweep cannot finish before the signal, because the log of its remaining runs exceeds the capacity of the pipe.
		// The test waits for the log line of a run, and not for a progress line: progress is reported in order, so one slow run
		// delays it while up to 128 later runs finish.
		process := shell.StartProcess(sweepCommand+" --out partial --log info", `"seed":5,`)
		sendSignal(t, process, testCase.signal)
		requireProcessExitCode(t, process, testCase.expectedExitCode)

		shell.RequireExitCode(clitest.ExitInvalid, "test ! -e partial/results.csv; wavetank sweep show partial", "have not ended yet")
		shell.RequireSuccess(sweepCommand + " --out partial; diff -r whole partial -x runs.jsonl; rm -r partial")
	}
}

func TestSweepResumesOnlyIdenticalSweep(t *testing.T) {
	const (
		sweepArguments = "sweep s.yaml --vary nodes=10,12 --seeds 2 --out a"
		sweepCommand   = "wavetank " + sweepArguments
		resumeCommand  = sweepCommand + " --resume"
	)
	shell := newSweepShell(t)
	shell.RequireSuccess(sweepCommand + "; cp -r a before")
	requireRejections(t, shell, sweepCommand, []rejectionCase{
		{arguments: "", expectedOutput: "already contains a sweep"},
		{arguments: "--resume --set mining.block_time=9m", expectedOutput: "the scenario differs"},
		{arguments: "--resume --seed 2", expectedOutput: "first seed is 1"},
		{arguments: "--resume --vary name=x", expectedOutput: "other --vary"},
		{arguments: "--resume --engine tcp", expectedOutput: "--engine memory"},
		{arguments: "--resume --shard 0/2", expectedOutput: "--shard 0/1"},
	})
	shell.RequireRejection("wavetank sweep s.yaml --vary nodes=10,12 --seeds 1 --out a --resume", "--seeds 2")

	// The version does not identify a program: it stays the same when a user edits a custom adversary.
	shell.RequireRejection("cp $(which wavetank) edited; echo >> edited; ./edited "+sweepArguments+" --resume", "another program")

	shell.RequireSuccess("echo '# a comment changes no run' >> s.yaml; " + resumeCommand)
	shell.RequireRejection("echo 'network: {loss: 1%}' >> s.yaml; "+resumeCommand, "the scenario differs")
	shell.RequireSuccess("diff -r a before")
}

func TestSweepDoesNotResumeInUnrelatedDirectory(t *testing.T) {
	shell := newSweepShell(t)
	shell.RequireRejection("mkdir mine; touch mine/notes; wavetank sweep s.yaml --out mine --resume", "is not empty")
	shell.RequireRejection("touch mine/runs.jsonl; wavetank sweep s.yaml --out mine --resume", "is not a sweep directory")

	// A sweep that was killed before its first run leaves only an empty runs.jsonl, and can be resumed.
	shell.RequireSuccess("rm mine/notes; wavetank sweep s.yaml --seeds 1 --out mine --resume")
}

func TestSweepRejectsBadFlagsWithoutCreatingDirectory(t *testing.T) {
	shell := newSweepShell(t)
	requireRejections(t, shell, "wavetank sweep s.yaml", []rejectionCase{
		{arguments: "--vary nodes=10,0", expectedOutput: "--vary nodes=0"},
		{arguments: "--vary mining.blok_time=1m,2m", expectedOutput: `did you mean "block_time"`},
		{arguments: "--vary nodes", expectedOutput: "write key.path=a,b"},
		{arguments: "--vary seed=1,2", expectedOutput: "--seeds"},
		{arguments: "--vary nodes=10 --vary NODES=12", expectedOutput: "would undo"},
		{arguments: "--seeds 0", expectedOutput: "choose from 1"},
		{arguments: "--seeds 9999999", expectedOutput: "at most 1000000 runs"},
		{arguments: "--seed 9007199254740990", expectedOutput: "all 10 seeds"},
		{arguments: "--jobs 0", expectedOutput: "choose from 1"},
		{arguments: "--metric seed", expectedOutput: "no run has such a field"},
		{arguments: "--shard 8/8", expectedOutput: "from 0 to 7"},
		{arguments: "--shard /8", expectedOutput: "write i/n"},
		{arguments: "--resume", expectedOutput: "needs --out"},
		{arguments: "--metric chain.hieght", expectedOutput: "no run has such a field"},
		{arguments: "--vary nodes=10,12 --against nodes=11", expectedOutput: "--against"},
		{arguments: "--format pdf", expectedOutput: "markdown"},
		{arguments: "--keep some", expectedOutput: "failed, all or none"},
		{arguments: "--vary name=$(seq -s, 200) --vary nodes=$(seq -s, 200)", expectedOutput: "10000 variants"},
	})
	shell.RequireSuccess("test ! -e runs")
}

func TestMergedShardsEqualUnshardedSweep(t *testing.T) {
	const sweepCommand = "wavetank sweep s.yaml --vary nodes=10,12 --seeds 3"
	shell := newSweepShell(t)
	shell.RequireSuccess(sweepCommand + " --out whole")

	shell.RequireSuccess("for i in 0 1; do " + sweepCommand + " --shard $i/3 --out shards/$i --resume; done")
	shell.RequireRejection("wavetank sweep merge shards --out merged", "missing: 2")

	shell.RequireSuccess(sweepCommand + " --shard 2/3 --out other --set name=x")
	shell.RequireRejection("wavetank sweep merge shards other --out merged", "does not belong")

	shell.RequireSuccess(sweepCommand + " --shard 2/3 --out shards/2")
	shell.RequireRejection("wavetank sweep merge shards shards/2 --out merged", "both shard 2/3")

	shell.RequireSuccess("sed -i 1d shards/1/runs.jsonl")
	shell.RequireRejection("wavetank sweep merge shards --out merged", "lacks 1 runs")

	shell.RequireSuccess(sweepCommand + " --shard 1/3 --out shards/1 --resume")
	shell.RequireSuccess("wavetank sweep merge shards/* --out merged; diff -r whole merged -x runs.jsonl")
}

func TestSweepEscapesValuesInEveryFormat(t *testing.T) {
	shell := newSweepShell(t)
	shell.RequireSuccess(`wavetank sweep s.yaml --vary 'name==1+1,"[a|b_c] <i> 5% \\x{}"' ` +
		"--vary adversaries.a.hashrate=1%,30% --seeds 2 --out a")
	// CSV has an apostrophe before a formula, but not before a negative number.
	assertContains(t, "results.csv", shell.ReadFile("a/results.csv"), "\n1,'=1+1,1%,'=1+1,passed,", ",-100,")

	const showCommand = "wavetank sweep show a --against adversaries.a.hashrate=30% --format "
	shell.RequireSuccess(showCommand+"markdown", `| =1+1 | 1% | 2 | -0.`, `| \[a\|b\_c\] &lt;i&gt; 5% \\x{} |`)
	shell.RequireSuccess(showCommand+"latex",
		`=1+1 & 1\% & 2 & $-0.`, `{[}a\textbar{}b\_c] \textless{}i\textgreater{} 5\% \textbackslash{}x\{\} &`)

	estimatesJSON := shell.RequireSuccess(showCommand + "json")
	firstVariant := shell.DecodeJSON[sweep.Estimates](estimatesJSON).Variants[0]
	if name := firstVariant.Values[0]; name != "=1+1" {
		t.Errorf("the name of the first variant in JSON is %q, expected =1+1", name)
	}
	if baselineIndex := *firstVariant.Baseline; baselineIndex != 1 {
		t.Errorf("the baseline of the first variant in JSON is %d, expected 1", baselineIndex)
	}
}

func TestSweepPrintsRerunCommandForFailedRun(t *testing.T) {
	const sweepCommand = `wavetank sweep s.yaml --vary "name=it's \$HOME" --set 'expect=[seed != 5]' --seed 4 --seeds 2 --keep none --out a`
	shell := newSweepShell(t)
	sweepResult := shell.RequireExitCode(clitest.ExitFailed, sweepCommand, "1 passed, 1 failed")
	_, afterLabel, _ := strings.Cut(sweepResult.Stdout, "rerun: ")
	rerunCommand, _, _ := strings.Cut(afterLabel, "\n")

	rerunResult := shell.RequireExitCode(clitest.ExitFailed, rerunCommand+" --json", "it's $HOME")
	rerunDigest := shell.DecodeJSON[analysis.Summary](rerunResult.Stdout).Digest
	assertContains(t, "results.csv", shell.ReadFile("a/results.csv"), "failed,"+rerunDigest)
}

func TestSweepOnTCPMatchesMemoryDigests(t *testing.T) {
	shell := newSweepShell(t)
	shell.RequireSuccess("for engine in memory tcp; do wavetank sweep s.yaml --seeds 2 --engine $engine --out $engine; done")
	shell.RequireSuccess(`diff <(cut -d, -f1-8 memory/results.csv) <(cut -d, -f1-8 tcp/results.csv); test -z "$(ls tcp/runs)"`)
}

func TestResumeRedrawsOnlyReportThatWavetankWrote(t *testing.T) {
	const resumeCommand = "wavetank sweep s.yaml --out a --resume --seeds "
	shell := newSweepShell(t)
	shell.RequireSuccess(resumeCommand + "1; test ! -e a/report.html; wavetank report a")
	shell.RequireSuccess(resumeCommand + "3")
	assertContains(t, "report.html", shell.ReadFile("a/report.html"), "seeds 1 to 3")

	shell.RequireSuccess("echo mine > a/report.html; " + resumeCommand + "4; " + resumeCommand + "4 --report; grep -qx mine a/report.html")
}
