package audit

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/audit/blockfile"
	"github.com/wavetank/wavetank/internal/portable"
)

// OperatorResult is the result for one miner name.
type OperatorResult struct {
	Name string `json:"name"`
	// Advantage covers the whole list.
	Advantage
	// WindowBlocks is the window of Advantage and PValue.
	WindowBlocks int `json:"window"`
	// BlockShare is its fraction of all blocks in the list.
	BlockShare float64 `json:"share"`
	// IsFlagged is true if Verdict is VerdictSwitchesAndGains.
	IsFlagged bool `json:"flagged"`
	// Verdict is one of the Verdict constants.
	Verdict string `json:"verdict"`
	// Score is the detector's posterior probability that it switches its hashrate. It is nil if the detector did not score it.
	Score *float64 `json:"score"`
	// Pattern is the detector's name for how it switches, or "" if it does not switch.
	Pattern string `json:"pattern"`
	// PValue is the one-sided p-value for the null hypothesis that its advantage is half of Options.MinAdvantage.
	// It is nil if there is no estimate of the advantage.
	PValue *float64 `json:"p"`
	// SearchPValue is the p-value of its best range and window, corrected for the number that were searched. It decides IsFlagged.
	// It is nil if the operator was not tested.
	SearchPValue *float64 `json:"search_p"`
	// Group is the name of the earliest operator in the group that it switches together with, or "" if there is no such group.
	Group string `json:"group"`
	// HashrateByQuintile is its hashrate, relative to its mean, in each difficulty quintile from the lowest to the highest.
	HashrateByQuintile []float64 `json:"activity"`
	// SwitchingIntervals are the ranges in which the detector finds that it switches, in ascending order.
	SwitchingIntervals []*HeightInterval `json:"spells"`
	// GainIntervals are the ranges in which it gained by switching, in ascending order. They are empty unless IsFlagged is true.
	GainIntervals []*HeightInterval `json:"gains"`

	listedBlockCount int
	// blockIndexes are the indexes of its usable blocks.
	blockIndexes []int
	// sums are its savings relative to baseline, from which Advantage is estimated.
	sums     savingSums
	baseline *baseline
	// findings are in ascending order of window.
	findings []*switchingFinding
}

// HeightInterval is an inclusive range of heights, with an operator's advantage in it.
// The range is selected for its evidence, so that advantage is biased upward.
type HeightInterval struct {
	FromHeight int64 `json:"from_height"`
	ToHeight   int64 `json:"to_height"`
	// FromTimeSeconds and ToTimeSeconds are the timestamps at those heights.
	FromTimeSeconds float64 `json:"from_time_s"`
	ToTimeSeconds   float64 `json:"to_time_s"`
	Advantage
	// WindowBlocks is the window of Advantage.
	WindowBlocks int `json:"window"`
}

func (c *usableChain) newHeightInterval(blocks blockRange, advantage Advantage, windowBlocks int) *HeightInterval {
	first, last := c.sourceRows[blocks.startIndex], c.sourceRows[blocks.endIndex-1]
	return &HeightInterval{
		FromHeight:      first.Height,
		ToHeight:        last.Height,
		FromTimeSeconds: first.TimeSeconds,
		ToTimeSeconds:   last.TimeSeconds,
		Advantage:       advantage,
		WindowBlocks:    windowBlocks,
	}
}

// operatorsByName indexes Result.Operators.
type operatorsByName map[string]*OperatorResult

// evaluateOperators sets r.Operators and r.NewcomerAdvantage, and adds the limitations that concern them.
// baselines are in ascending order of window.
func (r *Result) evaluateOperators(list *blockfile.List, chain *usableChain, baselines []*baseline) {
	operators := r.collectOperators(list, chain)
	r.detectSwitching(operators, chain, baselines)
	if r.HasTooFewRetargets || baselines[0].countBlocks() < computeWarmupBlocks(r.Options.WindowBlocks) {
		baselines = []*baseline{{windowBlocks: r.Options.WindowBlocks}} // It has no segments, so no advantage is estimated.
	}

	search := &gainSearch{chain: chain, baselines: baselines, minAdvantage: r.Options.MinAdvantage}
	quintileByBlock := chain.computeQuintileByBlock(baselines[0])
	for _, operator := range r.Operators {
		operator.estimateAdvantage(search)
		operator.computeHashrateByQuintile(quintileByBlock)
		operator.BlockCount = operator.listedBlockCount
		operator.BlockShare = float64(operator.listedBlockCount) / float64(r.BlockCount)
	}
	r.estimateNewcomerAdvantage(chain, baselines[0])

	r.assignVerdicts(search)
	for _, operator := range r.Operators {
		if operator.isSwitching(r.Options.WindowBlocks) {
			operator.describeSwitching(chain)
		}
	}
	slices.SortStableFunc(r.Operators, compareForDisplay)

	if unknown := operators[blockfile.UnknownMiner]; unknown != nil {
		r.addUnknownMinerLimitation(unknown)
	}
	r.addNewcomerLimitation()
}

