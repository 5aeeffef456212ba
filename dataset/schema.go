package dataset

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/wavetank/wavetank/trace"
)

// contentKind tells which names a column contains, and so how [nameMap] replaces them.
type contentKind int

const (
	contentPlain contentKind = iota
	contentNode
	contentMiner
	contentBlock
	// contentText is a selection or free text, with any number of names in it.
	contentText
)

// column describes one field of a row type.
type column struct {
	name        string
	content     contentKind
	description string
	// hiddenReason tells why the column is not exported by default. It is empty for an observable column.
	hiddenReason string
	// isNullInFormat1 is true if a format-1 run lacks the column, or computed it from the honest validators alone.
	isNullInFormat1 bool

	// field is set by [newSchema].
	field reflect.StructField
}

// newColumn returns an observable column.
func newColumn(name string, content contentKind, description string) column {
	return column{name: name, content: content, description: description}
}

func (c column) withHiddenReason(reason string) column {
	c.hiddenReason = reason
	return c
}

func (c column) withNullInFormat1() column {
	c.isNullInFormat1 = true
	c.description += " Null in a format-1 run."
	return c
}

// schema describes a table of a data set. Every table also has run_id, which is not among its columns.
type schema struct {
	// path is slash-separated, relative to the data set and without an extension.
	path        string
	description string
	columns     []column
}

// newSchema returns the schema of a table whose rows are of the struct type T. It panics if a column has no field with its JSON name.
func newSchema[T any](path, description string, columns ...column) schema {
	fields := reflect.VisibleFields(reflect.TypeFor[T]())
	for i, column := range columns {
		fieldIndex := slices.IndexFunc(fields, func(field reflect.StructField) bool { return field.Tag.Get("json") == column.name })
		if fieldIndex < 0 {
			panic(fmt.Sprintf("the row type of %s has no field for the column %s", path, column.name))
		}
		columns[i].field = fields[fieldIndex]
	}
	return schema{path: path, description: description, columns: columns}
}

// findColumnIndex returns the index of the named column, or -1.
func (s schema) findColumnIndex(name string) int {
	return slices.IndexFunc(s.columns, func(column column) bool { return column.name == name })
}

// featureTable is a table of the trace, with the classification of its columns.
type featureTable struct {
	schema
	name trace.Table
	// orderColumn is the column by which the rows are ordered. [rowSorter] sorts the consecutive rows that have the same value in it,
	// or all rows of a run if it is empty.
	orderColumn string
	// hiddenReason tells why the table is not exported by default. It is empty for an observable table.
	hiddenReason string
	forEachRow   func(runDirectory string, visit func(row any)) error
}

// featureDirectory is the prefix of the path of each table of features.
const featureDirectory = "features/"

// newFeatureTable returns the observable table whose rows are of the type T.
func newFeatureTable[T any, P trace.RowPointer[T]](orderColumn, description string, columns ...column) featureTable {
	name := P(new(T)).Table()
	return featureTable{
		schema:      newSchema[T](featureDirectory+string(name), description, columns...),
		name:        name,
		orderColumn: orderColumn,
		forEachRow: func(runDirectory string, visit func(any)) error {
			return trace.ForEachRow(runDirectory, func(row P) { visit(row) })
		},
	}
}

func (t featureTable) withHiddenReason(reason string) featureTable {
	t.hiddenReason = reason
	return t
}
