package adversary_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/units"
)

func TestTimestampAttackShiftsTimestampsWithinValidRange(t *testing.T) {
	testCases := []struct {
		keys                               string
		minOffsetSeconds, maxOffsetSeconds int64
	}{
		{keys: "mode: future", minOffsetSeconds: 7200, maxOffsetSeconds: 7200},
		{keys: "mode: future, offset: 10m", minOffsetSeconds: 600, maxOffsetSeconds: 600},
		{keys: "mode: backdate, offset: 1s", minOffsetSeconds: -1, maxOffsetSeconds: -1},
		{keys: "mode: backdate", minOffsetSeconds: -30000, maxOffsetSeconds: -30},
	}
	for _, tc := range testCases {
		t.Run(tc.keys, func(t *testing.T) {
			result := runMiningAttack(t, "timestamp, nodes: n0, hashrate: 5%, "+tc.keys, "duration=5d")

			for _, block := range filterBlocksByMiner(result, "n0") {
				offsetSeconds := block.TimestampSeconds - int64(block.At/units.Second)
				if offsetSeconds < tc.minOffsetSeconds || offsetSeconds > tc.maxOffsetSeconds {
					t.Errorf("timestamp offset at height %d = %d s, expected %d to %d s",
						block.Height, offsetSeconds, tc.minOffsetSeconds, tc.maxOffsetSeconds)
				}
			}

			if actual := *result.Adversaries["a"].BlockCount; actual < 20 {
				t.Errorf("adversary's block count = %d, expected at least 20", actual)
			}
			if result.Chain.Height != result.Chain.MinedCount {
				t.Errorf("height = %d, expected %d, the number of mined blocks", result.Chain.Height, result.Chain.MinedCount)
			}
			if result.Network.Rejected != 0 {
				t.Errorf("rejected count = %d, expected 0", result.Network.Rejected)
			}
		})
	}
}

func TestBlocksBeyondFutureLimitAreNotOnBestChain(t *testing.T) {
	result := runMiningAttack(t, "timestamp, mode: future, offset: 30d, hashrate: 70%", "duration=2d")

	if actual := *result.Adversaries["a"].BlockCount; actual != 0 || !*result.Chain.Converged {
		t.Errorf("adversary's block count = %d, converged = %v; expected 0 and true", actual, *result.Chain.Converged)
	}
}

func TestBackdatingStallsLWMAOnlyWithSolveTimeCap(t *testing.T) {
	const kindAndKeys = "timestamp, hashrate: 20%, mode: backdate"

	uncapped := runMiningAttack(t, kindAndKeys, "mining.difficulty={kind: lwma, cap: none}")
	testenv.AssertNear(t, "mean block interval in seconds without a cap", *uncapped.Chain.MeanIntervalSeconds, 600, 30)

	// With the cap, the difficulty grows without bound.
	capped := runMiningAttack(t, kindAndKeys, "mining.difficulty.kind=lwma")
	if capped.Chain.Height > 1000 {
		t.Errorf("height with the cap = %d, expected at most 1000", capped.Chain.Height)
	}
	if expected := (30 * units.Day).Seconds(); capped.DurationSeconds != expected {
		t.Errorf("duration with the cap = %.0f s, expected %.0f s", capped.DurationSeconds, expected)
	}

	untilHeight := runMiningAttack(t, kindAndKeys, "mining.difficulty.kind=lwma", "duration=1000 blocks")
	if !strings.Contains(fmt.Sprint(untilHeight.Reasons), "stalled") {
		t.Errorf("run to height 1000: status %s, reasons %v; expected the reason \"stalled\"", untilHeight.Status, untilHeight.Reasons)
	}
}

// Bitcoin's rule measures 2,015 of the 2,016 intervals in an epoch. The time warp exploits the interval that it omits.
func TestTimeWarpSucceedsOnlyUnderBitcoinRule(t *testing.T) {
	measureFinalDifficulty := func(rule string) float64 {
		result := runMiningAttack(t, "timestamp, nodes: n0, hashrate: 60%, mode: warp", "duration=8100 blocks", "mining.difficulty="+rule)
		blocks := filterBlocksByMiner(result, "n0")
		return blocks[len(blocks)-1].Difficulty
	}

	if actual := measureFinalDifficulty("{kind: bitcoin}"); actual > 0.05 {
		t.Errorf("difficulty after four retargets under bitcoin = %.3f, expected at most 0.05", actual)
	}
	testenv.AssertNear(t, "difficulty after four retargets under epoch", measureFinalDifficulty("{kind: epoch, window: 2016}"), 0.6, 0.05)
}
