package audit

import (
	"fmt"
	"math"
	"testing"

	"github.com/wavetank/wavetank/audit/blockfile"
)

// decodeFuzzList returns up to 600 blocks from repeatCount repetitions of pattern, with every difficulty multiplied by difficultyScale.
// Each block takes three bytes: its interval, its difficulty, and its miner. A miner byte of 255 also inserts a gap of 100 blocks.
func decodeFuzzList(pattern []byte, repeatCount uint8, difficultyScale float64) *blockfile.List {
	const bytesPerBlock, maxBlockCount = 3, 600
	patternBlocks := len(pattern) / bytesPerBlock

	list := &blockfile.List{HasHeights: true, HasMiners: true}
	block := blockfile.Block{TimeSeconds: 1e9}
	for i := range min(patternBlocks*int(repeatCount), maxBlockCount) {
		encoded := pattern[i%patternBlocks*bytesPerBlock:]
		intervalByte, difficultyByte, minerByte := encoded[0], encoded[1], encoded[2]

		block.Height++
		if minerByte == 255 {
			block.Height += 100
		}
		signedRoot := float64(intervalByte) - 128
		block.TimeSeconds += signedRoot * math.Abs(signedRoot)
		block.Difficulty = difficultyScale * math.Exp2(float64(difficultyByte)/16)
		block.Miner = fmt.Sprint(minerByte % 8)
		list.Blocks = append(list.Blocks, block)
	}
	return list
}

// isEstimateWithinBounds reports whether -100% <= lower bound <= estimate <= upper bound, up to rounding.
func isEstimateWithinBounds(advantage Advantage) bool {
	const tolerance = 1e-6
	lower, estimate, upper := *advantage.LowerBoundPercent, *advantage.AdvantagePercent, *advantage.UpperBoundPercent
	return -100 <= lower && lower <= estimate+tolerance && estimate <= upper+tolerance
}

// FuzzRun checks that every accepted chain gives finite estimates within their confidence intervals,
// and that the estimates and verdicts do not depend on the scale of the difficulty.
func FuzzRun(f *testing.F) {
	f.Add([]byte("\x90\x80\x00\xf0\x81\x01\xa0\x7f\x02\x85\x7e\x00"), uint8(30))
	f.Add([]byte("\x80\x80\x00\x81\x90\x01\x7f\x70\xff\xff\x00\x02\x00\xff\x03"), uint8(60))
	options := DefaultOptions()
	options.WindowBlocks = 24

	f.Fuzz(func(t *testing.T, pattern []byte, repeatCount uint8) {
		list := decodeFuzzList(pattern, repeatCount, 1)
		result, err := Run(list, options)
		if err != nil { // The list is empty, or its time column is implausible.
			return
		}
		requireFiniteNumbers(t, result)

		scaledResult, err := Run(decodeFuzzList(pattern, repeatCount, 1<<40), options)
		if err != nil {
			t.Fatal(err)
		}
		for i, operator := range result.Operators {
			hasEstimate := operator.AdvantagePercent != nil
			if hasEstimate && !isEstimateWithinBounds(operator.Advantage) {
				t.Fatalf("advantage of %s = %g, expected it within its interval from %g to %g, and that at least -100",
					operator.Name, *operator.AdvantagePercent, *operator.LowerBoundPercent, *operator.UpperBoundPercent)
			}
			scaled := scaledResult.Operators[i]
			if scaled.Verdict != operator.Verdict || hasEstimate && *scaled.AdvantagePercent != *operator.AdvantagePercent {
				t.Fatalf("operator with scaled difficulties = %+v, expected %+v", scaled, operator)
			}
		}
	})
}
