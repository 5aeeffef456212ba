package config

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

// namePattern matches a valid name of a kind or a key. Scenarios are decoded in lowercase, and a dot separates the keys of a path.
var namePattern = regexp.MustCompile(`^[a-z0-9_-]+$`)

const nameRule = "may contain only lowercase letters, digits, _ and -"

// validateKind returns an error if a scenario could not set the keys of kind, or could not store them without loss.
func validateKind(kind Kind) error {
	section := reflect.ValueOf(kind.New())
	switch {
	case !namePattern.MatchString(kind.Name):
		return errors.New("its name " + nameRule)
	case section.Kind() != reflect.Pointer || section.Elem().Kind() != reflect.Struct:
		return errors.New("its defaults must be a pointer to a struct")
	case section.Type().Elem().Size() > 0 && section.Interface() == kind.New():
		return errors.New("its defaults must be a new struct at each call, or all variants of a sweep would share their keys")
	}
	validator := typeValidator{visitedTypes: map[reflect.Type]bool{}}
	return validator.validateSection(section.Elem(), map[string]bool{kindKey: true})
}

// typeValidator checks that the types of a section can be decoded and encoded.
type typeValidator struct {
	// visitedTypes ends the recursion into a type that contains itself.
	visitedTypes map[reflect.Type]bool
}

// validateSection validates the fields of a struct, and adds their keys to usedKeys.
func (v typeValidator) validateSection(section reflect.Value, usedKeys map[string]bool) error {
	for structField, value := range section.Fields() {
		if err := v.validateField(structField, value, usedKeys); err != nil {
			return fmt.Errorf("field %s: %w", structField.Name, err)
		}
	}
	return nil
}

func (v typeValidator) validateField(structField reflect.StructField, value reflect.Value, usedKeys map[string]bool) error {
	key, option, _ := strings.Cut(structField.Tag.Get("yaml"), ",")
	switch {
	case key == "-":
		return nil
	case option == "inline" && value.Kind() == reflect.Struct && (structField.Anonymous || structField.IsExported()):
		return v.validateSection(value, usedKeys)
	case option == "inline" || key == "" && structField.Anonymous:
		return errors.New(`embed a struct, not a pointer, with the tag yaml:",inline"; or hide it with yaml:"-"`)
	case key == "" && structField.IsExported():
		return errors.New(`it needs a tag such as yaml:"key", or yaml:"-" to hide it`)
	case key == "":
		return nil
	case !structField.IsExported():
		return errors.New("a field with a key must be exported")
	case !namePattern.MatchString(key):
		return fmt.Errorf("the key %q %s", key, nameRule)
	case usedKeys[key]:
		return fmt.Errorf("the key %q is already in use; choose another", key)
	case option == "omitempty" && !value.IsZero():
		return errors.New("omitempty needs a default of zero, or a stored scenario would turn a zero into the default")
	}
	usedKeys[key] = true
	return v.validateValueType(value)
}

func (v typeValidator) validateValueType(value reflect.Value) error {
	valueType := value.Type()
	pointerType := reflect.PointerTo(valueType)
	switch kind := valueType.Kind(); {
	case pointerType.Implements(reflect.TypeFor[Scalar]()), pointerType.Implements(reflect.TypeFor[Chooser]()):
		return nil
	case kind == reflect.Bool, kind == reflect.String:
		return nil
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map && valueType.Key() == reflect.TypeFor[string]():
		if v.visitedTypes[valueType] {
			return nil
		}
		v.visitedTypes[valueType] = true
		return v.validateValueType(newZeroValue(valueType.Elem()))
	case kind == reflect.Struct:
		keys := map[string]bool{}
		if err := v.validateSection(value, keys); err != nil || len(keys) > 0 {
			return err
		}
	case value.CanInt(), value.CanFloat():
		// A number with a String method would not round-trip: a time.Duration is decoded from 5 and encoded as 5ns.
		if !valueType.Implements(reflect.TypeFor[fmt.Stringer]()) {
			return nil
		}
	}
	return fmt.Errorf("a scenario does not support the type %v; use int64, float64, units.Time or another type that package config lists",
		valueType)
}
