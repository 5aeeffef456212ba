package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

var (
	// relativeLinkPattern captures the path and the anchor of a Markdown link that has no URL scheme. Either may be empty.
	relativeLinkPattern = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	// codePattern matches a fenced code block or a code span, in which Markdown has no links.
	codePattern = regexp.MustCompile("(?s:```.*?```)|`[^`\n]*`")
	// headingPattern captures the text of a Markdown heading.
	headingPattern = regexp.MustCompile(`(?m)^#+ (.*)`)
	// nonAnchorCharacterPattern matches a character that GitHub omits from the anchor of a heading.
	nonAnchorCharacterPattern = regexp.MustCompile(`[^\pL\pN _-]`)
	// keyAnnotationPattern matches the parenthesized note after a key in a list of keys, and captures the separator that follows.
	keyAnnotationPattern = regexp.MustCompile(` \(.*?\)(,|$)`)
)

// readPage returns the content of the Markdown file at pagePath, which is relative to the repository root.
func readPage(t *testing.T, pagePath string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(testenv.FindRepositoryRoot(t), pagePath))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// buildPageScript calls [clitest.BuildPageScript] for a page of this repository.
func buildPageScript(t *testing.T, pagePath, prelude string) string {
	t.Helper()
	return clitest.BuildPageScript(t, testenv.FindRepositoryRoot(t), pagePath, prelude)
}

func TestReadmeCommandsSucceed(t *testing.T) {
	t.Parallel()
	// The function go builds in the repository, and runs the result in the shell's directory. It ignores `go test`, which
	// would recurse. The copies of the test binary save time: go does not relink an output file that is up to date.
	prelude := `cp ` + clitest.BinaryPath() + ` program; cp program wavetank
go() { case $1 in
  run) command go -C "$WAVETANK" build -o "$PWD/program" "$2" && ./program "${@:3}";;
  install) GOBIN=$PWD command go -C "$WAVETANK" "$@";;
esac; }`
	clitest.NewShell(t).RequireSuccess(buildPageScript(t, "README.md", prelude), "quickstart passed", "engine tcp")
}

func TestDocumentedCommandsSucceed(t *testing.T) {
	testCases := []struct {
		// pagePath is relative to docs/.
		pagePath        string
		usesJqAndPandas bool
		expectedOutputs []string
	}{
		{pagePath: "guides/difficulty.md", expectedOutputs: []string{"asert", "held-out seeds"}},
		{pagePath: "guides/break-pbft.md", expectedOutputs: []string{"equivocation", "both certificates signed by n4-n11"}},
		{pagePath: "guides/load.md", expectedOutputs: []string{"proposer's uplink 100%", "3000 of 4000 offered"}},
		{pagePath: "guides/extend.md", expectedOutputs: []string{"scenario passed"}},
		{pagePath: "guides/agents.md", expectedOutputs: []string{"trust passed", "recent", "probe against the best static setting"}},
		{pagePath: "guides/pandas.md", usesJqAndPandas: true, expectedOutputs: []string{"flip"}},
		{pagePath: "scenarios.md", expectedOutputs: []string{"is valid"}},
		{pagePath: "deployment.md", expectedOutputs: []string{"verified", "and signed", "0 disagreements"}},
	}
	for _, testCase := range testCases {
		t.Run(testCase.pagePath, func(t *testing.T) {
			t.Parallel()
			prelude := ""
			if testCase.usesJqAndPandas {
				testenv.RequireTool(t, "jq")
				prelude = "python3() { command " + requirePythonModule(t, "pandas") + ` "$@"; }`
			}
			script := buildPageScript(t, "docs/"+testCase.pagePath, prelude)
			clitest.NewShell(t).RequireSuccess(script, testCase.expectedOutputs...)
		})
	}
}

