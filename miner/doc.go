// Package miner owns proof of work: the distribution of hashrate, the times at which each miner finds blocks, and the
// validity of headers.
//
// Only the search for a nonce is simulated. A miner finds blocks as a Poisson process whose rate is its hashrate divided
// by the difficulty.
//
// # Terms
//
//   - A hashrate is relative: 1 is the hashrate of the whole network at the start of the run.
//   - A difficulty is relative too: hashrate 1 at difficulty 1 finds one block per block time on average. The genesis
//     block has the difficulty mining.initial_difficulty.
//   - A timestamp is the time in a header, in seconds. The miner chooses it, so it can differ from the time of mining.
//   - A mining job is the parent, the hashrate and the difficulty with which a [Miner] currently mines.
//   - A [Strategy] makes the decisions of one miner. Adversaries and [Churn] are strategies.
//   - A [SteadyBaseline] is the expected reward in a network without attacks, with which an attacker's revenue is compared.
package miner
