package config

import (
	"bytes"
)

// Document is a parsed YAML file. It is immutable, so it can be overridden and decoded concurrently.
type Document struct {
	path string
	root *node
}

// ParseDocument parses one YAML document. path names it in errors, and a [Path] in it is relative to that file's directory.
// Its error is of the type [Problems].
func ParseDocument(path string, text []byte) (*Document, error) {
	// Text copied from a web page has no-break spaces, which YAML does not treat as white space.
	root, err := parseYAML(path, bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" ")))
	if err != nil {
		return nil, err
	}
	return &Document{path: path, root: root}, nil
}

// ApplyOverrides returns a copy of the document with overrides of the form key.path=value applied in order.
// Its error is of the type [Problems].
func (d *Document) ApplyOverrides(overrides ...string) (*Document, error) {
	root := d.root
	for _, override := range overrides {
		var err error
		root, err = applyOverride(root, override)
		if err != nil {
			return nil, err
		}
	}
	return &Document{path: d.path, root: root}, nil
}

// LookupText returns the text of a top-level key, and whether the document has that key.
func (d *Document) LookupText(key string) (text string, found bool) {
	index := d.root.findChild(key)
	if index < 0 {
		return "", false
	}
	return d.root.children[index].text, true
}

// Decode fills target, a pointer to a struct that holds its defaults. It rejects the keys whose `only` tag excludes consensus,
// unless consensus is empty or their `or_with` tag is one of features. The returned Decoder holds the problems found, and records
// those of the caller's own validation.
func (d *Document) Decode(target any, consensus string, features ...string) *Decoder {
	decoder := &Decoder{
		target:         target,
		documentPath:   d.path,
		consensus:      consensus,
		features:       features,
		positionByPath: map[string]sourcePosition{},
	}
	decoder.decodeValue(d.root, "", "", getPointee(target))
	return decoder
}
