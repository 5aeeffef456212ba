package sweep

import (
	"encoding/json/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestSortingJournalKeysOnlyReordersColumns(t *testing.T) {
	config := newTestConfig(2)
	outputDirectory := t.TempDir()
	_, expected := runSweep(t, config, outputDirectory)

	// Keep only the first line, with its keys sorted as by jq -cS.
	journalPath := filepath.Join(outputDirectory, JournalFile)
	firstLine, _, _ := strings.Cut(readTextFile(t, journalPath), "\n")
	var record map[string]any
	testenv.RequireNoError(t, json.Unmarshal([]byte(firstLine), &record))
	sortedLine := must(json.Marshal(record, json.Deterministic(true)))
	writeTextFile(t, journalPath, string(sortedLine))

	// Resuming repeats the other run, so the journal then has both key orders.
	_, actual := runSweep(t, config, outputDirectory)
	if !reflect.DeepEqual(parseCSVColumns(actual), parseCSVColumns(expected)) {
		t.Errorf("results:\n%s\nexpected the same columns as:\n%s", actual, expected)
	}
}

func TestVariedValuesAreNeverReadAsMissing(t *testing.T) {
	// These are among pandas' default na_values. The last two are an empty string and the escaped form of the first.
	config := newTestConfig(1, `name=null,None,NA,nan,NaN,n/a,"#N/A","<NA>",1.#IND,"","'null"`)
	expected := []string{"'null", "'None", "'NA", "'nan", "'NaN", "'n/a", "'#N/A", "'<NA>", "'1.#IND", `""`, "''null"}

	_, results := runSweep(t, config, t.TempDir())
	if actual := parseCSVColumns(results)["name"]; !reflect.DeepEqual(actual, expected) {
		t.Errorf("cells = %q, expected %q", actual, expected)
	}
}
