#!/bin/sh
# Benchmarks the learner's update on one thread, with each kernel that this processor supports and with gonum's blas32 as the baseline.
# It prints the highest rate of five repetitions, which is the one least affected by other load on the machine.
set -eu
cd "$(dirname "$0")/.."

benchmark_output=$(
	for _ in 1 2 3 4 5; do
		go test ./rl -run '^$' -bench '^BenchmarkUpdate$' -benchtime 0.5s -cpu 1 || exit
	done
)

# In a result line, field 1 is BenchmarkUpdate/NETWORK/KERNEL and field 5 is the number of updates per second.
echo "$benchmark_output" | awk '
	/^cpu:/ { cpu_line = $0 }
	/updates\/s/ {
		if (!($1 in max_rate)) {
			name_count++
			names[name_count] = $1
		}
		if ($5 > max_rate[$1]) max_rate[$1] = $5
	}
	END {
		print cpu_line
		printf "%-8s %-7s %10s %9s\n", "network", "kernel", "updates/s", "x gonum"
		for (i = 1; i <= name_count; i++) {
			split(names[i], name_parts, "/")
			rate = max_rate[names[i]]
			baseline_rate = max_rate[name_parts[1] "/" name_parts[2] "/gonum"]
			printf "%-8s %-7s %10d %9.2f\n", name_parts[2], name_parts[3], rate, rate / baseline_rate
		}
	}'
