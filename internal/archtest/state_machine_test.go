package archtest

import (
	"go/ast"
	"testing"
)

// stateMachinePackages implement a node and its links. For a run to be reproducible, they must read no clock, open no socket
// or file, start no goroutine and use no global random source.
var stateMachinePackages = []string{"node", "miner", "pbft", "chain", "adversary", "netem"}

// nondeterministicPackages, with their subpackages, are the parts of the standard library that a state machine must not import.
var nondeterministicPackages = []string{"time", "net", "os", "syscall", "sync", "context", "math/rand", "crypto/rand"}

func TestStateMachinesImportNoNondeterministicPackage(t *testing.T) {
	for _, file := range parseSourceFilesUnder(t, stateMachinePackages) {
		for _, importPath := range file.listImports() {
			if isUnder(importPath, nondeterministicPackages...) {
				t.Errorf("%s imports %s, which a state machine must not use", file.filePath, importPath)
			}
		}
	}
}

func TestStateMachinesStartNoGoroutine(t *testing.T) {
	for _, file := range parseSourceFilesUnder(t, stateMachinePackages) {
		for node := range ast.Preorder(file.syntax) {
			if _, isGoStatement := node.(*ast.GoStmt); isGoStatement {
				t.Errorf("%s starts a goroutine, which a state machine must not do", file.filePath)
			}
		}
	}
}
