package pbft

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/internal/sign"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Message is a protocol message: a *Proposal, *Vote, *ViewChange, *Resend, *Decision or *Finality.
// Its receivers may share one value, so it must not be modified after it is sent.
type Message interface {
	// Kind returns the name of the message's type in traces. For a vote, it is the name of the step.
	Kind() string
	// Subject returns the trace name of the block that the message refers to, or the empty string if there is none.
	Subject() string
	// Size returns the modeled size of the message on a link, in bytes. It is independent of the encoding.
	Size() int
	// AppendBinary appends the encoding that [CertificateVerifier.DecodeMessage] reads to buffer.
	AppendBinary(buffer []byte) ([]byte, error)
}

// Signature is a validator's signature under the run's signature scheme.
type Signature = sign.Signature

// Step is the protocol step that a signed statement takes on a block.
type Step uint8

const (
	// Propose is the proposer's step, PBFT's pre-prepare.
	Propose Step = iota + 1
	// Accept is the verdict that a proposed block is valid, PBFT's prepare.
	Accept
	// Reject is the verdict that a proposed block is not valid.
	Reject
	// Commit states that the signer has a prepared certificate for the block.
	Commit
	// viewChangeStep occurs only in the statement of a Claim.
	viewChangeStep
)

// String returns the name of the step in traces.
func (s Step) String() string {
	return lookupEnumName(uint8(s), "propose", trace.Accept, trace.Reject, "commit")
}

// isVote reports whether s is valid in a Vote: Accept, Reject or Commit.
func (s Step) isVote() bool { return s >= Accept && s <= Commit }

// Cause is the reason why a validator requests a view change.
type Cause uint8

const (
	// TimedOut means that the round's timeout expired.
	TimedOut Cause = iota + 1
	// Rejected means that the round's proposal received [Committee.RejectThreshold] rejects.
	Rejected
	// Joined means that f+1 other validators requested a later view.
	Joined
)

// String returns the name of the cause in traces.
func (c Cause) String() string { return lookupEnumName(uint8(c), trace.Timeout, "rejects", "joined") }

// lookupEnumName returns the name of a one-based enumeration value, or "unknown" if value is out of range.
func lookupEnumName(value uint8, names ...string) string {
	if value < 1 || int(value) > len(names) {
		return "unknown"
	}
	return names[value-1]
}

// NewStatement returns the statement that a validator signs to take step on block in round.
func NewStatement(step Step, round Round, block chain.ID) sign.Statement {
	return sign.Statement{Kind: int64(step), Height: round.Height, View: round.View, Block: block}
}

// The modeled sizes of the parts of messages. blockIDBytes also stands for the header that accompanies an ID.
const (
	enumBytes   = 1 // a message kind, a step or a cause
	boolBytes   = 1
	heightBytes = 8
	viewBytes   = 4
	nodeBytes   = 4

	messageHeaderBytes = enumBytes + heightBytes + viewBytes
	blockIDBytes       = len(chain.ID{})
	endorsementBytes   = nodeBytes + sign.SignatureSize
	ballotBytes        = enumBytes + blockIDBytes + endorsementBytes
	claimBytes         = endorsementBytes + viewBytes + blockIDBytes
)

// VerdictSizeBytes is the modeled size of an honest validator's verdict, which includes the proposer's signature.
const VerdictSizeBytes = messageHeaderBytes + blockIDBytes + endorsementBytes + sign.SignatureSize

// Proposal is PBFT's pre-prepare message. After view 0 it is also the new-view message, so that the two cannot be reordered.
type Proposal struct {
	Round
	Block chain.ID
	// Content is the value of Block. It may lack its body if Prepared is set. [TracingHost] fills it in if it is missing.
	Content *Block
	// Signature is the proposer's signature of the step Propose on Block.
	Signature Signature
	// Claims are from the view changes of a quorum for this view, in ascending order of node. There are none in view 0.
	Claims []Claim
	// Prepared is a prepared certificate for Block, from a view at least as high as the PreparedView of every claim.
	// It is nil if Block is a new block.
	Prepared *Certificate
}

// Kind implements [Message].
func (*Proposal) Kind() string { return "proposal" }

// Subject implements [Message].
func (p *Proposal) Subject() string { return p.Block.String() }

// Size implements [Message].
func (p *Proposal) Size() int {
	proofSize := len(p.Claims)*claimBytes + p.Prepared.computeSize()
	return messageHeaderBytes + blockIDBytes + sign.SignatureSize + proofSize + p.Content.getBodySize()
}

// Ballot is one validator's signed step on a block. Its round is that of the message that contains it.
type Ballot struct {
	Step      Step
	Node      units.Node
	Block     chain.ID
	Signature Signature
}

// Vote is a verdict (an accept or a reject) or a commit. It also relays other validators' signatures,
// so that its receivers can detect equivocation without any additional message.
type Vote struct {
	Round
	Ballot
	// Content is the value of Block, without its body. A reject needs none. [TracingHost] fills it in if it is missing.
	Content *Block
	// Offer, in a verdict, is the Signature of the proposal that the verdict is on.
	Offer Signature
	// Dissent, in a commit, is the verdicts of this round that the sender has received, other than accepts of Block.
	Dissent []Ballot
}

