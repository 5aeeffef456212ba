package miner

import (
	"math"

	"github.com/wavetank/wavetank/units"
)

const (
	// minWindowBlocks is the minimum length of a window of an equilibriumDetector. The sampling error of a window's yield is
	// extrapolated, and must be well below equilibriumTolerance under a rule with epochs of 2016 blocks.
	minWindowBlocks = 20_000
	// equilibriumTolerance is the maximum relative difference between a window's mean interval and the block time.
	equilibriumTolerance = 0.01
)

// equilibriumDetector detects that a chain with a constant hashrate has reached its block time, so that the difficulty rule has
// nothing left to correct. Extrapolating from there makes the cost of a simulation independent of its duration.
type equilibriumDetector struct {
	rules *Rules
	// windowStart is the block before the current window.
	windowStart chainPoint
	// endedWindowCount counts the windows that have ended. The first started at the genesis block, before the hashrate was constant.
	endedWindowCount int
}

// chainPoint is the state of a simulated chain at the time at which a block was mined.
type chainPoint struct {
	height int64
	time   units.Time
	yield  blockMeasures
}

// observeBlock must be called for each block after the last change of the hashrate. If the block ends a window in equilibrium,
// it returns that window's mean yield per microsecond and true.
func (d *equilibriumDetector) observeBlock(point chainPoint) (yieldPerMicrosecond blockMeasures, isInEquilibrium bool) {
	start := d.windowStart
	blockCount := point.height - start.height
	isEpochEnd, hasEpochs := d.rules.IsEpochEnd(point.height)
	if blockCount < minWindowBlocks || (hasEpochs && !isEpochEnd) {
		return blockMeasures{}, false
	}
	d.windowStart = point
	d.endedWindowCount++

	duration := float64(point.time - start.time)
	relativeInterval := duration / float64(blockCount) / float64(d.rules.BlockTime)
	yieldPerMicrosecond = blockMeasures{}.addScaled(point.yield.addScaled(start.yield, -1), 1/duration)
	return yieldPerMicrosecond, d.endedWindowCount > 1 && math.Abs(relativeInterval-1) <= equilibriumTolerance
}
