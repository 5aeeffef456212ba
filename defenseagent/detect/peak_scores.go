package detect

// ComputePeakScores scores a finished chain after each bin, as a live defense does, and returns each operator's greatest score.
// scoreChain is [Detector.ScoreOperators] or [Detector.ScoreByVariance]. The result includes the scores that are too low for
// [Evidence.Suspects], so that it ranks all operators, and omits an operator that was never tested.
func ComputePeakScores(blocks []Block, windowBlocks int, scoreChain func(*Detector) *Evidence) map[string]float64 {
	d := New(windowBlocks)
	d.reportsAll = true

	peakScoreByName := map[string]float64{}
	for i, block := range blocks {
		d.AddBlock(block)
		if (i+1)%d.blocksPerBin != 0 {
			continue
		}
		for _, suspect := range scoreChain(d).Suspects {
			for _, operator := range suspect.Operators {
				name := d.OperatorName(operator)
				peakScoreByName[name] = max(peakScoreByName[name], suspect.Score)
			}
		}
	}
	return peakScoreByName
}
