package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/scenario"
)

func TestScenariosAreValid(t *testing.T) {
	scenarioPaths, err := filepath.Glob("scenarios/*.yaml")
	if err != nil || len(scenarioPaths) == 0 {
		t.Fatalf("found the scenarios %q with the error %v, expected at least one", scenarioPaths, err)
	}
	for _, scenarioPath := range scenarioPaths {
		if _, err := scenario.Load(scenarioPath); err != nil {
			t.Error(err)
		}
	}
}

// newStubOptions returns options that run the case run/peer/jabs-20x600 twice, with stubProgram in place of wavetank.
func newStubOptions(stubProgram string) *options {
	return &options{binaryPath: stubProgram, casePattern: "jabs-20x", repeatCount: 2, commandByPeer: map[string]string{}}
}

func TestAddPeerRejectsUnknownPeer(t *testing.T) {
	if err := newStubOptions("true").addPeer("other=x"); err == nil {
		t.Error("addPeer accepted the peer other, expected an error")
	}
}

func TestPeerRunsWorkloadInEachRepetition(t *testing.T) {
	logPath := filepath.Join(t.TempDir(), "log")
	o := newStubOptions("true")
	if err := o.addPeer("jabs=echo {nodes} {blocks} >> '" + logPath + "'"); err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	if err := o.runBenchmarks(t.Context(), &table); err != nil {
		t.Fatal(err)
	}

	actualLog, err := os.ReadFile(logPath)
	if err != nil {
		t.Fatal(err)
	}
	const expectedLog = "20 600\n20 600\n"
	if string(actualLog) != expectedLog {
		t.Errorf("the peer logged %q, expected %q", actualLog, expectedLog)
	}

	// The pattern needs two spaces in an empty cell. The peer's cells are empty if its CPU time is measured as 0.
	paddedTable := strings.ReplaceAll(table.String(), "| |", "|  |")
	lastRowPattern := regexp.MustCompile(`\| run/peer/jabs-20x600( \|[^|]*){7}\|\n$`)
	if !lastRowPattern.MatchString(paddedTable) {
		t.Errorf("the table is:\n%s\nexpected its last row to be run/peer/jabs-20x600 and 7 more cells", &table)
	}
}

func TestFailedCommandIsNotMeasured(t *testing.T) {
	if err := newStubOptions("false").runBenchmarks(t.Context(), io.Discard); err == nil {
		t.Error("runBenchmarks succeeded with a program that exits with code 1, expected an error")
	}
}
