package main

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// newFormat1NetworksShell returns a shell whose directory has a copy of testdata/format-1-networks, which the first release wrote:
//
//   - edge-list, a run on an edge list whose delays have no unit
//   - microseconds, a run on an edge list with the column latency_us
//   - matrix, a run of PBFT on a matrix without a unit, whose original scenario did not set round_trip
//   - ignored-properties, a run on a graph whose weights and bandwidths it ignored
//   - sweep, a sweep on the same matrix
func newFormat1NetworksShell(t *testing.T) *clitest.Shell {
	t.Helper()
	shell := clitest.NewShell(t)
	shell.RequireSuccess("cp -r " + testenv.FindRepositoryRoot(t) + "/cmd/wavetank/testdata/format-1-networks/* .")
	return shell
}

// computeFormat1Digest returns the digest that the trace in runDirectory has without the votes' t_us, which format 1 lacks.
func computeFormat1Digest(shell *clitest.Shell, runDirectory string) string {
	copyDirectory := runDirectory + "-format-1"
	shell.RequireSuccess("cp -r " + runDirectory + "/trace " + copyDirectory)
	shell.RequireSuccess(`sed 's/"t_us":[0-9]*,//' ` + runDirectory + "/trace/votes.jsonl > " + copyDirectory + "/votes.jsonl")
	return strings.Fields(shell.RequireSuccess("cd " + copyDirectory + " && LC_ALL=C && sha256sum *.jsonl | sha256sum"))[0]
}

// restoreProposalIDs rewrites the trace in rerunDirectory, so that each proposed block has the ID of the corresponding proposal in
// storedDirectory. Format 1 derived the ID of a committee's block from another encoding. The IDs of mined blocks are unchanged.
func restoreProposalIDs(shell *clitest.Shell, rerunDirectory, storedDirectory string) {
	listProposalIDs := func(directory string) string {
		return `<(grep -oE 'b[0-9a-f]{16}' ` + directory + "/trace/proposals.jsonl)"
	}
	shell.RequireSuccess("paste -d / " + listProposalIDs(rerunDirectory) + " " + listProposalIDs(storedDirectory) +
		" | sed 's|.*|s/&/|' > restore_ids.sed")
	shell.RequireSuccess("sed -i -f restore_ids.sed " + rerunDirectory + "/trace/*.jsonl")
}

func TestFormat1RunsOnNetworkFilesOpenAndRerun(t *testing.T) {
	shell := newFormat1NetworksShell(t)
	for _, run := range []string{"edge-list", "microseconds", "matrix", "ignored-properties"} {
		if output := shell.RequireSuccess("wavetank check " + run + " 2>&1"); strings.Contains(output, "note:") {
			t.Errorf("check %s prints a note, expected an unaltered run:\n%s", run, output)
		}
		shell.RequireSuccess("wavetank report "+run+" && cat "+run+"/report.html", ">passed<")
		shell.RequireSuccess("wavetank sites "+run, "n0")

		// The new directory must state what the migration supplied, since it is not migrated itself.
		shell.RequireSuccess("wavetank run " + run + "/scenario.yaml --engine memory --out again-" + run)
		shell.RequireSuccess("cd again-" + run + " && wavetank run scenario.yaml --engine memory --out ../third-" + run)
		expectedDigest := shell.ReadSummary(run).Digest
		for _, rerun := range []string{"again-" + run, "third-" + run} {
			restoreProposalIDs(shell, rerun, run)
			if actualDigest := computeFormat1Digest(shell, rerun); actualDigest != expectedDigest {
				t.Errorf("%s has the digest %s without the votes' times, expected %s", rerun, actualDigest, expectedDigest)
			}
		}
	}
	shell.RequireSuccess("wavetank explain matrix --height 2", "certificate")
	shell.RequireSuccess("wavetank train trust matrix --episodes 1 --out trained")
	shell.RequireSuccess("wavetank audit edge-list")
}

func TestFormat1SweepOnMatrixOpensAndReruns(t *testing.T) {
	shell := newFormat1NetworksShell(t)
	shell.RequireSuccess("wavetank sweep show sweep && wavetank report sweep", "4 passed")
	shell.RequireSuccess("wavetank sweep sweep/scenario.yaml --seeds 2 --out again", "2 passed")
	shell.RequireRejection("wavetank sweep sweep/scenario.yaml --seeds 2 --out sweep --resume", "it was run by the build")

	shell.RequireSuccess("wavetank run sweep/scenario.yaml --engine memory --out first")
	shell.RequireSuccess("head -n 2 sweep/results.csv", computeFormat1Digest(shell, "first"))
}

func TestOnlyFormat1DirectoryImpliesMilliseconds(t *testing.T) {
	const expectedKey = "network.latency.unit"
	shell := newFormat1NetworksShell(t)
	shell.RequireSuccess("wavetank run edge-list/scenario.yaml --engine memory --out new && cat new/scenario.yaml", "unit: ms")
	shell.RequireRejection("wavetank validate new/scenario.yaml --set network.latency.unit=null", expectedKey)
	shell.RequireRejection("cp edge-list/scenario.yaml edge-list/mine.yaml && wavetank validate edge-list/mine.yaml", expectedKey)

	shell.WriteFile("other.csv", "source,target,latency\na,b,0.02\nb,c,0.03\nc,d,0.01\n")
	shell.RequireRejection("wavetank validate edge-list/scenario.yaml --set network.topology.path=../other.csv", expectedKey)

	shell.RequireSuccess("wavetank run edge-list/scenario.yaml --engine memory --set network.latency.unit=s --out seconds")
	if shell.ReadSummary("seconds").Digest == shell.ReadSummary("edge-list").Digest {
		t.Errorf("%s=s gives the digest of the stored run, expected the override to apply", expectedKey)
	}
}
