package sweep

import (
	"bytes"
	"crypto/sha256"
	jsonv1 "encoding/json"
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/trace"
)

// The input digest is part of the stored fingerprint. In format 1, it covers the output of an encoding/json v1 Encoder.
func TestInputDigestMatchesFormatOne(t *testing.T) {
	inputPath := filepath.Join(t.TempDir(), "a&b")
	writeTextFile(t, inputPath, "content")
	resolved := must(newTestConfig(1).Source.Resolve("network.topology={kind: input_file, path: '" + inputPath + "'}"))

	contentByName := must(resolved.EncodeFiles())
	delete(contentByName, trace.ScenarioFile)
	var encoded bytes.Buffer
	testenv.RequireNoError(t, jsonv1.NewEncoder(&encoded).Encode(contentByName))
	expected := sha256.Sum256(encoded.Bytes())

	_, actual, err := encodeScenario(resolved)
	testenv.RequireNoError(t, err)
	if actual != string(expected[:]) {
		t.Errorf("input digest = %x, expected %x, the digest of %q", actual, expected, encoded.String())
	}
}
