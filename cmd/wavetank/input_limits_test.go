package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
)

// memoryLimitPrefix limits the data segment of the commands after it to 512 MiB.
// Each input in this file would take gigabytes if its limit were checked only after the input had been read.
const memoryLimitPrefix = "ulimit -d 524288; "

// durationLine sets the one key that a scenario requires.
const durationLine = "duration: 1d\n"

// newMemoryLimitShell returns a shell, or skips the test if memoryLimitPrefix has no effect on this operating system.
func newMemoryLimitShell(t *testing.T) *clitest.Shell {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux counts the heap against ulimit -d")
	}
	return clitest.NewShell(t)
}

// buildNestedAliases returns a YAML document of a few hundred bytes whose aliases expand to 9^12 values.
func buildNestedAliases() string {
	const (
		depth           = 12
		aliasesPerLevel = 9
	)
	var document strings.Builder
	document.WriteString("a0: &a0 [x]\n")
	for level := range depth {
		alias := fmt.Sprintf("*a%d, ", level)
		fmt.Fprintf(&document, "a%d: &a%[1]d [%s]\n", level+1, strings.Repeat(alias, aliasesPerLevel))
	}
	return document.String()
}

// buildFaultList returns the key faults with fault and aliasCount aliases of it.
func buildFaultList(fault string, aliasCount int) string {
	return "faults: [&f " + fault + strings.Repeat(", *f", aliasCount) + "]"
}

func TestOversizedScenarioIsRejectedInBoundedMemory(t *testing.T) {
	t.Parallel()
	testCases := []struct {
		name           string
		scenario       string
		expectedOutput string
	}{
		{
			name:           "nested aliases",
			scenario:       buildNestedAliases(),
			expectedOutput: "500000 values",
		},
		{
			name:           "many values",
			scenario:       "x: {" + strings.Repeat("a,", 1_900_000) + "}",
			expectedOutput: "500000 values",
		},
		{
			name:           "deep nesting",
			scenario:       strings.Repeat("[", 100_000),
			expectedOutput: "depth",
		},
		{
			name:           "aliases of a long string",
			scenario:       "a: &a " + strings.Repeat("x", 1<<20) + "\nexpect: [" + strings.Repeat("*a,", 100_000) + "]",
			expectedOutput: "8MB of text",
		},
		{
			name:           "many large node selections",
			scenario:       durationLine + buildFaultList("{kind: crash, nodes: n0-n99999}", 9000),
			expectedOutput: "all selections",
		},
		{
			name:           "many faults on many nodes",
			scenario:       durationLine + "nodes: 100000\n" + buildFaultList("{kind: crash}", 9000),
			expectedOutput: "times 9001 adversaries and faults",
		},
		{
			name:           "many faults",
			scenario:       durationLine + buildFaultList("{kind: crash}", 10_000),
			expectedOutput: "limit of 10000",
		},
		{
			name:           "many links",
			scenario:       durationLine + "nodes: 100000\nnetwork: {topology: {kind: full}}",
			expectedOutput: "limit of 2000000",
		},
		{
			name:           "device as graph file",
			scenario:       durationLine + "network: {topology: {kind: file, path: /dev/zero}}",
			expectedOutput: "name a file",
		},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			shell := newMemoryLimitShell(t)
			shell.WriteFile("s.yaml", testCase.scenario)
			shell.RequireRejection(memoryLimitPrefix+"wavetank validate s.yaml", testCase.expectedOutput)
		})
	}
}

func TestOversizedGraphFileIsRejectedInBoundedMemory(t *testing.T) {
	t.Parallel()
	const bodySizeBytes = 10_000_000
	testCases := []struct {
		name           string
		header         string
		repeatedText   string
		expectedOutput string
	}{
		{name: "GML with many nodes", header: "graph [", repeatedText: "node[id 1]", expectedOutput: "limit of 100000"},
		{name: "GraphML with deep nesting", header: "<graphml>", repeatedText: "<a>", expectedOutput: "limit of 100,"},
		{name: "edge list with a long line", header: "", repeatedText: ",", expectedOutput: "limit of 1 MiB"},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			shell := newMemoryLimitShell(t)
			body := strings.Repeat(testCase.repeatedText, bodySizeBytes/len(testCase.repeatedText))
			shell.WriteFile("graph", testCase.header+body)
			shell.WriteFile("s.yaml", durationLine+"network: {topology: {kind: file, path: graph}}")
			shell.RequireRejection(memoryLimitPrefix+"wavetank validate s.yaml", testCase.expectedOutput)
		})
	}
}

// buildGzipBomb returns a gzip file of about 4 MB that decompresses to one line of 4000 MiB.
func buildGzipBomb(t *testing.T) string {
	t.Helper()
	var member bytes.Buffer
	compressor := gzip.NewWriter(&member)
	if _, err := compressor.Write(bytes.Repeat([]byte(","), 1<<20)); err != nil {
		t.Fatal(err)
	}
	if err := compressor.Close(); err != nil {
		t.Fatal(err)
	}
	return strings.Repeat(member.String(), 4000)
}

func TestOversizedStreamIsRejectedInBoundedMemory(t *testing.T) {
	t.Parallel()
	shell := newMemoryLimitShell(t)
	shell.WriteFile("bomb.gz", buildGzipBomb(t))
	requireRejections(t, shell, memoryLimitPrefix+"wavetank", []rejectionCase{
		{arguments: "audit bomb.gz", expectedOutput: "limit of 1 MiB"},
		{arguments: "audit /dev/zero", expectedOutput: "limit of 1 MiB"},
		{arguments: "validate /dev/zero", expectedOutput: "limit of 4MB"},
		{arguments: `audit <(printf '{'; yes '"a": 1,')`, expectedOutput: "limit of 16 MiB"},
	})
}
