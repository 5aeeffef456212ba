package main

import "fmt"

// listPeerCases returns the runs that have an equivalent in SimBlock or JABS.
func listPeerCases() []benchmarkCase {
	return []benchmarkCase{
		newPeerCase(powScenario, peerWorkload{name: "simblock", nodeCount: 128, blockCount: 4320}),
		newPeerCase(powScenario, peerWorkload{name: "simblock", nodeCount: 1000, blockCount: 1000}),
		newRelayCase("announce"),
		newRelayCase("compact"),
		newPeerCase(powScenario, peerWorkload{name: "simblock", nodeCount: 10_000, blockCount: 100}),
		newPeerCase(pbftScenario, peerWorkload{name: "jabs", nodeCount: 20, blockCount: 600}),
		newPeerCase(pbftScenario, peerWorkload{name: "jabs", nodeCount: 128, blockCount: 100}),
	}
}

// newRelayCase returns the run with 1,000 nodes under the given mining.relay.
func newRelayCase(relay string) benchmarkCase {
	relayCase := newPeerCase(powScenario, peerWorkload{name: "simblock", nodeCount: 1000, blockCount: 1000}, "mining.relay="+relay)
	relayCase.name += "-" + relay
	return relayCase
}

func newPeerCase(scenario string, workload peerWorkload, settings ...string) benchmarkCase {
	nodesSetting := fmt.Sprintf("nodes=%d", workload.nodeCount)
	durationSetting := fmt.Sprintf("duration=%d blocks", workload.blockCount)
	return benchmarkCase{
		name:    fmt.Sprintf("run/peer/%s-%dx%d", workload.name, workload.nodeCount, workload.blockCount),
		command: buildMemoryRunCommand(scenario, "out", append(settings, nodesSetting, durationSetting)...),
		peer:    workload,
	}
}

// listChainLengthCases returns a short and a long run for each difficulty rule, for hybrid consensus and for several attackers.
func listChainLengthCases() []benchmarkCase {
	var cases []benchmarkCase
	addCases := func(namePrefix, scenario string, settings ...string) {
		for _, duration := range durations {
			allSettings := append([]string{"duration=" + duration}, settings...)
			command := buildMemoryRunCommand(scenario, "out", allSettings...)
			cases = append(cases, benchmarkCase{name: namePrefix + "-" + duration, command: command})
		}
	}

	for _, rule := range []string{"fixed", "epoch", "bitcoin", "eda", "cw144", "asert", "lwma", "dgw", "etc"} {
		addCases("run/length/"+rule, attackScenario, "mining.difficulty.kind="+rule)
	}
	addCases("run/length/hybrid", hybridScenario)
	for _, kind := range []string{"hopper", "selfish", "double_spend", "timestamp"} {
		addCases("run/attack/"+kind, attackScenario, "adversaries.attacker.kind="+kind)
	}
	return cases
}

// listNetworkSizeCases returns runs that differ in the number of nodes and links.
func listNetworkSizeCases() []benchmarkCase {
	return []benchmarkCase{
		newNetworkSizeCase(100, 8),
		newNetworkSizeCase(1000, 8),
		newNetworkSizeCase(10_000, 8),
		newNetworkSizeCase(1000, 80),
	}
}

func newNetworkSizeCase(nodeCount, degree int) benchmarkCase {
	nodesSetting := fmt.Sprintf("nodes=%d", nodeCount)
	degreeSetting := fmt.Sprintf("network.topology.degree=%d", degree)
	return benchmarkCase{
		name:    fmt.Sprintf("run/links/%d-degree-%d", nodeCount, degree),
		command: buildMemoryRunCommand(powScenario, "out", "duration=1000 blocks", nodesSetting, degreeSetting),
	}
}

// listWorkloadCases returns runs without transactions, and with about a million of them under PBFT and 15 million under PoW.
func listWorkloadCases() []benchmarkCase {
	buildPBFTCommand := func(workload string) string {
		return buildMemoryRunCommand(pbftScenario, "out", "duration=1000 blocks", "network.bandwidth=unlimited", "workload="+workload)
	}
	buildPoWCommand := func(workload string) string {
		return buildMemoryRunCommand(powScenario, "out", "duration=30d", "workload="+workload)
	}
	return []benchmarkCase{
		{name: "run/workload/pbft-none", command: buildPBFTCommand("{rate: 0}")},
		{name: "run/workload/pbft", command: buildPBFTCommand("{rate: 16000, batch_size: 2000}")},
		{name: "run/workload/pbft-overloaded", command: buildPBFTCommand("{rate: 1000000}")},
		{name: "run/workload/pow-none", command: buildPoWCommand("{rate: 0}")},
		{name: "run/workload/pow", command: buildPoWCommand("{rate: 6}")},
	}
}

// listRunModeCases returns runs on TCP, on workers, and with the optional tables.
func listRunModeCases() []benchmarkCase {
	const (
		tcpRunCommand    = "wavetank run " + powScenario + " --out out --set network.topology.degree=8 "
		allTablesSetting = "trace={arrivals: true, messages: true}"
	)
	return []benchmarkCase{
		{name: "run/tcp/128x100", command: tcpRunCommand + "--set 'duration=100 blocks'"},
		{name: "run/tcp/1024x10", command: tcpRunCommand + "--set 'duration=10 blocks' --set nodes=1024"},
		{name: "run/workers/2", command: tcpRunCommand + "--set 'duration=100 blocks' --workers 2"},
		{name: "run/workers/8", command: tcpRunCommand + "--set 'duration=100 blocks' --workers 8"},
		{name: "run/all-tables/3d", command: buildMemoryRunCommand(attackScenario, "out", "duration=3d", allTablesSetting)},
		{name: "run/all-tables/30d", command: buildMemoryRunCommand(attackScenario, "out", allTablesSetting)},
	}
}

// listWorkerScalingCases returns a short hybrid run on few and on many workers.
func listWorkerScalingCases() []benchmarkCase {
	const runCommand = "wavetank run quickstart --set duration=6h --set faults=null"
	return []benchmarkCase{
		{name: "run/workers/4", command: runCommand + " --workers 4 --out out"},
		{name: "run/workers/32", command: runCommand + " --workers 32 --out out"},
	}
}
