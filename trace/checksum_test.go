package trace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// futureRow is a row of a table that a later release might add.
type futureRow struct{}

func (*futureRow) Table() Table { return "future" }

// requireNoError stops a test or a property check if err is not nil.
// createRunDirectory stores a run with one block, one label and one input file.
func createRunDirectory(t *testing.T) string {
	t.Helper()
	directory := t.TempDir()
	isOptional := func(table Table) bool { return table == new(Arrival).Table() || table == new(Message).Table() }
	writer, err := NewWriter(directory, slices.DeleteFunc(ListBuiltInTables(), isOptional))
	testenv.RequireNoError(t, err)
	writer.Write(&Block{Height: 1})
	writer.Write(&Label{Name: "wave"})
	testenv.RequireNoError(t, writer.Close())

	testenv.RequireNoError(t, os.Mkdir(filepath.Join(directory, "inputs"), 0o777))
	scenarioFiles := []string{ScenarioFile, "inputs/map.gml"}
	for _, name := range append(scenarioFiles, SummaryFile) {
		testenv.RequireNoError(t, WriteFile(filepath.Join(directory, name), []byte("{}\n")))
	}
	manifest := &Manifest{FormatVersion: FormatVersion, Completed: true}
	testenv.RequireNoError(t, manifest.RecordChecksums(directory, writer, scenarioFiles))
	testenv.RequireNoError(t, WriteJSON(filepath.Join(directory, ManifestFile), manifest))
	return directory
}

// copyFormat1Run returns a copy of the run directory that format version 1 was released with.
func copyFormat1Run(t *testing.T) string {
	t.Helper()
	directory := t.TempDir()
	fixtureDirectory := filepath.Join(testenv.FindRepositoryRoot(t), "cmd/wavetank/testdata/format-1/run")
	testenv.RequireNoError(t, os.CopyFS(directory, os.DirFS(fixtureDirectory)))
	return directory
}

func assertModifiedFiles(t *testing.T, directory string, expected ...string) {
	t.Helper()
	manifest, err := ReadManifest(directory)
	testenv.RequireNoError(t, err)
	actual, err := FindModifiedFiles(directory, manifest)
	if err != nil || !slices.Equal(actual, expected) {
		t.Errorf("FindModifiedFiles = %q, %v; expected %q", actual, err, expected)
	}
}

func TestFindModifiedFilesNamesEachEditedFile(t *testing.T) {
	names := []string{
		ScenarioFile, SummaryFile, "inputs/map.gml", "labels.jsonl", "trace/blocks.jsonl", "trace/votes.jsonl", "trace/arrivals.jsonl",
	}
	for _, name := range names {
		directory := createRunDirectory(t)
		assertModifiedFiles(t, directory)
		testenv.RequireNoError(t, WriteFile(filepath.Join(directory, name), []byte("{ }\n")))
		assertModifiedFiles(t, directory, name)
	}
}

func TestFindModifiedFilesAcceptsCRLFAndMissingLabelsAndEmptyTables(t *testing.T) {
	directory := createRunDirectory(t)
	testenv.RequireNoError(t, WriteFile(filepath.Join(directory, ScenarioFile), []byte("{}\r\n")))
	testenv.RequireNoError(t, os.Remove(TablePath(directory, TableLabels)))
	testenv.RequireNoError(t, os.Remove(TablePath(directory, "votes")))
	assertModifiedFiles(t, directory)
	testenv.RequireNoError(t, ForEachRow(directory, func(vote *Vote) { t.Errorf("read %+v from an empty table", vote) }))

	testenv.RequireNoError(t, os.Remove(TablePath(directory, "blocks")))
	assertModifiedFiles(t, directory, "trace/blocks.jsonl")
	if err := ForEachRow(directory, func(*Block) {}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading a lost table returned %v, expected a missing file", err)
	}
}

func TestNewTableLeavesStoredRunsUnmodified(t *testing.T) {
	directories := []string{createRunDirectory(t), copyFormat1Run(t)}
	originalTypes := RowTypes
	t.Cleanup(func() { RowTypes = originalTypes })
	RowTypes = append(slices.Clip(RowTypes), &futureRow{})

	for _, directory := range directories {
		assertModifiedFiles(t, directory)
		if err := ForEachRow(directory, func(*futureRow) {}); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("reading a table that the run never had returned %v, expected a missing file", err)
		}
	}
}

func TestFormat1RunIsCheckedAgainstItsDigest(t *testing.T) {
	directory := copyFormat1Run(t)
	testenv.RequireNoError(t, os.Remove(TablePath(directory, "proofs")))
	assertModifiedFiles(t, directory)
	testenv.RequireNoError(t, ForEachRow(directory, func(*EquivocationProof) {}))

	testenv.RequireNoError(t, WriteFile(filepath.Join(directory, ScenarioFile), []byte("{}\n")))
	assertModifiedFiles(t, directory, ScenarioFile)

	testenv.RequireNoError(t, os.Remove(TablePath(directory, "votes")))
	assertModifiedFiles(t, directory, "trace/", ScenarioFile)
	if err := ForEachRow(directory, func(*Vote) {}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading a lost table returned %v, expected a missing file", err)
	}
}

func TestFindModifiedFilesRejectsPathOutsideRunDirectory(t *testing.T) {
	manifest := &Manifest{SHA256: map[string]string{SummaryFile: "", "../other": ""}}
	if _, err := FindModifiedFiles(t.TempDir(), manifest); err == nil {
		t.Error("FindModifiedFiles returned no error for the path ../other, expected one")
	}
}
