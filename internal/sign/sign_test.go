package sign

import (
	"slices"
	"testing"
)

func TestSignatureCoversSignerAndEveryField(t *testing.T) {
	const signerNode, otherNode = 7, 8
	statement := Statement{Kind: 1, Height: 2, View: 3, PreparedView: 4, Block: [32]byte{5}}
	modifiedStatements := slices.Repeat([]Statement{statement}, 5)
	modifiedStatements[0].Kind++
	modifiedStatements[1].Height++
	modifiedStatements[2].View++
	modifiedStatements[3].PreparedView++
	modifiedStatements[4].Block[31]++

	for name, scheme := range map[string]Scheme{"token": NewTokenScheme(), "ed25519": NewEd25519Scheme(1)} {
		signature := scheme.NewSigner(signerNode)(statement)
		for range 2 { // The second iteration reads the cached results.
			if !scheme.Verify(signerNode, statement, signature) {
				t.Errorf("%s: Verify = false for a valid signature, expected true", name)
			}
			if scheme.Verify(otherNode, statement, signature) {
				t.Errorf("%s: Verify = true for another node, expected false", name)
			}
			for _, invalidSignature := range []Signature{"", signature + "x"} {
				if scheme.Verify(signerNode, statement, invalidSignature) {
					t.Errorf("%s: Verify = true for the signature %q, expected false", name, invalidSignature)
				}
			}
			for _, modifiedStatement := range modifiedStatements {
				if scheme.Verify(signerNode, modifiedStatement, signature) {
					t.Errorf("%s: Verify = true for the modified statement %+v, expected false", name, modifiedStatement)
				}
			}
		}
	}
}

func TestEd25519KeysAreDerivedFromSeed(t *testing.T) {
	signature := NewEd25519Scheme(1).NewSigner(0)(Statement{})
	if !NewEd25519Scheme(1).Verify(0, Statement{}, signature) {
		t.Error("Verify = false in another scheme with the same seed, expected true")
	}
	if NewEd25519Scheme(2).Verify(0, Statement{}, signature) {
		t.Error("Verify = true in a scheme with a different seed, expected false")
	}
}

func TestEd25519VerificationCacheIsBounded(t *testing.T) {
	scheme := NewEd25519Scheme(1).(*ed25519Scheme)
	invalidSignature := make([]byte, SignatureSize)
	invalidSignature[SignatureSize-1] = 0xff // a non-canonical scalar, which is rejected without curve arithmetic

	for height := range int64(verificationCacheSize + 100) {
		scheme.Verify(0, Statement{Height: height}, Signature(invalidSignature))
	}
	if actual := scheme.verificationCache.Len(); actual != verificationCacheSize {
		t.Errorf("the cache has %d entries, expected %d", actual, verificationCacheSize)
	}
}
