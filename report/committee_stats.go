package report

import (
	"slices"
	"sort"

	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// maxBucketCount is the maximum number of round buckets per validator. It must be even, because buckets are merged in pairs.
const maxBucketCount = 320

// notValidator is the validator index of a node that is not a validator.
const notValidator = -1

// roundDecision is the outcome of a PBFT round.
type roundDecision int

const (
	roundAccepted roundDecision = iota
	roundRejected
	roundTimedOut
)

// decidedRound is the part of a trace.Round that the page uses.
type decidedRound struct {
	decidedAt units.Time
	height    int64
	decision  roundDecision
}

// committeeStats aggregates the votes and trust scores of a run's validators in buckets of consecutive rounds.
// Its memory use does not depend on the number of votes.
type committeeStats struct {
	// rounds[i] is round number i+1.
	rounds     []decidedRound
	validators []validatorStats
	// validatorIndexByNode contains each node's index in validators, or notValidator.
	validatorIndexByNode []int
	// roundsPerBucket doubles whenever the rounds no longer fit in maxBucketCount buckets.
	roundsPerBucket int64
	// changes contains the first row that reported each committee change.
	changes []*trace.CommitteeChange
}

// validatorStats is the voting history of one validator.
type validatorStats struct {
	node units.Node
	// buckets has the same length for all validators.
	buckets []roundBucket
	// latestTrustScore is nil until the validator has been scored.
	latestTrustScore *trace.TrustScore
}

// roundBucket aggregates a validator's votes and trust scores over consecutive rounds.
type roundBucket struct {
	// voteCount is the number of vote rows, including those that record an absence.
	voteCount int32
	// dissentingRejectCount is the number of reject votes in rounds that were accepted.
	dissentingRejectCount int32
	// dissentingAcceptCount is the number of accept votes in rounds that were rejected.
	dissentingAcceptCount int32
	absenceCount          int32

	// hasScore is true if lastScore, minScore and maxScore are defined.
	hasScore                      bool
	lastScore, minScore, maxScore float32
}

// mergeBucket adds later, a bucket whose rounds follow those of b, to b.
func (b *roundBucket) mergeBucket(later roundBucket) {
	b.voteCount += later.voteCount
	b.dissentingRejectCount += later.dissentingRejectCount
	b.dissentingAcceptCount += later.dissentingAcceptCount
	b.absenceCount += later.absenceCount
	if !later.hasScore {
		return
	}

	if b.hasScore {
		b.minScore = min(b.minScore, later.minScore)
		b.maxScore = max(b.maxScore, later.maxScore)
	} else {
		b.minScore, b.maxScore = later.minScore, later.maxScore
	}
	b.lastScore = later.lastScore
	b.hasScore = true
}

// sumBuckets returns the aggregate of consecutive buckets.
func sumBuckets(buckets []roundBucket) roundBucket {
	var sum roundBucket
	for _, bucket := range buckets {
		sum.mergeBucket(bucket)
	}
	return sum
}

func newCommitteeStats(s *scenario.Scenario) committeeStats {
	stats := committeeStats{roundsPerBucket: 1, validatorIndexByNode: slices.Repeat([]int{notValidator}, s.Nodes)}
	if s.HasCommittee() {
		for index, node := range s.Validators() {
			stats.validatorIndexByNode[node] = index
			stats.validators = append(stats.validators, validatorStats{node: node})
		}
	}
	return stats
}

// recordRound appends a round, and starts a new bucket for every validator if the last bucket is full.
func (c *committeeStats) recordRound(row *trace.Round) {
	decision := roundTimedOut
	switch row.Decision {
	case trace.Accept:
		decision = roundAccepted
	case trace.Reject:
		decision = roundRejected
	}
	c.rounds = append(c.rounds, decidedRound{decidedAt: row.At, height: row.Height, decision: decision})

	roundCount := int64(len(c.rounds))
	if roundCount > maxBucketCount*c.roundsPerBucket {
		c.mergeBucketPairs()
	}

	startsBucket := (roundCount-1)%c.roundsPerBucket == 0
	if startsBucket {
		for i := range c.validators {
			c.validators[i].buckets = append(c.validators[i].buckets, roundBucket{})
		}
	}
}

// mergeBucketPairs doubles roundsPerBucket and halves the number of buckets, which must be maxBucketCount.
func (c *committeeStats) mergeBucketPairs() {
	c.roundsPerBucket *= 2
	for i := range c.validators {
		buckets := c.validators[i].buckets
		for mergedIndex := range maxBucketCount / 2 {
			buckets[mergedIndex] = sumBuckets(buckets[2*mergedIndex : 2*mergedIndex+2])
		}
		c.validators[i].buckets = buckets[:maxBucketCount/2]
	}
}

func (c *committeeStats) recordVote(vote *trace.Vote) {
	bucket := c.findBucket(vote.Node, vote.Round)
	if bucket == nil {
		return
	}

	bucket.voteCount++
	decision := c.rounds[vote.Round-1].decision
	switch {
	case vote.Verdict == trace.Absent:
		bucket.absenceCount++
	case vote.Verdict == trace.Reject && decision == roundAccepted:
		bucket.dissentingRejectCount++
	case vote.Verdict == trace.Accept && decision == roundRejected:
		bucket.dissentingAcceptCount++
	}
}

func (c *committeeStats) recordTrustScore(row *trace.TrustScore) {
	bucket := c.findBucket(row.Node, row.Round)
	if bucket == nil {
		return
	}

	score := float32(row.Score)
	bucket.mergeBucket(roundBucket{hasScore: true, lastScore: score, minScore: score, maxScore: score})
	c.findValidator(row.Node).latestTrustScore = row
}

// recordChange appends change unless another node has already reported it.
func (c *committeeStats) recordChange(change *trace.CommitteeChange) {
	if len(c.changes) == 0 || change.Height > c.changes[len(c.changes)-1].Height {
		c.changes = append(c.changes, change)
	}
}

// findValidator returns the statistics of node, or nil if it is not a validator.
func (c *committeeStats) findValidator(node units.Node) *validatorStats {
	if node < 0 || int(node) >= len(c.validatorIndexByNode) || c.validatorIndexByNode[node] == notValidator {
		return nil
	}
	return &c.validators[c.validatorIndexByNode[node]]
}

// findBucket returns the bucket of node that contains roundNumber. It returns nil if node is not a validator or if
// the round is unknown, which is possible in a killed run.
func (c *committeeStats) findBucket(node units.Node, roundNumber int64) *roundBucket {
	validator := c.findValidator(node)
	if validator == nil || roundNumber < 1 || roundNumber > int64(len(c.rounds)) {
		return nil
	}
	return &validator.buckets[(roundNumber-1)/c.roundsPerBucket]
}

// computeBucketRange returns the bounds of a bucket as indices: it aggregates rounds[start:end].
func (c *committeeStats) computeBucketRange(bucketIndex int) (start, end int64) {
	start = int64(bucketIndex) * c.roundsPerBucket
	return start, min(start+c.roundsPerBucket, int64(len(c.rounds)))
}

// countRoundsBefore returns the number of rounds that were decided before t.
func (c *committeeStats) countRoundsBefore(t units.Time) int64 {
	return int64(sort.Search(len(c.rounds), func(i int) bool { return c.rounds[i].decidedAt >= t }))
}

func (c *committeeStats) hasTrustScores() bool {
	return slices.ContainsFunc(c.validators, func(validator validatorStats) bool { return validator.latestTrustScore != nil })
}
