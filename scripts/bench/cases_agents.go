package main

// listTrainingCases returns the cases of train and eval, for the trust agent and the defense agent.
func listTrainingCases() []benchmarkCase {
	trustRunCommand := buildMemoryRunCommand("trust", "run")
	return []benchmarkCase{
		{name: "train/trust/5-episodes", setupCommand: trustRunCommand, command: "wavetank train trust run --episodes 5 --out out"},
		{name: "train/trust/50-episodes", setupCommand: trustRunCommand, command: "wavetank train trust run --episodes 50 --out out"},
		{name: "eval/trust/2-seeds", command: "wavetank eval trust trust --seeds 2"},
		{name: "eval/trust/20-seeds", command: "wavetank eval trust trust --seeds 20"},
		{name: "train/defense/2000-steps", command: "wavetank train defense --steps 2000 --runs 5 --out out"},
		{name: "train/defense/20000-steps", command: "wavetank train defense --steps 20000 --runs 50 --out out"},
		{name: "eval/defense/2-seeds", command: "wavetank eval defense --case split-8 --seeds 2"},
		{name: "eval/defense/20-seeds", command: "wavetank eval defense --case split-8 --seeds 20"},
	}
}

// listPolicyCases returns the cases of the policy subcommand, and the runs that deploy a policy on every node or under governance.
func listPolicyCases() []benchmarkCase {
	deployedRunCommand := buildMemoryRunCommand("defense-deployed", "out") + " --set expect=null"
	governedRunCommand := buildMemoryRunCommand("defense-governed", "out")
	return []benchmarkCase{
		{name: "policy/sign", setupCommand: "wavetank policy keygen k", command: "wavetank policy sign dqn --key k.key --out out"},
		{name: "policy/export", command: "wavetank policy export dqn --onnx out"},
		{name: "policy/every-node/32-nodes", command: deployedRunCommand},
		{name: "policy/every-node/320-nodes", command: deployedRunCommand + " --set nodes=320"},
		{name: "policy/govern/35-days", command: governedRunCommand},
		{name: "policy/govern/350-days", command: governedRunCommand + " --set duration=350d"},
	}
}