// collectOperators appends an entry to r.Operators for each name in list, in order of first appearance, and assigns it its blocks.
func (r *Result) collectOperators(list *blockfile.List, chain *usableChain) operatorsByName {
	operators := operatorsByName{}
	for _, block := range list.Blocks {
		operator := operators[block.Miner]
		if operator == nil {
			operator = &OperatorResult{Name: block.Miner, SwitchingIntervals: []*HeightInterval{}, GainIntervals: []*HeightInterval{}}
			operators[block.Miner] = operator
			r.Operators = append(r.Operators, operator)
		}
		operator.listedBlockCount++
	}
	for i, block := range chain.blocks {
		operator := operators[block.Operator]
		operator.blockIndexes = append(operator.blockIndexes, i)
	}
	return operators
}

// estimateNewcomerAdvantage sets r.NewcomerAdvantage. r.Operators must be in order of first appearance.
func (r *Result) estimateNewcomerAdvantage(chain *usableChain, shortest *baseline) {
	var blockIndexes []int
	for _, operator := range r.Operators {
		if operator.listedBlockCount == 1 && operator.Name != blockfile.UnknownMiner {
			blockIndexes = append(blockIndexes, operator.blockIndexes...)
		}
	}
	if sums := chain.buildSavingSeries(shortest, blockIndexes).sumAll(); sums.blockCount >= MinSampleBlocks {
		r.NewcomerAdvantage = new(sums.estimateAdvantage())
	}
}

// estimateAdvantage sets Advantage, WindowBlocks and PValue.
//
// A baseline follows a wave that is longer than its segments, and so hides the wave's advantage, whereas a longer one has a larger error.
// An operator with a finding therefore gets the longest window whose estimate is more than minAdvantage outside the shortest's interval.
// That must also hold without the drift, since over a long segment every miner of a growing network appears to lose.
func (o *OperatorResult) estimateAdvantage(search *gainSearch) {
	o.baseline = search.baselines[0]
	o.sums = search.chain.buildSavingSeries(o.baseline, o.blockIndexes).sumAll()
	if len(o.findings) > 0 {
		shortestAdvantage := o.sums.estimateAdvantage()
		differs := func(a Advantage) bool {
			return a.isOutsideInterval(shortestAdvantage, float64(100*search.minAdvantage))
		}
		for _, longer := range search.baselines[1:] {
			sums := search.chain.buildSavingSeries(longer, o.blockIndexes).sumAll()
			if differs(sums.estimateAdvantage()) && differs(sums.estimateDetrendedAdvantage()) {
				o.baseline = longer
				o.sums = sums
			}
		}
	}

	o.Advantage = o.sums.estimateAdvantage()
	o.WindowBlocks = o.baseline.windowBlocks
	if o.AdvantagePercent != nil {
		o.PValue = new(portable.NormalTail(o.sums.computeZScore(search.minAdvantage)))
	}
}

// computeHashrateByQuintile sets HashrateByQuintile if the operator has an estimate of its advantage.
func (o *OperatorResult) computeHashrateByQuintile(quintileByBlock []int8) {
	if o.AdvantagePercent == nil {
		return
	}
	var blockCounts [quintileCount]int
	totalCount := 0
	for _, i := range o.blockIndexes {
		if quintile := quintileByBlock[i]; quintile != noQuintile {
			blockCounts[quintile]++
			totalCount++
		}
	}
	for _, blockCount := range blockCounts {
		o.HashrateByQuintile = append(o.HashrateByQuintile, float64(quintileCount*blockCount)/float64(totalCount))
	}
}

// compareForDisplay orders flagged operators before the others, and then by descending block count.
func compareForDisplay(a, b *OperatorResult) int {
	switch {
	case a.IsFlagged == b.IsFlagged:
		return cmp.Compare(b.BlockCount, a.BlockCount)
	case a.IsFlagged:
		return -1
	default:
		return 1
	}
}
