package cli_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"
)

// violationCase is an edit to one file of a valid run, and the violation that check must then report.
type violationCase struct {
	name         string
	runDirectory string
	// relativePath, pattern and replacement are the arguments of copyRunWithEdit.
	relativePath string
	pattern      string
	replacement  string
	// expectedOutput is a regular expression.
	expectedOutput string
}

func runViolationCases(t *testing.T, testCases []violationCase) {
	t.Helper()
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			editedRun := copyRunWithEdit(t, testCase.runDirectory, testCase.relativePath, testCase.pattern, testCase.replacement)
			requireCommand(t, exitFailed, testCase.expectedOutput, "check", editedRun)
		})
	}
}

func TestCheckReportsHeightOfViolation(t *testing.T) {
	hybridRun := createHybridRun(t)
	pbftRun := createPBFTRun(t)
	powRun := createPoWRun(t)
	for _, runDirectory := range []string{hybridRun, pbftRun, powRun} {
		requireCommand(t, exitPassed, "no violation", "check", runDirectory)
	}

	runViolationCases(t, []violationCase{
		{
			name:           "honest validator commits another block",
			runDirectory:   pbftRun,
			relativePath:   "trace/commits.jsonl",
			pattern:        `("n3","height":9,"block":"b)\w`,
			replacement:    "${1}x",
			expectedOutput: "agreement is violated at height 9",
		},
		{
			name:           "Byzantine validator commits an unproposed block",
			runDirectory:   pbftRun,
			relativePath:   "trace/commits.jsonl",
			pattern:        `("n6","height":9,"block":"b)\w`,
			replacement:    "${1}x",
			expectedOutput: "validity is violated at height 9.*no proposer offered",
		},
		{
			name:           "commit in a view without a certificate",
			runDirectory:   pbftRun,
			relativePath:   "trace/commits.jsonl",
			pattern:        `("n3","height":9,.*"view":)0`,
			replacement:    "${1}1",
			expectedOutput: "height 9.*no certificate in view 1",
		},
		{
			name:           "commit in a negative view",
			runDirectory:   pbftRun,
			relativePath:   "trace/commits.jsonl",
			pattern:        `("n3","height":9,.*"view":)0`,
			replacement:    "${1}-1",
			expectedOutput: "height 9.*without a certificate",
		},
		{
			name:           "missing commit",
			runDirectory:   pbftRun,
			relativePath:   "trace/commits.jsonl",
			pattern:        `.*"n3","height":9,.*\n`,
			replacement:    "",
			expectedOutput: "height 10.*previous commit was at height 8",
		},
		{
			name:           "commit by a non-validator",
			runDirectory:   pbftRun,
			relativePath:   "trace/commits.jsonl",
			pattern:        `"n3"(,"height":9,)`,
			replacement:    `"n77"$1`,
			expectedOutput: "height 9.*is not a validator",
		},
		{
			name:           "certificate below the quorum",
			runDirectory:   pbftRun,
			relativePath:   "trace/certificates.jsonl",
			pattern:        `("height":9,.*"signers":)".*"`,
			replacement:    `$1"n0-n3, n50"`,
			expectedOutput: "height 9.*4 of 7 validators",
		},
		{
			name:           "proposal by the wrong node",
			runDirectory:   pbftRun,
			relativePath:   "trace/proposals.jsonl",
			pattern:        `"n1"(,"height":9,)`,
			replacement:    `"n2"$1`,
			expectedOutput: "height 9.*no proposer offered",
		},
		{
			name:           "PBFT chain without commits",
			runDirectory:   pbftRun,
			relativePath:   "trace/commits.jsonl",
			pattern:        `(?s).*`,
			replacement:    "",
			expectedOutput: "height 1: the final best chain has a block at this height",
		},
		{
			name:           "hybrid chain without commits",
			runDirectory:   hybridRun,
			relativePath:   "trace/commits.jsonl",
			pattern:        `(?s).*`,
			replacement:    "",
			expectedOutput: "height 1: no honest validator committed it",
		},
		{
			name:           "no commit before the end of the run",
			runDirectory:   pbftRun,
			relativePath:   "summary.json",
			pattern:        `"duration_s": \d+`,
			replacement:    `"duration_s": 3600`,
			expectedOutput: `progress is violated at height \d+`,
		},
		{
			name:           "block with the wrong parent",
			runDirectory:   hybridRun,
			relativePath:   "trace/blocks.jsonl",
			pattern:        `("parent":"b)\w(\w+","height":9,)`,
			replacement:    "${1}x$2",
			expectedOutput: "height 9.*does not extend its final block",
		},
		{
			name:           "best chain omits a final block",
			runDirectory:   hybridRun,
			relativePath:   "trace/chain.jsonl",
			pattern:        `("height":9,"id":"b)\w`,
			replacement:    "${1}x",
			expectedOutput: "finality is violated at height 9",
		},
		{
			name:           "reorg below a final block",
			runDirectory:   hybridRun,
			relativePath:   "trace/events.jsonl",
			pattern:        `\z`,
			replacement:    `{"t_us":21600000000,"kind":"reorg","node":"n2","block":"bx","height":3,"count":30}`,
			expectedOutput: "finality is violated.*n2.*moved to the tip bx",
		},
		{
			name:           "best chain contains an unmined block",
			runDirectory:   powRun,
			relativePath:   "trace/chain.jsonl",
			pattern:        `("height":9,"id":"b)\w`,
			replacement:    "${1}x",
			expectedOutput: "validity is violated at height 9.*nobody mined",
		},
	})
}

