package expectation

import (
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/types"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/config"
)

// schema is the type of one value of the summary's JSON document.
type schema struct {
	// path is the value's dotted name without list indexes and map keys, such as faults.kind.
	path     string
	exprType types.Type
	// members are the members of an object or a list, by key or index, if the scenario determines them. Otherwise it is nil.
	members map[string]*schema
	// element is the type of each member of a list or a map, and nil for any other value.
	element *schema
}

// buildSummarySchema returns the schema of the summaries of one scenario, given the summary of a run that has not started.
func buildSummarySchema(initial *analysis.Summary) *schema {
	return buildStructSchema("", reflect.ValueOf(initial).Elem())
}

func buildSchema(path string, value reflect.Value) *schema {
	pointerType := reflect.PointerTo(value.Type())
	if pointerType.Implements(reflect.TypeFor[json.Marshaler]()) || pointerType.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return &schema{path: path, exprType: types.Any}
	}
	switch kind := value.Kind(); {
	case kind == reflect.Pointer:
		return buildSchema(path, reflect.Zero(value.Type().Elem()))
	case kind == reflect.Struct:
		return buildStructSchema(path, value)
	case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
		return buildContainerSchema(path, value)
	case kind == reflect.Bool:
		return &schema{path: path, exprType: types.Bool}
	case kind == reflect.String:
		return &schema{path: path, exprType: types.String}
	case value.CanInt(), value.CanUint():
		return &schema{path: path, exprType: types.Int}
	case value.CanFloat():
		return &schema{path: path, exprType: types.Float64}
	}
	return &schema{path: path, exprType: types.Any}
}

func buildStructSchema(path string, value reflect.Value) *schema {
	members := map[string]*schema{}
	for field, fieldValue := range value.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous:
			maps.Copy(members, buildSchema(path, fieldValue).members)
		case name != "" && name != "-":
			members[name] = buildSchema(config.JoinKey(path, name), fieldValue)
		}
	}
	exprType := types.Map{}
	for name, member := range members {
		exprType[name] = member.exprType
	}
	return &schema{path: path, exprType: exprType, members: members}
}

// buildContainerSchema returns the schema of a list or a map. A container of objects that exists before the run,
// such as faults, has one member for each entry of the scenario, and no others.
func buildContainerSchema(path string, container reflect.Value) *schema {
	element := buildSchema(path, reflect.Zero(container.Type().Elem()))
	result := &schema{path: path, exprType: types.Array(element.exprType), element: element}
	if container.Kind() == reflect.Map {
		result.exprType = types.Map{types.Extra: element.exprType}
	}
	if element.members != nil && !container.IsZero() {
		result.members = map[string]*schema{}
		for key := range container.Seq2() {
			result.members[formatKey(key.Interface())] = element
		}
	}
	return result
}

func (s *schema) listMemberNames() []string { return slices.Sorted(maps.Keys(s.members)) }
