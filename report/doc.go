// Package report builds the HTML reports of runs, training runs and audits. Higher-level packages, such as the one
// for sweeps, fill in a [Page] themselves.
//
// A page is a single HTML file with inline SVG figures. It needs neither scripts nor network access.
//
// A [RunCollector] receives a run's rows, either as the run emits them or from the run directory, and builds the
// same page in both cases. It reads the ground-truth labels, so none of its results may reach a node or an agent.
//
// Terms:
//
//   - A figure is a chart with a title and a caption. A metric is a number.
//   - The verdict is the one-sentence result at the top of a page, and the findings are the sentences below it.
//   - A miner group is a mining adversary, identified by its name, or all honest miners, identified by "".
//   - An operator is the miner name in a block header. An adversary with fresh identities uses a new one for each block.
//   - A killed run has no summary, because its process was terminated or is still running. Its tables may be
//     truncated at different times.
package report
