package trace

import "github.com/wavetank/wavetank/units"

func init() {
	registerRowTypes(&Round{}, &Vote{}, &UncountedVote{}, &Commit{}, &Proposal{}, &ViewChange{}, &Certificate{}, &EquivocationProof{},
		&VerdictReport{}, &RoundReport{}, &CertificateReport{}, &ProofReport{})
}

// The values of [Round.Decision] and [Vote.Verdict].
const (
	Accept  = "accept"
	Reject  = "reject"
	Timeout = "timeout" // not a verdict; also a value of [ViewChange.Cause]
	Absent  = "absent"  // not a decision
)

// NoView is the value of a view field that refers to no view.
const NoView = -1

// Round records the outcome of one (height, view) of PBFT, as the honest validators observed it.
// It is emitted immediately before its [Vote] rows.
type Round struct {
	At       units.Time `json:"t_us"`  // time of the decision
	Round    int64      `json:"round"` // sequence number, from 1
	Height   int64      `json:"height"`
	View     int64      `json:"view"`
	Proposer units.Node `json:"proposer"`
	Block    string     `json:"block"` // empty if nothing was proposed
	Decision string     `json:"decision"`
	// IsReproposal is true if the proposal carried a prepared certificate, which requires honest validators to accept it.
	IsReproposal bool `json:"reproposal"`
	// AcceptCount and RejectCount count the verdicts in the round's votes.
	AcceptCount int64 `json:"accepts"`
	RejectCount int64 `json:"rejects"`
}

// Table implements [Row].
func (*Round) Table() Table { return "rounds" }

// Vote records a validator's first verdict in a round.
// If Verdict is Absent, Latency is the round's timeout, and CPUTime and MemoryBytes are 0.
type Vote struct {
	// At is the time at which the verdict was sent. If Verdict is Absent, it is the time at which the wait for it ended: one timeout
	// after the proposal, or after the round's end if that came first, and at most the end of the run. A format-1 run lacks it.
	At      units.Time `json:"t_us"`
	Round   int64      `json:"round"`
	Node    units.Node `json:"node"`
	Verdict string     `json:"verdict"`
	// Latency is the time from sending the proposal to sending the verdict.
	Latency units.Time `json:"latency_us"`
	// CPUTime and MemoryBytes are modeled from the validator's work since its previous verdict.
	CPUTime     units.Time `json:"cpu_us"`
	MemoryBytes int64      `json:"memory_bytes"`
}

// Table implements [Row].
func (*Vote) Table() Table { return "votes" }

// UncountedVote records a verdict that was sent and that no [Vote] shows, because it was late or its round has no row.
type UncountedVote struct {
	SentAt  units.Time `json:"sent_us"`
	Node    units.Node `json:"node"`
	Height  int64      `json:"height"`
	View    int64      `json:"view"`
	Verdict string     `json:"verdict"`
}

// Table implements [Row].
func (*UncountedVote) Table() Table { return TableUncountedVotes }

// Commit records that a validator made a block final.
type Commit struct {
	At     units.Time `json:"t_us"`
	Node   units.Node `json:"node"`
	Height int64      `json:"height"`
	Block  string     `json:"block"`
	// View is the view of the block's certificate, or NoView if the validator committed it on a descendant's certificate.
	View int64 `json:"view"`
}

// Table implements [Row].
func (*Commit) Table() Table { return "commits" }

// Proposal records a pre-prepare message that a validator sent. An equivocating proposer sends several in one round.
type Proposal struct {
	At     units.Time `json:"t_us"`
	Node   units.Node `json:"node"`
	Height int64      `json:"height"`
	View   int64      `json:"view"`
	Block  string     `json:"block"`
	// PreparedView is the view of the prepared certificate that the proposal carries, or NoView.
	PreparedView int64 `json:"prepared_view"`
}

// Table implements [Row].
func (*Proposal) Table() Table { return "proposals" }

// ViewChange records a validator's request to enter View.
type ViewChange struct {
	At     units.Time `json:"t_us"`
	Node   units.Node `json:"node"`
	Height int64      `json:"height"`
	View   int64      `json:"view"`
	// Cause is the reason that the validator states: "timeout", "rejects", or "joined" if f+1 others had requested the view.
	Cause string `json:"cause"`
	// PreparedView and PreparedBlock identify the validator's highest prepared certificate. They are NoView and "" if it has none.
	PreparedView  int64  `json:"prepared_view"`
	PreparedBlock string `json:"prepared_block"`
}

// Table implements [Row].
func (*ViewChange) Table() Table { return "view_changes" }

// Certificate records a commit certificate, which is a quorum of commit votes. Node is the first validator that had one
// for Block in this round, and At and Signers describe that validator's copy.
type Certificate struct {
	At      units.Time `json:"t_us"`
	Node    units.Node `json:"node"`
	Height  int64      `json:"height"`
	View    int64      `json:"view"`
	Block   string     `json:"block"`
	Signers string     `json:"signers"` // a selection, such as "n0-n5, n7"
}

// Table implements [Row].
func (*Certificate) Table() Table { return "certificates" }

// EquivocationProof records two conflicting statements that Node signed for the same phase of one round.
// Witness received both and verified both signatures.
type EquivocationProof struct {
	At      units.Time `json:"t_us"`
	Node    units.Node `json:"node"`
	Witness units.Node `json:"witness"`
	Height  int64      `json:"height"`
	View    int64      `json:"view"`
	// First and Second are the kinds of the statements: "propose", "accept", "reject" or "commit".
	First       string `json:"first"`
	FirstBlock  string `json:"first_block"`
	Second      string `json:"second"`
	SecondBlock string `json:"second_block"`
}

// Table implements [Row].
func (*EquivocationProof) Table() Table { return "proofs" }

// VerdictReport reports that a validator sent a verdict. The [Vote] rows are assembled from these reports.
type VerdictReport struct {
	At           units.Time
	Node         units.Node
	Height, View int64
	Accept       bool
	// CPU and Memory become [Vote.CPUTime] and [Vote.MemoryBytes].
	CPU    units.Time
	Memory int64
}

// Table implements [Row].
func (*VerdictReport) Table() Table { return TableUnstored }

// RoundReport reports that a validator observed a quorum enter a view greater than 0 or, if Rejected is true,
// that it received enough reject verdicts to end the round.
type RoundReport struct {
	At           units.Time
	Node         units.Node
	Height, View int64
	Rejected     bool
}

// Table implements [Row].
func (*RoundReport) Table() Table { return TableUnstored }

// CertificateReport reports that a validator has a commit certificate.
// The first report for each round and block is stored as a [Certificate].
type CertificateReport struct {
	At           units.Time
	Node         units.Node
	Height, View int64
	Block        string
	Signers      []units.Node
}

// Table implements [Row].
func (*CertificateReport) Table() Table { return TableUnstored }

// ProofReport reports one witness's proof. Only the first proof by an honest witness for each validator and round is stored.
type ProofReport struct{ Proof EquivocationProof }

// Table implements [Row].
func (*ProofReport) Table() Table { return TableUnstored }
