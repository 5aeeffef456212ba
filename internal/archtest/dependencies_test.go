package archtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// libp2pImporters are the only packages that may import libp2p directly.
var libp2pImporters = []string{"engine/p2p", "engine/tcp", "engine/wallclock", "scripts/tcpbench", "examples/observer"}

func TestOnlyNetworkPackagesImportLibp2p(t *testing.T) {
	for _, file := range parseSourceFiles(t) {
		for _, importPath := range file.listImports() {
			if strings.Contains(importPath, "libp2p") && !isUnder(file.packagePath, libp2pImporters...) {
				t.Errorf("%s imports %s; only %q may import libp2p", file.filePath, importPath, libp2pImporters)
			}
		}
	}
}

// A program that runs scenarios only in memory must not have to compile and link libp2p.
func TestInMemoryRunsDoNotDependOnLibp2p(t *testing.T) {
	for _, packagePath := range []string{"orchestrator", "engine/memory"} {
		assertNoDependencyContains(t, packagePath, "libp2p")
	}
}

// The binary renders Kubernetes manifests from text templates, without the Kubernetes libraries.
func TestBinaryDoesNotDependOnKubernetes(t *testing.T) {
	dependencies := listDependencies(t, "cmd/wavetank")
	if !slices.Contains(dependencies, modulePrefix+"orchestrator/deploy") {
		t.Errorf("the dependencies of cmd/wavetank are %q, expected them to include orchestrator/deploy", dependencies)
	}
	assertNoDependencyContains(t, "cmd/wavetank", "k8s.io")
}

// Every requirement in go.mod enters the module graph of a program that extends wavetank, even one that only tests use.
func TestMainModuleDoesNotRequireExcludedModules(t *testing.T) {
	excludedModules := []struct {
		pathFragment string
		remedy       string
	}{
		{pathFragment: "k8s.io", remedy: "move the code that uses it to the nested module integration"},
		{pathFragment: "chromedp", remedy: "move the code that uses it to the nested module integration"},
		{pathFragment: "gjson", remedy: "use encoding/json/jsontext"},
	}
	moduleFile, err := os.ReadFile(filepath.Join(testenv.FindRepositoryRoot(t), "go.mod"))
	if err != nil {
		t.Fatal(err)
	}

	for _, excluded := range excludedModules {
		if strings.Contains(string(moduleFile), excluded.pathFragment) {
			t.Errorf("go.mod names %s; %s, and run go mod tidy", excluded.pathFragment, excluded.remedy)
		}
	}
}

// assertNoDependencyContains fails the test if packagePath depends on a package whose import path contains pathFragment.
func assertNoDependencyContains(t *testing.T, packagePath, pathFragment string) {
	t.Helper()
	matches := slices.DeleteFunc(listDependencies(t, packagePath), func(importPath string) bool {
		return !strings.Contains(importPath, pathFragment)
	})
	if len(matches) > 0 {
		t.Errorf("%s depends on %q, expected no dependency on %s", packagePath, matches, pathFragment)
	}
}

// listDependencies returns the import paths of packagePath and of all its transitive dependencies.
func listDependencies(t *testing.T, packagePath string) []string {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command("go", "list", "-deps", "./"+packagePath)
	command.Dir = testenv.FindRepositoryRoot(t)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("go list -deps ./%s: %v\n%s", packagePath, err, &stderr)
	}
	return strings.Fields(string(stdout))
}
