package rl

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestDecodePolicyRejectsCorruptFiles(t *testing.T) {
	validData := mustEncodePolicy(t, mustTrain(t, newTrainingConfig("")))
	cases := []struct{ oldText, newText, expectedError string }{
		{oldText: `"version":1`, newText: `"version":2`, expectedError: "has version 2"},
		{oldText: `"wavetank-policy"`, newText: `"other"`, expectedError: "not a policy file"},
		{oldText: `]}]}`, newText: `]}`, expectedError: "at byte"},
		{oldText: `"hidden":[70,9]`, newText: `"hidden":[70]`, expectedError: "has 3 layers"},
		{oldText: `"hidden":[70,9]`, newText: `"hidden":[70,9000000000]`, expectedError: "hidden is"},
		{oldText: `"bias":[`, newText: `"bias":[1,`, expectedError: "layers[0] must have"},
		{oldText: `"bias":[`, newText: `"bias":[1e99,`, expectedError: `"/layers/0/bias/0" is not a valid float32`},
		{oldText: `"spread":[`, newText: `"spread":[0,`, expectedError: "the scaler needs"},
		{oldText: `"scaler":`, newText: `"scalar":`, expectedError: "has no scaler"},
		{oldText: `"version":1,`, newText: ``, expectedError: "has no version"},
		{oldText: `"discount":`, newText: `"discount":null,"was":`, expectedError: `"discount" must not contain null`},
		{oldText: `"bias":[`, newText: `"bias":[null,`, expectedError: `"bias" must not contain null`},
		{oldText: `"layers":`, newText: `"layers":[],"layers":`, expectedError: `duplicate key "layers"`},
		{oldText: `"layers":`, newText: `"layers":[],"Layers":`, expectedError: "only lowercase letters"},
		{oldText: `"layers":`, newText: `"layers":[],"layerſ":`, expectedError: "only lowercase letters"},
		{
			oldText:       `"layers":[`,
			newText:       `"layers":[` + strings.Repeat("{},", maxJSONContainers),
			expectedError: "more JSON values or arrays than any network",
		},
		{oldText: `"hidden":[70,9]`, newText: `"hidden":[2048,2048]`, expectedError: "the limit is 1000000"},
		{oldText: `"loss":"`, newText: `"loss":"\u001b[2J`, expectedError: `loss is \x1b[2J`},
	}
	for _, tc := range cases {
		_, err := DecodePolicy(bytes.Replace(validData, []byte(tc.oldText), []byte(tc.newText), 1))
		assertErrorContains(t, err, tc.expectedError)
	}
}

// An editor on Windows may add both.
func TestReadPolicyAcceptsByteOrderMarkAndCRLF(t *testing.T) {
	data := mustEncodePolicy(t, mustTrain(t, newTrainingConfig("")))
	data = bytes.ReplaceAll(data, []byte("],"), []byte("],\r\n"))
	path := filepath.Join(t.TempDir(), PolicyFile)
	mustWriteFile(t, path, append([]byte("\ufeff"), data...))

	if _, err := ReadPolicy(path); err != nil {
		t.Errorf("ReadPolicy returned %v, expected no error", err)
	}
}

// The hash of a policy depends on how its strings are escaped and on the order of its notes.
func TestEncodeSortsAndEscapesNotes(t *testing.T) {
	policy := mustTrain(t, newTrainingConfig(""))
	policy.Notes = map[string]string{"path": "caf\xe9", "Rule": "a<b&c\u2028"}
	data := mustEncodePolicy(t, policy)

	const expected = `"notes":{"Rule":"a\u003cb\u0026c\u2028","path":"caf` + "\ufffd" + `"}`
	if !bytes.Contains(data, []byte(expected)) {
		t.Errorf("the encoded policy is %.1000s, expected it to contain %s", data, expected)
	}
	if _, err := DecodePolicy(data); err != nil {
		t.Errorf("DecodePolicy returned %v, expected no error", err)
	}
}

// signWithNewKey signs policy with a new key pair, and returns the check that requires that signature.
func signWithNewKey(t *testing.T, policy *LoadedPolicy) IntegrityCheck {
	t.Helper()
	directory := t.TempDir()
	privateKeyPath := filepath.Join(directory, "key")
	check := IntegrityCheck{PublicKeyPath: filepath.Join(directory, "pub"), SignaturePath: filepath.Join(directory, "sig")}
	if err := GenerateKeyPair(privateKeyPath, check.PublicKeyPath); err != nil {
		t.Fatal(err)
	}

	signature, err := policy.Sign(privateKeyPath)
	if err != nil {
		t.Fatal(err)
	}
	mustWriteFile(t, check.SignaturePath, signature)
	return check
}

