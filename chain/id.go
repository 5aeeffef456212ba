package chain

import (
	"crypto/sha256"
	"encoding/hex"
)

// ID identifies a block. It is the SHA-256 hash of the block's encoding.
type ID [sha256.Size]byte

// NameBytes is the number of leading bytes of an ID that its name shows.
const NameBytes = 8

// String returns the block's name in traces: the letter b, so that no parser reads the name as a number, and the first
// 64 bits in hexadecimal.
func (id ID) String() string { return "b" + hex.EncodeToString(id[:NameBytes]) }
