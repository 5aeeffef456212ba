package main

import (
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// newFormat1Shell returns a shell whose directory has a copy of testdata/format-1: a run directory, two sweep shards and two
// policies, written by the first release of format version 1. Every later release must read them.
func newFormat1Shell(t *testing.T) *clitest.Shell {
	t.Helper()
	shell := clitest.NewShell(t)
	shell.RequireSuccess("cp -r " + testenv.FindRepositoryRoot(t) + "/cmd/wavetank/testdata/format-1/* .")
	return shell
}

func TestFormat1RunDirectoryIsReadable(t *testing.T) {
	shell := newFormat1Shell(t)
	shell.RequireSuccess("wavetank check run")
	shell.RequireSuccess("wavetank explain run --height 3", "certificate")
	shell.RequireSuccess("wavetank report run && cat run/report.html", "Flags", "Trust", ">passed<")
	shell.RequireSuccess("wavetank audit run", "n4")
	shell.RequireSuccess("wavetank train trust run --episodes 1 --out trained")
	shell.RequireSuccess("wavetank run run/scenario.yaml --engine memory", "passed")
}

func TestFormat1PoliciesAreReadable(t *testing.T) {
	const command = "wavetank run run/scenario.yaml --engine memory " +
		"--set defense.controller=dqn --set defense.policy=../defense-policy.json " +
		"--set trust.model=ddqn --set trust.policy=../trust-policy.json"
	newFormat1Shell(t).RequireSuccess(command, "passed")
}

func TestFormat1ShardsCanBeMerged(t *testing.T) {
	shell := newFormat1Shell(t)
	shell.RequireSuccess("wavetank sweep merge shards --out whole && wavetank report whole", "4 passed", "Differences from nodes=4")
	shell.RequireRejection(`sed -i.old 's/version": 1,/version": 7,/' whole/sweep.json; wavetank sweep show whole`, "version 7")
}

func TestLaterFormatVersionIsRejected(t *testing.T) {
	shell := newFormat1Shell(t)
	shell.RequireSuccess(`sed -i.old -E 's/version": ?1,/version": 7,/' run/manifest.json defense-policy.json`)
	for _, arguments := range []string{
		"check run",
		"explain run --height 1",
		"report run",
		"audit run",
		"train trust run",
		"policy show defense-policy.json",
	} {
		shell.RequireRejection("wavetank "+arguments, "version 7")
	}
}
