package trace

import (
	"encoding/json/v2"
	"fmt"
)

func init() { registerRowTypes(&EncodedRow{}) }

// EncodedRow is a row of a table that a registered protocol declares. It is encoded when it is emitted, so it can pass between
// processes without its type, and later changes of the original have no effect on it.
type EncodedRow struct {
	TableName Table
	JSON      []byte
}

// EncodeRow returns the encoding of row, with the keys of its maps sorted.
func EncodeRow(row Row) (*EncodedRow, error) {
	text, err := json.Marshal(row, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	if len(text) >= maxLineBytes {
		return nil, fmt.Errorf("its %d bytes exceed the limit of %d for a line", len(text), maxLineBytes-1)
	}
	return &EncodedRow{TableName: row.Table(), JSON: text}, nil
}

// Table implements [Row]. It is TableUnstored for the zero value.
func (r *EncodedRow) Table() Table { return r.TableName }

// MarshalJSON returns r.JSON.
func (r *EncodedRow) MarshalJSON() ([]byte, error) { return r.JSON, nil }

// String returns the table and the encoding, for messages.
func (r *EncodedRow) String() string { return fmt.Sprintf("%s %s", r.TableName, r.JSON) }
