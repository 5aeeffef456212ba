package rl

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"
)

// Limits on the JSON structure of a policy file. Without them, a small file of empty arrays could exhaust the memory when it
// is unmarshaled.
const (
	// maxJSONValues allows maxWeights numbers, and a margin for the arrays and the metadata.
	maxJSONValues = maxWeights + 100_000
	// maxJSONContainers limits the arrays and objects. A policy has an array for each input of each layer, and few others.
	maxJSONContainers = (maxHiddenLayers + 2) * maxLayerWidth
)

// jsonKeyAlphabet contains the characters that a key may have outside of "notes".
const jsonKeyAlphabet = "abcdefghijklmnopqrstuvwxyz0123456789_"

// jsonRuleChecker enforces the size limits, and rejects the JSON that parsers interpret differently: a null in place of a
// value, a duplicate key, and a key that a case-insensitive parser could match to another key. A user who inspects a file with
// another tool before signing it must see the policy that wavetank runs.
type jsonRuleChecker struct {
	decoder        *jsontext.Decoder
	valueCount     int
	containerCount int
}

// checkJSONRules returns an error for the first rule of [jsonRuleChecker] that data violates. It checks the values of unknown
// keys too, which json.Unmarshal skips.
func checkJSONRules(data []byte) error {
	checker := jsonRuleChecker{decoder: jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowInvalidUTF8(true))}
	err := checker.checkValue("")

	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("at byte %d: duplicate key %.40q", syntaxErr.ByteOffset, syntaxErr.JSONPointer.LastToken())
	}
	return err
}

// checkValue consumes the next JSON value and all values nested in it. key is that of the innermost object member that contains
// the value, so the elements of an array have the array's key.
func (c *jsonRuleChecker) checkValue(key string) error {
	token, err := c.decoder.ReadToken()
	if err != nil {
		return err
	}

	kind := token.Kind()
	if kind == jsontext.KindNull && key != "scaler" && key != "notes" {
		return fmt.Errorf("at byte %d: %.40q must not contain null", c.decoder.InputOffset(), key)
	}

	isContainer := kind == jsontext.KindBeginObject || kind == jsontext.KindBeginArray
	c.valueCount++
	if isContainer {
		c.containerCount++
	}
	if c.valueCount > maxJSONValues || c.containerCount > maxJSONContainers {
		return fmt.Errorf("it has more JSON values or arrays than any network of up to %d weights", maxWeights)
	}

	switch kind {
	case jsontext.KindBeginObject:
		return c.checkObjectMembers(key)
	case jsontext.KindBeginArray:
		return c.checkArrayElements(key)
	default:
		return nil
	}
}

// checkObjectMembers consumes the members and the closing brace of the object that is stored under objectKey.
func (c *jsonRuleChecker) checkObjectMembers(objectKey string) error {
	for {
		token, err := c.decoder.ReadToken()
		if err != nil || token.Kind() == jsontext.KindEndObject {
			return err
		}

		key := token.String()
		if objectKey != "notes" && strings.Trim(key, jsonKeyAlphabet) != "" {
			return fmt.Errorf("at byte %d: the key %.40q may contain only lowercase letters, digits and _", c.decoder.InputOffset(), key)
		}
		if err := c.checkValue(key); err != nil {
			return err
		}
	}
}

// checkArrayElements consumes the elements and the closing bracket of the array that is stored under arrayKey.
func (c *jsonRuleChecker) checkArrayElements(arrayKey string) error {
	for c.decoder.PeekKind() != jsontext.KindEndArray {
		if err := c.checkValue(arrayKey); err != nil {
			return err
		}
	}
	_, err := c.decoder.ReadToken()
	return err
}