func TestIntegrityCheckRejectsEveryModifiedByte(t *testing.T) {
	settings := newBasicSettings()
	settings.Hidden = []int{2}
	data := mustEncodePolicy(t, trainForFiveEpisodes(newTestLearner(t, settings)))
	loaded, err := IntegrityCheck{}.DecodePolicy(PolicyFile, data)
	if err != nil {
		t.Fatal(err)
	}

	checks := []IntegrityCheck{
		signWithNewKey(t, loaded),
		{PinnedHash: loaded.Hash},
		{PinnedHash: strings.ToUpper(strings.TrimPrefix(loaded.Hash, hashPrefix))},
	}
	for _, check := range checks {
		if _, err := check.DecodePolicy(PolicyFile, data); err != nil {
			t.Fatalf("%+v: the error for the unmodified file is %v, expected none", check, err)
		}

		for i := range data {
			modified := slices.Clone(data)
			modified[i] ^= 1
			_, err := check.DecodePolicy(PolicyFile, modified)
			if _, ok := errors.AsType[IntegrityError](err); !ok {
				t.Fatalf("%+v: the error after modifying byte %d is %v, expected an IntegrityError", check, i, err)
			}
		}

		_, err := check.DecodePolicy(PolicyFile, bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")))
		assertErrorContains(t, err, "line endings")
	}
}

// FuzzPolicy checks that every accepted file survives a round trip, can be evaluated, and has the biases that a generic JSON
// decoder finds in it.
func FuzzPolicy(f *testing.F) {
	for _, settings := range []Settings{newBasicSettings(), newFullSettings()} {
		settings.Hidden = []int{2}
		learner := newTestLearner(f, settings)
		runTestEpisode(learner, 0)
		f.Add(mustEncodePolicy(f, learner.SnapshotPolicy()))
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		policy, err := DecodePolicy(data)
		if err != nil {
			return
		}
		requireRoundTripPreservesPolicy(t, policy)
		requireActorsRespectMask(t, policy)
		requireBiasesMatchGenericJSON(t, policy, data)
	})
}

func requireRoundTripPreservesPolicy(t *testing.T, policy *Policy) {
	encoded := mustEncodePolicy(t, policy)
	decoded, err := DecodePolicy(encoded)
	if err != nil {
		t.Fatal(err)
	}
	if reencoded := mustEncodePolicy(t, decoded); !bytes.Equal(reencoded, encoded) {
		t.Fatalf("after a round trip the policy is %s, expected %s", reencoded, encoded)
	}

	actualModel := (&LoadedPolicy{Policy: decoded}).ExportONNX()
	expectedModel := (&LoadedPolicy{Policy: policy}).ExportONNX()
	if !bytes.Equal(actualModel, expectedModel) {
		t.Fatalf("after a round trip the ONNX model is %x, expected %x", actualModel, expectedModel)
	}
}

func requireActorsRespectMask(t *testing.T, policy *Policy) {
	state := make([]float32, len(policy.Task.Features))
	mask := ActionMask(0).Forbid(0)
	if policy.NewActor().SelectAction(state, mask) == 0 {
		t.Fatal("the float32 actor selected the forbidden action 0, expected another")
	}

	quantized, err := policy.ToFixedPoint()
	if err == nil && quantized.NewActor().SelectAction(state, mask) == 0 {
		t.Fatal("the fixed-point actor selected the forbidden action 0, expected another")
	}
}

// requireBiasesMatchGenericJSON decodes data into maps, which match keys exactly and keep the last of duplicate keys.
func requireBiasesMatchGenericJSON(t *testing.T, policy *Policy, data []byte) {
	var document map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		t.Fatal(err)
	}

	for layerIndex, layer := range policy.Layers {
		genericLayer := document["layers"].([]any)[layerIndex].(map[string]any)
		for unit, number := range genericLayer["bias"].([]any) {
			expected, _ := strconv.ParseFloat(number.(json.Number).String(), 32)
			if layer.Bias[unit] != float32(expected) {
				t.Fatalf("layers[%d].bias[%d] is %g, expected %v", layerIndex, unit, layer.Bias[unit], number)
			}
		}
	}
}
