package sign

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/wavetank/wavetank/units"
)

// tokenScheme signs with a token: a 64-bit hash of the statement and the node, keyed with a random secret.
type tokenScheme struct {
	secret maphash.Seed
}

// NewTokenScheme returns a scheme whose signatures are a keyed hash. Only the returned value has the key,
// so its signatures cannot be verified in another process.
func NewTokenScheme() Scheme { return &tokenScheme{secret: maphash.MakeSeed()} }

// NewSigner implements [Scheme].
func (s *tokenScheme) NewSigner(node units.Node) Signer {
	return func(statement Statement) Signature {
		token := s.computeToken(node, statement)
		return Signature(token[:])
	}
}

// Verify implements [Verifier].
func (s *tokenScheme) Verify(node units.Node, statement Statement, signature Signature) bool {
	token := s.computeToken(node, statement)
	return string(token[:]) == string(signature)
}

func (s *tokenScheme) computeToken(node units.Node, statement Statement) (token [8]byte) {
	hash := maphash.Comparable(s.secret, nodeStatement{statement: statement, node: int64(node)})
	binary.LittleEndian.PutUint64(token[:], hash)
	return token
}
