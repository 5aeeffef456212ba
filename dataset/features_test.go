package dataset

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	_ "github.com/wavetank/wavetank/internal/testprotocol" // registers the protocol slots
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

func TestEveryTraceColumnIsClassified(t *testing.T) {
	for _, row := range trace.RowTypes {
		name := row.Table()
		if name == trace.TableUnstored || name == trace.TableLabels {
			continue
		}
		tableIndex := slices.IndexFunc(featureTables, func(table featureTable) bool { return table.name == name })
		if tableIndex < 0 {
			t.Errorf("the table %s is not in featureTables; add it, with a reason if it is not observable", name)
			continue
		}

		table := featureTables[tableIndex]
		for _, field := range reflect.VisibleFields(reflect.TypeOf(row).Elem()) {
			columnName := field.Tag.Get("json")
			columnIndex := table.findColumnIndex(columnName)
			switch {
			case field.Anonymous:
			case columnIndex < 0:
				t.Errorf("%s.%s is not in featureTables; add it, with a reason if it is not observable", name, columnName)
			case field.Type == nodeType && table.columns[columnIndex].content != contentNode:
				t.Errorf("%s.%s contains a node, expected it to be classified as contentNode", name, columnName)
			}
		}
	}
}

func TestUnobservableDataIsExportedOnlyOnRequest(t *testing.T) {
	run := runtest.StoreRun(t, hybridScenario, "defense.controller=static", "trust.model=formula")
	hiddenTexts := []string{"cpu_us", "memory_bytes", "features/tips", "features/trust", "features/params", "features/events"}
	defaultFiles := readFiles(t, requireExport(t, newTestOptions(t), run).Directory)
	allFiles := readFiles(t, requireExport(t, newTestOptions(t, "all"), run).Directory)
	delete(defaultFiles, readmeFile)
	delete(defaultFiles, ManifestFile)
	for _, text := range hiddenTexts {
		if strings.Contains(fmt.Sprint(defaultFiles), text) || !strings.Contains(fmt.Sprint(allFiles), text) {
			t.Errorf("expected %q with --include all, and only then", text)
		}
	}
	if strings.Contains(defaultFiles["features/blocks.jsonl"], "t_us") {
		t.Error("features/blocks has the true mining times")
	}

	vote := readJSONRows(t, requireExport(t, newTestOptions(t, "votes.cpu_us"), run).Directory, "features/votes")[0]
	if vote["cpu_us"] == nil || vote["memory_bytes"] != nil {
		t.Errorf("vote = %v, expected cpu_us without memory_bytes", vote)
	}
	_, err := Export(t.Context(), []string{run}, newTestOptions(t, "cpu"))
	requireErrorContains(t, err, "votes.cpu_us")
}

func TestFeaturesContainNoSourceNameAndEveryNameHasLabel(t *testing.T) {
	run := runtest.StoreRun(t, hybridScenario, "trace={arrivals: true, messages: true}", "defense.controller=static", "trust.model=formula",
		"pbft.invalid_proposals=20%", "faults=[{kind: partition, at: 1h, for: 1h, nodes: n5-n6}]")
	directory := requireExport(t, newTestOptions(t, "all"), run).Directory
	features := fmt.Sprint(readFiles(t, filepath.Join(directory, "features")))
	if match := regexp.MustCompile(`\b(n\d+|m[0-9a-f]{16})\b`).FindString(features); match != "" {
		t.Errorf("the features contain the source name %s", match)
	}
	blockIDPattern := regexp.MustCompile(`b[0-9a-f]{16}`)
	for _, id := range sortDistinct(blockIDPattern.FindAllString(fmt.Sprint(readFiles(t, filepath.Join(run, "trace"))), -1)) {
		if strings.Contains(features, id) {
			t.Fatalf("the features contain the source ID %s", id)
		}
	}

	var observedNames []string
	for _, row := range readJSONRows(t, directory, "labels/nodes") {
		if row["is_observed"] == true {
			observedNames = append(observedNames, row["node"].(string))
		}
	}
	featureNames := sortDistinct(regexp.MustCompile(`x[0-9a-f]{16}`).FindAllString(features, -1))
	if len(featureNames) < 15 || !slices.Equal(featureNames, observedNames) {
		t.Errorf("names in the features = %v, expected the observed names %v, with aliases", featureNames, observedNames)
	}
}

