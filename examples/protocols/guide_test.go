package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
)

const guidePath = "docs/guides/protocol.md"

var (
	// goBlockPattern captures the content of a Markdown code block with the language go.
	goBlockPattern = regexp.MustCompile("(?s)```go\n(.*?)```")
	// traceRowPattern matches a line that is a row of a trace.
	traceRowPattern = regexp.MustCompile(`(?m)^\{"t_us".*$`)
)

func TestGuideCommandsPrintItsResults(t *testing.T) {
	t.Parallel()
	repositoryRoot, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	expectedOutputs := traceRowPattern.FindAllString(readFile(t, filepath.Join(repositoryRoot, guidePath)), -1)
	expectedOutputs = append(expectedOutputs, "agreement is violated", "1000 schedules: no violation", "progress is violated at height 3")
	clitest.NewShell(t).RequireSuccess(clitest.BuildPageScript(t, repositoryRoot, guidePath, ""), expectedOutputs...)
}

func TestGuideQuotesCurrentSource(t *testing.T) {
	collapseSpaces := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	source := collapseSpaces(readFile(t, "toy/main.go") + readFile(t, "toy/node.go"))
	blockMatches := goBlockPattern.FindAllStringSubmatch(readFile(t, "../../"+guidePath), -1)
	if len(blockMatches) == 0 {
		t.Fatalf("%s has no go code block", guidePath)
	}
	for _, blockMatch := range blockMatches {
		if !strings.Contains(source, collapseSpaces(blockMatch[1])) {
			t.Errorf("%s quotes code that is not in toy/:\n%s", guidePath, blockMatch[1])
		}
	}
}
