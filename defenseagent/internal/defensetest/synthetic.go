package defensetest

import (
	"testing"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/units"
)

// The shape of a synthetic round, which matches the default window of 144 blocks.
const (
	// BlocksPerRound is the number of blocks in a synthetic round.
	BlocksPerRound = 12
	// OperatorCount is the number of operators. Their IDs count from 0, and they mine in rotation.
	OperatorCount = 4
	// KnownHonestOperator is the only known-honest operator.
	KnownHonestOperator detect.OperatorID = 3

	// horizonBlocks is the number of blocks on which the evidence of each round is based.
	horizonBlocks = 144
)

// ResolveConfig returns the default config with the static controller, resolved for a block time of 10 minutes.
// modifyConfig, unless it is nil, is applied before the config is resolved.
func ResolveConfig(t testing.TB, modifyConfig func(*defenseagent.Config)) *defenseagent.Config {
	t.Helper()
	c := defenseagent.DefaultConfig()
	c.SelectController(defenseagent.ControllerStatic)
	if modifyConfig != nil {
		modifyConfig(&c)
	}

	const seed = 1
	if err := c.Resolve(10*units.Minute, seed, nil); err != nil {
		t.Fatal(err)
	}
	return &c
}

// NewNextRound returns a synthetic round that follows the latest round of engine.
// Its evidence reports each of suspects with score and pValue.
func NewNextRound(engine *defenseagent.PenaltyEngine, score, pValue float64, suspects ...detect.OperatorID) *defenseagent.Round {
	round := &defenseagent.Round{
		Height:   int(engine.Balance().Mined) + BlocksPerRound,
		Evidence: &detect.Evidence{HypothesisCount: OperatorCount, BlockCount: horizonBlocks},
	}
	for i := range BlocksPerRound {
		operator := detect.OperatorID(i % OperatorCount)
		round.Entries = append(round.Entries, defenseagent.LedgerEntry{Operator: operator, IsKnownHonest: operator == KnownHonestOperator})
	}

	for _, operator := range suspects {
		round.Evidence.Suspects = append(round.Evidence.Suspects, detect.Suspect{
			Operators:  []detect.OperatorID{operator},
			Score:      score,
			PValue:     pValue,
			BlockCount: horizonBlocks / OperatorCount,
			Advantage:  0.1,
		})
	}
	return round
}
