package config

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// nullKind is the kind of a null node.
const nullKind yaml.Kind = 0

// node is a YAML value with its aliases and merges expanded. It is immutable: an override copies the nodes along its key path.
type node struct {
	position sourcePosition
	kind     yaml.Kind
	// key is the node's key in its parent, if that is a mapping.
	key string
	// text is the value of a scalar, and children are those of a list or a mapping.
	text     string
	children []*node
	// previousKinds are the values that the sibling key `kind` had before overrides replaced it. "" stands for the default kind.
	previousKinds []string
	// scalarProblem is set if an override added a key to a scalar, which is a problem unless that scalar is the shorthand of a Choice.
	scalarProblem *Problem
}

// describeValue returns the node's value or type, for an error message.
func (n *node) describeValue() string {
	switch n.kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	case yaml.ScalarNode:
		return strconv.Quote(TruncateText(n.text))
	}
	return "nothing"
}

// findChild returns the index of a mapping's key, ignoring case, or -1.
func (n *node) findChild(key string) int {
	return slices.IndexFunc(n.children, func(child *node) bool { return strings.EqualFold(child.key, key) })
}
