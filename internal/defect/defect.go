package defect

// Defect is a deliberately injected bug. The zero value means none.
type Defect int

const (
	// SmallQuorum uses a quorum of 2f+1, which is too small unless the committee has exactly 3f+1 members.
	SmallQuorum Defect = iota + 1
	// IgnorePreparedCertificates makes replicas propose and accept a new view without regard to prepared certificates.
	IgnorePreparedCertificates
	// CountDuplicateVotes counts a vote again each time that it is received.
	CountDuplicateVotes
	// LoseProposedTransactions never offers a transaction again once it is in a block, even if that block does not join the chain.
	LoseProposedTransactions
	// RepeatReorderedTransactions takes a transaction for pending as long as an older one is, even if the chain contains it.
	RepeatReorderedTransactions
)
