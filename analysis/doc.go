// Package analysis owns a run's [Summary], and computes its metrics from trace rows and labels.
// This package and its subpackages are the only code that may read ground truth.
//
// A scorer, such as [ChainScorer], receives each row and label through its Observe method and produces one section of the
// summary after the run. A metric that is undefined for a run is a nil pointer, which is null in summary.json.
//
// Terms:
//
//   - The ground truth records which nodes belong to an adversary, and which node mined each block. It comes from the labels.
//   - The final best chain is the chain that [ChainScorer.SelectBestChain] selects when the run stops.
//     A mined block that is not on it is stale.
//   - A miner group is the nodes of one mining adversary, identified by its name, or all honest miners, identified by "".
//   - An adversary's attack interval is the time from its "from" key to its "until" key in the scenario, or each of its "intervals".
//   - The measured interval is the time from the end of the scenario's warmup to the end of the run.
package analysis
