package miner

import (
	"slices"
	"testing"

	"github.com/wavetank/wavetank/units"
)

func TestListHashrateSplitsRemainderAmongUnlistedMiners(t *testing.T) {
	hashrate := &ListHashrate{Shares: []units.Share{0.5, 0.25}}
	actual, err := hashrate.Weights(units.ListFirstNodes(4), 1)
	expected := []float64{0.5, 0.25, 0.125, 0.125}
	if err != nil || !slices.Equal(actual, expected) {
		t.Errorf("weights = %v, error = %v; expected %v and no error", actual, err, expected)
	}
}

func TestListHashrateRejectsWrongSumOrTooManyShares(t *testing.T) {
	for _, shares := range [][]units.Share{{0.5, 0.25}, {0.9, 0.2}, {0.3, 0.3, 0.4}} {
		hashrate := &ListHashrate{Shares: shares}
		if actual, err := hashrate.Weights(units.ListFirstNodes(2), 1); err == nil {
			t.Errorf("shares %v for two miners: weights = %v, expected an error", shares, actual)
		}
	}
}
