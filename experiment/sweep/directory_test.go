package sweep

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// runSweepUntilSeed resumes a sweep, and cancels it when the run on seed starts. It first calls onInterrupt.
func runSweepUntilSeed(t *testing.T, config Config, outputDirectory string, seed int64, onInterrupt func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	startEngine := func(ctx context.Context, resolved *scenario.Scenario) (engine.Engine, error) {
		if resolved.Seed == seed {
			onInterrupt()
			cancel()
		}
		return memory.NewLauncher().Start(ctx, resolved)
	}
	config.Engine = orchestrator.Launcher{Name: memory.EngineName, Start: startEngine}

	_, err := must(config.BuildPlan(ctx)).Run(ctx, outputDirectory, true, parallel.Pool{WorkerCount: 1})
	requireErrorContains(t, err, "interrupted")
}

func requireResumeError(t *testing.T, config Config, outputDirectory, expectedText string) {
	t.Helper()
	_, err := must(config.BuildPlan(t.Context())).Run(t.Context(), outputDirectory, true, parallel.Pool{})
	requireErrorContains(t, err, expectedText)
}

func assertFileContent(t *testing.T, path, expected string) {
	t.Helper()
	if actual := readTextFile(t, path); actual != expected {
		t.Errorf("%s:\n%s\nexpected:\n%s", path, actual, expected)
	}
}

func TestInterruptedExtensionKeepsEarlierResults(t *testing.T) {
	interruptedDirectory, killedDirectory := t.TempDir(), t.TempDir()
	_, expected := runSweep(t, newTestConfig(2), interruptedDirectory)
	_, expectedExtension := runSweep(t, newTestConfig(3), t.TempDir())

	// The copy has the files that SIGKILL would leave.
	runSweepUntilSeed(t, newTestConfig(5000), interruptedDirectory, 5, func() {
		if err := os.CopyFS(killedDirectory, os.DirFS(interruptedDirectory)); err != nil {
			t.Error(err)
		}
	})

	testenv.RequireNoError(t, withDirectory(interruptedDirectory, func(directory *Directory) error {
		if estimates := must(directory.ComputeEstimates(ViewOptions{})); estimates.MissingCount != 0 || estimates.Runs.Passed != 2 {
			t.Errorf("%d runs are missing and %d passed, expected 0 and 2", estimates.MissingCount, estimates.Runs.Passed)
		}
		return nil
	}))
	for _, outputDirectory := range []string{interruptedDirectory, killedDirectory} {
		resultsPath, journalPath := filepath.Join(outputDirectory, ResultsFile), filepath.Join(outputDirectory, JournalFile)
		expectedJournal := readTextFile(t, journalPath)
		assertFileContent(t, resultsPath, expected)
		requireResumeError(t, newTestConfig(1), outputDirectory, "has finished with --seeds 2")

		runSweep(t, newTestConfig(2), outputDirectory)
		assertFileContent(t, resultsPath, expected)
		runSweep(t, newTestConfig(3), outputDirectory)
		assertFileContent(t, resultsPath, expectedExtension)
		assertFileContent(t, journalPath, expectedJournal) // no run was lost or repeated
	}
}

func TestUnfinishedSweepResumesWithFewerSeeds(t *testing.T) {
	outputDirectory := t.TempDir()
	runSweepUntilSeed(t, newTestConfig(5000), outputDirectory, 4, func() {})

	if estimates, _ := runSweep(t, newTestConfig(2), outputDirectory); estimates.Runs.Passed != 2 {
		t.Errorf("%d runs passed, expected 2", estimates.Runs.Passed)
	}
}

