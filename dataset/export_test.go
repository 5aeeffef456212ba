package dataset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/experiment/sweep"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

func TestFilesDependOnlyOnSetOfRuns(t *testing.T) {
	sweepDirectory := storeSweep(t, sweep.KeepAll, 2, "adversaries.liar.rate=50%,90%")
	expected := readFiles(t, requireExport(t, newTestOptions(t), sweepDirectory, runtest.StoreRun(t, hybridScenario)).Directory)

	// The parent of a repeated run is first, and the runs of the sweep are also listed without their varied keys.
	sources := []string{filepath.Dir(runtest.StoreRun(t, hybridScenario)), filepath.Join(sweepDirectory, "runs"), sweepDirectory}
	result := requireExport(t, newTestOptions(t), sources...)
	if !maps.Equal(readFiles(t, result.Directory), expected) {
		t.Error("the files differ")
	}
	if result.RunCount != 5 || len(result.Duplicates) != 4 {
		t.Errorf("exported %d runs with the duplicates %v, expected 5 runs and 4 duplicates", result.RunCount, result.Duplicates)
	}
}

func TestVariantsOfSeedShareSplitAndNoName(t *testing.T) {
	directory := requireExport(t, newTestOptions(t), storeSweep(t, sweep.KeepAll, 6, "adversaries.liar.from=0s,1d")).Directory
	runs, err := readRuns(t, directory, "")
	testenv.RequireNoError(t, err)
	splitBySeed := map[int64]string{}
	isNameUsed := map[string]bool{}
	for _, run := range runs {
		if split, isSeen := splitBySeed[run.Seed]; isSeen && split != run.Split {
			t.Errorf("seed %d is in the splits %s and %s", run.Seed, split, run.Split)
		}
		splitBySeed[run.Seed] = run.Split
		for _, node := range run.Nodes {
			isNameUsed[node.Name] = true
		}
	}
	if splits := sortDistinct(slices.Collect(maps.Values(splitBySeed))); len(splits) != 3 || len(isNameUsed) != 12*7 {
		t.Errorf("splits = %v with %d names, expected 3 splits and %d names", splits, len(isNameUsed), 12*7)
	}

	for _, label := range readJSONRows(t, directory, "labels/runs") {
		hasAttack := len(label["attack_intervals"].([]any)) == 1
		if hasAttack != (label["adversaries.liar.from"] == "0s") {
			t.Errorf("label = %v, expected an attack interval exactly in the variant 0s", label)
		}
	}
}

func TestConsecutiveSeedsMatchSplitShares(t *testing.T) {
	var shares SplitShares
	testenv.RequireNoError(t, shares.Set("50%,0%,50%"))
	for _, shares := range []SplitShares{shares, DefaultSplitShares()} {
		countBySplit := map[string]float64{}
		for seed := range int64(100) {
			countBySplit[shares.assignSplit(5000+seed)]++
		}
		for i, split := range Splits {
			testenv.AssertNear(t, "seeds in "+split, countBySplit[split], 100*float64(shares[i]), 2)
		}
	}
	requireErrorContains(t, shares.Set("50%,10%,20%"), "add up to 80%")
	requireErrorContains(t, shares.Set("80%,20%"), "3 shares")
}

func TestNamedAdversaryNodesAreNoted(t *testing.T) {
	for nodes, expectedNoteCount := range map[string]int{"n1-n2": 1, "2": 0} {
		result := requireExport(t, newTestOptions(t), storeSweep(t, sweep.KeepAll, 6, "adversaries.liar.nodes="+nodes))
		if strings.Count(fmt.Sprint(result.Notes), "same nodes on every seed") != expectedNoteCount {
			t.Errorf("nodes: %s gives the notes %q", nodes, result.Notes)
		}
	}
}

func TestMiningAdversaryOutsideCommitteeIsNoted(t *testing.T) {
	for validators, expectedNoteCount := range map[string]int{"4": 1, "8": 0} {
		var sources []string
		for seed := range minPlacementSeedCount {
			run := runtest.StoreRun(t, hybridScenario, "duration=5 blocks", "pbft.validators="+validators, fmt.Sprint("seed=", seed))
			sources = append(sources, run)
		}
		result := requireExport(t, newTestOptions(t), sources...)
		if strings.Count(fmt.Sprint(result.Notes), "is never a validator") != expectedNoteCount {
			t.Errorf("pbft.validators: %s gives the notes %q", validators, result.Notes)
		}
	}
}