// NewVote returns the vote of node for step on block in round, signed by signer.
func NewVote(signer sign.Signer, node units.Node, step Step, round Round, block chain.ID) *Vote {
	signature := signer(NewStatement(step, round, block))
	return &Vote{Round: round, Step: step, Node: node, Block: block, Signature: signature}
}

// Kind implements [Message].
func (v *Vote) Kind() string { return v.Step.String() }

// Subject implements [Message].
func (v *Vote) Subject() string { return v.Block.String() }

// Size implements [Message].
func (v *Vote) Size() int {
	size := messageHeaderBytes + blockIDBytes + endorsementBytes + len(v.Dissent)*ballotBytes
	if v.Offer != "" {
		size += sign.SignatureSize
	}
	return size
}

// Claim is the signed part of a view change. It states the highest prepared certificate that Node has at the height.
type Claim struct {
	Node units.Node
	// PreparedView is the view of that certificate, or trace.NoView if Node has none.
	PreparedView int64
	// Block is the block of that certificate, or the zero ID if Node has none.
	Block     chain.ID
	Signature Signature
}

// buildStatement returns the statement that c.Signature signs, in a view change that requests round.
func (c *Claim) buildStatement(round Round) sign.Statement {
	statement := NewStatement(viewChangeStep, round, c.Block)
	statement.PreparedView = c.PreparedView
	return statement
}

// ViewChange requests the view of its Round. An honest sender sends no further commit in any earlier view.
type ViewChange struct {
	Round
	Claim
	Cause Cause
	// Prepared is the certificate that proves Claim, or nil if the sender has none.
	Prepared *Certificate
}

// NewViewChange returns the view change in which node requests round, signed by signer. prepared may be nil.
func NewViewChange(signer sign.Signer, node units.Node, round Round, cause Cause, prepared *Certificate) *ViewChange {
	viewChange := &ViewChange{Round: round, Node: node, PreparedView: prepared.getView(), Cause: cause, Prepared: prepared}
	if prepared != nil {
		viewChange.Block = prepared.Block
	}
	viewChange.Signature = signer(viewChange.buildStatement(round))
	return viewChange
}

// Kind implements [Message].
func (*ViewChange) Kind() string { return "view_change" }

// Subject implements [Message].
func (v *ViewChange) Subject() string { return v.Prepared.formatBlockName() }

// Size implements [Message].
func (v *ViewChange) Size() int {
	return messageHeaderBytes + claimBytes + enumBytes + v.Prepared.computeSize()
}

// Resend retransmits, in one frame, the latest messages that a replica sent at its current height. Any of them may be nil.
// It is also a request for a [Decision] from any peer that has already committed Height.
type Resend struct {
	Height          int64
	Change          *ViewChange
	Proposal        *Proposal
	Verdict, Commit *Vote
	// BodyHeight, unless it is 0, is the first height whose transactions the decision should carry. It is set only in a request to
	// one peer, because every peer replies to a broadcast.
	BodyHeight int64
}

// Parts returns the non-nil messages in r, in the order in which a receiver handles them.
func (r *Resend) Parts() []Message {
	parts := make([]Message, 0, 4)
	if r.Change != nil {
		parts = append(parts, r.Change)
	}
	if r.Proposal != nil {
		parts = append(parts, r.Proposal)
	}
	if r.Verdict != nil {
		parts = append(parts, r.Verdict)
	}
	if r.Commit != nil {
		parts = append(parts, r.Commit)
	}
	return parts
}

// mapParts returns a copy of r in which each message is replaced by the result of replacePart, which must have the same type.
func (r *Resend) mapParts(replacePart func(Message) Message) *Resend {
	mapped := *r
	if r.Change != nil {
		mapped.Change = replacePart(r.Change).(*ViewChange)
	}
	if r.Proposal != nil {
		mapped.Proposal = replacePart(r.Proposal).(*Proposal)
	}
	if r.Verdict != nil {
		mapped.Verdict = replacePart(r.Verdict).(*Vote)
	}
	if r.Commit != nil {
		mapped.Commit = replacePart(r.Commit).(*Vote)
	}
	return &mapped
}

// findLatestView returns the highest view of the messages in r, or 0 if it has none.
func (r *Resend) findLatestView() (view int64) {
	if r.Change != nil {
		view = r.Change.View
	}
	if r.Proposal != nil {
		view = max(view, r.Proposal.View)
	}
	if r.Verdict != nil {
		view = max(view, r.Verdict.View)
	}
	if r.Commit != nil {
		view = max(view, r.Commit.View)
	}
	return view
}

// Kind implements [Message].
func (*Resend) Kind() string { return "resend" }

// Subject implements [Message].
func (*Resend) Subject() string { return "" }

// Size implements [Message].
func (r *Resend) Size() int {
	size := messageHeaderBytes
	for _, part := range r.Parts() {
		size += part.Size()
	}
	return size
}
