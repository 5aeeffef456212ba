package dataset

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"reflect"
	"strconv"

	"github.com/wavetank/wavetank/units"
)

// cell is one value of a row, independent of the file format. The zero value is null.
type cell struct {
	// value is the text itself if isText is true, and otherwise JSON.
	value  string
	isText bool
}

func newTextCell(text string) cell { return cell{value: text, isText: true} }

// newJSONCell returns the cell for a valid and compact JSON value.
func newJSONCell(value jsontext.Value) cell {
	switch value.Kind() {
	case jsontext.KindNull:
		return cell{}
	case jsontext.KindString:
		text, _ := jsontext.AppendUnquote(nil, value) // a valid string has no error
		return newTextCell(string(text))
	default:
		return cell{value: string(value)}
	}
}

func (c cell) isNull() bool { return c == cell{} }

// compareCells is a total order, which is numeric for non-negative integers and alphabetical for texts of one length.
func compareCells(a, b cell) int {
	return cmp.Or(cmp.Compare(len(a.value), len(b.value)), cmp.Compare(a.value, b.value))
}

var nodeType = reflect.TypeFor[units.Node]()

// encodeField returns the cell for a field of a row.
func encodeField(field reflect.Value) cell {
	switch {
	case field.Type() == nodeType:
		return newTextCell(units.Node(field.Int()).String())
	case field.Kind() == reflect.Pointer && field.IsNil():
		return cell{}
	case field.Kind() == reflect.Pointer:
		return encodeField(field.Elem())
	case field.CanInt():
		return cell{value: strconv.FormatInt(field.Int(), 10)}
	case field.CanUint():
		return cell{value: strconv.FormatUint(field.Uint(), 10)}
	case field.CanFloat():
		return cell{value: strconv.FormatFloat(field.Float(), 'g', -1, field.Type().Bits())}
	case field.Kind() == reflect.Bool:
		return cell{value: strconv.FormatBool(field.Bool())}
	case field.Kind() == reflect.String:
		return newTextCell(field.String())
	default:
		return newJSONCell(field.Bytes())
	}
}

// decodeField sets a field that is a number, a Boolean or a string from the text of a cell.
func decodeField(field reflect.Value, text string) error {
	var parsed any
	var err error
	switch {
	case field.CanInt():
		parsed, err = strconv.ParseInt(text, 10, field.Type().Bits())
	case field.CanUint():
		parsed, err = strconv.ParseUint(text, 10, field.Type().Bits())
	case field.CanFloat():
		parsed, err = strconv.ParseFloat(text, field.Type().Bits())
	case field.Kind() == reflect.Bool:
		parsed, err = strconv.ParseBool(text)
	default:
		parsed = text
	}
	if err != nil {
		return fmt.Errorf("%.60q is not of the type %s", text, describeType(field.Type()))
	}
	field.Set(reflect.ValueOf(parsed).Convert(field.Type()))
	return nil
}

// typeJSON is the [ColumnDescription.Type] of a column that may contain any JSON value.
const typeJSON = "json"

// describeType returns the [ColumnDescription.Type] for the type of a field.
func describeType(fieldType reflect.Type) string {
	switch zero := reflect.Zero(fieldType); {
	case fieldType.Kind() == reflect.Pointer:
		return describeType(fieldType.Elem())
	case fieldType == nodeType || fieldType.Kind() == reflect.String:
		return "string"
	case zero.CanInt() || zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	case fieldType.Kind() == reflect.Bool:
		return "boolean"
	default:
		return typeJSON
	}
}
