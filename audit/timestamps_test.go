package audit

import (
	"math"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/audit/blockfile"
	"github.com/wavetank/wavetank/internal/testenv"
)

func shiftTimes(blocks []blockfile.Block, offsetSeconds float64) {
	for i := range blocks {
		blocks[i].TimeSeconds += offsetSeconds
	}
}

func TestTimelineRejectsImplausibleColumn(t *testing.T) {
	for expectedError, convertTime := range map[string]func(seconds float64) float64{
		"times decrease": func(seconds float64) float64 { return 4e9 - seconds },
		"rounded":        func(seconds float64) float64 { return math.Floor(seconds/secondsPerDay) * secondsPerDay },
		"spreadsheet":    func(seconds float64) float64 { return 25569 + seconds/secondsPerDay },
	} {
		list := generateChain(1, 500, 4)
		for i := range list.Blocks {
			list.Blocks[i].TimeSeconds = convertTime(list.Blocks[i].TimeSeconds)
		}
		assertRejected(t, list, DefaultOptions(), expectedError)
	}
}

func TestTimelineRejectsTimeThatRestarts(t *testing.T) {
	list := generateChain(1, 3000, 4)
	shiftTimes(list.Blocks[2000:], -100*secondsPerDay)
	assertRejected(t, list, DefaultOptions(), "from height 2001 are over 4 hours out of order")
}

// The reader reverses a list without heights whose last time precedes its first.
func TestTimelineRejectsJoinedChainsWithoutHeights(t *testing.T) {
	list := generateChain(1, 500, 4)
	shiftTimes(list.Blocks[250:], -100*secondsPerDay)
	slices.Reverse(list.Blocks)
	list.HasHeights = false
	assertRejected(t, list, DefaultOptions(), "joins two chains")
}

func TestTimelineIgnoresRunsOfWrongTimes(t *testing.T) {
	const blockCount = 2400
	expected := *runDefaultAudit(t, generateChain(2, blockCount, 4)).MeanIntervalSeconds
	for _, wrong := range []blockRange{{0, 1}, {0, 3}, {1, 2}, {900, 902}, {900, 920}, {blockCount - 2, blockCount}} {
		for _, offsetSeconds := range []float64{-45 * secondsPerDay, 45 * secondsPerDay} {
			list := generateChain(2, blockCount, 4)
			shiftTimes(list.Blocks[wrong.startIndex:wrong.endIndex], offsetSeconds)
			result := runDefaultAudit(t, list)
			testenv.AssertNear(t, "mean interval", *result.MeanIntervalSeconds, expected, 2)
			testenv.AssertNear(t, "days spanned", (result.LastTimeSeconds-result.FirstTimeSeconds)/secondsPerDay, 16.7, 0.5)
			assertOscillationStrength(t, result, "weak")
			assertNoneSwitching(t, result)
		}
	}
}

func TestTimelineReportsPausesAndExcludesThemFromOscillation(t *testing.T) {
	list := generateChain(3, 1500, 4)
	shiftTimes(list.Blocks[700:], 3*secondsPerDay)
	shiftTimes(list.Blocks[710:], secondsPerDay)
	result := runDefaultAudit(t, list)
	assertOscillationStrength(t, result, "weak")
	assertNoneSwitching(t, result)
	assertLimitation(t, result, "pauses (2; the longest lasts 3.0 days, until height 701)")
}

func TestTimelineMeasuresMeanIntervalAcrossGaps(t *testing.T) {
	list := &blockfile.List{HasHeights: true, Blocks: []blockfile.Block{
		{Height: 10, TimeSeconds: 1000, Difficulty: 1},
		{Height: 11, TimeSeconds: 1900, Difficulty: 1},
		{Height: 510, TimeSeconds: 31000, Difficulty: 1},
	}}
	testenv.AssertNear(t, "mean interval", *runDefaultAudit(t, list).MeanIntervalSeconds, 60, 0)
}

// backdateMiners gives each block of the named miners the earliest timestamp that Bitcoin's rules allow.
func backdateMiners(list *blockfile.List, names ...string) {
	for i := medianTimeBlocks; i < len(list.Blocks); i++ {
		if slices.Contains(names, list.Blocks[i].Miner) {
			var times []float64
			for _, ancestor := range list.Blocks[i-medianTimeBlocks : i] {
				times = append(times, ancestor.TimeSeconds)
			}
			slices.Sort(times)
			list.Blocks[i].TimeSeconds = times[medianTimeBlocks/2] + 1
		}
	}
}

func TestTimelineNamesBackdating(t *testing.T) {
	list := generateChain(4, 2000, 3)
	backdateMiners(list, "m0", "m1")
	result := runDefaultAudit(t, list)
	testenv.AssertNear(t, "mean interval", *result.MeanIntervalSeconds, 600, 5)
	assertNotMeasurable(t, result, "timestamps are backdated")
	if len(result.Pauses) > 0 {
		t.Errorf("Pauses = %v, expected none", result.Pauses)
	}

	backdateMiners(list, "m0", "m1", "m2")
	assertRejected(t, list, DefaultOptions(), "time-warp")
}
