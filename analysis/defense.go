package analysis

import (
	"math"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// DefenseMetrics measures the defense as a binary classifier of the blocks of the final best chain. A block is predicted
// positive if its penalty share was forfeited, and is actually positive if [GroundTruth.IsAttackBlock] returns true for it.
type DefenseMetrics struct {
	Controller *string `json:"controller"`
	// Precision, Recall and F1 cover the blocks that were mined while a mining adversary attacked.
	Precision *float64 `json:"precision"`
	Recall    *float64 `json:"recall"`
	F1        *float64 `json:"f1"`
	// FPR, the false positive rate, covers the whole measured interval. An adversary's blocks count only before its attack.
	FPR *float64 `json:"fpr"`
	// DetectionDelaySeconds and DetectionDelayBlocks measure the delay until the first flag on an attacker that was later confirmed,
	// from the start of that attacker's first attack interval.
	DetectionDelaySeconds *float64 `json:"detection_delay_s"`
	DetectionDelayBlocks  *int64   `json:"detection_delay_blocks"`
	// SuppressionDelaySeconds is the delay until the first confirmation of a flag on an attacker, when it starts to forfeit rewards.
	SuppressionDelaySeconds *float64 `json:"suppression_delay_s"`
	// HonestLossPercent is the percentage of the honest miners' rewards that was forfeited.
	HonestLossPercent *float64 `json:"honest_loss_pct"`
	// FlagCount counts the flags raised. ConfirmedCount and ReleasedCount count those with each outcome.
	FlagCount      *int64 `json:"flags"`
	ConfirmedCount *int64 `json:"confirmed"`
	ReleasedCount  *int64 `json:"released"`
	// ThrashPerDay is the sum of the absolute changes of theta and alpha, divided by the duration of the run in days.
	ThrashPerDay *float64 `json:"thrash_per_day"`
	// ViolationCount counts the steps in which the controller violated a constraint on the parameters.
	ViolationCount *int64        `json:"violations"`
	Ledger         LedgerMetrics `json:"ledger"`

	Totals     DefenseTotals     `json:"totals"`
	Deployment DeploymentMetrics `json:"deployment"`
	Governance GovernanceMetrics `json:"governance"`
}

// DefenseTotals contains the sums behind the ratios of [DefenseMetrics], which an estimate over many runs adds up before it divides.
type DefenseTotals struct {
	// TruePositives, FalsePositives and FalseNegatives count the blocks behind Precision, Recall and F1.
	TruePositives  *int `json:"true_positives"`
	FalsePositives *int `json:"false_positives"`
	FalseNegatives *int `json:"false_negatives"`
	// Negatives and PenalizedNegatives count the blocks behind FPR.
	Negatives          *int `json:"negatives"`
	PenalizedNegatives *int `json:"penalized_negatives"`
	// HonestReward and HonestForfeited are the block rewards behind HonestLossPercent.
	HonestReward    *int     `json:"honest_reward"`
	HonestForfeited *float64 `json:"honest_forfeited"`
}

// LedgerMetrics is the observer's [trace.Balance] at the end of the run.
type LedgerMetrics struct {
	Mined     *float64 `json:"mined"`
	Paid      *float64 `json:"paid"`
	Held      *float64 `json:"held"`
	Frozen    *float64 `json:"frozen"`
	Forfeited *float64 `json:"forfeited"`
}

// DefenseScorer computes [DefenseMetrics] and the adversaries' profits from the flags, params and penalties tables.
type DefenseScorer struct {
	// Flags and Steps contain the rows that no reorg reverted.
	Flags []*trace.Flag
	Steps []*trace.DefenseStep

	chain                      *ChainScorer
	initialTheta, initialAlpha float64
	// forfeitedShareByBlock maps the ID of each penalized block to the share of its reward that was forfeited.
	forfeitedShareByBlock map[string]float64
}

// NewDefenseScorer returns a scorer for a defense whose thresholds start at initialTheta and initialAlpha.
// It reads the ground truth and the final best chain from chain.
func NewDefenseScorer(chain *ChainScorer, initialTheta, initialAlpha float64) *DefenseScorer {
	return &DefenseScorer{
		chain:                 chain,
		initialTheta:          initialTheta,
		initialAlpha:          initialAlpha,
		forfeitedShareByBlock: map[string]float64{},
	}
}

// Observe records a flag, a defense step or a penalty, and ignores other rows.
// A [trace.FlagRewound] row discards the flags and steps above its height.
func (d *DefenseScorer) Observe(row trace.Row) {
	switch row := row.(type) {
	case *trace.Flag:
		if row.Kind == trace.FlagRewound {
			d.Flags = slices.DeleteFunc(d.Flags, func(flag *trace.Flag) bool { return flag.Height > row.Height })
			d.Steps = slices.DeleteFunc(d.Steps, func(step *trace.DefenseStep) bool { return step.Height > row.Height })
		} else {
			d.Flags = append(d.Flags, row)
		}
	case *trace.DefenseStep:
		d.Steps = append(d.Steps, row)
	case *trace.Penalty:
		if row.Frozen == 0 {
			d.forfeitedShareByBlock[row.ID] = row.Forfeited
		}
	}
}

// ComputeNetReward returns the share of block's reward that was not forfeited.
func (d *DefenseScorer) ComputeNetReward(block *trace.Block) float64 {
	return 1 - d.forfeitedShareByBlock[block.ID]
}

// ComputeProfitPercent returns the named adversary's gain after penalties, on the blocks mined in [from, until).
// See [ChainScorer.ComputeGainPercent].
func (d *DefenseScorer) ComputeProfitPercent(adversaryName string, from, until units.Time) *float64 {
	intervals := units.Intervals{{From: from, Until: until}}
	rewardByGroup := d.chain.SumRewards(intervals, d.ComputeNetReward)
	return d.chain.ComputeGainPercent(adversaryName, rewardByGroup, intervals)
}

// Score sets each mining adversary's revenue metrics and summary.Defense, for a run that stopped at endTime.
// It leaves Controller, Ledger, Deployment and Governance to the caller.
func (d *DefenseScorer) Score(summary *Summary, endTime units.Time) {
	d.chain.scoreRevenue(summary, endTime, d.ComputeNetReward)

	measuredBlocks := d.chain.BestChain[d.chain.countBestBlocksBefore(summary.MeasurementStart()):]
	d.scoreDetection(summary, measuredBlocks)
	d.scoreFalsePositiveRate(&summary.Defense, measuredBlocks)
	d.scoreHonestLoss(&summary.Defense, measuredBlocks, endTime)
	d.countFlags(&summary.Defense)
	d.scoreDetectionDelays(&summary.Defense)
	d.scoreSteps(&summary.Defense, endTime)
}

// scoreDetection sets Precision, Recall and F1 from those of blocks that were mined while a mining adversary attacked.
// The time without an attack has only negatives, so its length would otherwise decide the precision.
func (d *DefenseScorer) scoreDetection(summary *Summary, blocks []*trace.Block) {
	var truePositives, falseNegatives, falsePositives int
	schedule := summary.BuildAttackSchedule()
	for _, block := range summary.filterBlocksDuringAttacks(blocks) {
		isAttack := d.chain.GroundTruth.IsAttackBlock(schedule, block)
		switch {
		case isAttack && d.isPenalized(block):
			truePositives++
		case isAttack:
			falseNegatives++
		case d.isPenalized(block) && !d.isFromAttacker(block):
			falsePositives++
		}
	}

	metrics := &summary.Defense
	metrics.Totals.TruePositives = &truePositives
	metrics.Totals.FalsePositives = &falsePositives
	metrics.Totals.FalseNegatives = &falseNegatives
	metrics.Precision = ComputeRatio(truePositives, truePositives+falsePositives)
	metrics.Recall = ComputeRatio(truePositives, truePositives+falseNegatives)
	if metrics.Recall != nil {
		metrics.F1 = ComputeRatio(2*truePositives, 2*truePositives+falseNegatives+falsePositives)
	}
}

// scoreFalsePositiveRate sets FPR from blocks.
func (d *DefenseScorer) scoreFalsePositiveRate(metrics *DefenseMetrics, blocks []*trace.Block) {
	var negatives, falsePositives int
	for _, block := range blocks {
		if d.isFromAttacker(block) {
			continue
		}
		negatives++
		if d.isPenalized(block) {
			falsePositives++
		}
	}
	metrics.Totals.Negatives = &negatives
	metrics.Totals.PenalizedNegatives = &falsePositives
	metrics.FPR = ComputeRatio(falsePositives, negatives)
}

// isFromAttacker reports whether the miner of block had started to attack. Such a block is not a negative even after the attack
// has ended, because a flag that outlasts an attack has identified the right operator.
func (d *DefenseScorer) isFromAttacker(block *trace.Block) bool {
	label := d.chain.GroundTruth.resolveMiningLabel(block)
	return label != nil && block.At >= label.At
}

func (d *DefenseScorer) isPenalized(block *trace.Block) bool {
	_, isPenalized := d.forfeitedShareByBlock[block.ID]
	return isPenalized
}

// scoreHonestLoss sets HonestLossPercent from blocks, for a run that stopped at endTime.
func (d *DefenseScorer) scoreHonestLoss(metrics *DefenseMetrics, blocks []*trace.Block, endTime units.Time) {
	var honestBlockCount int
	var forfeitedRewards float64
	for _, block := range blocks {
		if !startsBefore(d.chain.GroundTruth.resolveMiningLabel(block), endTime) {
			honestBlockCount++
			forfeitedRewards += d.forfeitedShareByBlock[block.ID]
		}
	}
	metrics.Totals.HonestReward = &honestBlockCount
	metrics.Totals.HonestForfeited = &forfeitedRewards
	metrics.HonestLossPercent = ComputeRatio(100*forfeitedRewards, float64(honestBlockCount))
}

// countFlags sets FlagCount, ConfirmedCount and ReleasedCount.
func (d *DefenseScorer) countFlags(metrics *DefenseMetrics) {
	countByKind := map[string]int64{}
	for _, flag := range d.Flags {
		countByKind[flag.Kind]++
	}
	metrics.FlagCount = new(countByKind[trace.FlagRaised])
	metrics.ConfirmedCount = new(countByKind[trace.FlagConfirmed])
	metrics.ReleasedCount = new(countByKind[trace.FlagReleased])
}

// scoreDetectionDelays sets the detection and suppression delays, if a flag on an attacker was confirmed.
func (d *DefenseScorer) scoreDetectionDelays(metrics *DefenseMetrics) {
	attackStartByOperator := map[string]units.Time{}
	for _, block := range d.chain.BestChain {
		if label := d.chain.GroundTruth.resolveMiningLabel(block); label != nil {
			attackStartByOperator[block.Miner] = label.At
		}
	}

	var firstDetection *trace.Flag // of the raised flags that were confirmed, the one at the lowest height
	raisedFlagByOperator := map[string]*trace.Flag{}
	for _, flag := range d.Flags {
		attackStart, isAttacker := attackStartByOperator[flag.Operator]
		if isAttacker && flag.Kind == trace.FlagRaised {
			raisedFlagByOperator[flag.Operator] = flag
			continue
		}
		raisedFlag := raisedFlagByOperator[flag.Operator]
		if flag.Kind != trace.FlagConfirmed || raisedFlag == nil || d.predatesAttack(raisedFlag, attackStart) {
			continue
		}

		if firstDetection == nil {
			metrics.SuppressionDelaySeconds = new((flag.At - attackStart).Seconds())
		}
		if firstDetection == nil || raisedFlag.Height < firstDetection.Height {
			firstDetection = raisedFlag
		}
	}

	if firstDetection != nil {
		attackStart := attackStartByOperator[firstDetection.Operator]
		metrics.DetectionDelaySeconds = new((firstDetection.At - attackStart).Seconds())
		metrics.DetectionDelayBlocks = new(firstDetection.Height - d.chain.countBestBlocksBefore(attackStart))
	}
}

// predatesAttack reports whether flag was raised before attackStart, or is based only on blocks mined before attackStart.
// The second case exists because the defense evaluates blocks some time after they are mined.
func (d *DefenseScorer) predatesAttack(flag *trace.Flag, attackStart units.Time) bool {
	return flag.At < attackStart || flag.Height <= d.chain.countBestBlocksBefore(attackStart)
}

// scoreSteps sets ThrashPerDay and ViolationCount.
func (d *DefenseScorer) scoreSteps(metrics *DefenseMetrics, endTime units.Time) {
	var totalChange float64
	var violationCount int64
	theta, alpha := d.initialTheta, d.initialAlpha
	for _, step := range d.Steps {
		totalChange += math.Abs(step.Theta-theta) + math.Abs(step.Alpha-alpha)
		theta, alpha = step.Theta, step.Alpha
		if step.Violation {
			violationCount++
		}
	}
	metrics.ThrashPerDay = ComputeRatio(totalChange, convertToDays(endTime))
	metrics.ViolationCount = &violationCount
}
