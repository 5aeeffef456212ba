package config

// This file lets a plain name stand for the mapping {kind: name}, in a [Choice] that has the tag shorthand:"true".

import (
	"reflect"

	"go.yaml.in/yaml/v4"
)

func allowsShorthand(tag reflect.StructTag) bool { return tag.Get("shorthand") == "true" }

// expandShorthand returns the mapping {kind: name} that a scalar node stands for.
func (n *node) expandShorthand() node {
	kindEntry := *n
	kindEntry.key = kindKey
	return node{position: n.position, kind: yaml.MappingNode, key: n.key, children: []*node{&kindEntry}}
}

// decodeShorthand selects the kind that the scalar source names, with its defaults.
func (d *Decoder) decodeShorthand(source *node, path string, target Chooser) {
	isSelected := d.decodeKind(source, path, target)
	if isSelected {
		d.decodeChoice(new(source.expandShorthand()), path, target)
	}
}

// LookupKind returns the kind that a top-level [Choice] names, in either form, and whether the document names one.
func (d *Document) LookupKind(key string) (kind string, found bool) {
	choice := d.root
	for _, childKey := range []string{key, kindKey} {
		index := choice.findChild(childKey)
		if index < 0 {
			break
		}
		choice = choice.children[index]
	}
	return choice.text, choice.kind == yaml.ScalarNode
}
