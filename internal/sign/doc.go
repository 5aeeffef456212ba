// Package sign owns the signatures of validators.
//
// A validator signs only a [Statement]. There are two implementations of [Scheme]: Ed25519 for real peers, and tokens, which
// are a fast keyed hash, for runs in memory. Both accept the same valid signatures and reject the same forgeries, and no
// signature's bytes reach a trace or a block ID, so the choice of scheme never changes a run.
package sign
