package audit

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/wavetank/wavetank/audit/blockfile"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/detect"
)

// Result is the result of an audit. Its JSON encoding is the output of wavetank audit --json.
type Result struct {
	// BlockCount is the number of blocks in the list.
	BlockCount int `json:"blocks"`
	// UsableBlockCount is the number of blocks whose parent is in the list, and whose interval is plausible and not a pause.
	UsableBlockCount int `json:"judged"`
	// FirstHeight and LastHeight are nil if the list has no heights.
	FirstHeight *int64 `json:"first_height"`
	LastHeight  *int64 `json:"last_height"`
	// FirstTimeSeconds and LastTimeSeconds are the Unix timestamps of the first and the last block whose timestamps are in order.
	FirstTimeSeconds float64 `json:"first_time_s"`
	LastTimeSeconds  float64 `json:"last_time_s"`
	// MeanIntervalSeconds is the time between those two blocks, divided by the difference of their heights.
	// It is nil unless that is positive.
	MeanIntervalSeconds *float64 `json:"mean_interval_s"`
	// GapCount is the number of ranges of missing heights, and MissingBlockCount is their total length.
	GapCount          int   `json:"gaps"`
	MissingBlockCount int64 `json:"missing"`
	// Pauses are in ascending order of height.
	Pauses []Pause `json:"pauses"`
	// Options are the given options, with the shortest window that was used.
	Options Options `json:"options"`
	// SearchedWindows are the windows that were used, in blocks and in ascending order.
	SearchedWindows []int `json:"windows"`
	// HasTooFewRetargets is true if the difficulty changes too rarely for any advantage to be measured.
	HasTooFewRetargets bool `json:"too_few_retargets"`
	// Oscillation is nil if too few blocks are in baseline segments.
	Oscillation *Oscillation `json:"oscillation"`
	// Operators are in descending order of block count, with the flagged operators first.
	Operators []*OperatorResult `json:"operators"`
	// NewcomerAdvantage is the joint advantage of the names that occur only once. It is nil below MinSampleBlocks such names.
	NewcomerAdvantage *Advantage `json:"newcomers"`
	// Limitations state what cannot be concluded from this list.
	Limitations []string `json:"limits"`
	// Series is the downsampled chain, for a chart.
	Series []SeriesPoint `json:"series"`
}

// RunOnFiles audits block list files or a run directory. paths and columnOverrides are the parameters of [blockfile.Read].
func RunOnFiles(paths []string, columnOverrides map[string]string, options Options) (*Result, error) {
	list, err := blockfile.Read(paths, columnOverrides)
	if err != nil {
		return nil, err
	}
	result, err := Run(list, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", paths[0], err)
	}
	return result, nil
}

// Run audits list. It returns an error if options is invalid, the list is empty, or its time column is unusable.
func Run(list *blockfile.List, options Options) (*Result, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	if list == nil || len(list.Blocks) == 0 {
		return nil, errors.New("the list has no blocks")
	}
	times, err := newTimeline(list)
	if err != nil {
		return nil, err
	}

	chain := newUsableChain(times)
	retargets := chain.measureRetargets()
	windowBlocks := cmp.Or(options.WindowBlocks, selectWindowBlocks(retargets, len(chain.blocks)))
	shortest := chain.buildBaseline(chain.splitAtGaps(windowBlocks), windowBlocks)

	result := newResult(list, times, chain, options)
	result.Options.WindowBlocks = windowBlocks
	result.HasTooFewRetargets = retargets.periodBlocks > 2*windowBlocks
	baselines := []*baseline{shortest}
	if options.WindowBlocks == 0 {
		baselines = append(baselines, chain.buildLongerBaselines(shortest)...)
	}
	for _, b := range baselines {
		result.SearchedWindows = append(result.SearchedWindows, b.windowBlocks)
	}

	result.Oscillation = chain.measureOscillation(shortest)
	result.Series = chain.buildSeries(windowBlocks)
	result.addRetargetLimitation(retargets)
	result.addInputLimitations(list, chain)
	result.addTimestampLimitations(times, chain, shortest)
	result.addExclusionLimitations(shortest)
	if list.HasMiners {
		result.evaluateOperators(list, chain, baselines)
	}
	return result, nil
}

// newResult returns a Result with the fields that describe the input. Its slices are empty and not nil, so they are arrays in JSON.
func newResult(list *blockfile.List, times *timeline, chain *usableChain, options Options) *Result {
	result := &Result{
		BlockCount:        len(list.Blocks),
		UsableBlockCount:  len(chain.blocks),
		FirstTimeSeconds:  list.Blocks[times.firstIndex].TimeSeconds,
		LastTimeSeconds:   list.Blocks[times.lastIndex].TimeSeconds,
		GapCount:          chain.gapCount,
		MissingBlockCount: chain.missingBlockCount,
		Pauses:            chain.pauses,
		Options:           options,
		Operators:         []*OperatorResult{},
		Limitations:       []string{},
	}
	if list.HasHeights {
		result.FirstHeight = new(list.Blocks[0].Height)
		result.LastHeight = new(list.Blocks[len(list.Blocks)-1].Height)
	}
	if meanIntervalSeconds := times.computeMeanInterval(); meanIntervalSeconds > 0 {
		result.MeanIntervalSeconds = &meanIntervalSeconds
	}
	return result
}

// selectWindowBlocks returns the live defense's window, or the retarget period if that is longer and the chain has a segment's worth
// of periods. All blocks within one period have the same difficulty, so a segment must span several to show an advantage.
func selectWindowBlocks(retargets retargetStats, usableBlockCount int) int {
	defaultWindowBlocks := defenseagent.DefaultConfig().WindowBlocks
	hasEnoughPeriods := retargets.count >= windowsPerSegment && usableBlockCount >= windowsPerSegment*retargets.periodBlocks
	if retargets.periodBlocks > defaultWindowBlocks && hasEnoughPeriods {
		return min(retargets.periodBlocks, detect.MaxWindowBlocks)
	}
	return defaultWindowBlocks
}

// computeWarmupBlocks returns the number of blocks that the detector needs before it scores any operator.
func computeWarmupBlocks(windowBlocks int) int {
	return detect.WarmupBins * detect.ComputeBinSize(windowBlocks)
}
