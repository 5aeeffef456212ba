// Package trust trains and evaluates the trust models of package trustagent. [Dataset] implements `wavetank train trust`,
// [Evaluation] implements `wavetank eval trust`, and [Scoring] implements `wavetank score`.
//
// The package uses these terms:
//
//   - The paper is "Learning Node Trustworthiness in Permissioned Blockchain Consensus Using Reinforcement Learning".
//   - An override is a key.path=value change to a scenario, as given to --set.
//   - A case is a scenario with one kind of validator behavior. The standard suite is the list of built-in cases.
//   - A trial is one case on one seed. The scenario runs once without a trust model, and each model then replays its history.
//   - The agent is the ddqn model.
//   - An ablation recomputes the agent's final scores with one weight of the trust formula changed.
//   - A validator's rank is the number of validators with a higher score.
package trust