func TestUnequalHashratesAreNoted(t *testing.T) {
	const scenarioYAML = `{nodes: 6, duration: 5 blocks, adversaries: {pool: {kind: wave, nodes: 2}}}`
	testCases := []struct {
		honestKind, adversaryShare string
		expectedNoteCount          int
	}{{"equal", "33%", 0}, {"equal", "40%", 1}, {"lognormal", "33%", 1}}
	for _, testCase := range testCases {
		var sources []string
		for seed := range minPlacementSeedCount {
			sources = append(sources, runtest.StoreRun(t, scenarioYAML, fmt.Sprint("seed=", seed),
				"mining.hashrate.kind="+testCase.honestKind, "adversaries.pool.hashrate="+testCase.adversaryShare))
		}
		result := requireExport(t, newTestOptions(t), sources...)
		if strings.Count(fmt.Sprint(result.Notes), "block counts can reveal it") != testCase.expectedNoteCount {
			t.Errorf("%+v gives the notes %q", testCase, result.Notes)
		}
	}
}

func TestUnusableRunsAreRejectedOrListed(t *testing.T) {
	replaceText := func(relativePath, oldText, newText string) func(string) {
		return func(directory string) {
			path := filepath.Join(directory, relativePath)
			editFile(t, path, func(text string) string { return strings.Replace(text, oldText, newText, 1) })
		}
	}
	removePath := func(relativePath string) func(string) {
		return func(directory string) {
			testenv.RequireNoError(t, os.RemoveAll(filepath.Join(directory, relativePath)))
		}
	}
	damageByMessage := map[string]func(sweepDirectory string){
		"since the run ended: trace/votes.jsonl": replaceText("runs/v0-s1/trace/votes.jsonl", "accept", "reject"),
		"since the run ended: labels.jsonl":      replaceText("runs/v0-s1/labels.jsonl", "flip", "spam"),
		"did not complete":                       replaceText("runs/v0-s1/manifest.json", `"completed": true`, `"completed": false`),
		"--resume":                               replaceText("sweep.json", `"seeds": 2`, `"seeds": 3`),
		"has no labels":                          removePath("runs/v0-s1/labels.jsonl"),
		"v0-s1 is not a run directory":           removePath("runs/v0-s1"),
		"but the sweep recorded": func(directory string) {
			removePath("runs/v0-s1")(directory)
			testenv.RequireNoError(t, os.Rename(runtest.StoreRun(t, hybridScenario), filepath.Join(directory, "runs/v0-s1")))
		},
	}
	for message, damageSweep := range damageByMessage {
		source := storeSweep(t, sweep.KeepAll, 2)
		damageSweep(source)
		options := newTestOptions(t)
		_, err := Export(t.Context(), []string{source}, options)
		requireErrorContains(t, err, message)
		if pathExists(options.OutputDirectory) {
			t.Errorf("the output directory exists after the error %v", err)
		}

		options.SkipUnusable = true
		result := requireExport(t, options, source)
		if len(result.Unusable) != 1 || !strings.Contains(result.Unusable[0].Reason, message) {
			t.Errorf("unusable = %v, expected one with %q", result.Unusable, message)
		}
	}
}

func TestSourcesWithoutRunsAreRejected(t *testing.T) {
	options := newTestOptions(t)
	options.SkipUnusable = true
	for source, message := range map[string]string{
		storeSweep(t, sweep.KeepFailed, 2):    "did not keep the traces of 2 of its runs; repeat it with --keep all",
		t.TempDir():                           "is not a run or sweep directory",
		filepath.Join(t.TempDir(), "missing"): "no such file or directory",
	} {
		_, err := Export(t.Context(), []string{source}, options)
		requireErrorContains(t, err, message)
	}
}

func TestFinishedFormat1SweepLacksOnlyTraces(t *testing.T) {
	shards := filepath.Join(testenv.FindRepositoryRoot(t), "cmd/wavetank/testdata/format-1/shards")
	_, err := Export(t.Context(), []string{shards}, newTestOptions(t))
	requireErrorContains(t, err, "--keep all")
	if strings.Contains(err.Error(), "--resume") {
		t.Errorf("error = %v, expected none about missing runs", err)
	}
}

