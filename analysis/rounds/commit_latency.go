package rounds

import (
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// LatencyScorer measures the time from each round's first proposal until an honest validator has its commit certificate.
// That can be later than the time in the rounds table: a validator that withholds its own vote has a quorum before the others.
// It reads the labels, so it emits no rows.
type LatencyScorer struct {
	groundTruth *analysis.GroundTruth
	// proposalTimeByRound has the proposed rounds that have not failed. An entry is units.Never once its round is measured,
	// and is deleted once that round is also in the rounds table.
	proposalTimeByRound map[pbft.Round]units.Time
	lastWrittenRound    pbft.Round
	// latencies are summed only after the run, when the end of the warmup is known.
	latencies []commitLatency
}

// commitLatency is the duration from a round's proposal to its commit, which was at commitTime.
type commitLatency struct{ commitTime, duration units.Time }

// NewLatencyScorer returns a scorer that has observed no row. The caller passes the labels to groundTruth.
func NewLatencyScorer(groundTruth *analysis.GroundTruth) *LatencyScorer {
	return &LatencyScorer{groundTruth: groundTruth, proposalTimeByRound: map[pbft.Round]units.Time{}}
}

// Observe records a proposal, a certificate report or a round, and ignores other rows.
func (s *LatencyScorer) Observe(row trace.Row) {
	switch row := row.(type) {
	case *trace.Proposal:
		id := pbft.Round{Height: row.Height, View: row.View}
		if _, isKnown := s.proposalTimeByRound[id]; !isKnown && s.lastWrittenRound.Before(id) {
			s.proposalTimeByRound[id] = row.At
		}
	case *trace.CertificateReport:
		s.observeCertificate(row)
	case *trace.Round:
		id := pbft.Round{Height: row.Height, View: row.View}
		s.lastWrittenRound = id
		if row.Decision != trace.Accept || s.proposalTimeByRound[id] == units.Never {
			delete(s.proposalTimeByRound, id)
		}
	}
}

// observeCertificate measures the round of report, if this is the first report of it by an honest validator.
func (s *LatencyScorer) observeCertificate(report *trace.CertificateReport) {
	id := pbft.Round{Height: report.Height, View: report.View}
	proposalTime, isKnown := s.proposalTimeByRound[id]
	if !isKnown || proposalTime == units.Never {
		return
	}
	if label := s.groundTruth.FindVotingLabel(report.Node); label != nil && label.At <= report.At {
		return
	}

	s.latencies = append(s.latencies, commitLatency{commitTime: report.At, duration: report.At - proposalTime})
	if s.lastWrittenRound.Before(id) {
		s.proposalTimeByRound[id] = units.Never
	} else {
		delete(s.proposalTimeByRound, id)
	}
}

// Score sets MeanCommitSeconds and MeasuredCommitCount from the commits at or after startTime.
func (s *LatencyScorer) Score(metrics *analysis.PBFTMetrics, startTime units.Time) {
	var totalDuration units.Time
	var commitCount int64
	for _, latency := range s.latencies {
		if latency.commitTime >= startTime {
			totalDuration += latency.duration
			commitCount++
		}
	}
	metrics.MeanCommitSeconds = analysis.ComputeRatio(totalDuration.Seconds(), float64(commitCount))
	metrics.MeasuredCommitCount = &commitCount
}
