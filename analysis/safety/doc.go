// Package safety checks the safety and liveness of a run from its trace alone ([Checker]), and reconstructs the history of one
// height ([HeightHistory]).
//
// Agreement and the quorum analysis are the same for every protocol. The files named pbft_*, with those of certificates and
// committees, add PBFT's rules, and chain.go adds finality under reorgs. The files named registered_* check any other protocol
// against its spec.
//
// It imports nothing from the replica and computes quorums, proposers and timeouts independently, so that a bug in the replica
// is not repeated in the check.
//
// Terms:
//
//   - A validator is faulty if an adversary controls its votes, and otherwise honest.
//   - The fault bound is f = (n-1)/3 for an initial committee of n validators. PBFT guarantees nothing with more faulty validators.
//   - A quorum is a set of committee members so large that any two such sets share more than f members.
//   - A block is certified at a height if a quorum signed a commit certificate for it.
//   - A validator is available if it is live, can exchange messages with the largest group of members, and is not attacking.
//   - The progress timeout is how long a correct committee can take for a height, under the faults that last to the end of the run.
//   - A stall is a wait for a commit that exceeds the progress timeout and lasts to the end of the run.
package safety
