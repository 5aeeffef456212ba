package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/wavetank/wavetank/cli"
)

// These are the exit codes of the program.
const (
	exitPassed   = 0
	exitFailed   = 1
	exitBadInput = 2
	exitInvalid  = 3
)

// anyOutput is a pattern that matches every output.
const anyOutput = ""

// requireCommand runs the command line args, and returns its standard output and standard error combined.
// It ends the test unless the exit code is expectedCode and the output matches the regular expression expectedPattern.
func requireCommand(t *testing.T, expectedCode int, expectedPattern string, args ...string) string {
	t.Helper()
	var output bytes.Buffer
	actualCode := cli.Execute(t.Context(), args, &output, &output)
	if actualCode != expectedCode || !regexp.MustCompile(expectedPattern).Match(output.Bytes()) {
		t.Fatalf("%q: exit code %d, expected %d and a match of %q in the output:\n%s",
			args, actualCode, expectedCode, expectedPattern, &output)
	}
	return output.String()
}

// createRun runs a scenario on the memory engine, requires expectedCode, and returns the run directory.
func createRun(t *testing.T, expectedCode int, scenarioName string, overrides ...string) string {
	t.Helper()
	runDirectory := t.TempDir()
	args := []string{"run", scenarioName, "--engine", "memory", "--out", runDirectory}
	for _, override := range overrides {
		args = append(args, "--set", override)
	}
	requireCommand(t, expectedCode, anyOutput, args...)
	return runDirectory
}

// copyRunWithEdit returns a copy of runDirectory in which the first match of pattern in the file relativePath is replaced.
// replacement is a template for [regexp.Regexp.Expand].
func copyRunWithEdit(t *testing.T, runDirectory, relativePath, pattern, replacement string) string {
	t.Helper()
	copyDirectory := t.TempDir()
	if err := os.CopyFS(copyDirectory, os.DirFS(runDirectory)); err != nil {
		t.Fatal(err)
	}

	path := filepath.Join(copyDirectory, relativePath)
	content := readFile(t, path)
	expression := regexp.MustCompile(pattern)
	match := expression.FindSubmatchIndex(content)
	if match == nil {
		t.Fatalf("%s has no match of %q", relativePath, pattern)
	}

	editedContent := bytes.Clone(content[:match[0]])
	editedContent = expression.Expand(editedContent, []byte(replacement), content, match)
	editedContent = append(editedContent, content[match[1]:]...)
	writeFile(t, path, editedContent)
	return copyDirectory
}

// enterDirectoryWithFiles changes the working directory, for the rest of the test, to a new directory that contains the given files.
func enterDirectoryWithFiles(t *testing.T, contentByPath map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, content := range contentByPath {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		writeFile(t, path, []byte(content))
	}
}

// enterDirectoryWithSmallScenario calls [enterDirectoryWithFiles] with s.yaml, a short scenario with both mining and a committee.
func enterDirectoryWithSmallScenario(t *testing.T) {
	t.Helper()
	enterDirectoryWithFiles(t, map[string]string{"s.yaml": "{duration: 12 blocks, nodes: 4, consensus: hybrid}"})
}

// enterSymlinkedProject calls [enterDirectoryWithFiles] with a symbolic link "link" to a directory that contains s.yaml. The scenario
// reads ../map, which has 3 nodes if it is resolved from the link's target, and 2 nodes if it is resolved lexically from the link.
func enterSymlinkedProject(t *testing.T) {
	t.Helper()
	enterDirectoryWithFiles(t, map[string]string{
		"project/scenarios/s.yaml": "{duration: 1h, network: {topology: {kind: file, path: ../map}}}",
		"project/map":              "0 1\n1 2\n",
		"map":                      "0 1\n",
	})
	if err := os.Symlink("project/scenarios", "link"); err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
}
