package config

import (
	"fmt"
	"reflect"
	"strings"
)

// KeyInfo describes one key, for the reference and for shell completion.
type KeyInfo struct {
	// Path is the key path, with NAME for a key of a map and N for an index of a list.
	Path string
	// Kind is the kind that the key belongs to, if any, and KindPath is the key path of the [Choice] that has this kind.
	Kind, KindPath string
	// Type describes the syntax and the bounds of the value.
	Type string
	// Enum is the comma-separated list of allowed values, if the key has one.
	Enum    string
	Default string
	Help    string
}

// ListKeys lists every key of root that has a value, and every kind as a key named kind. root is a pointer to a struct.
func ListKeys(root any) []KeyInfo { return listValueKeys(KeyInfo{}, getPointee(root), "") }

// listValueKeys lists the keys at and below an addressable value. info describes the value's own key, except for its Type.
func listValueKeys(info KeyInfo, value reflect.Value, tag reflect.StructTag) []KeyInfo {
	if chooser, ok := assertPointer[Chooser](value); ok {
		if allowsShorthand(tag) {
			return append([]KeyInfo{describeShorthandKey(info, chooser)}, listChoiceKeys(info.Path, chooser)...)
		}
		return listChoiceKeys(info.Path, chooser)
	}
	if _, isScalar := assertPointer[Scalar](value); !isScalar {
		switch value.Kind() {
		case reflect.Pointer:
			return listValueKeys(info, getElementOrZero(value), tag)
		case reflect.Slice:
			return listElementKeys(info, "N", getElementOrZero(value), tag)
		case reflect.Map:
			return listElementKeys(info, "NAME", getElementOrZero(value), tag)
		case reflect.Struct:
			return listStructKeys(info, value)
		}
	}
	info.Type = describeType(value, tag)
	info.Enum = tag.Get("enum")
	if list, hasList := findList(value); hasList {
		return append([]KeyInfo{info}, listValueKeys(info, list, tag)...)
	}
	return []KeyInfo{info}
}

// describeShorthandKey completes info for the form of a [Choice] that is a plain name.
func describeShorthandKey(info KeyInfo, chooser Chooser) KeyInfo {
	kindNames := listKindNames(chooser)
	info.Type = strings.Join(kindNames, ", ")
	info.Enum = strings.Join(kindNames, ",")
	info.Default, _ = chooser.SelectedKind()
	return info
}

func listChoiceKeys(path string, chooser Chooser) (keys []KeyInfo) {
	defaultKind, _ := chooser.SelectedKind()
	for _, kind := range chooser.Kinds() {
		keys = append(keys, KeyInfo{Path: JoinKey(path, kindKey), Kind: kind.Name, KindPath: path, Default: defaultKind, Help: kind.Help})
		keys = append(keys, listValueKeys(KeyInfo{Path: path, Kind: kind.Name, KindPath: path}, getPointee(kind.New()), "")...)
	}
	return keys
}

// listElementKeys lists the keys of a list or a map, with placeholder for the index or name. One of plain values is a single key.
func listElementKeys(container KeyInfo, placeholder string, element reflect.Value, tag reflect.StructTag) []KeyInfo {
	elementInfo := container
	elementInfo.Path = JoinKey(container.Path, placeholder)
	keys := listValueKeys(elementInfo, element, tag)
	if len(keys) > 1 {
		return keys
	}
	container.Type = "list of " + keys[0].Type
	return []KeyInfo{container}
}

func listStructKeys(parent KeyInfo, section reflect.Value) (keys []KeyInfo) {
	for _, f := range listFields(section) {
		info := KeyInfo{Path: JoinKey(parent.Path, f.key), Kind: parent.Kind, KindPath: parent.KindPath, Help: f.tag.Get("help")}
		if defaultValue := f.findDefault(); defaultValue != nil {
			info.Default = fmt.Sprint(defaultValue)
		} else if f.isRequired() {
			info.Default = "required"
		}
		keys = append(keys, listValueKeys(info, f.value, f.tag)...)
	}
	return keys
}

// describeType returns the syntax and the bounds of a value that is not a container, such as "integer, at least 1".
func describeType(value reflect.Value, tag reflect.StructTag) string {
	var phrases []string
	scalar, isScalar := assertPointer[Scalar](value)
	switch allowed := splitTag(tag, "enum"); {
	case isScalar:
		phrases = []string{scalar.Type()}
	case value.Type() == pathType:
		phrases = []string{"path"}
	case len(allowed) > 0:
		phrases = allowed
	default:
		phrases = []string{buildValueSchema(value, tag).Type}
	}
	for _, b := range parseBounds(value.Type(), tag) {
		isImplied := isScalar && b.relation == atLeast && b.limit == 0
		if !isImplied {
			phrases = append(phrases, fmt.Sprint(b.relation, " ", b.limitText))
		}
	}
	return strings.Join(phrases, ", ")
}
