package safety

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// The indexes of some rows in the result of buildValidRun.
const (
	certificateIndex = 1
	firstCommitIndex = 2
	lastCommitIndex  = 5
	bestChainIndex   = 6
)

// buildValidRun returns the rows of a valid run in which four validators commit the block "a" at height 1.
func buildValidRun() []trace.Row {
	rows := []trace.Row{
		&trace.Proposal{At: 1, Node: 0, Height: 1, Block: "a"},
		&trace.Certificate{At: 2, Node: 0, Height: 1, Block: "a", Signers: "n0-n2"},
	}
	for _, node := range units.ListFirstNodes(4) {
		rows = append(rows, &trace.Commit{At: 2, Node: node, Height: 1, Block: "a"})
	}
	return append(rows, &trace.BestChainBlock{Height: 1, ID: "a"})
}

// buildRunWithConflictingCertificate returns the rows of buildValidRun and a certificate for the block "b" at the same height.
func buildRunWithConflictingCertificate(signers string) []trace.Row {
	return append(buildValidRun(), &trace.Certificate{At: 5, Height: 1, View: 1, Block: "b", Signers: signers})
}

// writeRunDirectory stores rows in a new temporary directory, and returns its path.
func writeRunDirectory(t testing.TB, rows []trace.Row) string {
	t.Helper()
	directory := t.TempDir()
	writer, err := trace.NewWriter(directory, trace.ListBuiltInTables())
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		writer.Write(row)
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return directory
}

// newTestConfig returns the configuration of a committee of four validators, for which f is 1.
func newTestConfig(faultyNodes ...units.Node) CheckerConfig {
	return CheckerConfig{Validators: units.ListFirstNodes(4), Faulty: units.SelectNodes(faultyNodes...), Timeout: units.Second}
}

func TestCheckRunDirectoryChecksEveryRowInTimeOrder(t *testing.T) {
	lateCertificateRows := buildValidRun()
	lateCertificateRows[certificateIndex].(*trace.Certificate).At = 3

	for _, testCase := range []struct {
		name           string
		rows           []trace.Row
		faultyNodes    []units.Node
		expectedOutput string
	}{
		{
			name:           "valid run",
			rows:           buildValidRun(),
			expectedOutput: "no violation in 4 commits and a chain of height 1\nprogress held",
		},
		{
			name:           "certificate later than its commits",
			rows:           lateCertificateRows,
			expectedOutput: "validity is violated at height 1",
		},
		{
			name:           "best chain below the committed height",
			rows:           buildValidRun()[:bestChainIndex],
			expectedOutput: "finality is violated at height 1",
		},
		{
			name:           "conflicting certificate within the fault bound",
			rows:           buildRunWithConflictingCertificate("n1-n3"),
			faultyNodes:    []units.Node{1},
			expectedOutput: "agreement is violated at height 1: quorums certified both a and b",
		},
		{
			name:           "conflicting certificate above the fault bound",
			rows:           buildRunWithConflictingCertificate("n1-n3"),
			faultyNodes:    []units.Node{1, 2},
			expectedOutput: "height 1\nnote: the faulty validators got two blocks certified at height 1",
		},
		{
			name:           "conflicting certificate without a quorum",
			rows:           buildRunWithConflictingCertificate("n1-n2"),
			faultyNodes:    []units.Node{1},
			expectedOutput: "height 1\nprogress held",
		},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			const endTime = 10 * units.Microsecond
			report, err := CheckRunDirectory(writeRunDirectory(t, testCase.rows), newTestConfig(testCase.faultyNodes...), endTime)
			if err != nil {
				t.Fatal(err)
			}

			var output strings.Builder
			report.Print(&output)
			if !strings.Contains(output.String(), testCase.expectedOutput) {
				t.Errorf("expected %q in the output:\n%s", testCase.expectedOutput, &output)
			}
		})
	}
}

func TestValidatorIsCheckedUntilItsAttackStarts(t *testing.T) {
	const endTime = 10 * units.Microsecond

	// n3 commits another block at the time 2, with a valid certificate.
	rows := append(buildValidRun(),
		&trace.Proposal{At: 1, Node: 0, Height: 1, Block: "b"},
		&trace.Certificate{At: 2, Node: 3, Height: 1, Block: "b", Signers: "n1-n3"})
	rows[lastCommitIndex].(*trace.Commit).Block = "b"
	directory := writeRunDirectory(t, rows)

	for attackStart, expectedViolationCount := range map[units.Time]int{0: 0, 2: 0, 3: 1, endTime: 1} {
		config := newTestConfig(2, 3)
		config.Attacks = []Attack{{Nodes: config.Faulty, Intervals: units.Intervals{{From: attackStart, Until: units.Never}}}}
		report, err := CheckRunDirectory(directory, config, endTime)
		if err != nil || report.ViolationCount != expectedViolationCount {
			t.Errorf("attack from %s: CheckRunDirectory = %+v, %v; expected %d violations", attackStart, report, err, expectedViolationCount)
		}
	}
}

