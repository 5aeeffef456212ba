package table

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// maxJSONRecordMiB is the maximum size of a JSON record. A block may include its transactions.
	maxJSONRecordMiB = 16
	// maxObjectDepth is the deepest nesting level whose members become columns. The record's own object is level 1.
	maxObjectDepth = 3
	// maxJSONColumns and maxKeyBytes bound the column names of one record. Members beyond them are validated and ignored.
	maxJSONColumns = 10_000
	maxKeyBytes    = 256
	// maxEnvelopeDepth is the deepest JSON nesting level at which a key can introduce records.
	maxEnvelopeDepth = 4
)

var (
	// jsonStartPattern matches the start of an object, an array of objects or an empty array.
	jsonStartPattern = regexp.MustCompile(`^[ \t]*(\{|\[\s*[{\]])`)
	// envelopeKeys are the keys under which APIs return a record or a list of records.
	envelopeKeys = []string{"data", "result", "results", "items", "rows", "records"}
)

// isAtJSON reports whether JSON starts on the next line. It consumes no input.
func (r *recordReader) isAtJSON() bool {
	prefix, _ := r.input.Peek(signatureBytes) // The next read repeats any error.
	return jsonStartPattern.Match(prefix)
}

// jsonReader converts each record object of a JSON stream to a row.
type jsonReader struct {
	*recordReader
	decoder *jsontext.Decoder
	// names and cells are the columns of the current object. layoutNames are the names that layout was computed from.
	names, cells, layoutNames []string
	// isEnvelope is true if the current object has contained a list of records.
	isEnvelope bool
}

// readJSON reads a sequence of objects or arrays of objects, with any line breaks.
func (r *recordReader) readJSON() error {
	r.layout = nil
	r.limiter.RecordName, r.limiter.LimitMiB = "JSON record", maxJSONRecordMiB
	lines := &jsonLineReader{scanner: r.scanner}
	// Exports contain duplicate keys, and names in legacy code pages.
	decoder := jsontext.NewDecoder(lines, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	j := &jsonReader{recordReader: r, decoder: decoder}
	var err error
	for err == nil {
		err = j.readRecordOrList()
	}

	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON is truncated")
	}
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON: %w", syntaxErr.Err) // syntaxErr adds a prefix and a byte offset.
	}
	return err
}

// readElements consumes an array or an object, and calls readElement for each of its elements or members.
func (j *jsonReader) readElements(endKind jsontext.Kind, readElement func() error) error {
	_, err := j.decoder.ReadToken()
	for err == nil && j.decoder.PeekKind() != endKind {
		err = readElement()
	}
	if err == nil {
		_, err = j.decoder.ReadToken()
	}
	return err
}

func (j *jsonReader) readRecordOrList() error {
	if j.decoder.PeekKind() == jsontext.KindBeginArray {
		return j.readElements(jsontext.KindEndArray, j.readRecord)
	}
	return j.readRecord()
}

// readRecord consumes an object, and visits it or the list of records that it contains.
func (j *jsonReader) readRecord() error {
	kind := j.decoder.PeekKind()
	j.recordLine = j.lineNumber
	if kind != jsontext.KindBeginObject {
		value, err := j.decoder.ReadValue()
		return cmp.Or(err, fmt.Errorf("expected a record as a JSON object, found %.40q", value))
	}

	j.names, j.cells, j.isEnvelope = j.names[:0], j.cells[:0], false
	if err := j.readObject("", 1); err != nil || j.isEnvelope {
		return err
	}
	if !j.updateLayout() {
		return fmt.Errorf("the keys %.200q lack a required column: %s. If the records are under a key, extract them with jq .KEY",
			strings.Join(j.names, ", "), j.schema.Hint)
	}
	j.limiter.StartRecord()
	return j.visit(Record{Row: Row{Line: j.recordLine, Cells: j.cells, Width: len(j.cells)}, Layout: j.layout})
}

