package analysis

import "github.com/wavetank/wavetank/analysis/safety"

// PBFTMetrics describes the committee and its rounds. Every field is nil in a run without a committee.
type PBFTMetrics struct {
	// ValidatorCount, Quorum and ToleratedFaults are n, the quorum size and f of the initial committee.
	ValidatorCount  *int `json:"validators"`
	Quorum          *int `json:"quorum"`
	ToleratedFaults *int `json:"tolerated"`
	// FaultyCount counts the validators that an adversary controls.
	FaultyCount *int `json:"faulty"`
	// BoundExceeded reports whether FaultyCount exceeds ToleratedFaults, in which case PBFT guarantees nothing.
	BoundExceeded *bool `json:"bound_exceeded"`

	// RoundCount counts the rows of rounds.jsonl. RejectedCount and TimedOutCount count those that failed in each way.
	RoundCount    *int64 `json:"rounds"`
	RejectedCount *int64 `json:"rejected"`
	TimedOutCount *int64 `json:"timed_out"`
	// CommittedHeight is the maximum height that an honest validator committed.
	CommittedHeight *int64 `json:"committed"`
	// ViewChangeCount counts the rounds whose view is greater than 0.
	ViewChangeCount *int64 `json:"view_changes"`
	// InvalidCommitCount counts the invalid blocks that were committed.
	InvalidCommitCount *int64 `json:"wrong_accepts"`
	// EquivocationCount counts the rows of proofs.jsonl.
	EquivocationCount *int64 `json:"equivocations"`
	// MeanCommitSeconds is the mean time from an accepted round's first proposal until an honest validator has its commit certificate.
	MeanCommitSeconds *float64 `json:"mean_commit_s"`
	// MeasuredCommitCount counts the rounds behind MeanCommitSeconds, which are those after the warmup.
	MeasuredCommitCount *int64 `json:"measured_commits"`
	// SinceCommitSeconds is the time from the first commit of the last height, or from the start if there is none, to the end of the run.
	SinceCommitSeconds *float64 `json:"since_commit_s"`
}

// stallIntervalCount is the number of mean intervals without a commit after which a result points out the wait.
// The interval between mined blocks is exponential, and exceeds this with a probability of 1 in 500 million.
const stallIntervalCount = 20

// IsCommitteeStalled reports whether the committee committed nothing at all, or nothing at the end of the run for much longer than
// its mean time per height. It returns false if the safety check found that progress held.
func (s *Summary) IsCommitteeStalled() bool {
	if s.PBFT.SinceCommitSeconds == nil || s.PBFT.CommittedHeight == nil || s.Safety.Progress == safety.ProgressHeld {
		return false
	}
	if *s.PBFT.CommittedHeight == 0 {
		return true
	}
	meanIntervalSeconds := (s.DurationSeconds - *s.PBFT.SinceCommitSeconds) / float64(*s.PBFT.CommittedHeight)
	return *s.PBFT.SinceCommitSeconds > stallIntervalCount*meanIntervalSeconds
}

// SafetyMetrics is the result of the safety check.
type SafetyMetrics = safety.Report
