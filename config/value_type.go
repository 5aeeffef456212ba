package config

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// FindValueType returns the name of the syntax of the key at path in root, which is a pointer to a decoded struct: the Type of a
// [Scalar], or a JSON Schema type such as "integer" or "number". It returns "" if root has no such key.
func FindValueType(root any, path string) string {
	value := getPointee(root)
	for key := range strings.SplitSeq(indexReplacer.Replace(path), ".") {
		value = findChildValue(value, key)
		if !value.IsValid() {
			return ""
		}
	}

	if value.Kind() == reflect.Pointer {
		value = getElementOrZero(value)
	}
	if scalar, ok := assertPointer[Scalar](value); ok {
		return scalar.Type()
	}
	return buildValueSchema(value, "").Type
}

// findChildValue returns the addressable value of key in an addressable container, or the zero Value if it has none.
// Keys ignore case, as in an override.
func findChildValue(container reflect.Value, key string) reflect.Value {
	if chooser, ok := assertPointer[Chooser](container); ok {
		_, section := chooser.SelectedKind()
		if section == nil {
			return reflect.Value{}
		}
		container = getPointee(section)
	}

	switch container.Kind() {
	case reflect.Pointer:
		return findChildValue(getElementOrZero(container), key)
	case reflect.Struct:
		fields := listFields(container)
		if index := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.key, key) }); index >= 0 {
			return fields[index].value
		}
	case reflect.Slice:
		// Validation may have joined items, so the list can be shorter than in the document.
		index, err := strconv.Atoi(key)
		if err == nil && index >= 0 && container.Len() > 0 {
			return container.Index(min(index, container.Len()-1))
		}
	case reflect.Map:
		for name, element := range container.Seq2() {
			if strings.EqualFold(name.String(), key) {
				addressable := newZeroValue(element.Type())
				addressable.Set(element)
				return addressable
			}
		}
	}
	return reflect.Value{}
}
