package dbft

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"

	neodbft "github.com/nspcc-dev/dbft"

	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// hash is the first 64 bits of a SHA-256 digest.
type hash uint64

func computeHash(data []byte) hash {
	digest := sha256.Sum256(data)
	return hash(binary.BigEndian.Uint64(digest[:]))
}

func (h hash) encodeBytes() []byte { return binary.BigEndian.AppendUint64(nil, uint64(h)) }

func (h hash) String() string { return hex.EncodeToString(h.encodeBytes()) }

var errInvalidSignature = errors.New("the signature is not the validator's signature of the block")

// block is a proposed block. For the library, a private key is a node's Env and a public key is a units.Node.
type block struct {
	env            *protocol.Env
	height         uint32
	parentHash, id hash
	content        prepareRequest
	// signature is this node's, once it has signed.
	signature []byte
}

func newBlock(env *protocol.Env, height uint32, parentHash hash, content prepareRequest) *block {
	header, _ := content.batch.AppendBinary(binary.BigEndian.AppendUint64(parentHash.encodeBytes(), content.nonce)) // never fails
	return &block{env: env, height: height, parentHash: parentHash, content: content, id: computeHash(header)}
}

func (b *block) Hash() hash                                { return b.id }
func (b *block) PrevHash() hash                            { return b.parentHash }
func (b *block) Index() uint32                             { return b.height }
func (b *block) Signature() []byte                         { return b.signature }
func (*block) MerkleRoot() hash                            { return 0 }
func (*block) Transactions() []neodbft.Transaction[hash]   { return nil }
func (*block) SetTransactions([]neodbft.Transaction[hash]) {}

func (b *block) Sign(key neodbft.PrivateKey) error {
	b.signature = key.(*protocol.Env).Sign(b.id.encodeBytes())
	return nil
}

func (b *block) Verify(key neodbft.PublicKey, signature []byte) error {
	if !b.env.Verify(key.(units.Node), b.id.encodeBytes(), signature) {
		return errInvalidSignature
	}
	return nil
}
