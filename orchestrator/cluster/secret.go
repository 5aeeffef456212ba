package cluster

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"os"
	"strings"

	"github.com/wavetank/wavetank/internal/textfile"
)

// SecretVariable is the environment variable that contains the cluster secret.
const SecretVariable = "WAVETANK_SECRET"

const (
	// minSecretLength is the minimum length of a secret. Anyone who can reach the control port can test guesses offline.
	minSecretLength    = 16
	maxSecretFileBytes = 4000
	derivedKeyBytes    = 32
)

// errSecretMismatch is the error of a TLS handshake in which the remote process presents another key.
var errSecretMismatch = errors.New("the remote process has a different cluster secret, or none")

// Secret is the value from which all processes of a cluster derive their keys. The zero value means no secret, and is
// allowed only on loopback.
type Secret struct {
	// text is a pointer, so that formatting a struct that contains a Secret prints an address instead of the secret.
	text *string
}

// LoadSecret reads the secret from the file at path or, if path is empty, from the variable [SecretVariable]. It returns
// the zero Secret if that variable is empty too. Leading and trailing white space is ignored.
func LoadSecret(path string) (Secret, error) {
	if path != "" {
		content, err := textfile.ReadText(path, maxSecretFileBytes)
		if err != nil {
			return Secret{}, err
		}
		return parseSecret(string(content), path)
	}

	text := os.Getenv(SecretVariable)
	if text == "" {
		return Secret{}, nil
	}
	return parseSecret(text, SecretVariable)
}

// parseSecret validates text. sourceName is the file or variable that an error names.
func parseSecret(text, sourceName string) (Secret, error) {
	text = strings.TrimSpace(text)
	if len(text) < minSecretLength {
		return Secret{}, fmt.Errorf("the secret in %s has fewer than %d characters; generate one with `openssl rand -hex 32`",
			sourceName, minSecretLength)
	}
	return Secret{text: &text}, nil
}

// checkAddress returns an error if there is no secret and address is not a loopback address.
func (s Secret) checkAddress(address netip.Addr) error {
	if s.text == nil && !address.IsLoopback() {
		return fmt.Errorf("%s is not a loopback address, so a cluster secret is required; set %s or pass --secret-file",
			address, SecretVariable)
	}
	return nil
}

// deriveKey returns a key of derivedKeyBytes bytes that is specific to purpose.
func (s Secret) deriveKey(purpose string) []byte {
	text := "no secret: loopback only"
	if s.text != nil {
		text = *s.text
	}
	key, _ := hkdf.Key(sha256.New, []byte(text), nil, "wavetank cluster "+purpose, derivedKeyBytes) // fails only for a very long key
	return key
}

// newTLSConfig returns the TLS 1.3 configuration for either end of a control link. Both ends derive the same key pair from
// the secret, and each requires the other to authenticate with it.
func (s Secret) newTLSConfig() (*tls.Config, error) {
	privateKey := ed25519.NewKeyFromSeed(s.deriveKey("control"))
	publicKey := privateKey.Public().(ed25519.PublicKey)

	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(nil, template, template, publicKey, privateKey)
	if err != nil {
		return nil, err
	}

	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: privateKey}},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		// There is no certificate authority or host name to verify. VerifyConnection pins the public key instead.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !publicKey.Equal(state.PeerCertificates[0].PublicKey) {
				return errSecretMismatch
			}
			return nil
		},
	}, nil
}
