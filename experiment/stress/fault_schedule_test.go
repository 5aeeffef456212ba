package stress

import (
	"flag"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/units"
)

var linkFaultScheduleCount = flag.Int64("link-fault-schedules", 40, "the number of schedules with permanent link faults")

func newTestSampler(seed int64) *sampler {
	return &sampler{random: keyed.New(seed, "fault schedule test").Stream(), timeUnit: units.Second}
}

func TestDrawnFaultsCoverEachRestrictionAndRespectTolerance(t *testing.T) {
	members := units.ListFirstNodes(5)
	space := faultSpace{nodes: members, members: members, messageKinds: []string{"ping"}, tolerance: 3, faultyMembers: members[:1]}

	var allFaults strings.Builder
	maxCrashCount := 0
	for seed := range int64(200) {
		crashCount := 0
		for _, fault := range newTestSampler(seed).drawFaults(&space) {
			allFaults.WriteString(fault.String())
			if fault.duration > 0 {
				continue
			}
			crashCount++
			if fault.kind != crashFault || len(fault.nodes) != 1 || fault.nodes[0] == members[0] {
				t.Errorf("seed %d: permanent fault %s, expected a crash of one honest member", seed, fault)
			}
		}
		maxCrashCount = max(maxCrashCount, crashCount)
	}

	if maxCrashCount != 2 {
		t.Errorf("maximum number of permanent crashes = %d, expected 2", maxCrashCount)
	}
	for _, expected := range []string{"direction: inbound", "direction: outbound", "peers: [n", "message_kinds: [ping]"} {
		if !strings.Contains(allFaults.String(), expected) {
			t.Errorf("no fault contains %q", expected)
		}
	}
}

// The faults of these schedules never end, so many of them stall the committee. If the progress check then finds a fully
// connected quorum, either PBFT or the check is wrong.
func TestPermanentLinkFaultsStallOnlyWithoutFullyConnectedQuorum(t *testing.T) {
	countByOutcome := map[string]int{}
	for seed := range *linkFaultScheduleCount {
		committee := Committee{IsHybrid: seed%2 == 1, ValidatorCount: 4 + int(seed%5)}
		schedule := generateCommitteeSchedule(committee, seed, randomFaultyCount)
		members := units.ListFirstNodes(committee.ValidatorCount)
		space := faultSpace{nodes: members, members: members, messageKinds: node.ListMessageKinds(committee.IsHybrid, true)}

		var entries []string
		for _, fault := range newTestSampler(seed).drawFaults(&space) {
			isTotal := fault.kind == partitionFault || fault.lossPercent == 100
			if isTotal && len(entries) < 3 {
				fault.duration = 0
				entries = append(entries, fault.String())
			}
		}
		scenarioYAML := schedule.formatWithRecovery(0)
		overrides := []string{"duration=90s", "faults=[" + strings.Join(entries, ", ") + "]"}

		report := runtest.RunInMemory(t, scenarioYAML, overrides...).Safety
		countByOutcome[report.Progress]++
		for _, violation := range report.FirstViolations {
			if violation.Property != safety.PropertyProgress || !strings.Contains(violation.Detail, "it had no ") {
				t.Errorf("seed %d: %s\n%s%q", seed, violation, scenarioYAML, overrides)
			}
		}
	}
	t.Log(countByOutcome)
	if countByOutcome[safety.ProgressHeld] == 0 || countByOutcome[safety.ProgressViolated] == 0 {
		t.Errorf("outcomes = %v, expected both held and violated", countByOutcome)
	}
}
