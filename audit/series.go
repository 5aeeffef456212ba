package audit

// SeriesPoint summarizes consecutive usable blocks, for a chart.
type SeriesPoint struct {
	// Height and TimeSeconds are those of the last block.
	Height      int64   `json:"height"`
	TimeSeconds float64 `json:"time_s"`
	BlockCount  int     `json:"blocks"`
	// Difficulty is the mean difficulty.
	Difficulty float64 `json:"difficulty"`
	// Hashrate is in difficulty per second. It is nil unless the sum of the intervals is positive.
	Hashrate *float64 `json:"hashrate"`
}

const maxSeriesPoints = 1000

// buildSeries returns at most maxSeriesPoints points, each of at least a sixth of a window. It omits an incomplete last point.
func (c *usableChain) buildSeries(windowBlocks int) []SeriesPoint {
	blocksPerPoint := max(computeSampleBlocks(windowBlocks), (len(c.blocks)+maxSeriesPoints-1)/maxSeriesPoints)
	points := []SeriesPoint{}
	for end := blocksPerPoint; end <= len(c.blocks); end += blocksPerPoint {
		var difficultySum, durationSeconds float64
		for _, block := range c.blocks[end-blocksPerPoint : end] {
			difficultySum += block.Difficulty
			durationSeconds += block.IntervalSeconds
		}

		lastRow := c.sourceRows[end-1]
		point := SeriesPoint{
			Height:      lastRow.Height,
			TimeSeconds: lastRow.TimeSeconds,
			BlockCount:  blocksPerPoint,
			Difficulty:  difficultySum / float64(blocksPerPoint),
		}
		if durationSeconds > 0 {
			point.Hashrate = new(difficultySum / durationSeconds)
		}
		points = append(points, point)
	}
	return points
}