func TestCheckFollowsCommitteeChange(t *testing.T) {
	runDirectory, changeHeight := createRunWithValidatorRemoval(t)
	requireCommand(t, exitPassed, "no violation", "check", runDirectory)

	runViolationCases(t, []violationCase{
		{
			name:           "validator does not adopt the change",
			runDirectory:   runDirectory,
			relativePath:   "trace/committees.jsonl",
			pattern:        `.*"node":"n2".*"unseat".*\n`,
			replacement:    "",
			expectedOutput: "n2 committed .* without adopting the change",
		},
		{
			name:           "validator adopts another committee",
			runDirectory:   runDirectory,
			relativePath:   "trace/committees.jsonl",
			pattern:        `("node":"n2".*"unseat".*"members":)"n0-n5"`,
			replacement:    `$1"n0-n6"`,
			expectedOutput: "agreement is violated.*adopted",
		},
		{
			name:           "change removes several validators",
			runDirectory:   runDirectory,
			relativePath:   "trace/committees.jsonl",
			pattern:        `("unseat".*"members":)"n0-n5"`,
			replacement:    `$1"n0-n3"`,
			expectedOutput: "no single change of the previous committee produces",
		},
		{
			name:           "certificate counts the removed validator",
			runDirectory:   runDirectory,
			relativePath:   "trace/certificates.jsonl",
			pattern:        fmt.Sprintf(`("height":%d,.*"signers":)".*"`, changeHeight),
			replacement:    `$1"n2-n6"`,
			expectedOutput: "4 of 6 validators",
		},
	})
}

func TestCheckRejectsUnreadableOrIncompleteRun(t *testing.T) {
	runDirectory := createPBFTRun(t)

	malformedRun := copyRunWithEdit(t, runDirectory, "trace/commits.jsonl", `\{`, "[")
	requireCommand(t, exitBadInput, `commits.jsonl:1: `, "check", malformedRun)

	incompleteRun := copyRunWithEdit(t, runDirectory, "manifest.json", `"completed": true`, `"completed": false`)
	requireCommand(t, exitInvalid, "did not complete", "check", incompleteRun)

	requireCommand(t, exitBadInput, "not a run directory", "check", t.TempDir())
	requireCommand(t, exitBadInput, "is a file; specify the run directory", "check", filepath.Join(runDirectory, "summary.json"))
}

