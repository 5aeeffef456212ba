package sweep

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/analysis"
)

// Field is one scalar value of a summary.
type Field struct {
	// Name is the dotted path of the value, such as chain.stale_rate or faults.0.frames.
	Name string
	// Value is nil, a bool, a string or a [NumberLiteral].
	Value any
}

// NumberLiteral is the text of a JSON number. It is kept unparsed so that results.csv has the same digits as the journal.
type NumberLiteral string

// ParseMetric returns the field's value as a number, with 1 for true and 0 for false. It returns nil for null, a string
// and a number outside the range of float64.
func (f Field) ParseMetric() *float64 {
	switch value := f.Value.(type) {
	case bool:
		if value {
			return new(1.0)
		}
		return new(0.0)
	case NumberLiteral:
		number, err := strconv.ParseFloat(string(value), 64)
		if err != nil {
			return nil
		}
		return &number
	default:
		return nil
	}
}

// Fields lists the scalar values of a summary in document order.
type Fields []Field

// FlattenSummary returns the fields of the run's summary, without the seed. The last field is always "reasons", which
// contains all the reasons as one string.
//
// For an invalid run it returns only the name, the status and the reasons, so that no reader can include its metrics in
// a mean.
func (r RunRecord) FlattenSummary() Fields {
	allFields, _ := flattenJSON(r.Summary) // decodeRecord has validated the syntax

	fields := make(Fields, 0, len(allFields)+1)
	var reasons []string
	for _, field := range allFields {
		switch {
		case strings.HasPrefix(field.Name, "reasons."):
			reasons = append(reasons, fmt.Sprint(field.Value))
		case field.Name == "name" || field.Name == "status":
			fields = append(fields, field)
		case field.Name != "seed" && r.Status != analysis.StatusInvalid:
			fields = append(fields, field)
		}
	}
	return append(fields, Field{Name: "reasons", Value: strings.Join(reasons, "; ")})
}

// getReasons returns the value of the "reasons" field in a result of [RunRecord.FlattenSummary].
func (f Fields) getReasons() string { return f[len(f)-1].Value.(string) }

// listNotes returns the elements of the summary's "notes" array.
func (f Fields) listNotes() []string {
	var notes []string
	for _, field := range f {
		if strings.HasPrefix(field.Name, "notes.") {
			notes = append(notes, fmt.Sprint(field.Value))
		}
	}
	return notes
}

// flattenJSON returns a field for each scalar in document. It reads tokens, because unmarshaling into a map would lose the
// order of the keys.
func flattenJSON(document jsontext.Value) (Fields, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document), jsonOptions) // a bytes.Buffer is parsed without a copy
	return appendFields(nil, decoder, "")
}

// appendFields reads the next value from decoder, and appends its scalars to fields. name is the dotted path of that value.
func appendFields(fields Fields, decoder *jsontext.Decoder, name string) (Fields, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return fields, err
	}

	var value any
	switch token.Kind() {
	case jsontext.KindBeginObject:
		return appendChildFields(fields, decoder, name, jsontext.KindEndObject)
	case jsontext.KindBeginArray:
		return appendChildFields(fields, decoder, name, jsontext.KindEndArray)
	case jsontext.KindTrue, jsontext.KindFalse:
		value = token.Bool()
	case jsontext.KindString:
		value = token.String()
	case jsontext.KindNumber:
		value = NumberLiteral(token.String())
	}
	return append(fields, Field{Name: name, Value: value}), nil
}

// appendChildFields calls appendFields for each member or element of the object or array that decoder has just entered,
// and then reads the closing token, whose kind is endKind.
func appendChildFields(fields Fields, decoder *jsontext.Decoder, parentName string, endKind jsontext.Kind) (Fields, error) {
	namePrefix := ""
	if parentName != "" {
		namePrefix = parentName + "."
	}

	for childIndex := 0; decoder.PeekKind() != endKind; childIndex++ {
		childName := strconv.Itoa(childIndex)
		if endKind == jsontext.KindEndObject {
			nameToken, err := decoder.ReadToken()
			if err != nil {
				return fields, err
			}
			childName = nameToken.String()
		}

		var err error
		fields, err = appendFields(fields, decoder, namePrefix+childName)
		if err != nil {
			return fields, err
		}
	}

	_, err := decoder.ReadToken()
	return fields, err
}

// fieldNameSet is the ordered union of the field names of many runs. The zero value is an empty set.
type fieldNameSet struct {
	names   []string
	isKnown map[string]bool
}

// addFields adds the names of fields that the set lacks. A new name is inserted after its predecessor in fields, or at the
// end if it has none, so that a field that only some runs have stays in its section.
func (s *fieldNameSet) addFields(fields Fields) {
	if s.isKnown == nil {
		s.isKnown = map[string]bool{}
	}
	for i, field := range fields {
		if s.isKnown[field.Name] {
			continue
		}

		insertIndex := len(s.names)
		if i > 0 {
			// The predecessor is usually the last name, which needs no search.
			predecessor := fields[i-1].Name
			if s.names[len(s.names)-1] != predecessor {
				insertIndex = slices.Index(s.names, predecessor) + 1
			}
		}
		s.names = slices.Insert(s.names, insertIndex, field.Name)
		s.isKnown[field.Name] = true
	}
}
