// Package defense trains, tunes and evaluates the controllers of the defense against wave attacks. [Training] implements
// `wavetank train defense`, and [Evaluation] implements `wavetank eval defense`. All runs use the memory engine.
//
// The package uses these terms:
//
//   - The paper is "Adaptive Threat Mitigation in PoW Blockchains (Part II)".
//   - The testbed is the scenario that every run starts from: the paper's network, with honest outages and no adversary.
//   - An override is a key.path=value change to a scenario, as given to --set.
//   - A case is a named list of overrides that adds one attack to the testbed.
//   - A round is one step of the defense. There are 12 rounds in a window of W blocks.
//   - The agent is the dqn controller. The baseline controllers are pid, ewma, thompson, bandit and supervised.
//   - The best static setting is the fixed theta, alpha and cooldown that tuning selects. Every controller is compared with it.
//   - FPR is the false positive rate: the share of the honest blocks that the defense penalizes.
//   - An adaptive adversary reacts to the defense's flags. Without one, the chain does not depend on the defense, so the
//     scenario runs once without a defense, and each controller replays the recorded rounds. With one, each controller
//     needs a live run of its own.
package defense
