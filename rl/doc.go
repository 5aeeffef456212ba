// Package rl implements the deep Q-network (DQN) that the trust agent and the defense agent use. It is independent of the
// blockchain packages.
//
// The caller drives a [Learner]: [Learner.SelectAction] chooses an action, [Learner.ObserveTransition] stores the outcome and
// updates the network, and [Learner.EndEpisode] appends a point to the training curves. [Train] runs that loop for many episodes,
// with progress callbacks, a curves file and checkpoints. The result is a [Policy], which is stored as one JSON file and which an
// [Actor] evaluates.
//
// For deployment, [IntegrityCheck] verifies a policy file against a hash and a signature, [FixedPointPolicy] evaluates a policy
// in integer arithmetic, and [LoadedPolicy.ExportONNX] exports it.
//
// The same settings, seed and transitions produce bit-identical weights on every processor. A conversion such as float32(x*y)
// that appears redundant is part of that guarantee: it prevents the compiler from fusing the product with an addition.
//
// # Terms
//
//   - A state is a vector of features, and an action is an index into [Task.Actions].
//   - A step is one observed [Transition]. An update is one gradient descent step on a batch of stored transitions.
//   - An episode is a sequence of steps that the caller delimits. The training curves have one [EpisodeStats] per episode.
//   - A Q-value is the estimated discounted return of an action in a state.
//   - The online network is trained and selects actions. The target network is a periodic copy of it, and evaluates next states.
//   - The TD (temporal-difference) target of a transition is its reward plus the discounted value of its next state. Its TD error
//     is its Q-value minus that target.
//   - The replay buffer stores the latest transitions, each in a numbered slot.
//   - The [Scaler] normalizes each feature before it enters the network.
package rl
