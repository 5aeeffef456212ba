package sweep

import (
	"bytes"
	jsonv1 "encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/trace"
)

func TestSweepResumesWithMoreSeedsAndAfterTruncation(t *testing.T) {
	const expectedLineCount = 6
	config := newTestConfig(3, "nodes=6,8")
	_, expected := runSweep(t, config, t.TempDir())

	outputDirectory := t.TempDir()
	journalPath := filepath.Join(outputDirectory, JournalFile)
	runSweep(t, newTestConfig(2, "nodes=6,8"), outputDirectory)

	for _, keptPercent := range []int64{100, 0, 10, 50, 90} {
		sizeBytes := must(os.Stat(journalPath)).Size()
		testenv.RequireNoError(t, os.Truncate(journalPath, sizeBytes*keptPercent/100))

		_, actual := runSweep(t, config, outputDirectory)
		if actual != expected {
			t.Fatalf("results after truncation to %d%%:\n%s\nexpected:\n%s", keptPercent, actual, expected)
		}
		if lineCount := strings.Count(readTextFile(t, journalPath), "\n"); lineCount != expectedLineCount {
			t.Fatalf("after truncation to %d%%, the journal has %d lines, expected %d", keptPercent, lineCount, expectedLineCount)
		}
	}
}

func TestEditedJournalIsRepairedOrRejected(t *testing.T) {
	config := newTestConfig(2)
	outputDirectory := t.TempDir()
	_, expectedResults := runSweep(t, config, outputDirectory)
	journalPath := filepath.Join(outputDirectory, JournalFile)
	original := readTextFile(t, journalPath)
	firstLine, _, _ := strings.Cut(original, "\n")

	testCases := []struct {
		name                 string
		journal              string
		expectedMissingCount int
		// expectedError is "" if the journal must be accepted.
		expectedError string
	}{
		{name: "byte order mark, CRLF and blank lines", journal: byteOrderMark + strings.ReplaceAll(original, "\n", "\r\n\r\n")},
		{name: "no final line feed", journal: strings.TrimSpace(original)},
		{name: "one line without a line feed", journal: firstLine, expectedMissingCount: 1},
		{name: "truncated line and zeros", journal: firstLine + "\n" + firstLine[:40] + "\x00\x00\x00", expectedMissingCount: 1},
		{name: "byte order mark and a truncated line", journal: byteOrderMark + firstLine[:40], expectedMissingCount: 2},
		{name: "edited metric", journal: strings.Replace(original, `"height":`, `"height":9`, 1), expectedError: "was edited"},
		{name: "CR line endings", journal: strings.ReplaceAll(original, "\n", "\r"), expectedError: "each line must contain one run"},
		{name: "missing variant", journal: strings.Replace(original, `"variant":0,`, "", 1), expectedError: "no variant"},
		{name: "null variant", journal: strings.Replace(original, `"variant":0,`, `"variant":null,`, 1), expectedError: "no variant"},
		{name: "UTF-16", journal: "\xff\xfe{\x00\n\x00", expectedError: "not UTF-8"},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			writeTextFile(t, journalPath, testCase.journal)

			directory, err := OpenDirectory(outputDirectory)
			if testCase.expectedError != "" {
				requireErrorContains(t, err, testCase.expectedError)
				return
			}
			testenv.RequireNoError(t, err)
			defer directory.Close()
			if actual := directory.countMissingRuns(); actual != testCase.expectedMissingCount {
				t.Fatalf("%d runs are missing, expected %d", actual, testCase.expectedMissingCount)
			}

			for resumeIndex := range 2 { // the second resume reads the journal that the first repaired
				_, actualResults := runSweep(t, config, outputDirectory)
				if actualResults != expectedResults {
					t.Errorf("results of resume %d:\n%s\nexpected:\n%s", resumeIndex, actualResults, expectedResults)
				}
			}
		})
	}
}

// loadTestJournal indexes journal as that of a sweep with two variants on the seeds 1 to 3.
func loadTestJournal(journal *os.File) (*Directory, error) {
	grid := Grid{Axes: []Axis{must(ParseAxis("name=a,b"))}, FirstSeed: 1, SeedCount: 3}
	directory := &Directory{Manifest: Manifest{Grid: grid, Shard: wholeSweep}, journal: journal}
	return directory, directory.indexJournal()
}

func TestJournalLineMatchesFormatOne(t *testing.T) {
	const expectedPrefix = `{"variant":1,"seed":2,"status":"invalid","trace":"","summary":` +
		`{"name":"\u003ca\u003e\u0026\u2028é","seed":2,"status":"invalid","reasons":["b"],"notes":null,`
	journal := must(os.Create(filepath.Join(t.TempDir(), JournalFile)))
	defer journal.Close()
	directory := must(loadTestJournal(journal))

	record := must(newInvalidRunRecord(1, 2, "<a>&\u2028é", "b"))
	testenv.RequireNoError(t, directory.appendRecord(record))

	if actual := readTextFile(t, journal.Name()); !strings.HasPrefix(actual, expectedPrefix) {
		t.Errorf("journal:\n%s\nexpected the prefix:\n%s", actual, expectedPrefix)
	}
}

