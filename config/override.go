package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// indexReplacer rewrites faults[0] as faults.0.
var indexReplacer = strings.NewReplacer("[", ".", "]", "")

// applyOverride returns a copy of root with one key.path=value applied. The value is YAML, and null removes the key.
func applyOverride(root *node, override string) (*node, error) {
	position := sourcePosition{source: "--set " + TruncateText(override)}
	path, valueText, hasValue := strings.Cut(override, "=")
	keys := strings.Split(indexReplacer.Replace(strings.TrimSpace(path)), ".")
	if !hasValue || slices.Contains(keys, "") || len(keys) > maxDepth || strings.TrimSpace(valueText) == "" {
		return nil, newPositionError(position, "write key.path=value, such as mining.block_time=150s; the value null removes a key")
	}

	value, err := parseYAML(position.source, []byte(valueText))
	if err != nil {
		return nil, err
	}
	value.setPosition(position)

	root, err = root.copyWithValue(path, keys, value)
	if err != nil {
		return nil, Problems{{position: position, Key: path, Message: err.Error()}}
	}
	return root, nil
}

// isRemovalOfAbsentKey reports whether the node is what remains of an override that set an absent key to null.
func (n *node) isRemovalOfAbsentKey() bool { return n.kind == nullKind && n.position.line == 0 }

// hasOnlyRemovals reports whether the node is a container that exists only because overrides set absent keys below it to null.
// It is decoded, so that a misspelled key is reported, but it does not count as set.
func (n *node) hasOnlyRemovals() bool {
	setsValue := func(child *node) bool { return !child.isRemovalOfAbsentKey() && !child.hasOnlyRemovals() }
	return n.position.line == 0 && len(n.children) > 0 && !slices.ContainsFunc(n.children, setsValue)
}

// setPosition sets the position of a newly parsed node and all its descendants.
func (n *node) setPosition(position sourcePosition) {
	n.position = position
	for _, child := range n.children {
		child.setPosition(position)
	}
}

// copyWithValue returns a copy of the node that has value at the relative key path keys. It creates the containers that are missing.
// path is the override's whole key path.
func (n *node) copyWithValue(path string, keys []string, value *node) (*node, error) {
	if len(keys) == 0 {
		return value, nil
	}
	key := keys[0]
	result := *n
	result.children = slices.Clone(n.children)
	if n.kind == yaml.ScalarNode {
		result = n.expandShorthand()
		message := fmt.Sprintf("%s is %s, which has no key %q", n.key, n.describeValue(), key)
		result.scalarProblem = &Problem{position: value.position, Key: path, Message: message}
	}
	index, err := result.findOrAddChild(key, value.position)
	if err != nil {
		return nil, err
	}

	oldChild := result.children[index]
	newChild, err := oldChild.copyWithValue(path, keys[1:], value)
	if err != nil {
		return nil, err
	}
	// An existing key keeps its case, because an adversary's random draws depend on its name.
	newChild.key = cmp.Or(oldChild.key, key)
	result.children[index] = newChild

	if len(keys) == 1 && strings.EqualFold(key, kindKey) {
		result.recordPreviousKind(oldChild.text)
	}
	if newChild.kind == nullKind && oldChild.kind != nullKind {
		result.children = slices.Delete(result.children, index, index+1)
	}
	return &result, nil
}

// findOrAddChild returns the index of the child that key names, and appends a null child at position if there is none.
// A null node becomes a list if key is an integer, and otherwise a mapping.
func (n *node) findOrAddChild(key string, position sourcePosition) (int, error) {
	index, err := strconv.Atoi(key)
	isIndex := err == nil
	if n.kind == nullKind {
		n.kind = yaml.MappingNode
		if isIndex {
			n.kind = yaml.SequenceNode
		}
	}

	switch n.kind {
	case yaml.MappingNode:
		index = n.findChild(key)
		if index < 0 {
			index = len(n.children)
		}
	case yaml.SequenceNode:
		if !isIndex || index < 0 || index > len(n.children) {
			return 0, fmt.Errorf("%q is not an index into a list of %d; indexes start at 0", key, len(n.children))
		}
	}

	if index == len(n.children) {
		n.children = append(n.children, &node{position: position})
	}
	return index, nil
}

// recordPreviousKind replaces each child by a copy that was written under kind, so that decoding can drop the keys of that kind.
func (n *node) recordPreviousKind(kind string) {
	for i, child := range n.children {
		copied := *child
		copied.previousKinds = append(slices.Clip(child.previousKinds), kind)
		n.children[i] = &copied
	}
}
