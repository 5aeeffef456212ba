package trust

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/trace"
)

func TestTrainedPolicyGeneralizesToAnotherRun(t *testing.T) {
	const (
		colludersOverride = "adversaries.colluders={kind: flip, nodes: 3, rate: 10%, collude: true}"
		minAUC            = 0.95
	)
	runDirectory := t.TempDir()
	requirePassingRun(t, runDirectory, colludersOverride, "duration=300 rounds")

	dataset, err := OpenDataset([]string{runDirectory}, nil)
	if err != nil {
		t.Fatal(err)
	}
	trainingConfig, err := dataset.BuildTrainingConfig(2, 1)
	if err != nil {
		t.Fatal(err)
	}
	trainingConfig.OutputDirectory = t.TempDir()

	_, curves, err := rl.Train(t.Context(), trainingConfig)
	if err != nil {
		t.Fatal(err)
	}
	expectedStepCount := dataset.runs[0].episode.StepCount()
	if curves[0].Steps != expectedStepCount {
		t.Fatalf("the first episode has %d steps, expected %d", curves[0].Steps, expectedStepCount)
	}

	policyPath := filepath.Join(trainingConfig.OutputDirectory, rl.PolicyFile)
	for _, frozen := range []string{"true", "false"} {
		_, summary := requirePassingRun(t, "", colludersOverride, "seed=2", "duration=150 rounds", "pbft.error_rate=15%",
			"trust.model=ddqn", "trust.policy="+policyPath, "trust.learning.frozen="+frozen)
		if *summary.Trust.AUC < minAUC {
			t.Errorf("frozen=%s: AUC = %v, expected at least %v", frozen, *summary.Trust.AUC, minAUC)
		}
	}
}

func TestOpenDatasetAcceptsGovernedRun(t *testing.T) {
	runDirectory := t.TempDir()
	_, summary := requirePassingRun(t, runDirectory, "duration=100 rounds", "trust={model: formula, govern: true, grace: 10}",
		"adversaries.liar={kind: flip, nodes: 1}")
	if *summary.Trust.RemovedNodes == "" {
		t.Fatal("the run removed no validator")
	}
	if _, err := OpenDataset([]string{runDirectory}, nil); err != nil {
		t.Error(err)
	}
}

func TestOpenDatasetRejectsCorruptVotes(t *testing.T) {
	runDirectory := t.TempDir()
	requirePassingRun(t, runDirectory, "nodes=4", "duration=5 rounds", "pbft={}")

	votesPath := trace.TablePath(runDirectory, "votes")
	votes, err := os.ReadFile(votesPath)
	if err != nil {
		t.Fatal(err)
	}
	firstRow, _, _ := bytes.Cut(votes, []byte("\n"))

	testCases := []struct {
		name          string
		corruptVotes  []byte
		expectedError string
	}{
		{
			name:          "missing vote",
			corruptVotes:  votes[len(firstRow):],
			expectedError: "truncated",
		},
		{
			name:          "duplicate vote",
			corruptVotes:  slices.Concat(votes, firstRow),
			expectedError: "two votes of n0",
		},
		{
			name:          "unknown validator",
			corruptVotes:  bytes.Replace(votes, []byte("n3"), []byte("n9"), 1),
			expectedError: "not a validator",
		},
		{
			name:          "unknown verdict",
			corruptVotes:  bytes.Replace(votes, []byte("accept"), []byte("yes"), 1),
			expectedError: `the verdict "yes"`,
		},
		{
			name:          "unknown round",
			corruptVotes:  slices.Concat(votes, []byte(`{"round":999}`)),
			expectedError: "not among the rounds",
		},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			if err := os.WriteFile(votesPath, testCase.corruptVotes, 0o666); err != nil {
				t.Fatal(err)
			}

			_, err := OpenDataset([]string{runDirectory}, nil)
			if err == nil || !strings.Contains(err.Error(), testCase.expectedError) {
				t.Errorf("error = %v, expected it to contain %q", err, testCase.expectedError)
			}
		})
	}
}

func TestOpenDatasetRejectsOverridesThatTrainingIgnores(t *testing.T) {
	runDirectory := t.TempDir()
	requirePassingRun(t, runDirectory, "duration=10 rounds", "trust.model=beta")

	for override, expectedError := range map[string]string{
		"trust.model=reputation":     "only the model ddqn is trained",
		"trust.model=none":           "only the model ddqn is trained",
		"trust={model: beta}":        "only the model ddqn is trained",
		"trust.govern=true":          "would do nothing",
		"trust.learning.frozen=true": "would do nothing",
		"nodes=7":                    "only trust keys",
	} {
		_, err := OpenDataset([]string{runDirectory}, []string{override})
		if err == nil || !strings.Contains(err.Error(), expectedError) {
			t.Errorf("--set %s: error = %v, expected it to contain %q", override, err, expectedError)
		}
	}

	for _, override := range []string{"trust.model=ddqn", "trust.half_life=50", "trust={reference: decision}"} {
		if _, err := OpenDataset([]string{runDirectory}, []string{override}); err != nil {
			t.Errorf("--set %s: error = %v, expected none", override, err)
		}
	}
}