// FuzzJournal checks that a journal is either rejected or fully usable: its fields are those that encoding/json v1 finds,
// and it can still be read after a run is appended.
func FuzzJournal(f *testing.F) {
	const line = `{"variant":1,"seed":2,"status":"failed","trace":"",` +
		`"summary":{"name":"a\"\u00e9","reasons":["r"],"x":{"y":-1.5e3,"z":[true,null]}}}`
	f.Add([]byte(line + "\n"))
	f.Add([]byte(line + "\r\n" + line))
	f.Add([]byte(byteOrderMark + line + "\n" + line[:50]))

	journalPath := filepath.Join(f.TempDir(), JournalFile)
	f.Fuzz(func(t *testing.T, content []byte) {
		journal := must(os.Create(journalPath))
		defer journal.Close()
		must(journal.Write(content))
		directory, err := loadTestJournal(journal)
		if err != nil {
			return
		}

		must(directory.ComputeEstimates(ViewOptions{}))
		testenv.RequireNoError(t, directory.encodeResults(io.Discard))
		testenv.RequireNoError(t, directory.ForEachRun(func(record RunRecord) error {
			requireAllScalarsFlattened(t, record.Summary)
			return nil
		}))

		testenv.RequireNoError(t, directory.repairJournal())
		if directory.lineByRun[directory.computeRunIndex(0, 3)].isValidRun {
			return // a sweep never repeats a valid run
		}
		testenv.RequireNoError(t, directory.appendRecord(must(newInvalidRunRecord(0, 3, "a", "b"))))
		reloaded := must(loadTestJournal(journal))
		if actual, expected := reloaded.countMissingRuns(), directory.countMissingRuns(); actual != expected {
			t.Fatalf("%d runs are missing after reloading, expected %d", actual, expected)
		}
	})
}

// requireAllScalarsFlattened verifies that flattenJSON returns every scalar that encoding/json v1 finds in document.
func requireAllScalarsFlattened(t *testing.T, document []byte) {
	t.Helper()
	var actualScalars []string
	for _, field := range must(flattenJSON(document)) {
		actualScalars = append(actualScalars, fmt.Sprint(field.Name, "=", field.Value))
	}

	var decoded any
	decoder := jsonv1.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	testenv.RequireNoError(t, decoder.Decode(&decoded))

	for _, expected := range listScalars("", decoded) {
		if !slices.Contains(actualScalars, expected) {
			t.Fatalf("fields = %q, expected them to include %q", actualScalars, expected)
		}
	}
}

// listScalars returns name=value for each scalar in value, which is a decoded JSON value with the dotted path name.
func listScalars(name string, value any) []string {
	namePrefix := ""
	if name != "" {
		namePrefix = name + "."
	}

	var scalars []string
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			scalars = append(scalars, listScalars(namePrefix+key, member)...)
		}
	case []any:
		for i, element := range value {
			scalars = append(scalars, listScalars(namePrefix+strconv.Itoa(i), element)...)
		}
	default:
		scalars = []string{fmt.Sprint(name, "=", value)}
	}
	return scalars
}

func TestSweepResumesAfterKillDuringFirstManifestWrite(t *testing.T) {
	// The copy has the files that exist in the middle of the write.
	writingDirectory, killedDirectory := t.TempDir(), t.TempDir()
	writeTextFile(t, filepath.Join(writingDirectory, JournalFile), "")
	testenv.RequireNoError(t, trace.WriteFileAtomic(filepath.Join(writingDirectory, ManifestFile), func(io.Writer) error {
		return os.CopyFS(killedDirectory, os.DirFS(writingDirectory))
	}))

	if estimates, _ := runSweep(t, newTestConfig(2), killedDirectory); estimates.Runs.ValidCount() != 2 {
		t.Errorf("the resumed sweep has the runs %+v, expected 2 valid ones", estimates.Runs)
	}
}

// removeChecksums converts the sweep in sweepPath to one whose journal has no checksums.
func removeChecksums(t *testing.T, sweepPath string) {
	t.Helper()
	manifest := must(readManifest(sweepPath))
	manifest.HasChecksums = false
	testenv.RequireNoError(t, trace.WriteJSON(filepath.Join(sweepPath, ManifestFile), manifest))

	journalPath := filepath.Join(sweepPath, JournalFile)
	writeTextFile(t, journalPath, regexp.MustCompile(`,"checksum":"\w+"`).ReplaceAllString(readTextFile(t, journalPath), ""))
}

func TestJournalRejectsRunsOfAnotherSweep(t *testing.T) {
	testCases := []struct {
		name, otherOverride             string
		hasChecksums, otherHasChecksums bool
		expectedError                   string
	}{
		{name: "checksums", otherOverride: "nodes=7", hasChecksums: true, otherHasChecksums: true, expectedError: "does not match"},
		{name: "checksums only in this sweep", otherOverride: "nodes=7", hasChecksums: true, expectedError: "does not match"},
		{name: "checksums only in the other", otherOverride: "nodes=7", otherHasChecksums: true, expectedError: "wrote none"},
		{name: "no checksums", otherOverride: "nodes=7", expectedError: "an earlier line has other results"},
		{name: "no checksums and another name", otherOverride: "name=other", expectedError: `has the name "other"`},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			createSweep := func(hasChecksums bool, overrides ...string) (sweepPath, journal string) {
				sweepPath = t.TempDir()
				config := newTestConfig(1)
				config.Overrides = overrides
				runSweep(t, config, sweepPath)
				if !hasChecksums {
					removeChecksums(t, sweepPath)
				}
				return sweepPath, readTextFile(t, sweepPath, JournalFile)
			}
			sweepPath, journal := createSweep(testCase.hasChecksums)
			_, otherJournal := createSweep(testCase.otherHasChecksums, testCase.otherOverride)

			// A repetition of the sweep's own line is harmless, so the error is on line 3.
			writeTextFile(t, filepath.Join(sweepPath, JournalFile), journal+journal+otherJournal)
			_, openErr := OpenDirectory(sweepPath)
			_, mergeErr := MergeShards(t.Context(), []string{sweepPath}, t.TempDir())
			for _, err := range []error{openErr, mergeErr} {
				requireErrorContains(t, err, "runs.jsonl:3: the run is from another sweep")
				requireErrorContains(t, err, testCase.expectedError)
			}
		})
	}
}
