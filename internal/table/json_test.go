package table

import (
	"strings"
	"testing"
)

func TestJSONMembersBecomeColumns(t *testing.T) {
	for _, testCase := range []struct{ name, members, expected string }{
		{name: "first duplicate key is used", members: `"name":"A","name":"B"`, expected: "A"},
		{name: "escaped key", members: `"n\u0061me":"A"`, expected: "A"},
		{name: "invalid UTF-8", members: `"name":"` + "\xb1\xd2" + `"`, expected: "\xb1\xd2"},
		{name: "invalid UTF-8 with an escape", members: `"name":"\/` + "\xb1" + `"`, expected: "\\/\xb1"},
		{name: "unpaired surrogate", members: `"name":"\ud800A"`, expected: "\ufffdA"},
		{name: "number beyond float64", members: `"name":12345678901234567890123e999`, expected: "12345678901234567890123e999"},
		{name: "boolean", members: `"name":true`, expected: "true"},
		{name: "array", members: `"name":["A"]`},
		{name: "envelope key inside a record", members: `"data":[{"round":2,"score":3}],"name":"A"`, expected: "A"},
		{name: "nested at the depth limit", members: `"":{"":{"name":"A"}}`, expected: "A"},
		{name: "nested beyond the depth limit", members: `"":{"":{"":{"name":"A"}}}`},
		{name: "beyond the column limit", members: strings.Repeat(`"x":1,`, maxJSONColumns) + `"name":"A"`},
	} {
		actual, err := readRecords(`{"round":1,"score":2,` + testCase.members + `}`)
		if expected := "1/2/" + testCase.expected + ";"; err != nil || actual != expected {
			t.Errorf("%s: records = %q, %v; expected %q", testCase.name, actual, err, expected)
		}
	}
}

func TestJSONErrorNamesLineWhereRecordStarts(t *testing.T) {
	const record = `{"round":1,"score":1}`
	for _, testCase := range []struct{ text, expectedError string }{
		{text: "\n[" + record + "]\n[\n7]", expectedError: "input:4: expected a record as a JSON object"},
		{text: "[" + record + "\n\n" + record + "]", expectedError: "input:3: invalid JSON"},
		{text: record + "\n{name: 1}", expectedError: "input:2: invalid JSON: object member name must be a string"},
		{text: "# title\n" + record + "\n// comment\n{\n\"round\":x}", expectedError: "input:4: invalid JSON"},
		{text: "[" + record + "," + strings.Repeat("\n", 9000) + `{"round":2}]`, expectedError: `input:9001: the keys "round" lack`},
		{text: `{"data":[` + record + "," + record, expectedError: "input:1: the JSON is truncated"},
		{text: strings.Repeat(`{"data":`, 50), expectedError: "input:1: the JSON is truncated"},
	} {
		_, err := readRecords(testCase.text)
		assertErrorContains(t, err, testCase.expectedError)
	}
}
