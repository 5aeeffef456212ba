package runtest

import (
	"encoding/json/v2"
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// Resolve parses scenarioYAML, applies overrides of the form key.path=value, and returns the resolved scenario.
// It fails the test if the scenario is invalid.
func Resolve(t testing.TB, scenarioYAML string, overrides ...string) *scenario.Scenario {
	t.Helper()
	source, err := scenario.Parse("test.yaml", []byte(scenarioYAML))
	if err != nil {
		t.Fatalf("%v\nscenario:\n%s", err, scenarioYAML)
	}
	s, err := source.Resolve(overrides...)
	if err != nil {
		t.Fatalf("%v\noverrides: %q\nscenario:\n%s", err, overrides, scenarioYAML)
	}
	return s
}

// Result is the outcome of a run. It embeds the run's summary.
type Result struct {
	*analysis.Summary
	// Scenario is the scenario that was run.
	Scenario *scenario.Scenario
	// Rows contains every row and label, including the unstored rows, in the order in which they were emitted.
	Rows []trace.Row
}

// FilterRows returns the rows of result that have type T, as in runtest.FilterRows[*trace.Block](result).
// T may be the type of one of a registered protocol's own tables.
func FilterRows[T trace.Row](result *Result) []T {
	var matches []T
	for _, row := range result.Rows {
		if match, ok := convertRow[T](row); ok {
			matches = append(matches, match)
		}
	}
	return matches
}

// convertRow returns row as a T, and whether it is one or is the encoding of one.
func convertRow[T trace.Row](row trace.Row) (converted T, ok bool) {
	converted, ok = row.(T)
	encoded, isEncoded := row.(*trace.EncodedRow)
	if ok || !isEncoded {
		return converted, ok
	}
	err := json.Unmarshal(encoded.JSON, &converted)
	return converted, err == nil && converted.Table() == encoded.Table()
}

// RunOnEngine runs s on the engine that launcher starts. It fails the test if the run is invalid, but not if its status is failed.
func RunOnEngine(t testing.TB, launcher orchestrator.Launcher, s *scenario.Scenario) *Result {
	t.Helper()
	var rows []trace.Row
	options := orchestrator.Options{
		Engine: launcher,
		OnRow:  func(row trace.Row) { rows = append(rows, row) },
	}

	summary, err := orchestrator.Run(t.Context(), s, options)
	if err != nil {
		t.Fatal(err)
	}
	if summary.Status == analysis.StatusInvalid {
		t.Fatalf("the run on %s is invalid: %q\nscenario:\n%s", launcher.Name, summary.Reasons, formatScenario(s))
	}
	return &Result{Summary: summary, Scenario: s, Rows: rows}
}

// RunInMemory resolves scenarioYAML with overrides, and runs it on the memory engine. It fails the test if the scenario or the run
// is invalid.
func RunInMemory(t testing.TB, scenarioYAML string, overrides ...string) *Result {
	t.Helper()
	return RunOnEngine(t, memory.NewLauncher(), Resolve(t, scenarioYAML, overrides...))
}

// StoreRun resolves scenarioYAML with overrides, runs it on the memory engine, and returns its temporary run directory.
func StoreRun(t testing.TB, scenarioYAML string, overrides ...string) string {
	t.Helper()
	options := orchestrator.Options{Engine: memory.NewLauncher(), OutputDirectory: filepath.Join(t.TempDir(), "run")}
	if _, err := orchestrator.Run(t.Context(), Resolve(t, scenarioYAML, overrides...), options); err != nil {
		t.Fatal(err)
	}
	return options.OutputDirectory
}

// formatScenario returns the YAML of s for a failure message, or "" if s cannot be encoded.
func formatScenario(s *scenario.Scenario) string {
	files, _ := s.EncodeFiles()
	return string(files[trace.ScenarioFile])
}
