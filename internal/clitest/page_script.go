package clitest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// shellBlockPattern captures the content of a Markdown code block with the language sh.
var shellBlockPattern = regexp.MustCompile("(?s)```sh\n(.*?)```")

// BuildPageScript returns a script that sets WAVETANK to repositoryRoot, runs prelude, and runs the sh blocks of a Markdown page in order.
// pagePath is relative to repositoryRoot.
func BuildPageScript(t *testing.T, repositoryRoot, pagePath, prelude string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(repositoryRoot, pagePath))
	if err != nil {
		t.Fatal(err)
	}
	blockMatches := shellBlockPattern.FindAllSubmatch(page, -1)
	if len(blockMatches) == 0 {
		t.Fatalf("%s has no sh code block", pagePath)
	}

	var script strings.Builder
	script.WriteString("export WAVETANK=" + repositoryRoot + "\n")
	script.WriteString(prelude + "\n")
	for _, blockMatch := range blockMatches {
		script.Write(blockMatch[1])
	}
	return script.String()
}
