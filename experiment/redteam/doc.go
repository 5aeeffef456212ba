// Package redteam searches for the most profitable mining attack on a scenario. [Search] implements `wavetank redteam`.
//
// Each round of a search selects among candidate attacks by successive halving, and its best candidates are mutated for the
// next round. The best of many noisy scores is biased upward, so the winner is finally measured on seeds that the search did not use.
//
// The package uses these terms:
//
//   - An attack is a set of parameters for a wave or hopper adversary. A candidate is an attack with its results in one round.
//   - Successive halving runs many candidates on a few seeds, and then ever fewer of the best ones on more seeds, in stages.
//   - The duty of an attack is the share of its available hashes that it spends during its attack interval.
//   - The score of an attack is a low-variance estimate of its profit in percent during that interval. Only the search uses it.
//   - The confirmation is the final measurement of the winner.
package redteam
