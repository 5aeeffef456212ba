package defenseagent

import (
	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// operatorNameFunc returns the miner name of an operator.
type operatorNameFunc func(detect.OperatorID) string

// buildRoundRows returns the rows of result, which must be that of the latest round:
// its governance events, then its flag changes, and last a [trace.DefenseStep].
func (e *PenaltyEngine) buildRoundRows(result *RoundResult, now units.Time, getOperatorName operatorNameFunc) []trace.Row {
	rows := make([]trace.Row, 0, len(result.GovernanceEvents)+len(result.FlagChanges)+1)
	for _, event := range result.GovernanceEvents {
		event.At = now
		event.Height = int64(result.Observation.Round.Height)
		rows = append(rows, &event)
	}
	for _, change := range result.FlagChanges {
		rows = append(rows, buildFlagRow(change, result.Observation, now, getOperatorName))
	}
	return append(rows, buildStepRow(result, e.Balance(), now))
}

func buildFlagRow(change FlagChange, observation *Observation, now units.Time, getOperatorName operatorNameFunc) *trace.Flag {
	round := observation.Round
	row := &trace.Flag{
		At:              now,
		Height:          int64(round.Height),
		Kind:            change.Kind,
		Operator:        getOperatorName(change.Operator),
		BlockCount:      int64(change.BlockCount),
		FromHeight:      int64(change.FromHeight),
		HorizonBlocks:   int64(round.Evidence.BlockCount),
		Theta:           observation.Params.Theta,
		Alpha:           observation.Params.Alpha,
		HypothesisCount: int64(round.Evidence.HypothesisCount),
	}

	if suspect := change.Suspect; suspect != nil {
		row.Score = trace.FiniteOrNil(suspect.Score)
		row.PValue = trace.FiniteOrNil(suspect.PValue)
		row.LogLikelihoodRatio = trace.FiniteOrNil(suspect.LogLikelihoodRatio)
		row.AdvantagePercent = trace.FiniteOrNil(100 * suspect.Advantage)
		row.Pattern = suspect.Pattern
		row.EvidenceBlockCount = int64(suspect.BlockCount)
		row.IsCohort = suspect.IsCohort
		row.Group = getOperatorName(suspect.GroupID)
		row.GroupSize = int64(suspect.GroupSize)
	}
	return row
}

func buildStepRow(result *RoundResult, balance trace.Balance, now units.Time) *trace.DefenseStep {
	observation := result.Observation
	features := &observation.Features
	nextParams := result.Action.Params
	return &trace.DefenseStep{
		At:        now,
		Height:    int64(observation.Round.Height),
		Action:    result.Action.Name,
		Theta:     nextParams.Theta,
		Alpha:     nextParams.Alpha,
		Cooldown:  int64(nextParams.CooldownBlocks),
		Violation: result.ViolatesBounds,
		Reward:    observation.Costs.ComputeReward(DefaultWeights),

		MeanInterval:   features[FeatureMeanInterval],
		IntervalSD:     features[FeatureIntervalSD],
		Suspects:       float32(observation.SuspectCount), // The feature is the square root of this count.
		ProfitProxy:    features[FeatureProfitProxy],
		VarianceScaled: features[FeatureVarianceScaled],
		FPREstimate:    features[FeatureFPREstimate],
		Penalties:      features[FeaturePenalties],
		Thrash:         features[FeatureThrash],
		InCooldown:     features[FeatureInCooldown],

		Balance: balance,
	}
}

// BuildPenaltyRows returns a row for each penalized block. chain contains the blocks of the ledger, from height 1.
func (e *PenaltyEngine) BuildPenaltyRows(chain []*trace.Block) []*trace.Penalty {
	var rows []*trace.Penalty
	for i, reward := range e.rewards {
		height := i + 1
		if !e.IsPenalized(height) {
			continue
		}
		freezingFlag := e.findFreezingFlag(height)
		if freezingFlag != nil && e.penaltyShare == 0 {
			// Readers treat a row whose Frozen share is 0 as that of a forfeited block.
			continue
		}

		row := &trace.Penalty{Height: chain[i].Height, ID: chain[i].ID, Operator: chain[i].Miner}
		if freezingFlag != nil {
			row.Frozen = e.penaltyShare
			row.DecidedHeight = int64(freezingFlag.raisedHeight)
		} else {
			row.Forfeited = e.penaltyShare
			row.DecidedHeight = int64(reward.forfeitHeight)
		}
		rows = append(rows, row)
	}
	return rows
}
