// Package controller registers the controllers that change the parameters of the defense: the paper's DQN agent,
// and the baselines with which the paper compares its agent. The paper describes each baseline in one sentence,
// so their details are specific to this implementation. [New] constructs any registered controller, and validates its actions.
//
// Every controller starts from the scenario's parameters, and changes them only by the actions that the observation's mask allows.
//
// # Terms
//
// Package [defenseagent] defines round, theta, alpha and flag.
//
//   - tightening: an offset from the initial parameters. It lowers theta by its value and raises alpha by a quarter of its value,
//     so a positive tightening flags more operators. The pid, ewma, thompson and supervised controllers compute one in each round.
//   - gain: the scenario's defense.gain. It scales the tightening, or the exploration bonus of the bandit controller.
//   - actor: the evaluator of a trained policy, in float32 or in fixed point.
package controller
