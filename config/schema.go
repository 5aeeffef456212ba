package config

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// BuildSchema returns the JSON Schema of the keys of root, a pointer to a struct that holds its defaults.
func BuildSchema(root any) *jsonschema.Schema { return buildValueSchema(getPointee(root), "") }

// patternByScalarType detects the common mistakes in each syntax, such as a missing unit. The keys are results of [Scalar.Type].
var patternByScalarType = map[string]string{
	"time":      `^-?(0|([0-9.]+ ?[a-zA-Zµ]+ ?)+)$`,
	"span":      `^([0-9.]+ ?[a-zA-Zµ]+ ?)+$`,
	"share":     `^[0-9.e-]+ ?%?$`,
	"ratio":     `^[0-9.e-]+ ?%?$`,
	"size":      `^[0-9.]+ ?[a-zA-Z]+$`,
	"rate":      `^(unlimited|[0-9.]+ ?[a-zA-Z/]+)$`,
	"selection": `^n[0-9]+`,
}

// buildValueSchema returns the schema of an addressable value. tag is that of the enclosing struct field.
func buildValueSchema(value reflect.Value, tag reflect.StructTag) *jsonschema.Schema {
	if chooser, ok := assertPointer[Chooser](value); ok {
		if allowsShorthand(tag) {
			return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{buildStringSchema(listKindNames(chooser)), buildChoiceSchema(chooser)}}
		}
		return buildChoiceSchema(chooser)
	}
	if scalar, ok := assertPointer[Scalar](value); ok {
		schema := buildScalarSchema(scalar.Type())
		if list, hasList := findList(value); hasList {
			return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{schema, buildValueSchema(list, tag)}}
		}
		return schema
	}

	switch value.Kind() {
	case reflect.Pointer:
		return buildValueSchema(getElementOrZero(value), tag)
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: buildValueSchema(getElementOrZero(value), tag)}
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: buildValueSchema(getElementOrZero(value), tag)}
	case reflect.Struct:
		return buildSectionSchema(value)
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.String:
		return buildStringSchema(splitTag(tag, "enum"))
	}
	return buildNumberSchema(value, tag)
}

// buildStringSchema returns the schema of a string that is one of allowedValues, or of any string if there are none.
func buildStringSchema(allowedValues []string) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, allowed := range allowedValues {
		schema.Enum = append(schema.Enum, allowed)
	}
	return schema
}

func buildSectionSchema(section reflect.Value) *jsonschema.Schema {
	rejectAll := &jsonschema.Schema{Not: &jsonschema.Schema{}}
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: rejectAll}
	for _, f := range listFields(section) {
		property := buildValueSchema(f.value, f.tag)
		property.Description = f.tag.Get("help")
		if defaultValue := f.findDefault(); defaultValue != nil {
			property.Default, _ = json.Marshal(defaultValue) // a bool, a string or a finite number
		}
		if f.isRequired() {
			schema.Required = append(schema.Required, f.key)
		}
		schema.Properties[f.key] = property
		schema.PropertyOrder = append(schema.PropertyOrder, f.key)
	}
	return schema
}

func buildNumberSchema(number reflect.Value, tag reflect.StructTag) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "number"}
	if number.CanInt() {
		schema.Type = "integer"
	}
	for _, b := range parseBounds(number.Type(), tag) {
		switch b.relation {
		case atLeast:
			schema.Minimum = &b.limit
		case moreThan:
			schema.ExclusiveMinimum = &b.limit
		case atMost:
			schema.Maximum = &b.limit
		}
	}
	return schema
}

func buildScalarSchema(scalarType string) *jsonschema.Schema {
	text := &jsonschema.Schema{Type: "string", Pattern: patternByScalarType[scalarType]}
	alternatives := []*jsonschema.Schema{text}
	switch {
	case scalarType == "share":
		alternatives = append(alternatives, &jsonschema.Schema{Type: "number", Minimum: new(0.0), Maximum: new(1.0)})
	case scalarType == "ratio":
		alternatives = append(alternatives, &jsonschema.Schema{Type: "number", Minimum: new(0.0)})
	case scalarType == "time":
		alternatives = append(alternatives, &jsonschema.Schema{Enum: []any{0}})
	case scalarType == "selection":
		count := &jsonschema.Schema{Type: "integer", Minimum: new(1.0)}
		list := &jsonschema.Schema{Type: "array", Items: text.CloneSchemas()}
		alternatives = append(alternatives, count, list)
	case text.Pattern == "":
		// A scalar of another package may be a bare number, such as a cap that is 6 or none.
		alternatives = append(alternatives, &jsonschema.Schema{Type: "number"})
	default:
		return text
	}
	return &jsonschema.Schema{AnyOf: alternatives}
}

func buildChoiceSchema(chooser Chooser) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object"}
	defaultKind, _ := chooser.SelectedKind()
	for _, kind := range chooser.Kinds() {
		variant := BuildSchema(kind.New())
		variant.Title = kind.Name
		variant.Description = kind.Help
		variant.Properties[kindKey] = &jsonschema.Schema{Const: new(any(kind.Name)), Description: kind.Help}
		variant.PropertyOrder = append([]string{kindKey}, variant.PropertyOrder...)
		if kind.Name != defaultKind {
			variant.Required = append(variant.Required, kindKey)
		}
		schema.OneOf = append(schema.OneOf, variant)
	}
	return schema
}
