package main

import (
	"embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed scenarios
var scenarioFiles embed.FS

// The scenarios that most cases use: three files of scenarioFiles, and a bundled example.
const (
	powScenario    = "scenarios/pow.yaml"
	pbftScenario   = "scenarios/pbft.yaml"
	attackScenario = "scenarios/attack.yaml"
	hybridScenario = "testbed"
)

// durations are the short and the long value of the scenario key duration, for cases that measure scaling with chain length.
var durations = []string{"30d", "300d"}

// benchmarkCase is a shell command to measure. It runs with wavetank in PATH, in a directory that contains scenarios/.
type benchmarkCase struct {
	// name begins with the name of the wavetank subcommand.
	name string
	// setupCommand, if it is set, runs once in the same directory to create the input. It is not measured.
	setupCommand string
	// command must write its output to the path out, which is removed after each repetition.
	command string
	// peer is the zero value for a case that no other simulator can run.
	peer peerWorkload
}

// peerWorkload is the equivalent of a case for another simulator.
type peerWorkload struct {
	// name identifies the simulator in the -peer flag.
	name       string
	nodeCount  int
	blockCount int
}

// listCases returns every case. Each subcommand should have a case with a small input and a case with a large input.
func listCases() []benchmarkCase {
	return slices.Concat(
		listPeerCases(),
		listChainLengthCases(),
		listNetworkSizeCases(),
		listWorkloadCases(),
		listRunModeCases(),
		listSweepCases(),
		listScenarioCases(),
		listAnalysisCases(),
		listTrainingCases(),
		listPolicyCases(),
		listReportCases(),
		listSearchCases(),
		listWorkerScalingCases(),
	)
}

// buildMemoryRunCommand returns the command that runs scenario on the memory engine, with --set for each key=value in settings.
func buildMemoryRunCommand(scenario, outputDirectory string, settings ...string) string {
	var command strings.Builder
	fmt.Fprintf(&command, "wavetank run %s --engine memory --out %s", scenario, outputDirectory)
	for _, setting := range settings {
		fmt.Fprintf(&command, " --set '%s'", setting)
	}
	return command.String()
}
