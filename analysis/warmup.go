package analysis

import (
	"fmt"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// MeasurementStart returns the start of the measured interval, which ends with the run. No metric of profit, waiting or
// throughput counts anything earlier. It equals the end of the run if the warmup did not end.
func (s *Summary) MeasurementStart() units.Time { return TimeFromSeconds(s.WarmupSeconds) }

// WarmupScorer finds the time at which a scenario's warmup ends.
type WarmupScorer struct {
	chain  *ChainScorer
	warmup units.Span
	// commitTime is the time of the first commit of the warmup's last height, or units.Never.
	commitTime units.Time
}

// NewWarmupScorer returns a scorer for warmup, which is a time or a block count. It reads the final best chain from chain.
func NewWarmupScorer(chain *ChainScorer, warmup units.Span) *WarmupScorer {
	return &WarmupScorer{chain: chain, warmup: warmup, commitTime: units.Never}
}

// Observe records a commit, and ignores other rows.
func (w *WarmupScorer) Observe(row trace.Row) {
	if commit, ok := row.(*trace.Commit); ok && commit.Height >= w.warmup.Blocks {
		w.commitTime = min(w.commitTime, commit.At)
	}
}

// Score sets summary.WarmupSeconds for a run that stopped at endTime. It must be called before the other scorers' Score methods.
func (w *WarmupScorer) Score(summary *Summary, endTime units.Time) {
	warmupEnd := min(w.FindEndTime(), endTime)
	summary.WarmupSeconds = warmupEnd.Seconds()
	if warmupEnd > 0 && warmupEnd == endTime {
		note := fmt.Sprintf("the warmup of %s had not ended when the run stopped at %s, so nothing was measured", w.warmup, endTime)
		summary.Notes = append(summary.Notes, note)
	}
}

// FindEndTime returns the first instant after the warmup. It is units.Never if the chain did not reach the warmup's height.
func (w *WarmupScorer) FindEndTime() units.Time {
	switch height := w.warmup.Blocks; {
	case height == 0:
		return w.warmup.Time
	case height <= int64(len(w.chain.BestChain)):
		return w.chain.BestChain[height-1].At + 1
	case w.chain.MinedCount() == 0 && w.commitTime != units.Never:
		return w.commitTime + 1
	default:
		return units.Never
	}
}
