package sign

import (
	"crypto/ed25519"

	"github.com/wavetank/wavetank/units"
)

// SignatureSize is the number of bytes that a signature adds to a message's modeled size, under either scheme.
const SignatureSize = ed25519.SignatureSize

// Statement is the content of a signature. It has no padding, so it can be hashed as one block of memory.
type Statement struct {
	// Kind is the protocol step, such as a proposal or a commit.
	Kind         int64
	Height, View int64
	// PreparedView is the view of the signer's prepared certificate in a view change, and 0 in other statements.
	PreparedView int64
	// Block is the ID of the block that the statement is about.
	Block [32]byte
}

// Signature is an opaque sequence of bytes, whose length depends on the scheme.
type Signature string

// Signer signs statements as one node. Each node receives only its own Signer, so it cannot forge another node's signature.
type Signer func(Statement) Signature

// Verifier verifies signatures. It is safe for concurrent use.
type Verifier interface {
	// Verify reports whether signature is node's signature of statement.
	Verify(node units.Node, statement Statement, signature Signature) bool
}

// Scheme has the keys of all the nodes of a run.
type Scheme interface {
	Verifier
	// NewSigner returns the function that signs as node.
	NewSigner(node units.Node) Signer
}

// nodeStatement is a statement and the node that signs it. node is an int64 so that the struct has no padding.
type nodeStatement struct {
	statement Statement
	node      int64
}
