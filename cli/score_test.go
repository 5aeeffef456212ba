package cli_test

import "testing"

func TestScorePrintsScoresByName(t *testing.T) {
	enterDirectoryWithFiles(t, map[string]string{
		"votes.csv": "round,validator,verdict\n7,A|1,accept\n7,B,accept\n7,C,reject\n9,A|1,accept\n9,B,accept\n9,C,accept\n",
	})
	requireCommand(t, exitPassed, `"scores": \{\s+"A\|1": 100,\s+"B": 100,\s+"C": 50\s`,
		"score", "votes.csv", "--model", "reputation", "--json")
	requireCommand(t, exitPassed, `(?s)under ddqn after 2 rounds.*\nC .*\nA\|1 .*note: the table has no proposer column`,
		"score", "votes.csv")
	requireCommand(t, exitPassed, `\| A\\\|1 `, "score", "votes.csv", "--format", "markdown")
	requireCommand(t, exitBadInput, "choose nonmember or absent", "score", "votes.csv", "--missing", "zero")
}

func TestScoreUsesPolicyOnRunDirectory(t *testing.T) {
	runDirectory := createRun(t, exitPassed, "trust", "duration=60 rounds", "trust.model=beta", "expect=null")
	t.Chdir(t.TempDir())
	requireCommand(t, exitPassed, anyOutput, "train", "trust", runDirectory, "--episodes", "1", "--out", "trained")

	args := []string{"score", runDirectory, "--policy", "trained/policy.json"}
	requireCommand(t, exitBadInput, "--policy does nothing under the model beta", args...)
	requireCommand(t, exitPassed, "under ddqn", append(args, "--model", "ddqn", "--set", "trust.learning.frozen=true")...)
	requireCommand(t, exitBadInput, "has no votes to score", "score", createRun(t, exitPassed, "wave", "duration=5 blocks", "expect=null"))
}
