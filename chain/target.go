package chain

import "github.com/holiman/uint256"

// Bitcoin's compact format ("bits") is a floating-point number in base 256. The top byte is the length of the value in bytes,
// and the lower three bytes are a sign bit and the mantissa.
const (
	compactMantissaBytes = 3
	compactLengthShift   = 8 * compactMantissaBytes
	compactSignBit       = 0x800000
	compactMantissaMask  = compactSignBit - 1
)

// Target is the proof-of-work difficulty of a block, in both of the forms that chains use.
type Target struct {
	// Bits is the threshold that the block's hash must not exceed, in Bitcoin's compact format.
	Bits uint32
	// Work is the expected number of hashes per block. A rule that computes a difficulty, as Ethereum Classic's does,
	// stores the exact value here, and Bits only approximates it.
	Work uint256.Int
}

// Threshold decodes bits, in Bitcoin's compact format, to a newly allocated 256-bit hash threshold. It ignores the sign bit.
func Threshold(bits uint32) *uint256.Int {
	byteLength := uint(bits >> compactLengthShift)
	threshold := uint256.NewInt(uint64(bits & compactMantissaMask))
	if byteLength < compactMantissaBytes {
		return threshold.Rsh(threshold, 8*(compactMantissaBytes-byteLength))
	}
	return threshold.Lsh(threshold, 8*(byteLength-compactMantissaBytes))
}

// Compact encodes threshold in Bitcoin's compact format, rounding down. It is the inverse of [Threshold].
func Compact(threshold *uint256.Int) uint32 {
	byteLength := uint(threshold.ByteLen())
	var mantissa uint64
	if byteLength < compactMantissaBytes {
		mantissa = threshold.Uint64() << (8 * (compactMantissaBytes - byteLength))
	} else {
		mantissa = new(uint256.Int).Rsh(threshold, 8*(byteLength-compactMantissaBytes)).Uint64()
	}

	// A mantissa that would set the sign bit loses its lowest byte.
	if mantissa&compactSignBit != 0 {
		mantissa >>= 8
		byteLength++
	}
	return uint32(byteLength<<compactLengthShift) | uint32(mantissa)
}

// TargetOfBits returns the Target whose Bits is bits and whose Work is 2^256 / (Threshold(bits) + 1), rounded down.
func TargetOfBits(bits uint32) Target {
	threshold := Threshold(bits)

	// 2^256 does not fit in 256 bits, but 2^256 / (t+1) = (2^256 - t - 1) / (t+1) + 1, and 2^256 - t - 1 is the complement of t.
	work := new(uint256.Int).Not(threshold)
	divisor := new(uint256.Int).AddUint64(threshold, 1)
	work.Div(work, divisor)
	work.AddUint64(work, 1)
	return Target{Bits: bits, Work: *work}
}
