package main

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
)

func TestAuditIgnoresLabelsAndMinerNames(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.RequireSuccess("wavetank run defense --engine memory --set nodes=16 --set 'adversaries.wave={kind: hopper, nodes: n5}' --out run",
		"F1", "forfeited")
	expectedAudit := shell.RequireSuccess("wavetank audit run --json", `"flagged": true`)

	shell.RequireSuccess("rm run/labels.jsonl; wavetank audit run", "Flagged: n5.")
	unlabeledAudit := shell.RequireSuccess("wavetank audit run --json")
	if unlabeledAudit != expectedAudit {
		t.Errorf("the audit without labels.jsonl is:\n%s\nexpected:\n%s", unlabeledAudit, expectedAudit)
	}

	renamedAudit := shell.RequireSuccess(`sed -i 's/"miner":"n5"/"miner":"pool"/' run/trace/blocks.jsonl; wavetank audit run --json`)
	if strings.ReplaceAll(renamedAudit, `"pool"`, `"n5"`) != expectedAudit {
		t.Errorf("the audit with n5 renamed to pool is:\n%s\nexpected, except for that name:\n%s", renamedAudit, expectedAudit)
	}
}

func TestAuditReportsWhenOperatorGained(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("late.yaml", `{nodes: 4, duration: 80d, network: {latency: {kind: constant, delay: 1ms}},
  adversaries: {a: {kind: hopper, nodes: n3, from: 40d, until: 60d}}}`)
	shell.RequireSuccess("wavetank run late.yaml --engine memory --no-report --out run")
	shell.RequireSuccess("wavetank audit run --report audit.html", "gained in", " to 60.", "Flagged: n3.")
	shell.RequireSuccess("cat audit.html", "When the flagged operators gained", " to 60.")
	shell.RequireSuccess("wavetank audit run --json", `"gains"`, `"from_time_s"`, `"search_p"`)
}

// unusualBlockList has a time column with an unrecognized name, no height column, and a miner name with a terminal escape sequence.
const unusualBlockList = "when,difficulty,miner\n1,1,\"a\x1b[2J\"\n2,1,b\n"

func TestAuditRejectsBadInput(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("odd.csv", unusualBlockList)
	requireRejections(t, shell, "wavetank audit", []rejectionCase{
		{arguments: "", expectedOutput: "takes block lists"},
		{arguments: "missing.csv", expectedOutput: "missing.csv"},
		{arguments: ".", expectedOutput: "not a run directory"},
		{arguments: "odd.csv", expectedOutput: "--column time=NAME"},
		{arguments: "odd.csv --window 3", expectedOutput: "window must be"},
	})
}

func TestAuditEscapesControlCharactersInNames(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("odd.csv", unusualBlockList)
	stdout := shell.RequireSuccess("wavetank audit odd.csv --column time=when", "too few blocks", "no height column")
	if strings.Contains(stdout, "\x1b") {
		t.Errorf("the output is %q, expected no raw escape character", stdout)
	}
}
