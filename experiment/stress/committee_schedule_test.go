package stress

import (
	"crypto/sha256"
	"encoding/hex"
	"testing"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/units"
)

// formatWithRecovery returns the scenario of s that ends recoveryUnits time units after the last fault.
func (s *schedule) formatWithRecovery(recoveryUnits units.Time) string {
	return s.formatScenario(s.findRecoveryStartTime() + recoveryUnits*s.timeUnit)
}

// Users identify a failure by its seed, so the schedule of a seed must not change.
func TestSchedulesAreStableForEachSeed(t *testing.T) {
	const expected = "0557be30260cbd5db590a504222ea3e25402005803a4258dc01fb932efc33fdf"
	hash := sha256.New()
	for _, committee := range mustParseCommittees(t, "pbft-4,pbft-20,hybrid-4,hybrid-20,govern-pbft-7,govern-hybrid-7") {
		for seed := range int64(100) {
			for _, faultyCount := range []int{randomFaultyCount, 0, 3} {
				scenarioYAML := generateCommitteeSchedule(committee, seed, faultyCount).formatWithRecovery(8)
				hash.Write([]byte(scenarioYAML))
			}
		}
	}

	if actual := hex.EncodeToString(hash.Sum(nil)); actual != expected {
		t.Errorf("digest of the schedules = %s, expected %s", actual, expected)
	}
}

func TestSchedulesBeyondFaultBoundForkWithoutProgressViolation(t *testing.T) {
	forkCount := 0
	for seed := range int64(300) {
		committee := Committee{IsHybrid: seed%2 == 1, ValidatorCount: 4 + int(seed%3)}
		faultyCount := 2 + int(seed/6)%(committee.ValidatorCount-2) // from f+1 to all validators but one
		scenarioYAML := generateCommitteeSchedule(committee, seed, faultyCount).formatWithRecovery(8)

		summary := runtest.RunInMemory(t, scenarioYAML).Summary
		if !*summary.PBFT.BoundExceeded || summary.Safety.Progress == safety.ProgressViolated {
			t.Fatalf("seed %d: bound exceeded = %t and progress = %s, expected true and no violation\n%+v",
				seed, *summary.PBFT.BoundExceeded, summary.Safety.Progress, summary)
		}
		if summary.Safety.HasViolation(safety.PropertyAgreement) {
			forkCount++
		}
	}
	if forkCount == 0 {
		t.Error("no schedule violates agreement, expected at least one")
	}
}

// The adversaries' messages are serialized and have real signatures on the TCP engine, but not on the memory engine.
func TestSchedulesProduceSameTraceOnBothEngines(t *testing.T) {
	for seed := range int64(12) {
		committee := Committee{IsHybrid: seed%2 == 1, ValidatorCount: 7}
		scenarioYAML := generateCommitteeSchedule(committee, seed, randomFaultyCount).formatWithRecovery(2)
		runtest.Same(t, tcp.NewLauncher(), runtest.Resolve(t, scenarioYAML, "trace.messages=true"))
	}
}