func sortDistinct(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

func TestHybridNodeHasOneNameForEachRole(t *testing.T) {
	runs, err := readRuns(t, requireExport(t, newTestOptions(t), runtest.StoreRun(t, hybridScenario)).Directory, "")
	testenv.RequireNoError(t, err)
	nodeByName := map[string]Node{}
	countByLabel := map[string]int{}
	for _, node := range runs[0].Nodes {
		nodeByName[node.Name] = node
		if node.SourceName == node.SourceNode {
			countByLabel[node.Role+" "+node.Kind]++
		} else if node.Kind != "wave" || !node.IsAdversary || !node.HasAttacked {
			t.Errorf("alias = %+v, expected the labels of the wave miner", node)
		}
	}
	expected := map[string]int{"validator ": 3, "validator equivocate": 1, "miner ": 7, "miner wave": 1}
	if !reflect.DeepEqual(countByLabel, expected) {
		t.Errorf("names by role and kind = %v, expected %v", countByLabel, expected)
	}
	for _, block := range runs[0].Blocks {
		if role := nodeByName[block.Miner].Role; role != RoleMiner {
			t.Fatalf("the miner of %s has the role %q", block.ID, role)
		}
	}
}

func TestTiedRowsAndSelectionsAreOrderedByNewName(t *testing.T) {
	directory := requireExport(t, newTestOptions(t), runtest.StoreRun(t, committeeScenario)).Directory
	for _, table := range []string{"features/votes", "features/commits"} {
		rows := readJSONRows(t, directory, table)
		tieCount := 0
		for i, row := range rows[1:] {
			previous := rows[i]
			if row["t_us"] != previous["t_us"] || row["round"] != previous["round"] {
				continue
			}
			tieCount++
			if previous["node"].(string) > row["node"].(string) {
				t.Fatalf("%s has %v before %v", table, previous, row)
			}
		}
		if tieCount < 50 {
			t.Errorf("%s has %d ties, expected at least 50", table, tieCount)
		}
	}
	for _, row := range readJSONRows(t, directory, "features/certificates") {
		if signers := strings.Split(row["signers"].(string), ", "); len(signers) < 5 || !slices.IsSorted(signers) {
			t.Fatalf("signers = %v, expected a sorted quorum", signers)
		}
	}
}

func TestWithheldBlocksAreOmitted(t *testing.T) {
	// The selfish miner publishes blocks that lose a tie, and the other abandons branches.
	const scenarioYAML = `{nodes: 6, duration: 300 blocks,
  adversaries: {a: {kind: double_spend, nodes: n4, hashrate: 20%, give_up: 3}, b: {kind: selfish, nodes: n5, hashrate: 20%}}}`
	run := runtest.StoreRun(t, scenarioYAML, "trace.arrivals=true")
	isPublished := map[any]bool{}
	for _, arrival := range readJSONRows(t, run, "trace/arrivals") {
		if arrival["node"] != "n4" && arrival["node"] != "n5" {
			isPublished[arrival["block"]] = true
		}
	}
	for _, block := range readJSONRows(t, run, "trace/chain") {
		isPublished[block["id"]] = true
	}
	sourceBlocks := readJSONRows(t, run, "trace/blocks")
	var expectedTimes, actualTimes []float64
	for _, block := range sourceBlocks {
		if isPublished[block["id"]] {
			expectedTimes = append(expectedTimes, block["t_us"].(float64))
		}
	}

	// The exported run has no arrivals.
	directory := requireExport(t, newTestOptions(t, "blocks.t_us"), runtest.StoreRun(t, scenarioYAML)).Directory
	for _, block := range readJSONRows(t, directory, "features/blocks") {
		actualTimes = append(actualTimes, block["t_us"].(float64))
	}
	slices.Sort(actualTimes)
	if !slices.Equal(actualTimes, expectedTimes) || len(actualTimes) > len(sourceBlocks)-10 {
		t.Errorf("exported %d of %d blocks, expected the %d published ones", len(actualTimes), len(sourceBlocks), len(expectedTimes))
	}

	allBlocks := readJSONRows(t, requireExport(t, newTestOptions(t, "withheld_blocks"), run).Directory, "features/blocks")
	isOrdered := slices.IsSortedFunc(allBlocks, func(a, b map[string]any) int {
		return cmp.Or(cmp.Compare(a["height"].(float64), b["height"].(float64)), cmp.Compare(a["id"].(string), b["id"].(string)))
	})
	if len(allBlocks) != len(sourceBlocks) || !isOrdered {
		t.Errorf("exported %d blocks on request (in order of height and ID: %t), expected %d", len(allBlocks), isOrdered, len(sourceBlocks))
	}
}

func TestAdversariesThatNeverAttackLeaveTraceUnchanged(t *testing.T) {
	// Each miner has a quarter of the hashrate, with or without the adversaries.
	const scenarioYAML = `
consensus: hybrid
nodes: 4
duration: 100 blocks
mining: {hashrate: {kind: equal}, churn: {outages: {every: 3h, for: 1h}, daily_cycle: 30%}}
adversaries:
  miner: {kind: selfish, nodes: n2, hashrate: 25%, identities: fresh, from: 1000d}
  voter: {kind: flip, from: 1000d}
`
	dormantTrace := readFiles(t, filepath.Join(runtest.StoreRun(t, scenarioYAML), "trace"))
	for path, expected := range readFiles(t, filepath.Join(runtest.StoreRun(t, scenarioYAML, "adversaries=null"), "trace")) {
		if dormantTrace[path] != expected {
			t.Errorf("%s depends on the adversaries, so it can reveal them", path)
		}
	}
}

func TestLabelsMatchTheirFeatureRows(t *testing.T) {
	directory := requireExport(t, newTestOptions(t), runtest.StoreRun(t, hybridScenario, "adversaries.liar={kind: flip, from: 4h}")).Directory
	isAdversary := map[any]bool{}
	for _, row := range readJSONRows(t, directory, "labels/nodes") {
		isAdversary[row["node"]] = row["is_adversary"] == true
	}

	const attackStartMicroseconds = 4 * 3600e6
	votes, voteLabels := readJSONRows(t, directory, "features/votes"), readJSONRows(t, directory, "labels/votes")
	blocks, blockLabels := readJSONRows(t, directory, "features/blocks"), readJSONRows(t, directory, "labels/blocks")
	if len(votes) < 200 || len(votes) != len(voteLabels) || len(blocks) < 60 || len(blocks) != len(blockLabels) {
		t.Fatalf("%d votes have %d labels, and %d blocks have %d", len(votes), len(voteLabels), len(blocks), len(blockLabels))
	}
	for i, vote := range votes {
		label := voteLabels[i]
		isAttack := isAdversary[vote["node"]] && vote["t_us"].(float64) >= attackStartMicroseconds
		if label["round"] != vote["round"] || label["node"] != vote["node"] || label["is_attack"] != isAttack {
			t.Fatalf("the vote %v has the label %v", vote, label)
		}
	}
	for i, block := range blocks {
		label := blockLabels[i]
		isAttack := isAdversary[block["miner"]]
		if label["id"] != block["id"] || label["is_attack"] != isAttack || (label["owner"] != block["miner"]) != isAttack {
			t.Fatalf("the block %v has the label %v", block, label)
		}
	}
}

func TestFormat1RunOmitsColumnsThatDependOnHonesty(t *testing.T) {
	run := filepath.Join(testenv.FindRepositoryRoot(t), "cmd/wavetank/testdata/format-1/run")
	directory := requireExport(t, newTestOptions(t), run).Directory
	rounds := readJSONRows(t, directory, "features/rounds")
	if expectedCount := len(readJSONRows(t, run, "trace/rounds")); len(rounds) != expectedCount {
		t.Errorf("exported %d rounds, expected %d", len(rounds), expectedCount)
	}
	if slices.ContainsFunc(rounds, func(round map[string]any) bool { return round["t_us"] != nil }) {
		t.Error("rounds.t_us is not null, so comparing it with certificates.t_us identifies Byzantine validators")
	}
	if labels := readFiles(t, directory)["labels/votes.jsonl"]; !strings.Contains(labels, `"is_attack":true,"is_lie":null`) {
		t.Errorf("labels/votes = %.300s, expected attacks", labels)
	}
}

func TestCustomTableIsExportedOnRequestWithNewNames(t *testing.T) {
	run := runtest.StoreRun(t, "{consensus: slots, nodes: 4, duration: 10 blocks, adversaries: {a: {kind: silent}}}")
	result := requireExport(t, newTestOptions(t), run)
	files := readFiles(t, result.Directory)
	if _, hasTable := files["features/custom_locks.jsonl"]; hasTable || !strings.Contains(fmt.Sprint(result.Notes), "--include locks") {
		t.Errorf("notes = %q, expected one about the omitted table locks", result.Notes)
	}
	if files["features/commits.jsonl"] == "" || strings.Count(files["labels/nodes.jsonl"], `"kind":"silent","role":"validator"`) != 1 {
		t.Errorf("expected commits, and one silent validator in %s", files["labels/nodes.jsonl"])
	}

	directory := requireExport(t, newTestOptions(t, "locks"), run).Directory
	locks := readJSONRows(t, directory, "features/custom_locks")
	if expectedCount := len(readJSONRows(t, run, "trace/locks")); len(locks) == 0 || len(locks) != expectedCount {
		t.Fatalf("exported %d locks, expected %d", len(locks), expectedCount)
	}
	for _, lock := range locks {
		if !strings.Contains(files["features/nodes.jsonl"], `"`+lock["node"].(string)+`"`) {
			t.Fatalf("the lock %v does not have a validator's new name", lock)
		}
	}
}
