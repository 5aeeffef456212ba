// Package pbft owns the PBFT replica (Castro and Liskov, 1999) and its messages. It runs one instance of the protocol per
// block height, with a rotating proposer.
//
// A [Replica] is a state machine. Its inputs are messages and timer ticks, and its outputs leave through a [Host]. It gets
// the blocks to order from a [Ledger]: a [SyntheticLedger] generates them, and the ledger of a hybrid node supplies mined
// ones. A [TracingHost] sits between a node and its [Voter], honest or Byzantine, and records in the trace what the voter
// actually sends.
//
// Peers may be Byzantine by design, so a replica validates every message and stores only a bounded number for each peer.
//
// # Terms
//
//   - The committee is the n validators of a height. It tolerates f Byzantine members; see [Committee].
//   - A member index is a validator's position in Committee.Members.
//   - A round is one attempt to commit a block: a height and a view. Each round has one proposer.
//   - A [Block] is a header and a body of transactions. Votes and certificates sign its ID, which is the hash of the header.
//   - A verdict is a validator's accept or reject of a proposal. An accept is PBFT's prepare message.
//   - A prepared certificate is a quorum of accepts of one block, and a commit certificate is a quorum of commits.
//   - A view change is a validator's request to move to a later view. Its signed part is a [Claim].
//   - A reconfiguration is a numbered change to the committee, issued by the trust agent; see [Rules.AppendReconfiguration].
//   - An equivocation is two conflicting statements that one validator signed in one round.
//
// # Protocol
//
//  1. The proposer broadcasts a [Proposal].
//  2. Each validator broadcasts one verdict on it, as a [Vote].
//  3. A validator that has a prepared certificate broadcasts a commit, also as a [Vote].
//  4. A commit certificate makes the block final and starts the next height.
//
// These steps are in normal_case.go. A timeout or enough rejects start a view change (view_change.go). Retransmission
// (retransmission.go) and catch-up (catch_up.go) recover from lost messages and crashes.
package pbft