// updateLayout computes the layout of j.names, and reports whether it is complete. Of duplicate keys, the first is used.
func (j *jsonReader) updateLayout() bool {
	if j.layout == nil || !slices.Equal(j.names, j.layoutNames) {
		j.layout, _ = j.schema.computeLayout(j.names)
		j.layoutNames = slices.Clone(j.names)
	}
	return j.schema.isComplete(j.layout)
}

// readObject consumes an object at nesting level depth, and appends its members as columns whose names start with namePrefix.
func (j *jsonReader) readObject(namePrefix string, depth int) error {
	return j.readElements(jsontext.KindEndObject, func() error { return j.readMember(namePrefix, depth) })
}

// readMember consumes one key and its value. A value that is an object adds its own members, and any other value adds one column.
func (j *jsonReader) readMember(namePrefix string, depth int) error {
	// ReadValue would report the unquoted key in {name: 1} as a misspelled null.
	if kind := j.decoder.PeekKind(); kind != jsontext.KindString && kind != jsontext.KindInvalid {
		return &jsontext.SyntacticError{Err: jsontext.ErrNonStringName}
	}
	quotedKey, err := j.decoder.ReadValue()
	if err != nil {
		return err
	}
	key := unquoteJSONString(quotedKey)

	kind := j.decoder.PeekKind()
	isObject := kind == jsontext.KindBeginObject
	switch {
	case (isObject || kind == jsontext.KindBeginArray) && depth == 1 && j.isEnvelopeKey(key):
		err := j.readRecordOrList()
		j.isEnvelope = true // That discards the envelope's own members, such as a request's id.
		return err
	case isObject && depth < maxObjectDepth && len(key) <= maxKeyBytes:
		return j.readObject(namePrefix+key+".", depth+1)
	}

	value, err := j.decoder.ReadValue()
	if err == nil && !isObject && len(j.names) < maxJSONColumns {
		j.names = append(j.names, namePrefix+key)
		j.cells = append(j.cells, formatJSONCell(value))
	}
	return err
}

// isEnvelopeKey reports whether the value of key contains the records. It does not if the current object is itself a record.
func (j *jsonReader) isEnvelopeKey(key string) bool {
	isKnownKey := slices.Contains(envelopeKeys, key) || slices.Contains(j.schema.ListKeys, key)
	return isKnownKey && j.decoder.StackDepth() <= maxEnvelopeDepth && (j.isEnvelope || !j.updateLayout())
}

// formatJSONCell returns the content of a string, or the literal text of a number or a boolean. Null and arrays give an empty cell.
func formatJSONCell(value jsontext.Value) string {
	switch value.Kind() {
	case jsontext.KindString:
		return strings.TrimSpace(unquoteJSONString(value))
	case jsontext.KindNull, jsontext.KindBeginArray:
		return ""
	}
	return string(value)
}

// unquoteJSONString decodes a syntactically valid JSON string. It leaves a string that is not valid UTF-8 as written,
// since replacing its bytes with U+FFFD would merge distinct names in a legacy code page.
func unquoteJSONString(quoted jsontext.Value) string {
	if bytes.IndexByte(quoted, '\\') < 0 || !utf8.Valid(quoted) {
		return string(quoted[1 : len(quoted)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // The only possible error is an unpaired surrogate, which becomes U+FFFD.
	return string(text)
}

// jsonLineReader omits comment lines, and returns at most one line for each read. The decoder reads only when it needs
// more input, so the scanner's line number is that of the token that the decoder has reached.
type jsonLineReader struct {
	*scanner
	// pending is the unread part of the current line, or of a buffer-sized piece of it.
	pending   []byte
	isMidLine bool
}

// Read implements [io.Reader].
func (r *jsonLineReader) Read(buffer []byte) (int, error) {
	for len(r.pending) == 0 {
		piece, err := r.input.ReadSlice('\n')
		if len(piece) == 0 {
			return 0, err
		}
		if !r.isMidLine {
			r.lineNumber++
			r.isComment = IsCommentLine(string(piece[:min(len(piece), 16)]))
		}
		r.isMidLine = err != nil
		if !r.isComment {
			r.pending = piece
		}
	}
	byteCount := copy(buffer, r.pending)
	r.pending = r.pending[byteCount:]
	return byteCount, nil
}
