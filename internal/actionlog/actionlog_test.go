package actionlog_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/actionlog"
	"github.com/wavetank/wavetank/internal/testenv"
)

var actionNames = []string{"off", "on"}

func TestWrittenEntriesAreReadBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "actions.jsonl")
	expected := []actionlog.Entry{{Position: 0, Action: 1}, {Position: 12, Action: 0}}
	testenv.RequireNoError(t, actionlog.WriteFile(path, expected, actionNames))

	actual, err := actionlog.ReadFile(path, actionNames)
	testenv.RequireNoError(t, err)
	if !slices.Equal(actual, expected) {
		t.Errorf("read %v, expected %v", actual, expected)
	}
}

func TestReadFileNamesLineAndCause(t *testing.T) {
	const validLine = `{"position":0,"action":"on"}` + "\n"
	expectedErrorByContent := map[string]string{
		"\n":                          "contains no action",
		validLine + "on":              ":2: expected a JSON object",
		validLine + `{"action":"on"}`: ":2: position is missing",
		validLine + `{"position":1,"action":"x"}`: `:2: the action is "x", expected one of off, on`,
	}
	for content, expectedError := range expectedErrorByContent {
		_, err := actionlog.ReadFile(testenv.WriteTempFile(t, "actions.jsonl", content), actionNames)
		if err == nil || !strings.Contains(err.Error(), expectedError) {
			t.Errorf("%q gives the error %v, expected %q", content, err, expectedError)
		}
	}
}

func TestCursorRejectsWrongPositionAndExhaustion(t *testing.T) {
	cursor := actionlog.Cursor{Entries: []actionlog.Entry{{Position: 12, Action: 1}, {Position: 24}}}
	action, err := cursor.TakeAction(12)
	if action != 1 || err != nil {
		t.Errorf("the first action is %d with the error %v, expected 1", action, err)
	}
	for _, expectedError := range []string{"line 2 of the recorded actions has position 24, expected 36", "end before position 36"} {
		_, err = cursor.TakeAction(36)
		if err == nil || !strings.Contains(err.Error(), expectedError) {
			t.Errorf("the error is %v, expected %q", err, expectedError)
		}
	}
}
