package analysis

import (
	"maps"
	"math"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// TrustMetrics contains the validators' trust scores, and measures how well they separate the Byzantine validators from the
// honest ones. A validator counts as honest until its attack starts. If that is after the last round but before the end of the run,
// it counts as neither. A Byzantine validator is evaluated by its final score: the first after its attack has ended, or else its last.
type TrustMetrics struct {
	// Scores and Tiers map each validator's name to its score and tier in the last scored round.
	Scores map[string]float64 `json:"scores"`
	Tiers  map[string]string  `json:"tiers"`
	// AUC is the probability that a Byzantine validator scores below an honest one, where a tie counts as one half.
	AUC *float64 `json:"auc"`
	// DetectionRate is the share of Byzantine validators that are detected: their final score is below every honest validator's.
	DetectionRate *float64 `json:"detected"`
	// RoundsToDetection is the mean, over the detected validators, of the number of rounds from the start of the attack
	// until the validator's score fell below every honest validator's and stayed there.
	RoundsToDetection *float64 `json:"rounds_to_detection"`
	// ByzantineLowTierRate is the share of Byzantine validators whose final score is in the lowest tier.
	ByzantineLowTierRate *float64 `json:"byzantine_low"`
	// HonestLowTierCount counts the honest validators that were in the lowest tier at any time.
	HonestLowTierCount *int64 `json:"honest_low"`

	// CommitteeChangeCount counts the committed changes of the committee. Like the next two fields, it is nil without trust.govern.
	CommitteeChangeCount *int64 `json:"changes"`
	// BarredNodes is the selection of the members that are barred from proposing when the run stops.
	BarredNodes *string `json:"barred"`
	// RemovedNodes is the selection of the validators that were removed from the committee.
	RemovedNodes *string `json:"unseated"`
}

// TrustScorer evaluates a run's trust scores against its ground truth.
type TrustScorer struct {
	groundTruth *GroundTruth
	validators  map[units.Node]*validatorTrust
	// pendingAttacks contains the labels of the Byzantine validators whose attack starts after the latest round.
	pendingAttacks []*trace.Label
	// pendingScores buffers the scores of the latest scored round until rankPendingScores compares them.
	pendingScores []*trace.TrustScore
	// committeeChanges contains the first report of each committee change, in order of height.
	committeeChanges []*trace.CommitteeChange
}

// validatorTrust is the part of one validator's score history that the metrics need.
type validatorTrust struct {
	latestScore  *trace.TrustScore // nil before its first score
	wasInLowTier bool
	// finalScore is its latest score, but no later than the first after its latest attack interval.
	// finalRoundScores are all scores of that round.
	finalScore       *trace.TrustScore
	finalRoundScores []*trace.TrustScore
	attackIntervals  units.Intervals
	// attackStartRound is the first round of its attack, or 0 if no attack has started.
	attackStartRound int64
	// detectionRound is the round since which it has scored below all honest validators, or 0 if its latest score is not below them.
	detectionRound int64
}

// NewTrustScorer returns a scorer that has observed no row.
func NewTrustScorer() *TrustScorer {
	return &TrustScorer{groundTruth: NewGroundTruth(), validators: map[units.Node]*validatorTrust{}}
}

// SetAttackIntervals records when a Byzantine validator attacks. Its score may recover after each interval, which is no failure to
// detect it.
func (t *TrustScorer) SetAttackIntervals(node units.Node, intervals units.Intervals) {
	t.getOrAddValidator(node).attackIntervals = intervals
}

// Observe records a label, a round, a committee change or a trust score, and ignores other rows.
func (t *TrustScorer) Observe(row trace.Row) {
	switch row := row.(type) {
	case *trace.Label:
		t.groundTruth.Observe(row)
		if row.Kind == trace.LabelAdversary && t.groundTruth.FindVotingLabel(row.Node) == row {
			t.pendingAttacks = append(t.pendingAttacks, row)
		}
	case *trace.Round:
		t.startDueAttacks(row)
	case *trace.CommitteeChange:
		if lastIndex := len(t.committeeChanges) - 1; lastIndex < 0 || row.Height > t.committeeChanges[lastIndex].Height {
			t.committeeChanges = append(t.committeeChanges, row)
		}
	case *trace.TrustScore:
		if len(t.pendingScores) > 0 && t.pendingScores[0].Round != row.Round {
			t.rankPendingScores(t.pendingScores[0].At + 1)
		}
		t.pendingScores = append(t.pendingScores, row)
	}
}

// startDueAttacks makes round the first round of each pending attack whose start time is not after round.At.
func (t *TrustScorer) startDueAttacks(round *trace.Round) {
	stillPending := t.pendingAttacks[:0]
	for _, attack := range t.pendingAttacks {
		if attack.At <= round.At {
			t.getOrAddValidator(attack.Node).attackStartRound = round.Round
		} else {
			stillPending = append(stillPending, attack)
		}
	}
	t.pendingAttacks = stillPending
}

func (t *TrustScorer) getOrAddValidator(node units.Node) *validatorTrust {
	if t.validators[node] == nil {
		t.validators[node] = &validatorTrust{}
	}
	return t.validators[node]
}

// isHonestValidator reports whether node votes honestly until endTime. A node that attacks only as a miner does.
func (t *TrustScorer) isHonestValidator(node units.Node, endTime units.Time) bool {
	return !startsBefore(t.groundTruth.FindVotingLabel(node), endTime)
}

// rankPendingScores compares each buffered score with the minimum honest score of its round, and empties the buffer.
// The scores are based on the evidence from before endTime.
func (t *TrustScorer) rankPendingScores(endTime units.Time) {
	minHonestScore := math.Inf(1)
	for _, row := range t.pendingScores {
		if t.isHonestValidator(row.Node, endTime) {
			minHonestScore = min(minHonestScore, row.Score)
		}
	}

	for _, row := range t.pendingScores {
		validator := t.getOrAddValidator(row.Node)
		validator.latestScore = row
		if row.Tier == trace.TierLow {
			validator.wasInLowTier = true
		}
		latestAttack, hasAttacked := validator.attackIntervals.FindLatestStarted(row.At)
		if hasAttacked && validator.finalScore != nil && validator.finalScore.At >= latestAttack.Until {
			continue
		}
		validator.finalScore = row
		validator.finalRoundScores = t.pendingScores

		isAttacking := validator.attackStartRound != 0 && row.Round >= validator.attackStartRound
		if !isAttacking || row.Score >= minHonestScore {
			validator.detectionRound = 0
		} else if validator.detectionRound == 0 {
			validator.detectionRound = row.Round
		}
	}
	t.pendingScores = nil
}

// ComputeMetrics returns the metrics of a run that stopped at endTime, except those that [TrustScorer.AddCommitteeMetrics] sets.
func (t *TrustScorer) ComputeMetrics(endTime units.Time) TrustMetrics {
	t.rankPendingScores(endTime)

	metrics := TrustMetrics{Scores: map[string]float64{}, Tiers: map[string]string{}}
	var aucSum float64
	var honestCount, byzantineCount, honestLowTierCount, byzantineLowTierCount, detectedCount, totalRoundsToDetection int64
	for _, node := range slices.Sorted(maps.Keys(t.validators)) {
		validator := t.validators[node]
		latest := validator.latestScore
		if latest == nil {
			continue
		}
		metrics.Scores[node.String()] = latest.Score
		metrics.Tiers[node.String()] = latest.Tier

		switch {
		case t.isHonestValidator(node, endTime):
			honestCount++
			if validator.wasInLowTier {
				honestLowTierCount++
			}
		case validator.attackStartRound > 0:
			byzantineCount++
			aucSum += t.computeValidatorAUC(validator, endTime)
			if validator.finalScore.Tier == trace.TierLow {
				byzantineLowTierCount++
			}
			if validator.detectionRound > 0 {
				detectedCount++
				totalRoundsToDetection += validator.detectionRound - validator.attackStartRound + 1
			}
		}
	}

	metrics.AUC = ComputeRatio(aucSum, float64(byzantineCount))
	metrics.DetectionRate = ComputeRatio(detectedCount, byzantineCount)
	metrics.RoundsToDetection = ComputeRatio(totalRoundsToDetection, detectedCount)
	metrics.ByzantineLowTierRate = ComputeRatio(byzantineLowTierCount, byzantineCount)
	if honestCount > 0 {
		metrics.HonestLowTierCount = &honestLowTierCount
	}
	return metrics
}

// computeValidatorAUC returns the AUC of one Byzantine validator against those that are honest until endTime, or NaN if there is none.
func (t *TrustScorer) computeValidatorAUC(validator *validatorTrust, endTime units.Time) float64 {
	var honestScores []float64
	for _, row := range validator.finalRoundScores {
		if t.isHonestValidator(row.Node, endTime) {
			honestScores = append(honestScores, row.Score)
		}
	}
	if auc := ComputeAUC([]float64{validator.finalScore.Score}, honestScores); auc != nil {
		return *auc
	}
	return math.NaN()
}

// AddCommitteeMetrics sets the fields of metrics that are defined only under trust.govern.
func (t *TrustScorer) AddCommitteeMetrics(metrics *TrustMetrics) {
	metrics.CommitteeChangeCount = new(int64(len(t.committeeChanges)))
	metrics.BarredNodes = new(t.formatNodesWithLatestChange(trace.ChangeBarProposer))
	metrics.RemovedNodes = new(t.formatNodesWithLatestChange(trace.ChangeRemoveMember))
}

// formatNodesWithLatestChange returns the selection of the nodes whose latest committee change is change, or "" if there are none.
func (t *TrustScorer) formatNodesWithLatestChange(change string) string {
	latestChangeByNode := map[units.Node]string{}
	for _, row := range t.committeeChanges {
		latestChangeByNode[row.Subject] = row.Change
	}

	nodes := slices.Sorted(maps.Keys(latestChangeByNode))
	nodes = slices.DeleteFunc(nodes, func(node units.Node) bool { return latestChangeByNode[node] != change })
	if len(nodes) == 0 {
		return ""
	}
	return units.SelectNodes(nodes...).String()
}

// ComputeAUC returns the area under the ROC curve: the share of pairs in which the value from expectedLow is less than the value
// from expectedHigh, where a tie counts as one half. It returns nil if either slice is empty.
func ComputeAUC(expectedLow, expectedHigh []float64) *float64 {
	var orderedCount, tieCount int
	for _, low := range expectedLow {
		for _, high := range expectedHigh {
			if low < high {
				orderedCount++
			} else if low == high {
				tieCount++
			}
		}
	}
	pairCount := len(expectedLow) * len(expectedHigh)
	return ComputeRatio(2*orderedCount+tieCount, 2*pairCount)
}
