package rounds

import (
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// cacheCapacity is the number of entries in each LRU cache of runStats. A certificate, a proof or an invalid block appears again
// within a few rounds or never, so older entries can be evicted.
const cacheCapacity = 4096

// reportKey identifies a certificate or an equivocation proof, whichever validator reports it.
type reportKey struct {
	height, view int64
	equivocator  units.Node // units.NoNode for a certificate
	blockID      string     // empty for a proof
}

// runStats accumulates the values behind [analysis.PBFTMetrics], and detects duplicate reports.
type runStats struct {
	roundCount         int64
	rejectedCount      int64
	timedOutCount      int64
	viewChangeCount    int64
	invalidCommitCount int64
	equivocationCount  int64

	// committedHeight is the maximum height that any validator committed.
	committedHeight int64

	// latestCertificate saves a cache lookup, because every validator reports the same certificate in turn.
	latestCertificate reportKey
	seenReports       *simplelru.LRU[reportKey, struct{}]
	invalidBlockIDs   *simplelru.LRU[string, struct{}]
}

func newRunStats() runStats {
	// NewLRU returns an error only for a capacity below 1.
	seenReports, _ := simplelru.NewLRU[reportKey, struct{}](cacheCapacity, nil)
	invalidBlockIDs, _ := simplelru.NewLRU[string, struct{}](cacheCapacity, nil)
	return runStats{seenReports: seenReports, invalidBlockIDs: invalidBlockIDs}
}

// markSeen adds key to the cache of seen reports, and reports whether it was absent.
func (s *runStats) markSeen(key reportKey) (isNew bool) {
	isNew = !s.seenReports.Contains(key)
	s.seenReports.Add(key, struct{}{})
	return isNew
}

// recordCertificate marks a certificate as seen, and reports whether this is the first report of it.
func (s *runStats) recordCertificate(report *trace.CertificateReport) (isNew bool) {
	key := reportKey{height: report.Height, view: report.View, equivocator: units.NoNode, blockID: report.Block}
	if key == s.latestCertificate {
		return false
	}
	s.latestCertificate = key
	return s.markSeen(key)
}

// recordProof counts an equivocation if proof is the first against its validator in its round, and reports whether it is.
func (s *runStats) recordProof(proof *trace.EquivocationProof) (isNew bool) {
	isNew = s.markSeen(reportKey{height: proof.Height, view: proof.View, equivocator: proof.Node})
	if isNew {
		s.equivocationCount++
	}
	return isNew
}

func (s *runStats) recordInvalidBlock(blockID string) { s.invalidBlockIDs.Add(blockID, struct{}{}) }

// recordCommit records a commit, if it is the first at its height.
func (s *runStats) recordCommit(commit *trace.Commit) {
	if commit.Height <= s.committedHeight {
		return
	}
	s.committedHeight = commit.Height
	if s.invalidBlockIDs.Contains(commit.Block) {
		s.invalidCommitCount++
	}
}

// recordRound counts a closed round.
func (s *runStats) recordRound(round *trace.Round) {
	s.roundCount++
	if round.View > 0 {
		s.viewChangeCount++
	}

	switch round.Decision {
	case trace.Reject:
		s.rejectedCount++
	case trace.Timeout:
		s.timedOutCount++
	}
}

// CommittedHeight returns the maximum height that any validator has committed.
func (a *Assembler) CommittedHeight() int64 { return a.stats.committedHeight }

// ComputeMetrics returns the pbft section of the summary, without the fields that depend on which validators are honest.
// It must be called after [Assembler.Finish].
func (a *Assembler) ComputeMetrics() analysis.PBFTMetrics {
	stats := &a.stats
	committee := a.rules.InitialCommittee
	return analysis.PBFTMetrics{
		ValidatorCount:     new(len(committee.Members)),
		Quorum:             new(committee.Quorum),
		ToleratedFaults:    new(committee.MaxFaulty),
		RoundCount:         new(stats.roundCount),
		RejectedCount:      new(stats.rejectedCount),
		TimedOutCount:      new(stats.timedOutCount),
		ViewChangeCount:    new(stats.viewChangeCount),
		InvalidCommitCount: new(stats.invalidCommitCount),
		EquivocationCount:  new(stats.equivocationCount),
	}
}
