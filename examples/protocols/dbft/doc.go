// Package dbft registers the protocol "dbft", which runs dBFT 2.0, the consensus of Neo, on the unmodified library
// github.com/nspcc-dev/dbft. The library leaves the messages, the blocks, the timer and block synchronization to its host.
//
// The library has three sources of nondeterminism, and the host avoids each through the public interface:
//
//   - It draws a block's nonce from crypto/rand. The host's request and block ignore that nonce, and use a seeded one.
//   - It replays the messages of future heights and views in map order. The host buffers them, so the library's cache stays empty.
//   - It estimates the round trip with time.Since. The timer's epoch makes that estimate 0.
//
// Blocks have no transactions and no timestamp. Only commits are signed, because no generic adversary alters a message.
package dbft
