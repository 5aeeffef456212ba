// Package trustagent computes a trust score for each PBFT validator, using only the rounds, votes and equivocation
// proofs of a trace. It owns the trust formula, the Double DQN that supplies the formula's penalty, the baseline
// models, and the governor, which bars a validator with a low score from proposing and then removes it from the committee.
// [Register] adds a kind of [Model].
//
// The Double DQN predicts, for each validator and round, whether that validator's verdict opposes the majority of the
// other validators. Honest errors are random and cannot be predicted, so a predicted dissent is systematic.
//
// The package uses these terms:
//
//   - A validator index is a validator's position in the initial committee, which is in ascending order.
//   - A verdict is a validator's accept or reject in a round. A validator without a verdict is absent.
//   - The reference of a round is the verdict that counts as correct: the majority verdict, or the round's decision.
//     Its strength is the fraction of the round's verdicts that match it. A round without a reference is inconclusive.
//   - A dissent is a verdict that differs from the reference.
//   - Evidence is a validator's sums of verdicts, dissents and proposals. The decay factor multiplies these sums once
//     per round, which halves them after Config.HalfLifeRounds rounds.
//   - A tier is a range of scores: high, watch or low.
//   - A sample is one validator's feature vector in one round, together with whether it dissented.
package trustagent
