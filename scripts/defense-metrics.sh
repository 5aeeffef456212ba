#!/bin/sh
# Measures the metrics in docs/defense.md, on seeds that were not used to tune the detector. It takes several minutes.
# Usage: [SEEDS=30] scripts/defense-metrics.sh OUTPUT_DIRECTORY [WAVETANK_BINARY]
set -euf
output_directory=$1
wavetank_binary=${2:-wavetank}

# Usage: run_sweep NAME SWEEP_ARGUMENT...
# Runs or resumes a sweep in the subdirectory NAME, and prints its results as a Markdown section.
run_sweep() {
	sweep_name=$1
	shift
	echo "## $sweep_name"
	"$wavetank_binary" sweep "$@" --out "$output_directory/$sweep_name" --resume --keep none --format markdown \
		--seed 20251209 --seeds "${SEEDS:-30}" --set expect=null
}

# Usage: run_attack_sweep NAME SWEEP_ARGUMENT...
# Sweeps the defense example with a non-adaptive attacker, and prints the detection and profit metrics.
run_attack_sweep() {
	sweep_name=$1
	shift
	run_sweep "$sweep_name" defense --set adversaries.wave.adaptive=null "$@" \
		--metric defense.f1 --metric defense.fpr --metric 'adversaries.*.profit_pct' --metric 'adversaries.*.advantage_pct' \
		--metric defense.detection_delay_blocks
}

# Usage: measure_attack NAME KEY=VALUE
# Measures the attacker with one modified key, first with a fixed number of identities and then with a new identity for each block.
measure_attack() {
	attack_name=$1
	attack_setting=adversaries.wave.$2
	attack_rules=mining.difficulty.kind=epoch,cw144
	run_attack_sweep "$attack_name" --set "$attack_setting" --vary "$attack_rules" --vary adversaries.wave.nodes=1,8,38
	run_attack_sweep "$attack_name-fresh" --set "$attack_setting" --vary "$attack_rules" --set adversaries.wave.identities=fresh
}

measure_attack square shape=square
measure_attack even 'idle=144 blocks'
measure_attack jitter shape=jitter
measure_attack hopper kind=hopper

all_rules=mining.difficulty.kind=bitcoin,epoch,eda,cw144,asert,lwma,dgw,etc,fixed
run_sweep honest defense --set adversaries=null --vary "$all_rules" --metric defense.fpr
run_sweep pool defense-honest --vary "$all_rules" --metric defense.fpr
run_sweep daily defense --set adversaries=null --vary mining.churn.daily_cycle=20%,50%,100% \
	--vary 'mining.hashrate={kind: lognormal},{kind: list, shares: [25%]}' --metric defense.fpr
run_attack_sweep variance --set defense.controller=variance --vary adversaries.wave.nodes=1,8
run_attack_sweep amplitude --vary adversaries.wave.amplitude=100%,70%,50%,30% --vary adversaries.wave.nodes=1,8
run_sweep selfish defense --set 'adversaries={pool: {kind: selfish}}' --vary adversaries.pool.hashrate=30%,40% --metric defense.fpr
