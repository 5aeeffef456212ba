package analysis

import (
	"math"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Status is the outcome of a run.
type Status string

const (
	// StatusPassed means that the run completed, and every expectation and safety check passed.
	StatusPassed Status = "passed"
	// StatusFailed means that an expectation or a safety check failed, or that the run stalled. The metrics are valid.
	StatusFailed Status = "failed"
	// StatusInvalid means that the emulator failed or was interrupted. The metrics must not be used, and are not stored.
	StatusInvalid Status = "invalid"
)

// Summary is the content of summary.json. An undefined metric is a nil pointer, which is encoded as null.
type Summary struct {
	Name   string `json:"name"`
	Seed   int64  `json:"seed"`
	Status Status `json:"status"`
	// Reasons explain why Status is not StatusPassed.
	Reasons []string `json:"reasons"`
	// Notes list the scenario settings that had no effect or only a partial effect, and the metrics that could mislead.
	Notes []string `json:"notes"`
	// Digest identifies the trace: see [trace.Writer.Digest].
	Digest string `json:"digest"`
	// DurationSeconds is the virtual time at which the run stopped.
	DurationSeconds float64 `json:"duration_s"`
	// WarmupSeconds is the virtual time at which the warmup ended: see [Summary.MeasurementStart].
	WarmupSeconds float64 `json:"warmup_s"`

	Chain        ChainMetrics                 `json:"chain"`
	PBFT         PBFTMetrics                  `json:"pbft"`
	Commits      CommitMetrics                `json:"commits"`
	Workload     WorkloadMetrics              `json:"workload"`
	Safety       SafetyMetrics                `json:"safety"`
	Network      NetworkMetrics               `json:"network"`
	Utilization  UtilizationMetrics           `json:"utilization"`
	Faults       []FaultMetrics               `json:"faults"`
	Adversaries  map[string]*AdversaryMetrics `json:"adversaries"` // by adversary name
	Defense      DefenseMetrics               `json:"defense"`
	Trust        TrustMetrics                 `json:"trust"`
	Expectations []ExpectationResult          `json:"expect"`
}

// MarshalJSON encodes the summary, with null for each section of metrics if the run is invalid. A run that lost its nodes has no
// final best chain, so its metrics would report that every block was stale and that no safety property was violated.
func (s Summary) MarshalJSON() ([]byte, error) {
	type plainSummary Summary // has no MarshalJSON method, which would recurse
	if s.Status != StatusInvalid {
		return trace.FormatJSON(plainSummary(s))
	}

	// Each nil field shadows the embedded field with the same key.
	return trace.FormatJSON(struct {
		plainSummary
		Warmup       any `json:"warmup_s"`
		Chain        any `json:"chain"`
		PBFT         any `json:"pbft"`
		Commits      any `json:"commits"`
		Workload     any `json:"workload"`
		Safety       any `json:"safety"`
		Network      any `json:"network"`
		Utilization  any `json:"utilization"`
		Faults       any `json:"faults"`
		Adversaries  any `json:"adversaries"`
		Defense      any `json:"defense"`
		Trust        any `json:"trust"`
		Expectations any `json:"expect"`
	}{plainSummary: plainSummary(s)})
}

// DowngradeStatus sets s.Status to status, unless it is already StatusInvalid, and appends reason to s.Reasons.
func (s *Summary) DowngradeStatus(status Status, reason string) {
	if s.Status != StatusInvalid {
		s.Status = status
	}
	s.Reasons = append(s.Reasons, reason)
}

// NetworkMetrics counts the frames of a run. Sent = Delivered + Dropped + InFlight.
type NetworkMetrics struct {
	Sent      int64 `json:"sent"`
	Delivered int64 `json:"delivered"`
	Dropped   int64 `json:"dropped"`
	InFlight  int64 `json:"in_flight"`
	// Rejected counts the malformed or invalid messages that nodes discarded on receipt.
	Rejected int64 `json:"refused"`
	// TCPBytes counts the bytes read from libp2p streams. It is 0 on the memory engine.
	TCPBytes int64 `json:"tcp_bytes"`
	// MeanLatenessSeconds and MaxLatenessSeconds measure, in virtual time, how long after their due times frames and timers
	// were processed. They are defined only on the wall clock.
	MeanLatenessSeconds *float64 `json:"late_mean_s"`
	MaxLatenessSeconds  *float64 `json:"late_max_s"`
}

// FaultMetrics describes what one scheduled fault affected.
type FaultMetrics struct {
	Kind string `json:"kind"`
	// Started is false if the run stopped before the fault's start time.
	Started   bool `json:"began"`
	NodeCount int  `json:"nodes"`
	// Direction, PeerCount and MessageKinds are omitted unless the fault has the key of the same name.
	Direction    string   `json:"direction,omitzero"`
	PeerCount    int      `json:"peers,omitzero"`
	MessageKinds []string `json:"message_kinds,omitzero"`
	// FrameCount counts the frames that the fault dropped or delayed.
	FrameCount int64 `json:"frames"`
}

// ExpectationResult is the outcome of one entry of a scenario's "expect" list.
type ExpectationResult struct {
	Expression string `json:"expression"`
	Passed     bool   `json:"passed"`
	// Detail lists the values that the expression read.
	Detail string `json:"detail"`
}

// TimeFromSeconds converts a summary's value in seconds to the nearest virtual time.
func TimeFromSeconds(seconds float64) units.Time {
	return units.Time(math.Round(seconds * float64(units.Second)))
}

// convertToDays returns duration as a fractional number of days.
func convertToDays(duration units.Time) float64 { return duration.Seconds() / units.Day.Seconds() }

// ComputeRatio returns numerator / denominator, or nil if the quotient is not finite, as when denominator is 0.
func ComputeRatio[T int | int64 | float64](numerator, denominator T) *float64 {
	return trace.FiniteOrNil(float64(numerator) / float64(denominator))
}
