// Package papers tests the claims of the two papers that the agents follow. [Reproduction] implements `wavetank reproduce`.
//
// The package uses these terms:
//
//   - The defense paper is "Adaptive Threat Mitigation in PoW Blockchains (Part II)".
//   - The trust paper is "Learning Node Trustworthiness in Permissioned Blockchain Consensus Using Reinforcement Learning".
//   - A claim is a value or an effect that a paper reports.
//   - A measurement is wavetank's mean of the same quantity, with its 95% confidence interval.
//   - A criterion is the range of values in which a claim holds. It is derived from the paper, never from a measurement.
package papers
