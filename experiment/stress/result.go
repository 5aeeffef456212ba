package stress

import "github.com/wavetank/wavetank/analysis"

// Result describes the schedules that a search ran, up to its first failure.
type Result struct {
	// PassedCount is the number of schedules with no violation in which progress held. HeightCount is the sum of their committed heights.
	PassedCount int64 `json:"passed"`
	HeightCount int64 `json:"heights"`
	// UnknownCount is the number of schedules with no violation whose progress was still unknown after the longest recovery period.
	UnknownCount int64 `json:"unknown"`
	// Committees has one entry for each of Search.Committees.
	Committees []CommitteeCounts `json:"committees"`
	// Failure is the first schedule that failed or, if none did, the first whose progress is unknown. It is nil if every schedule passed.
	Failure *Failure `json:"failure"`
}

// CommitteeCounts contains totals over the passed schedules of one committee. They show how much of the protocol the
// schedules exercised.
type CommitteeCounts struct {
	Committee            string `json:"committee"`
	ScheduleCount        int64  `json:"schedules"`
	HeightCount          int64  `json:"heights"`
	ViewChangeCount      int64  `json:"view_changes"`
	EquivocationCount    int64  `json:"equivocations"`
	RejectedMessageCount int64  `json:"refused"`
	CommitteeChangeCount int64  `json:"committee_changes"`
}

// addRun adds the metrics of a run that passed.
func (c *CommitteeCounts) addRun(summary *analysis.Summary) {
	c.ScheduleCount++
	c.HeightCount += *summary.PBFT.CommittedHeight
	c.ViewChangeCount += *summary.PBFT.ViewChangeCount
	c.EquivocationCount += *summary.PBFT.EquivocationCount
	c.RejectedMessageCount += summary.Network.Rejected
	if changeCount := summary.Trust.CommitteeChangeCount; changeCount != nil {
		c.CommitteeChangeCount += *changeCount
	}
}

// Failure describes a schedule that did not pass, after shrinking.
type Failure struct {
	Seed int64 `json:"seed"`
	// Status is invalid if the protocol panicked or broke a rule of package protocol, or if the emulator failed.
	Status analysis.Status `json:"status"`
	// Property is the violated property. It is empty if the run is invalid, or if progress is unknown.
	Property string   `json:"property"`
	Reasons  []string `json:"reasons"`
	// Notes are those of [scenario.Scenario.Notes], such as that the adversaries exceed what the protocol tolerates.
	Notes []string `json:"notes"`
	// OriginalFaultCount and FaultCount count the faults before and after shrinking.
	OriginalFaultCount int `json:"original_faults"`
	FaultCount         int `json:"faults"`
	// AddedFaultCount counts the faults that the search drew, among FaultCount. If it is 0, the scenario fails by itself with Seed.
	AddedFaultCount int `json:"added_faults"`
	// Scenario is the text of a scenario file that reproduces the failure.
	Scenario string `json:"scenario"`
}

// progressExpectation makes the replay of a schedule fail if its progress is unknown.
const progressExpectation = "expect:\n  - safety.progress == \"held\"\n"

// newFailure describes the result of s, which did not pass.
func newFailure(s *schedule, result outcome) *Failure {
	summary := result.summary
	failure := &Failure{
		Seed:               s.seed,
		Status:             summary.Status,
		Property:           findViolatedProperty(summary),
		Reasons:            summary.Reasons,
		Notes:              result.scenarioNotes,
		OriginalFaultCount: len(s.faults),
		FaultCount:         len(s.faults),
		Scenario:           s.formatScenario(result.endTime),
	}
	for _, f := range s.faults {
		if f.text == "" {
			failure.AddedFaultCount++
		}
	}
	if result.isUnknown() {
		failure.Status = analysis.StatusFailed
		failure.Reasons = []string{"progress is unknown: " + summary.Safety.ProgressUnknownReason}
		failure.Scenario += progressExpectation
	}
	return failure
}
