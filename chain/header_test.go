package chain

import (
	"slices"
	"testing"
)

func TestTargetMatchesBitcoinGenesisBlock(t *testing.T) {
	const genesisBits, genesisWork = 0x1d00ffff, 0x100010001

	target := TargetOfBits(genesisBits)
	if actual := target.Work.Uint64(); actual != genesisWork {
		t.Errorf("work = %#x, expected %#x", actual, genesisWork)
	}
	if actual := Compact(Threshold(genesisBits)); actual != genesisBits {
		t.Errorf("Compact(Threshold(bits)) = %#x, expected %#x", actual, genesisBits)
	}
}

func TestHeaderEncodingRoundTrips(t *testing.T) {
	expected := Header{Parent: ID{1}, Height: 7, Time: -3, Target: TargetOfBits(0x1a7fffff), Nonce: 9, Miner: "n12"}
	encoded := expected.AppendEncoding(nil)
	trailingBytes := []byte{42}

	actual, remaining, err := DecodeHeader(slices.Concat(encoded, trailingBytes))
	if err != nil || actual != expected || !slices.Equal(remaining, trailingBytes) {
		t.Errorf("DecodeHeader = %+v, %v, %v; expected %+v, %v, nil", actual, remaining, err, expected, trailingBytes)
	}

	for truncatedSize := range encoded {
		if _, _, err := DecodeHeader(encoded[:truncatedSize]); err == nil {
			t.Errorf("DecodeHeader accepted %d of %d bytes, expected an error", truncatedSize, len(encoded))
		}
	}
}
