package main

import (
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// tableRows maps the path of a table, relative to the shell's directory, to its decoded rows.
type tableRows map[string][]map[string]any

// generateTables runs smallHybridScenario on 48 nodes, and returns the rows of its trace tables and of its labels.
func generateTables(t *testing.T, shell *clitest.Shell) tableRows {
	t.Helper()
	shell.WriteFile("s.yaml", smallHybridScenario)
	shell.RequireSuccess("wavetank run s.yaml --engine memory --set nodes=48 --out run")

	tables := tableRows{}
	tablePaths := append(listTablePaths(t, shell, "run"), "run/labels.jsonl")
	for _, tablePath := range tablePaths {
		for line := range strings.Lines(shell.ReadFile(tablePath)) {
			tables[tablePath] = append(tables[tablePath], shell.DecodeJSON[map[string]any](line))
		}
	}

	// A short table could not expose a key that first appears in a late row.
	const minMessageCount = 20_000
	if messageCount := len(tables["run/trace/messages.jsonl"]); messageCount < minMessageCount {
		t.Fatalf("messages.jsonl has %d rows, expected at least %d", messageCount, minMessageCount)
	}
	return tables
}

// isPortableValue reports whether value, stored under key, is a scalar that every JSON reader decodes without loss.
func isPortableValue(key string, value any) bool {
	switch value := value.(type) {
	case float64:
		const exactIntegerLimit = 1 << 53
		isMicroseconds := strings.HasSuffix(key, "_us")
		return math.Abs(value) < exactIntegerLimit && (!isMicroseconds || isInteger(value))
	case string:
		// A reader that infers types would convert a string such as "123" to a number.
		return !json.Valid([]byte(value))
	case bool, nil:
		return true
	default:
		return false
	}
}

func isInteger(value float64) bool {
	return value == math.Trunc(value)
}

func TestTablesAreFlatAndUniform(t *testing.T) {
	for tablePath, rows := range generateTables(t, clitest.NewShell(t)) {
		expectedKeys := slices.Sorted(maps.Keys(rows[0]))
		for rowIndex, row := range rows {
			if actualKeys := slices.Sorted(maps.Keys(row)); !slices.Equal(actualKeys, expectedKeys) {
				t.Fatalf("%s: row %d has the keys %q, expected %q", tablePath, rowIndex, actualKeys, expectedKeys)
			}
			for key, value := range row {
				if !isPortableValue(key, value) {
					t.Fatalf("%s: %s of row %d is %#v, expected a portable scalar", tablePath, key, rowIndex, value)
				}
			}
		}
	}
}

// pandasRoundTripScript reads each table in argv with pandas, and prints all rows as one JSON object, keyed by path.
const pandasRoundTripScript = `
import json, sys, pandas

frames = {path: pandas.read_json(path, lines=True) for path in sys.argv[1:]}
rows = {path: frame.astype(object).where(frame.notna(), None).to_dict("records") for path, frame in frames.items()}
json.dump(rows, sys.stdout, default=str)`

// isSameValue reports whether a reader preserved the JSON value expected. A fraction may differ by less than 1e-12, because by
// default pandas parses only about 15 digits. Every other value must be equal.
func isSameValue(actual, expected any) bool {
	actualNumber, isActualNumber := actual.(float64)
	expectedNumber, isExpectedNumber := expected.(float64)
	if isActualNumber && isExpectedNumber && !isInteger(expectedNumber) {
		return math.Abs(actualNumber-expectedNumber) < 1e-12
	}
	return reflect.DeepEqual(actual, expected)
}

// requireSameTables ends the test unless actualTables, which readerName produced, has every value of expectedTables.
func requireSameTables(t *testing.T, readerName string, actualTables, expectedTables tableRows) {
	t.Helper()
	for tablePath, expectedRows := range expectedTables {
		for rowIndex, expectedRow := range expectedRows {
			for key, expected := range expectedRow {
				if actual := actualTables[tablePath][rowIndex][key]; !isSameValue(actual, expected) {
					t.Fatalf("%s reads %s of row %d in %s as %#v, expected %#v", readerName, key, rowIndex, tablePath, actual, expected)
				}
			}
		}
	}
}

func TestJqAndPandasReadTablesWithoutLoss(t *testing.T) {
	testenv.RequireTool(t, "jq")
	interpreter := requirePythonModule(t, "pandas")
	shell := clitest.NewShell(t)
	expectedTables := generateTables(t, shell)
	pathArguments := strings.Join(slices.Sorted(maps.Keys(expectedTables)), " ")

	jqOutput := shell.RequireSuccess("for path in " + pathArguments + "; do jq -s --arg path $path '{($path): .}' $path; done | jq -s add")
	requireSameTables(t, "jq", shell.DecodeJSON[tableRows](jqOutput), expectedTables)

	shell.WriteFile("round_trip.py", pandasRoundTripScript)
	pandasOutput := shell.RequireSuccess(interpreter + " round_trip.py " + pathArguments)
	requireSameTables(t, "pandas", shell.DecodeJSON[tableRows](pandasOutput), expectedTables)
}
