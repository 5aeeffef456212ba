package orchestrator_test

import (
	"testing"
)

// Only n3 is honest, so no two honest validators can commit different blocks, and the run passes.
func TestNotesReportConflictingCertificatesWithoutAgreementViolation(t *testing.T) {
	result := requirePassingRun(t, pbftScenario,
		"nodes=4", "duration=5s", "network.latency={kind: lognormal, median: 50ms}", "adversaries={a: {kind: twins, nodes: n0-n2}}")
	if expected := "two blocks certified at height"; !hasNote(result, expected) {
		t.Errorf("notes = %q, expected one that contains %q", result.Notes, expected)
	}
}
