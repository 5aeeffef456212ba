// Package rounds owns the rounds and votes tables and the pbft section of the summary. It assembles them from the reports of all
// validators. It also deduplicates the certificates and equivocation proofs that validators report.
//
// The [Assembler] does not know which validators are honest, so that its tables cannot reveal that. It has two kinds of report.
// A replica reports a view change, a rejection or a certificate only after it has verified the signatures of enough members, so such
// a report is a fact, whoever makes it. A proposal or a verdict is only what one validator sent, and may name any round.
//
// A round is one (height, view) pair of PBFT. It has these stages:
//
//   - It is open from the first report about it.
//   - It starts with the first report that shows that the committee has reached it. A round that never starts has no row.
//   - It ends when a validator reports its commit certificate or its rejection, or when a later round starts.
//   - It is closed once no further report can change it. Its rows are then emitted, and later reports about it are ignored.
package rounds