func TestCheckDoesNotCountMinedHeightsAsCommitted(t *testing.T) {
	runDirectory := createRun(t, exitPassed, "quickstart",
		"nodes=8", "pbft={validators: n0-n3, confirmations: 500}", "duration=6h", "adversaries=null", "expect=null", "faults=null")
	requireCommand(t, exitPassed, `no violation in 0 commits and a chain of height [1-9]`, "check", runDirectory)
}

func TestRunAndCheckFailForCommitteeWithoutQuorum(t *testing.T) {
	for _, example := range []string{"quickstart", "silent"} {
		runDirectory := createRun(t, exitFailed, example,
			"nodes=8", "pbft={validators: n0-n3}", "duration=3h", "adversaries=null", "expect=null",
			"faults=[{kind: partition, nodes: n1-n2}]")
		requireCommand(t, exitFailed, `progress is violated at height 1: .* it had no quorum`, "check", runDirectory)
	}
}

// pandas may write an integer column with the suffix ".0".
func TestCheckAcceptsOnlyIntegralFloatsAsTimestamps(t *testing.T) {
	runDirectory := createShortPBFTRun(t)

	integralRun := copyRunWithEdit(t, runDirectory, "trace/commits.jsonl", `"t_us":\d+`, "$0.0")
	requireCommand(t, exitPassed, "(?s)edited or damaged.*no violation", "check", integralRun)

	fractionalRun := copyRunWithEdit(t, runDirectory, "trace/commits.jsonl", `"t_us":\d+`, "$0.5")
	requireCommand(t, exitBadInput, `commits.jsonl:1: .*\.5.*t_us`, "check", fractionalRun)
}

func TestCheckDetectsModifiedRun(t *testing.T) {
	runDirectory := createShortPBFTRun(t)
	requireCommand(t, exitPassed, "^no violation", "check", runDirectory)

	editedRun := copyRunWithEdit(t, runDirectory, "scenario.yaml", "seed: 1", "seed: 2")
	requireCommand(t, exitPassed, "edited or damaged after its run, in scenario.yaml;", "check", editedRun)

	truncatedRun := copyRunWithEdit(t, runDirectory, "trace/commits.jsonl", `.*\n\z`, "")
	requireCommand(t, exitInvalid, "has lost rows", "check", truncatedRun)
}

func TestAuditWarnsAboutModifiedRun(t *testing.T) {
	enterDirectoryWithSmallScenario(t)
	runDirectory := createRun(t, exitPassed, "s.yaml")
	requireCommand(t, exitPassed, `^\d+ blocks`, "audit", runDirectory)

	truncatedRun := copyRunWithEdit(t, runDirectory, "trace/tips.jsonl", `.*\n$`, "")
	requireCommand(t, exitPassed, "edited or damaged", "audit", truncatedRun)
}

func TestCheckAndReportIgnoreCRLFLineEndings(t *testing.T) {
	enterDirectoryWithSmallScenario(t)
	runDirectory := createRun(t, exitPassed, "s.yaml")
	expected := requireCommand(t, exitPassed, anyOutput, "check", runDirectory)
	expected += requireCommand(t, exitPassed, "passed", "report", runDirectory, "--json")

	convertLineEndingsToCRLF(t, runDirectory)

	actual := requireCommand(t, exitPassed, anyOutput, "check", runDirectory)
	actual += requireCommand(t, exitPassed, anyOutput, "report", runDirectory, "--json")
	if actual != expected {
		t.Errorf("actual output:\n%s\nexpected output:\n%s", actual, expected)
	}
}

// convertLineEndingsToCRLF rewrites every file below directory with Windows line endings.
func convertLineEndingsToCRLF(t *testing.T, directory string) {
	t.Helper()
	err := filepath.WalkDir(directory, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content := readFile(t, path)
		writeFile(t, path, bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n")))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
