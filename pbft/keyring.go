package pbft

import (
	"github.com/wavetank/wavetank/internal/sign"
	"github.com/wavetank/wavetank/units"
)

// Keyring has the rules of a run and the signing keys of all its validators.
type Keyring struct {
	CertificateVerifier
	scheme sign.Scheme
}

// NewKeyring returns the keyring of the run that has rules and seed. If hasRealPeers is set, it signs with Ed25519.
// Otherwise it signs with tokens, which are faster but can be verified only in this process.
func NewKeyring(rules *Rules, seed int64, hasRealPeers bool) *Keyring {
	scheme := sign.NewTokenScheme()
	if hasRealPeers {
		scheme = sign.NewEd25519Scheme(seed)
	}
	return &Keyring{Rules: rules, Verifier: scheme, scheme: scheme}
}

// NewSetup returns the setup of the validator self. It has its own copy of the rules, and can sign only as self.
func (k *Keyring) NewSetup(self units.Node, host Host, newLedger func() Ledger) Setup {
	return Setup{
		Rules:     new(*k.Rules),
		Verifier:  k.Verifier,
		Self:      self,
		Host:      host,
		Sign:      k.scheme.NewSigner(self),
		NewLedger: newLedger,
	}
}
