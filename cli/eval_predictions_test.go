package cli_test

import (
	"bytes"
	"testing"
)

func TestEvalPredictionsComparesScoresWithBaselines(t *testing.T) {
	runDirectory := createRun(t, exitPassed, "flip", "duration=20 rounds", "expect=null")
	t.Chdir(t.TempDir())
	requireCommand(t, exitPassed, anyOutput, "export", runDirectory, "--out", "data", "--split", "0%,0%,100%")
	scores := readFile(t, "data/labels/nodes.jsonl")
	scores = bytes.ReplaceAll(scores, []byte(`"is_adversary":true`), []byte(`"score":1`))
	scores = bytes.ReplaceAll(scores, []byte(`"is_adversary":false`), []byte(`"score":0`))
	writeFile(t, "scores.jsonl", scores)

	args := []string{"eval", "predictions", "data", "scores.jsonl"}
	requireCommand(t, exitPassed, `(?s)20 validators, 6 of them.*\npredictions +1 .*\nddqn .*note: an interval needs`, args...)
	requireCommand(t, exitPassed, `"auc": 1,\s+"baselines": \{\s+"beta": `, append(args, "--json")...)
	requireCommand(t, exitBadInput, "0 of 0 miners are adversaries", append(args, "--role", "miner")...)
	requireCommand(t, exitBadInput, "the train split has no run", append(args, "--split", "train")...)
	requireCommand(t, exitBadInput, "every built-in model is evaluated", append(args, "--set", "trust.model=beta")...)
}
