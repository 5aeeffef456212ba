// Package defenseagent implements the defense against wave attacks. It evaluates blocks after they are accepted,
// and confiscates a share of the rewards of operators that switch their hashrate on and off.
//
// "The paper" is Adaptive Threat Mitigation in PoW Blockchains (Part II).
//
// # Terms
//
// Package [detect] defines operator, cohort, window and horizon.
//
//   - round: the blocks between two evaluations, which are a twelfth of a window.
//   - parameters: theta (the score threshold), alpha (the false discovery rate) and the cooldown. See [Params].
//   - flag: the state of an operator whose evidence has passed both theta and alpha. When the cooldown ends,
//     the flag is confirmed if the evidence still passes, and released otherwise.
//   - penalty share: the fraction of a block's reward that a flag affects. It is frozen while the flag is unconfirmed,
//     and forfeited once the flag is confirmed. A block is penalized if its penalty share is frozen or forfeited.
//   - vesting: the number of blocks after which a new flag can no longer affect a reward.
//   - known-honest miners: a sample of the honest miners, whose blocks give an estimate of the false positive rate (FPR).
//
// # Layers
//
// Each layer uses the preceding ones:
//
//   - The feature extractor converts blocks to a [Round]. Its output does not depend on the parameters.
//   - A [PenaltyEngine] applies the parameters to each round, and maintains the flags and the ledger of rewards.
//   - A [Controller] receives an [Observation] after each round, and selects the parameters of the next. [Register] adds a kind.
//   - A [Defense] combines the three. Its state is a function of one chain, and it can be rewound after a reorg.
//   - An [Agent] runs a Defense on the confirmed blocks of one node's best chain.
//
// For training and evaluation, a [Recording] stores the rounds of a finished run, so that many controllers can replay them.
//
// # Subpackages
//
//   - detect computes the scores and p-values.
//   - controller implements the controllers that change the parameters, and constructs any registered one.
//   - deployment runs a defense on every node, checks that the nodes agree, and implements the [Governor].
package defenseagent
