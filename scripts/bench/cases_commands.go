package main

import "fmt"

// tinySweepCommand sweeps two variants of a very short run, so that the overhead per run dominates.
const tinySweepCommand = "wavetank sweep " + attackScenario + " --set nodes=16 --set duration=6h " +
	"--vary adversaries.attacker.hashrate=10%,30% "

func listSweepCases() []benchmarkCase {
	const (
		rulesSweepCommand = "wavetank sweep " + attackScenario + " --out out --vary mining.difficulty.kind=epoch,cw144,asert,lwma "
		mergeCommand      = "wavetank sweep merge shards --out out"
	)
	return []benchmarkCase{
		{name: "sweep/12-runs", command: rulesSweepCommand + "--seeds 3"},
		{name: "sweep/360-runs", command: rulesSweepCommand + "--vary adversaries.attacker.kind=wave,hopper,selfish --seeds 30"},
		{name: "sweep/10000-tiny-runs", command: tinySweepCommand + "--seeds 5000 --out out"},
		{name: "sweep/merge/100-runs", setupCommand: buildShardedSweepCommand(50), command: mergeCommand},
		{name: "sweep/merge/10000-runs", setupCommand: buildShardedSweepCommand(5000), command: mergeCommand},
	}
}

// buildShardedSweepCommand returns the command that runs tinySweepCommand in two shards, below the directory shards.
func buildShardedSweepCommand(seedCount int) string {
	return fmt.Sprintf("for i in 0 1; do %s--shard $i/2 --out shards/$i --seeds %d; done", tinySweepCommand, seedCount)
}

// listScenarioCases returns the cases of the subcommands that read or describe a scenario without running it.
func listScenarioCases() []benchmarkCase {
	return []benchmarkCase{
		{name: "validate/128", command: "wavetank validate " + powScenario},
		{name: "validate/100000", command: "wavetank validate " + powScenario + " --set nodes=100000"},
		{name: "deploy/128", command: "wavetank deploy compose " + powScenario},
		{name: "deploy/1000", command: "wavetank deploy compose " + powScenario + " --set nodes=1000 --workers 1000"},
		{name: "init", command: "wavetank init quickstart"},
		{name: "schema", command: "wavetank schema"},
	}
}

// listAnalysisCases returns the cases of check, explain, audit and stress.
func listAnalysisCases() []benchmarkCase {
	shortHybridRun := buildMemoryRunCommand(hybridScenario, "run")
	longHybridRun := buildMemoryRunCommand(hybridScenario, "run", "duration=300d")
	shortWaveRun := buildMemoryRunCommand("wave", "run", "duration=20000 blocks")
	longWaveRun := buildMemoryRunCommand("wave", "run", "duration=200000 blocks")
	return []benchmarkCase{
		{name: "check/30d", setupCommand: shortHybridRun, command: "wavetank check run"},
		{name: "check/300d", setupCommand: longHybridRun, command: "wavetank check run"},
		{name: "explain/30d", setupCommand: shortHybridRun, command: "wavetank explain run --height 1000"},
		{name: "explain/300d", setupCommand: longHybridRun, command: "wavetank explain run --height 1000"},
		{name: "audit/20000-blocks", setupCommand: shortWaveRun, command: "wavetank audit run"},
		{name: "audit/200000-blocks", setupCommand: longWaveRun, command: "wavetank audit run"},
		{name: "stress/100", command: "wavetank stress --schedules 100"},
		{name: "stress/1000", command: "wavetank stress --schedules 1000"},
	}
}

// listReportCases returns runs without a report, with a report and with a live page, and the cases of the report subcommand.
func listReportCases() []benchmarkCase {
	scenarios := []struct{ label, scenario string }{
		{label: "attack", scenario: attackScenario},
		{label: "hybrid", scenario: hybridScenario},
	}
	var cases []benchmarkCase
	for _, entry := range scenarios {
		for _, duration := range durations {
			nameSuffix := entry.label + "-" + duration
			runCommand := buildMemoryRunCommand(entry.scenario, "out", "duration="+duration)
			setupCommand := buildMemoryRunCommand(entry.scenario, "run", "duration="+duration)
			cases = append(cases,
				benchmarkCase{name: "report/run-without/" + nameSuffix, command: runCommand + " --no-report"},
				benchmarkCase{name: "report/run-with/" + nameSuffix, command: runCommand},
				benchmarkCase{name: "report/run-live/" + nameSuffix, command: runCommand + " --live 0"},
				benchmarkCase{name: "report/folder/" + nameSuffix, setupCommand: setupCommand, command: "wavetank report run --out out"},
			)
		}
	}
	return append(cases,
		benchmarkCase{
			name:         "report/figures/hybrid-30d",
			setupCommand: buildMemoryRunCommand(hybridScenario, "run"),
			command:      "wavetank report run --out out --figures svg,pdf",
		},
		benchmarkCase{
			name:         "report/sweep/10000-runs",
			setupCommand: tinySweepCommand + "--seeds 5000 --out sweep",
			command:      "wavetank report sweep --out out",
		},
	)
}

// listSearchCases returns the cases of redteam and reproduce.
func listSearchCases() []benchmarkCase {
	return []benchmarkCase{
		{name: "redteam/16-nodes", command: "wavetank redteam wave --set nodes=16 --rounds 1 --seeds 20 --out out"},
		{name: "redteam/128-nodes", command: "wavetank redteam defense --out out"},
		{name: "reproduce/quick", command: "wavetank reproduce --quick"},
		{name: "reproduce/full", command: "wavetank reproduce"},
	}
}
