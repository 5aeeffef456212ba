package main

import (
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// The first release wrote the runs in testdata/format-1-rejected-networks. It read the coordinates in an Inet file as edges,
// and ignored the delay of a node.
func TestFormat1RunOnRejectedNetworkFileOpensButDoesNotRerun(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.RequireSuccess("cp -r " + testenv.FindRepositoryRoot(t) + "/cmd/wavetank/testdata/format-1-rejected-networks/* .")

	for run, expectedCause := range map[string]string{"inet": "Inet", "node-delay": "the delay of a node"} {
		shell.RequireSuccess("wavetank check "+run, "progress is unknown", expectedCause)
		shell.RequireSuccess("wavetank report "+run+" && cat "+run+"/report.html", ">passed<", "the topology is not drawn", expectedCause)
		shell.RequireSuccess("wavetank explain "+run+" --height 1", "certificate")
		shell.RequireRejection("wavetank validate "+run+"/scenario.yaml", expectedCause)
	}
}