func TestProgressIsUnknownAfterOneTimeoutAboveFaultBound(t *testing.T) {
	directory := writeRunDirectory(t, buildValidRun())
	for _, testCase := range []struct {
		faultyNodes      []units.Node
		endTime          units.Time
		expectedProgress string
	}{
		{faultyNodes: []units.Node{1}, endTime: 2 * units.Second, expectedProgress: ProgressHeld},
		{faultyNodes: []units.Node{1, 2}, endTime: units.Second, expectedProgress: ProgressHeld},
		{faultyNodes: []units.Node{1, 2}, endTime: 2 * units.Second, expectedProgress: ProgressUnknown},
	} {
		report, err := CheckRunDirectory(directory, newTestConfig(testCase.faultyNodes...), testCase.endTime)
		if err != nil || report.Progress != testCase.expectedProgress {
			t.Errorf("with %v faulty, at %s: CheckRunDirectory = %+v, %v; expected progress %q",
				testCase.faultyNodes, testCase.endTime, report, err, testCase.expectedProgress)
		}
	}
}

func TestHeightHistoryReportsForkOnlyIfHonestValidatorsDisagree(t *testing.T) {
	conflictingCommitRows := buildValidRun()
	conflictingCommitRows[lastCommitIndex].(*trace.Commit).Block = "b" // by n3

	for _, testCase := range []struct {
		rows           []trace.Row
		faultyNodes    []units.Node
		expectedPrefix string
	}{
		{
			rows:           conflictingCommitRows,
			faultyNodes:    []units.Node{0, 1},
			expectedPrefix: "height 1: FORK",
		},
		{
			rows:           conflictingCommitRows,
			faultyNodes:    []units.Node{2, 3},
			expectedPrefix: "height 1: 2 different blocks committed, but no two by honest validators",
		},
		{
			rows:           buildValidRun()[:firstCommitIndex+1],
			faultyNodes:    []units.Node{0},
			expectedPrefix: "height 1: a committed, but by no honest validator",
		},
	} {
		history, err := ReadHeightHistory(writeRunDirectory(t, testCase.rows), newTestConfig(testCase.faultyNodes...), 1)
		if err != nil {
			t.Fatal(err)
		}

		var output strings.Builder
		history.Print(&output)
		if !strings.HasPrefix(output.String(), testCase.expectedPrefix) {
			t.Errorf("expected %q at the start of the output:\n%s", testCase.expectedPrefix, &output)
		}
	}
}

// linkAllTables makes every table in directory's trace a hard link to one file, and returns the path of that file.
func linkAllTables(t testing.TB, directory string) string {
	t.Helper()
	tablePaths, err := filepath.Glob(filepath.Join(directory, "trace", "*"))
	if err != nil {
		t.Fatal(err)
	}
	sharedPath := tablePaths[0]
	for _, path := range tablePaths[1:] {
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		if err := os.Link(sharedPath, path); err != nil {
			t.Fatal(err)
		}
	}
	return sharedPath
}

// FuzzCheckRunDirectory stores the same lines in every table, which works because each row type ignores unknown keys.
// No input may make a reader panic, and two conflicting commits must always produce a violation.
func FuzzCheckRunDirectory(f *testing.F) {
	f.Add(`{"t_us":5.0,"node":"n1","height":1,"view":0,"round":1,"block":"b1","id":"b1","parent":"b0",`+
		`"signers":"n0-n2","kind":"reorg","verdict":"accept"}`+"\n"+
		`{"t_us":9,"node":"n2","height":2,"view":-1,"block":"b2","id":"b2","parent":"b1",`+
		`"number":1,"subject":"n3","members":"n0-n2","proposers":"n0"}`, true)
	f.Add(`{"node":"n0","height":1,"view":0,"block":"a","id":"a","signers":"n0-n2","members":"n0-n3","proposers":"n0-n3"}`+"\n"+
		`{"node":"n1","height":1,"view":1,"block":"b","id":"b","signers":"n1-n3","members":"n0-n3","proposers":"n0-n3"}`, false)
	f.Add(`{"height":-1,"view":9007199254740991,"node":""}`, false)

	directory := writeRunDirectory(f, nil)
	sharedTablePath := linkAllTables(f, directory)
	f.Fuzz(func(t *testing.T, lines string, hasMining bool) {
		if err := os.WriteFile(sharedTablePath, []byte(lines), 0o600); err != nil {
			t.Fatal(err)
		}
		config := CheckerConfig{Validators: units.ListFirstNodes(4), HasMining: hasMining, Confirmations: 1, Timeout: units.Second}
		report, err := CheckRunDirectory(directory, config, units.Hour)
		if err != nil {
			return
		}

		commits, _ := trace.ReadTable[trace.Commit](directory) // CheckRunDirectory has read this table without an error
		for i, commit := range commits {
			for _, earlier := range commits[:i] {
				if commit.Height == earlier.Height && commit.Block != earlier.Block && report.ViolationCount == 0 {
					t.Errorf("ViolationCount = 0, expected a violation for the conflicting commits %+v and %+v", commit, earlier)
				}
			}
		}

		if history, err := ReadHeightHistory(directory, config, 1); err == nil {
			history.Print(io.Discard)
		}
	})
}
