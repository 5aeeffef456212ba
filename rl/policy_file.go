package rl

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/trace"
)

const (
	policyFormat  = "wavetank-policy"
	policyVersion = 1
	// maxPolicyBytes is the maximum size of a policy file. It is about 60 times the size of the defense agent's policy, and is
	// enough for maxWeights numbers of maximum length.
	maxPolicyBytes = 20_000_000
)

// policyMarshalOptions determine the bytes of a policy file, and therefore its hash. They are part of the file format.
var policyMarshalOptions = json.JoinOptions(
	json.Deterministic(true), // sorts the keys of "notes"
	json.FormatNilSliceAsNull(true),
	jsontext.EscapeForHTML(true),
	jsontext.EscapeForJS(true),
	// A note may contain a file path that is not UTF-8. Invalid bytes become U+FFFD.
	jsontext.AllowInvalidUTF8(true),
)

// Encode returns the contents of the policy's file. Equal policies give equal bytes, and every weight is decoded exactly.
func (p *Policy) Encode() ([]byte, error) {
	data, err := json.Marshal(p, policyMarshalOptions)
	if err != nil {
		return nil, err
	}
	return append(data, '\n'), nil
}

// Save writes the encoded policy to path, and replaces an existing file.
func (p *Policy) Save(path string) error {
	data, err := p.Encode()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return trace.WriteFile(path, data)
}

// ReadPolicy reads the policy file at path, for any task. Call [Task.CheckCompatibility] before evaluating the policy.
func ReadPolicy(path string) (*Policy, error) {
	loaded, err := IntegrityCheck{}.OpenPolicy(path)
	if err != nil {
		return nil, err
	}
	return loaded.Policy, nil
}

// ReadPolicyForTask reads the policy file at path, and rejects it unless it was trained for task.
func ReadPolicyForTask(path string, task Task) (*Policy, error) {
	loaded, err := IntegrityCheck{}.OpenPolicyForTask(path, task)
	if err != nil {
		return nil, err
	}
	return loaded.Policy, nil
}

// DecodePolicy parses and validates the UTF-8 contents of a policy file. It ignores unknown keys.
func DecodePolicy(data []byte) (*Policy, error) {
	if err := checkPolicyHeader(data); err != nil {
		return nil, err
	}
	policy, err := unmarshalPolicy(data)
	if err != nil {
		return nil, fmt.Errorf("the policy is corrupt: %w", err)
	}
	return policy, nil
}

// checkPolicyHeader returns an error unless data is a JSON object with the format and version that this build reads. It
// checks nothing else, so that a file of another format or version is reported as such, not as corrupt.
func checkPolicyHeader(data []byte) error {
	var header struct {
		Format  any            `json:"format"`
		Version jsontext.Value `json:"version"`
	}
	err := json.Unmarshal(data, &header, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("not a policy file: invalid JSON at byte %d: %w", syntaxErr.ByteOffset, syntaxErr.Err)
	}
	if err != nil || header.Format != policyFormat {
		return fmt.Errorf("not a policy file: its format is not %q; `wavetank train` writes one", policyFormat)
	}

	var version int
	if err := json.Unmarshal(header.Version, &version); err != nil || version < 1 {
		return errors.New("the policy is corrupt: it has no version, which must be a positive integer")
	}
	if version != policyVersion {
		return fmt.Errorf("the policy has version %d, and this build reads only version %d: use a later wavetank", version, policyVersion)
	}
	return nil
}

// unmarshalPolicy returns the validated policy in data, whose header has passed [checkPolicyHeader].
func unmarshalPolicy(data []byte) (*Policy, error) {
	if err := checkJSONRules(data); err != nil {
		return nil, err
	}

	policy := &Policy{}
	err := json.Unmarshal(data, policy, jsontext.AllowInvalidUTF8(true))
	if typeErr, ok := errors.AsType[*json.SemanticError](err); ok {
		// The wording of a SemanticError is deliberately unstable, so the message is built from its fields.
		return nil, fmt.Errorf("at byte %d: the value of %.100q is not a valid %v", typeErr.ByteOffset, typeErr.JSONPointer, typeErr.GoType)
	}
	if err != nil {
		return nil, err
	}

	if err := policy.validateContents(); err != nil {
		return nil, err
	}
	return policy, nil
}

// validateContents returns an error unless the task and the settings are valid, and the scaler and the layers match them.
func (p *Policy) validateContents() error {
	if err := validateNetwork(p.Task, p.Settings); err != nil {
		return err
	}

	featureCount := len(p.Task.Features)
	if p.Scaler != nil && !p.Scaler.isValid(featureCount) {
		return fmt.Errorf(`the scaler needs %d values in "centre", %[1]d positive values in "spread" and a positive "limit"`, featureCount)
	}
	if p.Scaler == nil && p.Settings.Scaling.Kind != NoScaling && p.Trained.Steps > 0 {
		return fmt.Errorf("it was trained with %s scaling, but has no scaler", p.Settings.Scaling.Kind)
	}

	shapes := newNetwork(p.Task, p.Settings).layers
	if len(p.Layers) != len(shapes) {
		return fmt.Errorf("it has %d layers, but its settings require %d", len(p.Layers), len(shapes))
	}
	for i, shape := range shapes {
		layer := p.Layers[i]
		hasWrongWidth := func(row []float32) bool { return len(row) != shape.outputCount }
		if len(layer.Weights) != shape.inputCount || hasWrongWidth(layer.Bias) || slices.ContainsFunc(layer.Weights, hasWrongWidth) {
			return fmt.Errorf("layers[%d] must have %d rows of %d weights, and %[3]d biases", i, shape.inputCount, shape.outputCount)
		}
	}
	return nil
}
