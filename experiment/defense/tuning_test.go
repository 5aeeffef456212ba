package defense

import "testing"

func TestTuningPrefersCandidatesWithinFPRLimit(t *testing.T) {
	// Candidate 0 has the lowest profit in both cases, but exceeds the FPR limit in the second.
	scores := scoreTable{
		{{profitPercent: -50}, {profitPercent: -40, excessFPR: 0.001}},
		{{profitPercent: -45}, {profitPercent: -38}},
		{{profitPercent: -46}, {profitPercent: -30}},
	}

	if actual := scores.findBestCandidate(0, 2); actual != 1 {
		t.Errorf("best candidate over both cases = %d, expected 1", actual)
	}
	if actual := scores.findBestCandidate(0, 1); actual != 0 {
		t.Errorf("best candidate in the first case = %d, expected 0", actual)
	}
}

func TestTuningSetsInitialParamsGainAndTargetFPR(t *testing.T) {
	report := requireReport(t, Evaluation{
		CaseNames:       []string{"square"},
		ControllerNames: []string{"pid"},
		SeedCount:       1,
		TuningSeedCount: 1,
		Overrides:       smallTestbedOverrides,
	})

	bestStatic, pid := report.Controllers[0], report.Controllers[1]
	if *pid.InitialParams != *bestStatic.InitialParams {
		t.Errorf("initial parameters of pid = %+v, expected the best static setting %+v", *pid.InitialParams, *bestStatic.InitialParams)
	}
	if pid.Gain == nil || pid.TargetFPR == nil {
		t.Errorf("pid = %+v, expected a gain and a target FPR", pid)
	}
	if len(report.Tuning.Headroom) == 0 {
		t.Error("the headroom is empty, expected at least one entry")
	}
}
