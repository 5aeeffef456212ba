package main

import (
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
)

func TestTrainedDefensePolicyCanBeRunAndEvaluated(t *testing.T) {
	const (
		sizeFlags  = " --set nodes=48 --set duration=6d"
		runCommand = "wavetank run defense --engine memory --json --set expect=null --set defense.controller=dqn" + sizeFlags
	)
	shell := clitest.NewShell(t)
	shell.RequireSuccess("wavetank train defense --steps 200 --runs 5 --set adversaries.wave.from=null --out trained"+sizeFlags,
		"200 steps")

	trainedSummary := shell.RequireSummary(runCommand + " --set defense.policy=trained/policy.json --out own")
	bundledSummary := shell.RequireSummary(runCommand + " --out bundled")
	if trainedSummary.Digest == bundledSummary.Digest {
		t.Errorf("the trained and the bundled policy both have the digest %s, expected different digests", trainedSummary.Digest)
	}
	if violationCount := *trainedSummary.Defense.ViolationCount; violationCount != 0 {
		t.Errorf("the trained policy violated %d constraints, expected 0", violationCount)
	}

	shell.RequireSuccess("wavetank eval defense --case square --seeds 2 --controller static --policy trained/policy.json"+sizeFlags,
		"trained/policy.json against the best static setting")

	// The run directory has its own copy of the policy.
	rerunSummary := shell.RequireSummary("rm -r trained; wavetank run own/scenario.yaml --engine memory --json --out again")
	if rerunSummary.Digest != trainedSummary.Digest {
		t.Errorf("the digest of the rerun without the training directory is %s, expected %s", rerunSummary.Digest, trainedSummary.Digest)
	}
}

func TestTrainDefenseRejectsBadInput(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("policy.json", "{}")
	requireRejections(t, shell, "wavetank train defense", []rejectionCase{
		{arguments: "--variant fancy", expectedOutput: "choose from clipped-reward"},
		{arguments: "--steps 0", expectedOutput: "steps must be"},
		{arguments: "--controller pid", expectedOutput: "is not trained"},
		{arguments: "--set adversaries.wave.adaptive=true", expectedOutput: "no adversary may be adaptive"},
		{arguments: "--controller supervised --fpr-weight 1", expectedOutput: "apply only to dqn"},
		{arguments: "--set seed=3", expectedOutput: "use --seed"},
		{arguments: "--set defense.controller=variance", expectedOutput: "use --controller"},
		{arguments: "--runs 5000 --out .", expectedOutput: "is not empty"},
		{arguments: "--runs 5000 --out policy.json", expectedOutput: "not a directory"},
		{arguments: "--runs 5000 --out none --resume", expectedOutput: "no training to resume"},
	})
}

func TestEvalDefenseRejectsBadInput(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("policy.json", "{}")
	requireRejections(t, shell, "wavetank eval defense", []rejectionCase{
		{arguments: "--seed 4990", expectedOutput: "not held out"},
		{arguments: "--policy ''", expectedOutput: "--policy is empty"},
		{arguments: "--case ''", expectedOutput: "no case is named"},
		{arguments: "--case nothing", expectedOutput: "choose from adaptive"},
		{arguments: "--set defense.controller=pid", expectedOutput: "--controller"},
		{arguments: "--set nodes=20", expectedOutput: "in the case split-38"},
		{arguments: "--policy policy.json", expectedOutput: "policy.json"},
	})
}

func TestTrustPolicyCanBeTrainedResumedAndEvaluated(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.RequireSuccess("wavetank run trust --engine memory --set nodes=10 --set 'duration=60 rounds' " +
		"--set trust.model=none --set expect=null --out run")
	shell.RequireSuccess("rm run/labels.jsonl") // training must not need the labels

	// Resumed training produces the same files as uninterrupted training.
	shell.RequireSuccess("wavetank train trust run --episodes 3 --out whole", "3 episodes", "penalty", "n9")
	shell.RequireSuccess("wavetank train trust run --episodes 1 --out parts && wavetank train trust run --episodes 3 --out parts --resume")
	shell.RequireSuccess("cmp whole/policy.json parts/policy.json && cmp whole/curves.jsonl parts/curves.jsonl")
	requireRejections(t, shell, "wavetank train", []rejectionCase{
		{arguments: "trust run --out whole", expectedOutput: "not empty"},
		{arguments: "trust run --out whole --resume --set trust.learning.batch=8", expectedOutput: "batch 64, not 8"},
		{arguments: "trust whole", expectedOutput: "not a run directory"},
		{arguments: "nobody", expectedOutput: "trust"},
	})

	shell.RequireSuccess("wavetank eval trust --case liars --seeds 2 --set 'duration=30 rounds' --set trust.policy=whole/policy.json",
		"eigentrust", "liars", "gamma=0")
	requireRejections(t, shell, "wavetank eval trust", []rejectionCase{
		{arguments: "--case liar", expectedOutput: "choose from liars"},
		{arguments: "--set seed=5", expectedOutput: "would do nothing"},
		{arguments: "wave", expectedOutput: "no validators"},
	})

	// A policy with other feature names does not fit the agent.
	shell.RequireSuccess("sed s/ally_1/friend/ whole/policy.json > other.json")
	shell.RequireRejection("wavetank validate trust --set trust.policy=other.json", "trust.policy", "trained on the features")
}