func TestExportOverwritesNothing(t *testing.T) {
	run := runtest.StoreRun(t, committeeScenario)
	expected := readFiles(t, run)
	options := newTestOptions(t)
	options.OutputDirectory = run
	_, err := Export(t.Context(), []string{run}, options)
	if !errors.Is(err, trace.ErrDirectoryNotEmpty) || !maps.Equal(readFiles(t, run), expected) {
		t.Errorf("error = %v, expected ErrDirectoryNotEmpty and unchanged files", err)
	}
}

func TestInterruptedExportNeverLooksComplete(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	options := newTestOptions(t)
	options.OnProgress = func(int, int) {
		_, err := Open(options.OutputDirectory)
		requireErrorContains(t, err, "is incomplete")
		if pathExists(filepath.Join(options.OutputDirectory, "features")) {
			t.Error("features/ exists before the export has finished")
		}
		cancel()
	}
	_, err := Export(ctx, []string{storeSweep(t, sweep.KeepAll, 2)}, options)
	if !errors.Is(err, context.Canceled) || pathExists(options.OutputDirectory) {
		t.Errorf("error = %v, expected context.Canceled and no output directory", err)
	}
}

func TestBothFormatsReadBackAsTrace(t *testing.T) {
	source := runtest.StoreRun(t, hybridScenario, "name='=1+1'")
	sources := []string{source, storeSweep(t, sweep.KeepAll, 3)}
	options := newTestOptions(t)
	runs, err := readRuns(t, requireExport(t, options, sources...).Directory, SplitTrain)
	testenv.RequireNoError(t, err)

	options = newTestOptions(t)
	options.Format = FormatCSV
	csvRuns, err := readRuns(t, requireExport(t, options, sources...).Directory, SplitTrain)
	testenv.RequireNoError(t, err)
	if len(runs) != 3 || !reflect.DeepEqual(csvRuns, runs) {
		t.Fatalf("read %d runs from JSONL and %d from CSV, expected the same 3", len(runs), len(csvRuns))
	}
	if runLabels := readFiles(t, options.OutputDirectory)["labels/runs.csv"]; !strings.Contains(runLabels, ",'=1+1,") {
		t.Errorf("labels/runs.csv = %s, expected an escaped formula", runLabels)
	}

	run := runs[slices.IndexFunc(runs, func(run *Run) bool { return run.Protocol.Consensus == "hybrid" })]
	var actualVotes, expectedVotes []string
	for _, vote := range run.Votes {
		actualVotes = append(actualVotes, fmt.Sprintln(vote.At, vote.Round, run.Nodes[vote.Node].SourceNode, vote.Verdict, vote.Latency))
	}
	testenv.RequireNoError(t, trace.ForEachRow(source, func(vote *trace.Vote) {
		expectedVotes = append(expectedVotes, fmt.Sprintln(vote.At, vote.Round, vote.Node, vote.Verdict, vote.Latency))
	}))
	if len(actualVotes) == 0 || !slices.Equal(sortDistinct(actualVotes), sortDistinct(expectedVotes)) {
		t.Errorf("the %d votes differ from the %d in the trace", len(actualVotes), len(expectedVotes))
	}
	if protocol := run.Protocol; protocol.BlockTime != 600e6 || protocol.DifficultyWindow != 144 || protocol.Timeout == 0 {
		t.Errorf("protocol = %+v, expected the scenario's defaults", protocol)
	}
}

func TestReaderRejectsEditedTable(t *testing.T) {
	source := storeSweep(t, sweep.KeepAll, 2)
	replaceText := func(oldText, newText string) func(string) string {
		return func(text string) string { return strings.Replace(text, oldText, newText, 1) }
	}
	for message, edit := range map[string]func(string) string{
		"rows, but dataset.json records":     func(text string) string { return text[strings.IndexByte(text, '\n')+1:] },
		"unexpected EOF":                     func(text string) string { return text[:len(text)-10] },
		`row 1: the run "a`:                  replaceText(`"run_id":"`, `"run_id":"a`),
		`row 1: round: "1.5" is not`:         replaceText(`"round":1`, `"round":1.5`),
		"is not in labels/nodes":             replaceText(`"node":"x`, `"node":"y`),
		`"vote", expected the key "verdict"`: replaceText("verdict", "vote"),
	} {
		directory := requireExport(t, newTestOptions(t), source).Directory
		editFile(t, filepath.Join(directory, "features/votes.jsonl"), edit)
		_, err := readRuns(t, directory, "")
		requireErrorContains(t, err, message)
	}
}
