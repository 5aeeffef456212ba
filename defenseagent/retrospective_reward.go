package defenseagent

import "github.com/wavetank/wavetank/defenseagent/detect"

// lookaheadRounds is the delay from a block's round to the round whose scores are assigned to the block.
// It is two of the horizon's seven segments shorter than the horizon, so the block is still part of that round's evidence.
const lookaheadRounds = detect.HorizonBins * 5 / 7

// RetrospectiveReward computes a learner's reward for each round of a recorded run.
//
// Like [Costs.ComputeReward], it weighs the suspects' profit net of penalties against the honest miners' loss,
// by scores that do not depend on the parameters, and it uses no label. Three differences make it suitable for training:
//
//   - Each block has its operator's score from 20 windows later, which is based on much more evidence.
//   - A block is credited to the round that determines its outcome, because no feature represents older penalties.
//   - The static defense is the baseline. Forfeiting a block earns nothing if the static defense correctly forfeits it too,
//     and failing to forfeit such a block costs its full value.
type RetrospectiveReward struct {
	// attackScoreByBlock estimates, from 0 to 1, whether an attacker mined the block. It is indexed by height - 1.
	attackScoreByBlock []float32
	// meanAttackScore estimates the attackers' share of the blocks. It is at least minSuspectShare.
	meanAttackScore float64
	// isForfeitedByStatic is true for the blocks that the static defense forfeits. It is indexed by height - 1.
	isForfeitedByStatic []bool
}

// NewRetrospectiveReward returns the reward function of the run that consists of rounds.
// The static defense has the initial parameters of c.
func NewRetrospectiveReward(c *Config, rounds []*Round) *RetrospectiveReward {
	r := &RetrospectiveReward{}
	staticEngine := NewPenaltyEngine(c)
	var attackScoreSum float64
	for i, round := range rounds {
		staticEngine.EvaluateRound(round)

		laterRound := rounds[min(i+lookaheadRounds, len(rounds)-1)]
		attackScoreByOperator := map[detect.OperatorID]float64{}
		for _, suspect := range laterRound.Evidence.Suspects {
			for _, operator := range suspect.Operators {
				attackScoreByOperator[operator] = computeAttackScore(suspect.Score)
			}
		}

		for _, entry := range round.Entries {
			attackScore := attackScoreByOperator[entry.Operator]
			r.attackScoreByBlock = append(r.attackScoreByBlock, float32(attackScore))
			attackScoreSum += attackScore
		}
	}

	for i := range r.attackScoreByBlock {
		r.isForfeitedByStatic = append(r.isForfeitedByStatic, staticEngine.IsForfeited(i+1))
	}
	r.meanAttackScore = max(attackScoreSum/float64(len(r.attackScoreByBlock)), minSuspectShare)
	return r
}

// computeAttackScore maps the detector's scores from 0.5 to 1 onto 0 to 1, and lower scores to 0.
// An operator whose score is still intermediate after lookaheadRounds is usually a large honest miner.
func computeAttackScore(detectorScore float64) float64 { return max(float64(2*detectorScore)-1, 0) }

// ComputeRoundReward returns the profit and false positive terms of the reward for the latest round of engine.
// They are scaled so that, up to a constant, their sum over a run is the round count times the run's -profit - fprWeight x FPR.
func (r *RetrospectiveReward) ComputeRoundReward(engine *PenaltyEngine, fprWeight float64) float64 {
	height := engine.latestRound.Height
	blocksPerRound := engine.config.BlocksPerRound()
	// A block at or below expiredHeight can no longer be forfeited: it vested at least the longest cooldown ago.
	expiredHeight := height - engine.vestingBlocks - maxCooldownRounds*blocksPerRound

	var rewardSum float64
	for i := max(expiredHeight-blocksPerRound, 0); i < height; i++ {
		forfeitHeight := engine.rewards[i].forfeitHeight
		isNewlyForfeited := forfeitHeight == height
		isNewlyExpired := i < expiredHeight && forfeitHeight == 0
		if !isNewlyForfeited && !isNewlyExpired {
			continue
		}

		attackScore := float64(r.attackScoreByBlock[i])
		forfeitValue := engine.penaltyShare*attackScore/r.meanAttackScore - float64(fprWeight*(1-attackScore))
		isInBaseline := r.isForfeitedByStatic[i] && forfeitValue > 0
		switch {
		case isNewlyForfeited && !isInBaseline:
			rewardSum += forfeitValue
		case isNewlyExpired && isInBaseline:
			rewardSum -= forfeitValue
		}
	}
	return rewardSum / float64(blocksPerRound)
}
