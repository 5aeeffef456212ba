// Package deployment implements what a real network would add to the defense: a replica of it on every node,
// a check that the replicas agree, and governance of the parameters by the votes of miners.
//
// # Terms
//
// Package [defenseagent] defines round, parameters, flag and known-honest.
//
//   - replica: the defense that one node runs on its own best chain, under defense.every_node.
//   - traced defense: the defense that runs on the observer's chain, and whose rows are written to the trace.
//   - attestation: a digest of the rows of one round. Two defenses that evaluate the same chain must produce the same digest.
//   - live defense: under defense.govern, the defense whose flags affect rewards. Only votes change its parameters.
//   - advisory engine: a second penalty engine, which affects no reward. The scenario's controller sets its parameters.
//   - proposal: the advisory engine's parameters at one height. It passes through a shadow period, a vote and a grace period,
//     and is then activated.
//   - shadow engine: a third penalty engine, which measures a proposal's false positive rate during its shadow period.
//   - alarm: the state after an activation in which honest miners vote for a rollback to the previous parameters.
//   - ballot: the votes that are open, on a proposal and on a rollback.
package deployment
