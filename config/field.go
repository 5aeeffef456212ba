package config

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/wavetank/wavetank/units"
)

// field is one key of a section: a struct field with its tags.
type field struct {
	key       string
	omitEmpty bool
	tag       reflect.StructTag
	// index is the argument of [reflect.Value.FieldByIndex] that gives value.
	index []int
	value reflect.Value
}

// fieldsByType caches the results of [describeFields], because a sweep or a search decodes a scenario for each run.
var fieldsByType sync.Map

// listFields returns the keys of an addressable struct in order, including those of its inline structs.
func listFields(section reflect.Value) []field {
	cached, isCached := fieldsByType.Load(section.Type())
	if !isCached {
		cached = describeFields(section.Type(), nil)
		fieldsByType.Store(section.Type(), cached)
	}

	fields := slices.Clone(cached.([]field))
	for i := range fields {
		fields[i].value = section.FieldByIndex(fields[i].index)
	}
	return fields
}

// describeFields returns the keys of a struct type without their values. parentIndex is the prefix of each field's index.
func describeFields(sectionType reflect.Type, parentIndex []int) []field {
	var fields []field
	for structField := range sectionType.Fields() {
		key, option, _ := strings.Cut(structField.Tag.Get("yaml"), ",")
		index := slices.Concat(parentIndex, structField.Index)
		switch {
		case option == "inline":
			fields = append(fields, describeFields(structField.Type, index)...)
		case key != "" && key != "-":
			fields = append(fields, field{key: key, omitEmpty: option == "omitempty", tag: structField.Tag, index: index})
		}
	}
	return fields
}

func listFieldKeys(fields []field) []string {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	return keys
}

// listSectionKeys returns the keys of section, which is a pointer to a struct.
func listSectionKeys(section any) []string { return listFieldKeys(listFields(getPointee(section))) }

// splitTag returns the comma-separated items of one tag.
func splitTag(tag reflect.StructTag, name string) []string {
	return strings.FieldsFunc(tag.Get(name), func(r rune) bool { return r == ',' })
}

func (f field) isRequired() bool { return f.tag.Get("required") == "true" }

// isUsedUnder reports whether the key has an effect under consensus, which has features.
func (f field) isUsedUnder(consensus string, features []string) bool {
	modes := splitTag(f.tag, "only")
	return len(modes) == 0 || slices.Contains(modes, consensus) || slices.Contains(features, f.tag.Get("or_with"))
}

// isAbsent reports whether the key has no value to encode.
func (f field) isAbsent() bool {
	return f.value.IsZero() && (f.omitEmpty || f.value.Kind() == reflect.Pointer || f.value.Type() == pathType)
}

// findDefault returns the key's default, or nil if it has none that can be written as one value.
func (f field) findDefault() any {
	if f.isRequired() || f.isAbsent() {
		return nil
	}
	if selection, ok := assertPointer[*units.Selection](f.value); ok && len(selection.Nodes) == 0 {
		return nil
	}
	if scalar, ok := assertPointer[Scalar](f.value); ok {
		return scalar.String()
	}
	value := f.value
	if value.CanInt() || value.CanFloat() || value.Kind() == reflect.Bool || value.Kind() == reflect.String && value.Len() > 0 {
		return value.Interface()
	}
	return nil
}

// assertPointer returns the address of an addressable value as a T, and whether that pointer is a T.
func assertPointer[T any](value reflect.Value) (T, bool) { return reflect.TypeAssert[T](value.Addr()) }

// getPointee returns the addressable value that pointer points to.
func getPointee(pointer any) reflect.Value { return reflect.ValueOf(pointer).Elem() }

// newZeroValue returns an addressable zero value.
func newZeroValue(valueType reflect.Type) reflect.Value { return reflect.New(valueType).Elem() }

// getElementOrZero returns the target of a non-nil pointer, and otherwise a zero element of a pointer, slice or map.
func getElementOrZero(container reflect.Value) reflect.Value {
	if container.Kind() == reflect.Pointer && !container.IsNil() {
		return container.Elem()
	}
	return newZeroValue(container.Type().Elem())
}
