package orchestrator

import (
	"fmt"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

const (
	// maxOverrunFactor is the multiple of its expected duration, or of its expected block count, at which a run fails.
	maxOverrunFactor = 20
	// maxVirtualTime is the time at which any run fails.
	maxVirtualTime = 2 * units.MaxTime
)

// isOverrun reports whether now is at least maxOverrunFactor times the expected duration of s, or maxVirtualTime.
func isOverrun(s *scenario.Scenario, now units.Time) bool {
	return now >= min(maxOverrunFactor*s.ExpectedDuration(), maxVirtualTime)
}

// newOverrunCondition returns the condition that fails a run of s as soon as isOverrun is true.
func newOverrunCondition(s *scenario.Scenario) haltCondition {
	return func(now units.Time) *haltReason {
		if !isOverrun(s, now) {
			return nil
		}
		message := fmt.Sprintf("stalled: %s not reached after %s, which is %d times the expected duration",
			s.Duration, now, now/s.ExpectedDuration())
		return &haltReason{status: analysis.StatusFailed, message: message}
	}
}
