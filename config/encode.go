package config

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// inputDirectory is the directory, beside an encoded document, that contains the copies of its input files.
const inputDirectory = "inputs"

// Encode returns the YAML of root, a pointer to a struct, without the keys that have no effect under consensus and its features.
// The text refers to each [Path] by the name of a copy, and originalByCopy maps those names to the original paths.
func Encode(root any, consensus string, features ...string) (text []byte, originalByCopy map[string]string, err error) {
	e := newEncoder(consensus, features)
	text, err = e.encodeDocument(root)
	return text, e.originalByCopy, err
}

// EncodeWithAbsolutePaths is [Encode] for a text that refers to each [Path] by its absolute path, and so is valid in any directory.
func EncodeWithAbsolutePaths(root any, consensus string, features ...string) ([]byte, error) {
	workingDirectory, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	e := newEncoder(consensus, features)
	e.formatPath = func(original string) string {
		return resolvePath(workingDirectory+string(filepath.Separator), original)
	}
	return e.encodeDocument(root)
}

// ListInputs returns only the originalByCopy of [Encode].
func ListInputs(root any, consensus string, features ...string) (originalByCopy map[string]string) {
	e := newEncoder(consensus, features)
	e.encodeValue(getPointee(root))
	return e.originalByCopy
}

// encoder converts sections to YAML nodes.
type encoder struct {
	consensus      string
	features       []string
	originalByCopy map[string]string
	// formatPath returns the text of a [Path].
	formatPath func(original string) string
}

func newEncoder(consensus string, features []string) *encoder {
	e := &encoder{consensus: consensus, features: features, originalByCopy: map[string]string{}}
	e.formatPath = e.assignCopyName
	return e
}

func (e *encoder) encodeDocument(root any) ([]byte, error) {
	var buffer bytes.Buffer
	output := yaml.NewEncoder(&buffer)
	output.SetIndent(2)
	if err := output.Encode(e.encodeValue(getPointee(root))); err != nil {
		return nil, err
	}
	return buffer.Bytes(), nil
}

// newPlainNode returns a scalar whose type YAML infers from its text.
func newPlainNode(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

// newStringNode returns a scalar that is quoted if it would otherwise not be a string.
func newStringNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// encodeValue returns the node of an addressable value.
func (e *encoder) encodeValue(value reflect.Value) *yaml.Node {
	if chooser, ok := assertPointer[Chooser](value); ok {
		kind, section := chooser.SelectedKind()
		mapping := e.encodeValue(getPointee(section))
		mapping.Content = slices.Insert(mapping.Content, 0, newPlainNode(kindKey), newStringNode(kind))
		return mapping
	}
	if list, ok := findList(value); ok && list.Len() > 0 {
		return e.encodeList(list)
	}
	if scalar, ok := assertPointer[Scalar](value); ok {
		return newPlainNode(scalar.String())
	}

	switch value.Kind() {
	case reflect.Pointer:
		return e.encodeValue(value.Elem())
	case reflect.Struct:
		return e.encodeSection(value)
	case reflect.Slice:
		return e.encodeList(value)
	case reflect.Map:
		return e.encodeMap(value)
	case reflect.String:
		if value.Type() == pathType {
			return newStringNode(e.formatPath(value.String()))
		}
		return newStringNode(value.String())
	}
	return newPlainNode(fmt.Sprint(value.Interface()))
}

func (e *encoder) encodeSection(section reflect.Value) *yaml.Node {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, f := range listFields(section) {
		if f.isUsedUnder(e.consensus, e.features) && !f.isAbsent() {
			mapping.Content = append(mapping.Content, newPlainNode(f.key), e.encodeField(f))
		}
	}
	return mapping
}

func (e *encoder) encodeField(f field) *yaml.Node {
	encoded := e.encodeValue(f.value)
	hasOnlyKind := allowsShorthand(f.tag) && len(encoded.Content) == 2
	if hasOnlyKind {
		return encoded.Content[1]
	}
	return encoded
}

func (e *encoder) encodeList(list reflect.Value) *yaml.Node {
	sequence := &yaml.Node{Kind: yaml.SequenceNode}
	for i := range list.Len() {
		sequence.Content = append(sequence.Content, e.encodeValue(list.Index(i)))
	}
	return sequence
}

func (e *encoder) encodeMap(value reflect.Value) *yaml.Node {
	keys := value.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range keys {
		// An element of a map is not addressable, so it is copied.
		element := newZeroValue(value.Type().Elem())
		element.Set(value.MapIndex(key))
		mapping.Content = append(mapping.Content, newStringNode(key.String()), e.encodeValue(element))
	}
	return mapping
}

// assignCopyName returns the relative path of the copy of an input file. Different files with one base name get numbered directories.
func (e *encoder) assignCopyName(original string) string {
	baseName := filepath.Base(original)
	name := path.Join(inputDirectory, baseName)
	for number := 2; e.originalByCopy[name] != "" && e.originalByCopy[name] != original; number++ {
		name = path.Join(inputDirectory, strconv.Itoa(number), baseName)
	}
	e.originalByCopy[name] = original
	return name
}