func TestResumeOverwritesNoEditedFile(t *testing.T) {
	const editedText = "# edited\n"
	outputDirectory := t.TempDir()
	resultsPath, scenarioPath := filepath.Join(outputDirectory, ResultsFile), filepath.Join(outputDirectory, trace.ScenarioFile)
	runSweep(t, newTestConfig(1), outputDirectory)
	writeTextFile(t, resultsPath, editedText)
	writeTextFile(t, scenarioPath, editedText)

	requireResumeError(t, newTestConfig(2), outputDirectory, "results.csv was edited")
	assertFileContent(t, resultsPath, editedText)

	testenv.RequireNoError(t, os.Remove(resultsPath))
	runSweep(t, newTestConfig(2), outputDirectory)
	assertFileContent(t, scenarioPath, editedText)
}

func TestSweepResumesAfterKillBetweenResultsAndManifest(t *testing.T) {
	outputDirectory := t.TempDir()
	runSweep(t, newTestConfig(1), outputDirectory)
	manifest := must(readManifest(outputDirectory))
	manifest.Results = nil
	testenv.RequireNoError(t, trace.WriteJSON(filepath.Join(outputDirectory, ManifestFile), manifest))

	if _, results := runSweep(t, newTestConfig(2), outputDirectory); strings.Count(results, "\n") != 3 {
		t.Errorf("results:\n%s\nexpected a header and 2 rows", results)
	}
}

func TestResumeKeepsUserFilesInRunDirectory(t *testing.T) {
	const userText = "mine\n"
	for _, policy := range []KeepPolicy{KeepFailed, KeepAll, KeepNone} {
		t.Run(string(policy), func(t *testing.T) {
			// Seed 1 is stored as invalid and then retried. Seed 2 has not run when the user creates its directory.
			outputDirectory := t.TempDir()
			failingConfig := newTestConfig(1)
			failingConfig.Engine = newFailingLauncher(6, 1, false)
			runSweep(t, failingConfig, outputDirectory)
			readTextFile(t, outputDirectory, "runs/v0-s1", trace.SummaryFile)

			var userPaths []string
			for _, relativePath := range []string{"v0-s1/notes.txt", "v0-s1/trace/mine.jsonl", "v0-s1/report.html", "v0-s2/notes.txt"} {
				path := filepath.Join(outputDirectory, "runs", relativePath)
				testenv.RequireNoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
				writeTextFile(t, path, userText)
				userPaths = append(userPaths, path)
			}
			config := newTestConfig(2)
			config.Keep = policy
			runSweep(t, config, outputDirectory)

			for _, path := range userPaths {
				assertFileContent(t, path, userText)
			}
			for _, relativePath := range []string{"runs/v0-s1", "runs/v0-s2"} {
				runDirectory := filepath.Join(outputDirectory, relativePath)
				summaryPath := filepath.Join(runDirectory, trace.SummaryFile)
				if actual, expected := isExistingPath(summaryPath), policy == KeepAll; actual != expected {
					t.Fatalf("%s has a summary: %t, expected %t", relativePath, actual, expected)
				}
				if policy != KeepAll {
					continue
				}
				manifest := must(trace.ReadManifest(runDirectory))
				if modifiedPaths := must(trace.FindModifiedFiles(runDirectory, manifest)); !manifest.Completed || len(modifiedPaths) > 0 {
					t.Errorf("%s: completed = %t, modified files = %q; expected a complete run",
						relativePath, manifest.Completed, modifiedPaths)
				}
			}
		})
	}
}

func TestSweepDoesNotReplaceAnotherRun(t *testing.T) {
	outputDirectory := t.TempDir()
	config := newTestConfig(1)
	config.Keep = KeepAll
	runSweep(t, config, outputDirectory)
	testenv.RequireNoError(t, os.Rename(filepath.Join(outputDirectory, "runs/v0-s1"), filepath.Join(outputDirectory, "runs/v0-s2")))
	summaryPath := filepath.Join(outputDirectory, "runs/v0-s2", trace.SummaryFile)
	expected := readTextFile(t, summaryPath)

	config.SeedCount = 2
	requireResumeError(t, config, outputDirectory, "not written by this sweep")
	assertFileContent(t, summaryPath, expected)
}
