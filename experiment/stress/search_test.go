package stress

import (
	"testing"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/internal/defect"
)

// randomFaultyCount makes each schedule draw its number of faulty validators, from 0 to f.
const randomFaultyCount = -1

func mustParseCommittees(t *testing.T, list string) []Committee {
	t.Helper()
	committees, err := ParseCommittees(list)
	if err != nil {
		t.Fatal(err)
	}
	return committees
}

// requirePassingSearch runs scheduleCount schedules from seed 1, and fails the test unless all of them pass.
func requirePassingSearch(t *testing.T, committeeList string, scheduleCount int) *Result {
	t.Helper()
	search := Search{
		FirstSeed:     1,
		ScheduleCount: scheduleCount,
		Committees:    mustParseCommittees(t, committeeList),
		FaultyCount:   randomFaultyCount,
	}
	result, err := search.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if failure := result.Failure; failure != nil {
		t.Fatalf("seed %d failed with %q, expected every schedule to pass\n%s", failure.Seed, failure.Reasons, failure.Scenario)
	}
	return result
}

func TestSearchFindsNoForkOrStall(t *testing.T) {
	result := requirePassingSearch(t, DefaultCommittees, 1000)
	for _, counts := range result.Committees {
		if counts.ScheduleCount != 200 || counts.ViewChangeCount < counts.ScheduleCount ||
			counts.EquivocationCount == 0 || counts.RejectedMessageCount == 0 {
			t.Errorf("counts = %+v, expected 200 schedules, at least as many view changes, an equivocation and a rejected message", counts)
		}
	}
}

func TestSearchFindsNoForkOrStallUnderGovernance(t *testing.T) {
	const minCommitteeChanges = 10
	result := requirePassingSearch(t, "govern-pbft-7,govern-pbft-20,govern-hybrid-7", 150)
	for _, counts := range result.Committees {
		if counts.CommitteeChangeCount < minCommitteeChanges {
			t.Errorf("counts = %+v, expected at least %d committee changes", counts, minCommitteeChanges)
		}
	}
}

func TestSearchDetectsInjectedDefects(t *testing.T) {
	const scheduleCount = 10_000
	testCases := []struct {
		name           string
		defect         defect.Defect
		validatorCount int
	}{
		{name: "quorum of 2f+1", defect: defect.SmallQuorum, validatorCount: 20},
		{name: "prepared certificates ignored", defect: defect.IgnorePreparedCertificates, validatorCount: 4},
		{name: "duplicate votes counted", defect: defect.CountDuplicateVotes, validatorCount: 4},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			search := Search{
				FirstSeed:      1,
				ScheduleCount:  scheduleCount,
				Committees:     []Committee{{ValidatorCount: testCase.validatorCount}},
				FaultyCount:    randomFaultyCount,
				injectedDefect: testCase.defect,
			}
			result, err := search.Run(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if result.Failure == nil {
				t.Fatalf("all %d schedules passed, expected a failure", scheduleCount)
			}

			// The checker detects a certificate with too few votes immediately. The schedules must also be severe enough to
			// turn the defect into a fork.
			for seed := result.Failure.Seed; seed <= scheduleCount; seed++ {
				outcome, err := search.runSchedule(t.Context(), generateCommitteeSchedule(search.Committees[0], seed, randomFaultyCount))
				if err != nil {
					t.Fatal(err)
				}
				if outcome.summary.Safety.HasViolation(safety.PropertyAgreement) {
					t.Logf("first failure at seed %d, first fork at seed %d", result.Failure.Seed, seed)
					return
				}
			}
			t.Errorf("no schedule up to seed %d violates agreement, expected at least one", scheduleCount)
		})
	}
}
