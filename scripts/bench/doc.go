// Command bench measures wavetank's commands as whole processes, and prints the results as a Markdown table.
//
//	go run ./scripts/bench -run 'run/peer' -peer 'simblock=java -Dnodes={nodes} -Dblocks={blocks} ...'
//
// A case is one shell command to measure, and listCases returns them all. A peer is another simulator: if -peer gives its
// command, bench also measures it on the equivalent workload. docs/performance.md describes the method.
package main
