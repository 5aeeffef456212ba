package pbft

import "slices"

// votedRounds is the set of rounds in which a validator has signed a verdict, in constant space. It stores the 16 highest
// rounds, and treats every round before all of those as voted, so that the validator never signs two verdicts in one round.
type votedRounds struct {
	// highestRounds is in descending order. Unused entries are the zero Round, which precedes every valid round.
	highestRounds [16]Round
}

func (v *votedRounds) containsRound(round Round) bool {
	for _, votedRound := range v.highestRounds {
		if !round.Before(votedRound) {
			return round == votedRound
		}
	}
	return true
}

// addRound inserts round, for which containsRound must be false, and evicts the lowest entry.
func (v *votedRounds) addRound(round Round) {
	index := slices.IndexFunc(v.highestRounds[:], func(votedRound Round) bool { return votedRound.Before(round) })
	copy(v.highestRounds[index+1:], v.highestRounds[index:])
	v.highestRounds[index] = round
}
