package orchestrator

import "github.com/wavetank/wavetank/units"

// Progress describes how far a run has advanced. It does not depend on the labels.
type Progress struct {
	// Now is the virtual time.
	Now units.Time
	// Height is the maximum height that the best chain of any node has reached or, if no node mines, the committed height.
	Height int64
	// Rounds is the number of decided PBFT rounds. It is 0 without a committee.
	Rounds int64
	// Fraction is the completed part of the scenario's duration, from 0 to 1.
	Fraction float64
}

func (r *run) computeProgress() Progress {
	progress := &r.progressBuffer
	*progress = Progress{Now: r.now}

	var computeFraction func(now units.Time) float64
	for i := range r.components {
		c := &r.components[i]
		if c.updateProgress != nil {
			c.updateProgress(progress)
		}
		if c.computeFraction != nil {
			computeFraction = c.computeFraction
		}
	}

	switch duration := r.scenario.Duration; {
	case computeFraction != nil:
		progress.Fraction = computeFraction(r.now)
	case duration.Blocks > 0:
		progress.Fraction = float64(progress.Height) / float64(duration.Blocks)
	case duration.Rounds > 0:
		progress.Fraction = float64(progress.Rounds) / float64(duration.Rounds)
	default:
		progress.Fraction = float64(r.now) / float64(duration.Time)
	}
	progress.Fraction = min(progress.Fraction, 1)
	return *progress
}
