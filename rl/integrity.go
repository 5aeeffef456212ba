package rl

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/wavetank/wavetank/internal/textfile"
)

const hashPrefix = "sha256:"

var hexDigestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// LoadedPolicy is a policy together with the bytes that it was decoded from, so that the bytes that are hashed, verified and
// signed are those of the policy that runs.
type LoadedPolicy struct {
	*Policy
	// Name identifies the file in messages.
	Name string
	// Hash is "sha256:" followed by the hexadecimal digest of the file.
	Hash string
	// fileBytes is the unmodified content of the file.
	fileBytes []byte
}

// IntegrityCheck specifies the hash and the signature that the bytes of a policy file must match. An empty field disables its
// check, so the zero value accepts every valid policy.
type IntegrityCheck struct {
	// PinnedHash is the expected [LoadedPolicy.Hash]. Its prefix is optional, and letter case is ignored.
	PinnedHash string
	// PublicKeyPath and SignaturePath locate a public key and the corresponding signature of the file. Set both or neither.
	PublicKeyPath, SignaturePath string
}

// IntegrityError is the error for a policy file that does not match the pinned hash or the signature.
type IntegrityError string

// Error returns the description of the mismatch.
func (e IntegrityError) Error() string { return string(e) }

// OpenPolicy reads the policy file at path, for any task. The error wraps an [IntegrityError] if the file fails the check.
func (c IntegrityCheck) OpenPolicy(path string) (*LoadedPolicy, error) {
	fileBytes, err := textfile.ReadBytes(path, maxPolicyBytes)
	if err != nil {
		return nil, err
	}
	return c.DecodePolicy(path, fileBytes)
}

// OpenPolicyForTask is like [IntegrityCheck.OpenPolicy], but also rejects a policy that was not trained for task.
func (c IntegrityCheck) OpenPolicyForTask(path string, task Task) (*LoadedPolicy, error) {
	loaded, err := c.OpenPolicy(path)
	if err != nil {
		return nil, err
	}
	if err := loaded.Task.CheckCompatibility(task); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return loaded, nil
}

// DecodePolicy is like [IntegrityCheck.OpenPolicy] for a file that is already in memory. name identifies it in messages.
func (c IntegrityCheck) DecodePolicy(name string, fileBytes []byte) (*LoadedPolicy, error) {
	verifier, err := newIntegrityVerifier(c)
	if err != nil {
		return nil, err
	}

	// Verification comes first, so that only bytes that pass it are decoded as a policy.
	text, encodingErr := io.ReadAll(textfile.NewUTF8Reader(bytes.NewReader(fileBytes)))
	if err := verifier.verifyBytes(fileBytes); err != nil {
		if verifier.matchesAfterCompaction(text) {
			err = fmt.Errorf("%w; only its line endings, whitespace or encoding changed, so copy it again as a binary file", err)
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if encodingErr != nil {
		return nil, fmt.Errorf("%s: %w", name, encodingErr)
	}

	policy, err := DecodePolicy(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &LoadedPolicy{Policy: policy, Name: name, Hash: computeHash(fileBytes), fileBytes: fileBytes}, nil
}

// integrityVerifier is an [IntegrityCheck] whose hash has been normalized and whose files have been read.
type integrityVerifier struct {
	check IntegrityCheck
	// expectedHash has the format of computeHash, or is empty if no hash is pinned.
	expectedHash string
	// publicKey and signature are nil if no signature is required.
	publicKey ed25519.PublicKey
	signature []byte
}

func newIntegrityVerifier(check IntegrityCheck) (*integrityVerifier, error) {
	verifier := &integrityVerifier{check: check}
	if check.PinnedHash != "" {
		digest := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(check.PinnedHash)), hashPrefix)
		if !hexDigestPattern.MatchString(digest) {
			return nil, fmt.Errorf("the pin is not %s and 64 hex digits; `wavetank policy show` prints a policy's hash", hashPrefix)
		}
		verifier.expectedHash = hashPrefix + digest
	}

	if check.PublicKeyPath == "" && check.SignaturePath == "" {
		return verifier, nil
	}
	if check.PublicKeyPath == "" || check.SignaturePath == "" {
		return nil, errors.New("a signature and its signer's public key must be given together")
	}

	var err error
	verifier.publicKey, err = readPublicKey(check.PublicKeyPath)
	if err != nil {
		return nil, err
	}
	verifier.signature, err = readSignature(check.SignaturePath)
	if err != nil {
		return nil, err
	}
	return verifier, nil
}

// verifyBytes returns an [IntegrityError] unless fileBytes matches the pinned hash and the signature.
func (v *integrityVerifier) verifyBytes(fileBytes []byte) error {
	if v.expectedHash != "" {
		if actualHash := computeHash(fileBytes); actualHash != v.expectedHash {
			return IntegrityError(fmt.Sprintf("its hash is %s, not the pinned %s", actualHash, v.expectedHash))
		}
	}
	if v.publicKey != nil && !ed25519.Verify(v.publicKey, fileBytes, v.signature) {
		return IntegrityError(fmt.Sprintf("%s is not a signature of it by %s: the policy was changed, or another key signed it",
			v.check.SignaturePath, v.check.PublicKeyPath))
	}
	return nil
}

// matchesAfterCompaction reports whether the UTF-8 JSON text passes verification once it has the whitespace that [Policy.Encode]
// writes. If so, an editor or a text-mode copy has reformatted the expected file.
func (v *integrityVerifier) matchesAfterCompaction(text []byte) bool {
	compacted := jsontext.Value(text).Clone()
	if err := compacted.Compact(); err != nil {
		return false
	}
	return v.verifyBytes(append(compacted, '\n')) == nil
}

// computeHash returns the [LoadedPolicy.Hash] of fileBytes.
func computeHash(fileBytes []byte) string {
	return fmt.Sprintf("%s%x", hashPrefix, sha256.Sum256(fileBytes))
}
