package archtest

import (
	"go/ast"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// tracedPackages are the packages whose arithmetic can reach a trace or a summary. Their results must have the same bits on
// every processor.
var tracedPackages = slices.Concat(stateMachinePackages, []string{
	"scenario", "nodefactory", "config", "expectation", "analysis", "trustagent", "defenseagent", "audit",
	"topologies", "rl", "units", "internal/keyed", "internal/portable",
})

// nonportableFunctionPattern matches the names of the functions in package math whose results depend on the processor.
var nonportableFunctionPattern = regexp.MustCompile(
	`^(Exp|Exp2|Expm1|Log|Log2|Log10|Log1p|Pow|A?[sS]inh?|A?[cC]osh?|A?[tT]an[h2]?|Sincos|Erf.*|Gamma|Lgamma|Hypot|Cbrt)$`)

// fusedInstructionPattern matches a fused multiply-add in an arm64 assembly listing, and captures its source file and line.
var fusedInstructionPattern = regexp.MustCompile(`\((\S+\.go):(\d+)\)\tFN?M(?:ADD|SUB)[DS]\t`)

func TestTracedPackagesCallNoNonportableMathFunction(t *testing.T) {
	for _, file := range parseSourceFilesUnder(t, tracedPackages) {
		// internal/portable calls these functions only for special values, whose results are exact.
		if file.packagePath == "internal/portable" {
			continue
		}
		for node := range ast.Preorder(file.syntax) {
			selector, isSelector := node.(*ast.SelectorExpr)
			if isSelector && isNonportableMathFunction(selector) {
				t.Errorf("%s calls math.%s; use internal/portable", file.filePath, selector.Sel.Name)
			}
		}
	}
}

func isNonportableMathFunction(selector *ast.SelectorExpr) bool {
	qualifier, isIdentifier := selector.X.(*ast.Ident)
	return isIdentifier && qualifier.Name == "math" && nonportableFunctionPattern.MatchString(selector.Sel.Name)
}

// On arm64 the compiler fuses x*y + z into one instruction, which omits the rounding of the product that amd64 performs.
// An explicit math.FMA is allowed, because it gives the same result on every processor.
func TestTracedPackagesCompileWithoutImplicitFusedMultiplyAdd(t *testing.T) {
	listing := compileTracedPackagesForARM64(t)
	for _, match := range fusedInstructionPattern.FindAllStringSubmatch(listing, -1) {
		filePath := match[1]
		lineNumber, _ := strconv.Atoi(match[2]) // the pattern matches only digits
		sourceLine := readSourceLine(t, filePath, lineNumber)
		if !strings.Contains(sourceLine, "math.FMA(") {
			t.Errorf("%s:%d compiles to a fused multiply-add; round the product with float64(x*y)", filePath, lineNumber)
		}
	}
}

// compileTracedPackagesForARM64 returns the assembly listing of tracedPackages and their subpackages.
func compileTracedPackagesForARM64(t *testing.T) (listing string) {
	t.Helper()
	var importPaths []string
	for _, file := range parseSourceFilesUnder(t, tracedPackages) {
		importPath := modulePrefix + file.packagePath
		if !slices.Contains(importPaths, importPath) {
			importPaths = append(importPaths, importPath)
		}
	}

	arguments := append([]string{"build", "-gcflags=-S"}, importPaths...)
	command := exec.Command("go", arguments...)
	command.Dir = testenv.FindRepositoryRoot(t)
	command.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0")
	output, err := command.CombinedOutput()
	listing = string(output)
	if err != nil {
		t.Fatalf("go build for arm64: %v\n%.2000s", err, listing)
	}
	if !strings.Contains(listing, "\tFMULD\t") {
		t.Fatalf("the output of go build has no FMULD instruction, expected an arm64 assembly listing:\n%.2000s", listing)
	}
	return listing
}

// readSourceLine returns the line at a position of an assembly listing, or "" if the file or the line cannot be read.
// Under -trimpath, filePath begins with modulePrefix and not with the repository's directory.
func readSourceLine(t *testing.T, filePath string, lineNumber int) string {
	t.Helper()
	if relativePath, isTrimmed := strings.CutPrefix(filePath, modulePrefix); isTrimmed {
		filePath = filepath.Join(testenv.FindRepositoryRoot(t), relativePath)
	}
	source, err := os.ReadFile(filePath)
	if err != nil {
		return ""
	}

	lines := strings.Split(string(source), "\n")
	if lineNumber > len(lines) {
		return ""
	}
	return lines[lineNumber-1]
}
