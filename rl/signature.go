package rl

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"

	"github.com/wavetank/wavetank/internal/textfile"
	"github.com/wavetank/wavetank/trace"
)

// The file formats are those of OpenSSL: a key is Ed25519 in a PEM block, and a signature is the raw 64 bytes.
const (
	privateKeyPEMType = "PRIVATE KEY"
	publicKeyPEMType  = "PUBLIC KEY"
	// maxKeyFileBytes limits the size of a key file and of a signature file.
	maxKeyFileBytes = 100_000
)

// GenerateKeyPair writes a new Ed25519 key pair to two files that must not exist. If it fails, it leaves neither file. Only the
// owner has permission to read the private key.
func GenerateKeyPair(privateKeyPath, publicKeyPath string) error {
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	privateKeyDER, err := x509.MarshalPKCS8PrivateKey(privateKey)
	if err != nil {
		return err
	}
	publicKeyDER, err := x509.MarshalPKIXPublicKey(publicKey)
	if err != nil {
		return err
	}

	privateKeyPEM := pem.EncodeToMemory(&pem.Block{Type: privateKeyPEMType, Bytes: privateKeyDER})
	if err := trace.WriteNewFile(privateKeyPath, privateKeyPEM, 0o600); err != nil {
		return err
	}
	publicKeyPEM := pem.EncodeToMemory(&pem.Block{Type: publicKeyPEMType, Bytes: publicKeyDER})
	if err := trace.WriteNewFile(publicKeyPath, publicKeyPEM, 0o666); err != nil {
		removeErr := os.Remove(privateKeyPath)
		return errors.Join(err, removeErr)
	}
	return nil
}

// Sign returns the Ed25519 signature of the policy file's bytes by the key at privateKeyPath.
func (p *LoadedPolicy) Sign(privateKeyPath string) ([]byte, error) {
	privateKey, err := readPrivateKey(privateKeyPath)
	if err != nil {
		return nil, err
	}
	return ed25519.Sign(privateKey, p.fileBytes), nil
}

func readPrivateKey(path string) (ed25519.PrivateKey, error) {
	pemText, err := textfile.ReadText(path, maxKeyFileBytes)
	if err != nil {
		return nil, err
	}
	return parsePEMKey[ed25519.PrivateKey](path, pemText, privateKeyPEMType, x509.ParsePKCS8PrivateKey)
}

// readPublicKey rejects a file that also contains a private key, because a scenario's public key file is copied into each run
// directory.
func readPublicKey(path string) (ed25519.PublicKey, error) {
	pemText, err := textfile.ReadText(path, maxKeyFileBytes)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(pemText, []byte(privateKeyPEMType)) {
		return nil, fmt.Errorf("%s contains a private key: use the public key, which `wavetank policy keygen` writes as a .pub file", path)
	}
	return parsePEMKey[ed25519.PublicKey](path, pemText, publicKeyPEMType, x509.ParsePKIXPublicKey)
}

// parsePEMKey returns the key in the first block of pemText, which must have the type pemType. The error names path, but includes
// neither pemText nor the error of parseDER, because the file may contain a secret.
func parsePEMKey[Key ed25519.PrivateKey | ed25519.PublicKey](
	path string, pemText []byte, pemType string, parseDER func([]byte) (any, error),
) (Key, error) {
	block, _ := pem.Decode(pemText)
	if block != nil && block.Type == pemType {
		parsed, _ := parseDER(block.Bytes)
		if key, ok := parsed.(Key); ok {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s is not an unencrypted Ed25519 %s in PEM; `wavetank policy keygen` writes a pair", path, pemType)
}

func readSignature(path string) ([]byte, error) {
	signature, err := textfile.ReadBytes(path, maxKeyFileBytes)
	if err != nil {
		return nil, err
	}
	if len(signature) != ed25519.SignatureSize {
		return nil, fmt.Errorf("%s has %d bytes, but a signature from `wavetank policy sign` has %d",
			path, len(signature), ed25519.SignatureSize)
	}
	return signature, nil
}
