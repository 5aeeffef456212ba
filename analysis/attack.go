package analysis

import (
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// kindDoubleSpend is the kind of adversary, as a scenario names it, whose attempts are counted.
const kindDoubleSpend = "double_spend"

// dispersionWindowBlocks is the length, in block times, of the windows behind [ChainMetrics.Dispersion].
const dispersionWindowBlocks = 6

// AttackMetrics contains the metrics that only some kinds of mining adversary have.
// They exclude the attempts that started, and the blocks that were mined, during the warmup.
type AttackMetrics struct {
	// AttemptCount counts the double-spend attempts that started, and SuccessCount those whose branch is on the final best chain.
	AttemptCount *int64   `json:"attempts"`
	SuccessCount *int64   `json:"successes"`
	SuccessRate  *float64 `json:"success_rate"`
	// UnfinishedCount counts the attempts that were interrupted, as by the end of the run. They are not successes. Leaving them out
	// would inflate SuccessRate, because a losing attempt lasts much longer than a winning one.
	UnfinishedCount *int64 `json:"unfinished"`
	// VictimBlocksLost counts the stale blocks that the victims of an eclipse mined during the attack.
	VictimBlocksLost *int64 `json:"victim_blocks_lost"`
	// FalseConfirmations is the length of the longest branch of stale blocks that were mined, and reached a victim, during an eclipse.
	FalseConfirmations *int64 `json:"false_confirmations"`
}

// AttackScorer measures the effects of mining attacks other than their revenue.
type AttackScorer struct {
	chain             *ChainScorer
	blockTime         units.Time
	doubleSpendLabels []*trace.Label
	blocks            []*trace.Block // in order of time
	eclipses          []eclipse
}

// eclipse records the blocks that the victims of one eclipse attack received. It is built from arrivals and not from the
// adversary's labels, because a network fault can drop a block that the adversary sent.
type eclipse struct {
	adversaryName string
	victims       units.Selection
	intervals     units.Intervals
	// arrivalTimeByBlock maps the ID of each block that reached a victim in intervals to the first such time.
	arrivalTimeByBlock map[string]units.Time
}

// hasDelivered reports whether block was mined, and reached a victim, within one interval of the attack.
func (e *eclipse) hasDelivered(block *trace.Block) bool {
	arrivalTime, hasArrived := e.arrivalTimeByBlock[block.ID]
	return hasArrived && e.intervals.FindCurrentOrNext(arrivalTime).From <= block.At
}

// NewAttackScorer returns a scorer that reads the ground truth and the final best chain from chain.
// blockTime is the scenario's target block interval.
func NewAttackScorer(chain *ChainScorer, blockTime units.Time) *AttackScorer {
	return &AttackScorer{chain: chain, blockTime: blockTime}
}

// AddEclipse declares that the named adversary isolates victims in intervals. It must be called before the run starts.
func (a *AttackScorer) AddEclipse(adversaryName string, victims units.Selection, intervals units.Intervals) {
	a.eclipses = append(a.eclipses, eclipse{
		adversaryName:      adversaryName,
		victims:            victims,
		intervals:          intervals,
		arrivalTimeByBlock: map[string]units.Time{},
	})
}

// RecordArrival records the arriving block for each active eclipse of which the receiving node is a victim.
func (a *AttackScorer) RecordArrival(arrival *trace.Arrival) {
	for i := range a.eclipses {
		attack := &a.eclipses[i]
		if !attack.intervals.Contains(arrival.At) || !attack.victims.Contains(arrival.Node) {
			continue
		}
		if _, hasArrived := attack.arrivalTimeByBlock[arrival.Block]; !hasArrived {
			attack.arrivalTimeByBlock[arrival.Block] = arrival.At
		}
	}
}

// Observe records a block or a label of a double-spend attempt, and ignores other rows.
func (a *AttackScorer) Observe(row trace.Row) {
	switch row := row.(type) {
	case *trace.Block:
		a.blocks = append(a.blocks, row)
	case *trace.Label:
		if row.Kind == trace.LabelPayment || row.Kind == trace.LabelDoubleSpend {
			a.doubleSpendLabels = append(a.doubleSpendLabels, row)
		}
	}
}

// Score sets the chain's dispersion and each adversary's [AttackMetrics] in summary, for a run that stopped at endTime.
// It must be called after [ChainScorer.Score], which overwrites summary.Chain.
func (a *AttackScorer) Score(summary *Summary, endTime units.Time) {
	summary.Chain.Dispersion = computeDispersion(a.chain.BestChain, dispersionWindowBlocks*a.blockTime, summary.MeasurementStart(), endTime)

	for _, adversary := range summary.Adversaries {
		if adversary.Kind == kindDoubleSpend {
			adversary.AttemptCount = new(int64)
			adversary.SuccessCount = new(int64)
			adversary.UnfinishedCount = new(int64)
		}
	}
	for _, attack := range a.eclipses {
		a.scoreEclipse(summary.Adversaries[attack.adversaryName], attack, summary.MeasurementStart())
	}
	a.scoreDoubleSpends(summary)
}

// scoreDoubleSpends counts each double-spend attempt that started after the warmup toward the adversary that made it.
func (a *AttackScorer) scoreDoubleSpends(summary *Summary) {
	attemptStartByNode := map[units.Node]units.Time{}
	for _, label := range a.doubleSpendLabels {
		if label.Kind == trace.LabelPayment {
			attemptStartByNode[label.Node] = label.At
		}
		adversary := summary.Adversaries[a.chain.GroundTruth.MinerGroup(label.Node)]
		if adversary.AttemptCount == nil || attemptStartByNode[label.Node] < summary.MeasurementStart() {
			continue
		}

		if label.Kind == trace.LabelPayment {
			*adversary.AttemptCount++
			*adversary.UnfinishedCount++
		} else {
			*adversary.UnfinishedCount--
		}
		if block := a.chain.LookupBlock(label.Block); block != nil && a.chain.IsOnBestChain(block) {
			*adversary.SuccessCount++
		}
		adversary.SuccessRate = ComputeRatio(*adversary.SuccessCount, *adversary.AttemptCount)
	}
}

// scoreEclipse sets adversary's VictimBlocksLost and FalseConfirmations from the blocks mined at or after startTime.
func (a *AttackScorer) scoreEclipse(adversary *AdversaryMetrics, attack eclipse, startTime units.Time) {
	var lostBlockCount, maxBranchLength int64
	branchLengthByTip := map[string]int64{}
	for _, block := range a.blocks {
		if block.At < startTime || !attack.hasDelivered(block) || a.chain.IsOnBestChain(block) {
			continue
		}

		branchLength := branchLengthByTip[block.Parent] + 1
		branchLengthByTip[block.ID] = branchLength
		maxBranchLength = max(maxBranchLength, branchLength)
		if attack.victims.Contains(a.chain.GroundTruth.ResolveMiner(block)) {
			lostBlockCount++
		}
	}
	adversary.VictimBlocksLost = &lostBlockCount
	adversary.FalseConfirmations = &maxBranchLength
}

// computeDispersion returns the index of dispersion (sample variance / mean) of the number of blocks per window.
// It uses the complete windows in [startTime, endTime), and returns nil if there are fewer than two or if they contain no block.
func computeDispersion(blocks []*trace.Block, window, startTime, endTime units.Time) *float64 {
	blockCountByWindow := make([]int64, (endTime-startTime)/window)
	for _, block := range blocks {
		if i := int((block.At - startTime) / window); block.At >= startTime && i < len(blockCountByWindow) {
			blockCountByWindow[i]++
		}
	}

	var sum, sumOfSquares int64
	for _, count := range blockCountByWindow {
		sum += count
		sumOfSquares += count * count
	}

	// variance / mean = (n Σx² - (Σx)²) / ((n-1) Σx)
	n := int64(len(blockCountByWindow))
	numerator := float64(float64(n)*float64(sumOfSquares)) - float64(sum*sum)
	return ComputeRatio(numerator, float64((n-1)*sum))
}