// listPagePaths returns the paths of the Markdown files at the repository root and under docs/, relative to the root.
func listPagePaths(t *testing.T) []string {
	t.Helper()
	repository := os.DirFS(testenv.FindRepositoryRoot(t))
	var pagePaths []string
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		matches, err := fs.Glob(repository, pattern)
		if err != nil {
			t.Fatal(err)
		}
		pagePaths = append(pagePaths, matches...)
	}
	return pagePaths
}

// containsAnchor reports whether a heading of the Markdown text page has the given anchor on GitHub.
func containsAnchor(page, anchor string) bool {
	for _, headingMatch := range headingPattern.FindAllStringSubmatch(page, -1) {
		heading := strings.ToLower(headingMatch[1])
		heading = nonAnchorCharacterPattern.ReplaceAllString(heading, "")
		if strings.ReplaceAll(heading, " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestRelativeLinksResolve(t *testing.T) {
	repositoryRoot := testenv.FindRepositoryRoot(t)
	for _, pagePath := range listPagePaths(t) {
		prose := codePattern.ReplaceAllString(readPage(t, pagePath), "")
		for _, linkMatch := range relativeLinkPattern.FindAllStringSubmatch(prose, -1) {
			linkPath, anchor := linkMatch[1], linkMatch[2]
			targetPath := pagePath
			if linkPath != "" {
				targetPath = filepath.Join(filepath.Dir(pagePath), linkPath)
			}

			if _, err := os.Stat(filepath.Join(repositoryRoot, targetPath)); err != nil {
				t.Errorf("%s links to %s: %v", pagePath, linkPath, err)
				continue
			}
			if anchor != "" && !containsAnchor(readPage(t, targetPath), anchor) {
				t.Errorf("%s links to %s#%s, but no heading has that anchor", pagePath, targetPath, anchor)
			}
		}
	}
}

func TestScenarioKeyReferenceIsUpToDate(t *testing.T) {
	if readPage(t, "docs/scenario-keys.md") != scenario.FormatKeyReference() {
		t.Error("docs/scenario-keys.md is out of date; run: go run ./cmd/wavetank schema --markdown > docs/scenario-keys.md")
	}
}

// formatRowKeys returns the JSON keys of row in field order, as docs/traces.md lists them.
func formatRowKeys(row trace.Row) string {
	var keys []string
	for _, field := range reflect.VisibleFields(reflect.TypeOf(row).Elem()) {
		if !field.Anonymous {
			keys = append(keys, "`"+field.Tag.Get("json")+"`")
		}
	}
	return strings.Join(keys, ", ")
}

// The keys of a table are stable across releases. This test fails if one is renamed, or is added without documentation.
func TestTracesPageListsKeysOfEveryTable(t *testing.T) {
	page := readPage(t, "docs/traces.md")
	for _, row := range trace.RowTypes {
		table := row.Table()
		if table == trace.TableUnstored || table == trace.TableLabels {
			continue
		}

		// The keys are in the last cell of the Markdown table row that begins with the table's name.
		rowPattern := regexp.MustCompile("\n\\| `" + string(table) + "` \\|.*\\| (.*) \\|")
		rowMatch := rowPattern.FindStringSubmatch(page)
		expectedKeys := formatRowKeys(row)
		if rowMatch == nil {
			t.Errorf("docs/traces.md has no row for the table %s, expected one with the keys %s", table, expectedKeys)
			continue
		}
		if actualKeys := keyAnnotationPattern.ReplaceAllString(rowMatch[1], "$1"); actualKeys != expectedKeys {
			t.Errorf("docs/traces.md lists the keys of %s as %s, expected %s", table, actualKeys, expectedKeys)
		}
	}
}

func TestSafetyPageShowsCurrentExplainOutput(t *testing.T) {
	const script = "wavetank run fork --engine memory --out runs/fork >&2 || true; wavetank explain runs/fork --height 5"
	explanation := clitest.NewShell(t).RequireSuccess(script)
	if !strings.Contains(readPage(t, "docs/safety.md"), "--height 5\n"+explanation+"```") {
		t.Errorf("the sample output in docs/safety.md is out of date, expected:\n%s", explanation)
	}
}
