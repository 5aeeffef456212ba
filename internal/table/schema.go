package table

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// Schema describes the records that a caller reads from a file with named columns.
type Schema struct {
	Fields []Field
	// IsComplete reports whether a header has the required columns. If it is nil, every field is required.
	IsComplete func(Layout) bool
	// Hint ends the error for a file without the required columns. It says which are required.
	Hint string
	// ListKeys are the JSON keys under which the records may be nested, besides general ones such as data and result.
	ListKeys []string
}

// Field is a value that is read from each record.
type Field struct {
	// Names are the field's column names in order of preference. They are compared under [NormalizeName].
	// The name of a nested JSON member is its path, such as pool.name.
	Names []string
	// IsFreeText means that a complete row is not a comment if it starts with this field, as in "#1 Pool".
	IsFreeText bool
}

// Layout has the column index of each field of a [Schema], or -1.
type Layout []int

// Has reports whether the field with the given index has a column.
func (l Layout) Has(fieldIndex int) bool { return l[fieldIndex] >= 0 }

// Record is a row below a header, or a JSON object. It is valid only during the call that receives it, but its strings remain valid.
type Record struct {
	Row
	Layout
}

// Value returns the text of the field with the given index, or "" if the record has none.
func (r Record) Value(fieldIndex int) string { return r.Cell(r.Layout[fieldIndex]) }

// ReadFile calls visit for each record of the file at path, and stops at the first error. It prefixes that error with the path
// and the line number. The content determines the format: delimited text or JSON, optionally compressed with gzip.
func (s *Schema) ReadFile(path string, visit func(Record) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.Read(path, file, visit)
}

// Read is [Schema.ReadFile] for the content of a file with the given name.
func (s *Schema) Read(name string, content io.Reader, visit func(Record) error) error {
	text, err := openText(content)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}

	r := &recordReader{scanner: newScanner(text), schema: s, visit: visit}
	err = r.readRecords()
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case r.recordLine == 0:
		return fmt.Errorf("%s: %w", name, err)
	}
	return fmt.Errorf("%s:%d: %w", name, r.recordLine, err)
}

// computeLayout selects the column of each field among columnNames. If a selected name occurs twice, it also returns an error.
func (s *Schema) computeLayout(columnNames []string) (layout Layout, err error) {
	columnsByName := map[string][]int{}
	for column, name := range columnNames {
		columnsByName[NormalizeName(name)] = append(columnsByName[NormalizeName(name)], column)
	}
	delete(columnsByName, "")

	layout = slices.Repeat(Layout{-1}, len(s.Fields))
	for fieldIndex, field := range s.Fields {
		for _, name := range field.Names {
			if columns := columnsByName[NormalizeName(name)]; len(columns) > 0 && !layout.Has(fieldIndex) {
				layout[fieldIndex] = columns[0]
				if len(columns) > 1 {
					err = fmt.Errorf("two columns are named %.40q; remove or rename one", columnNames[columns[0]])
				}
			}
		}
	}
	return layout, err
}

func (s *Schema) isComplete(layout Layout) bool {
	if s.IsComplete == nil {
		return !slices.Contains(layout, -1)
	}
	return s.IsComplete(layout)
}
