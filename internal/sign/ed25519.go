package sign

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/wavetank/wavetank/units"
)

// verificationCacheSize is the number of cached verification results: the votes of 16 rounds of 512 validators.
const verificationCacheSize = 1 << 14

// encodedStatementBytes is the length of an encoded Statement: four 8-byte integers and a block ID.
const encodedStatementBytes = 4*8 + 32

// ed25519Scheme signs with Ed25519 keys that it derives from the run's seed.
type ed25519Scheme struct {
	seed             int64
	privateKeyByNode sync.Map // from units.Node to ed25519.PrivateKey
	// verificationCache records whether each recently created or verified signature is valid.
	verificationCache *lru.Cache[verificationKey, bool]
}

// verificationKey contains all the inputs of one verification.
type verificationKey struct {
	nodeStatement
	signature [SignatureSize]byte
}

// NewEd25519Scheme returns a scheme whose keys are derived from seed, so that every process of a run has the same keys.
// The keys provide no security outside the run.
//
// The nodes of a process share the scheme's cache of results. A vote is therefore verified once per process instead of once
// per receiver, and not at all if this process has recently created the same signature.
func NewEd25519Scheme(seed int64) Scheme {
	cache, _ := lru.New[verificationKey, bool](verificationCacheSize) // fails only for a size below 1
	return &ed25519Scheme{seed: seed, verificationCache: cache}
}

// NewSigner implements [Scheme].
func (s *ed25519Scheme) NewSigner(node units.Node) Signer {
	privateKey := s.getPrivateKey(node)
	return func(statement Statement) Signature {
		signature := ed25519.Sign(privateKey, encodeStatement(statement))
		cacheKey := verificationKey{statement: statement, node: int64(node), signature: [SignatureSize]byte(signature)}
		s.verificationCache.Add(cacheKey, true)
		return Signature(signature)
	}
}

// Verify implements [Verifier].
func (s *ed25519Scheme) Verify(node units.Node, statement Statement, signature Signature) bool {
	if len(signature) != SignatureSize {
		return false
	}

	cacheKey := verificationKey{statement: statement, node: int64(node)}
	copy(cacheKey.signature[:], signature)
	if isValid, isCached := s.verificationCache.Peek(cacheKey); isCached {
		return isValid
	}

	publicKey := s.getPrivateKey(node).Public().(ed25519.PublicKey)
	isValid := ed25519.Verify(publicKey, encodeStatement(statement), []byte(signature))
	s.verificationCache.Add(cacheKey, isValid)
	return isValid
}

// getPrivateKey returns node's private key, which it derives from the seed on first use.
func (s *ed25519Scheme) getPrivateKey(node units.Node) ed25519.PrivateKey {
	privateKey, ok := s.privateKeyByNode.Load(node)
	if !ok {
		keySeed := sha256.Sum256(fmt.Appendf(nil, "wavetank validator %d %d", s.seed, node))
		privateKey, _ = s.privateKeyByNode.LoadOrStore(node, ed25519.NewKeyFromSeed(keySeed[:]))
	}
	return privateKey.(ed25519.PrivateKey)
}

// encodeStatement returns the bytes that Ed25519 signs for statement.
func encodeStatement(statement Statement) []byte {
	encoded := make([]byte, 0, encodedStatementBytes)
	for _, field := range [...]int64{statement.Kind, statement.Height, statement.View, statement.PreparedView} {
		encoded = binary.BigEndian.AppendUint64(encoded, uint64(field))
	}
	return append(encoded, statement.Block[:]...)
}
