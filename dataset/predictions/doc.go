// Package predictions implements `wavetank eval predictions`: it compares a user's scores for the nodes of a data set with those of
// the built-in models.
//
// The package uses these terms:
//
//   - A score is a number that is higher for a more suspect node. Only the order of scores matters.
//   - A role is validator or miner. Each role is evaluated on its own, since their shares of adversaries differ.
//   - A baseline is a built-in model. It receives a run's features, and no label.
//   - The pooled AUC compares the nodes of all runs with each other, and the per-run AUC is the mean of each run's own.
package predictions
