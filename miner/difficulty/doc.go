// Package difficulty owns the rules that compute a block's target from its ancestors.
//
// To add a rule, implement [Config] and call [Register]. Rules use exact integer arithmetic. They need no special case
// for a short chain, because [NewGenesis] creates a history of evenly spaced blocks below the genesis block.
//
// # Terms
//
//   - A threshold is the 256-bit value that a block's hash must not exceed. A larger threshold is easier.
//   - A target is a threshold in Bitcoin's compact encoding, together with its work, the expected number of hashes.
//   - The block time is the intended interval between blocks. All times in this package are in seconds.
//   - A solve time is a block's timestamp minus its parent's. It can be negative.
//   - An epoch is a range of heights at whose end a rule retargets, that is, recomputes the target.
package difficulty
