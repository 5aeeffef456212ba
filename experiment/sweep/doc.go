// Package sweep runs a scenario for every combination of some key values and seeds, stores the results, and estimates
// means and paired differences from them.
//
// [Config.BuildPlan] validates a sweep, and [Plan.Run] executes it in a sweep directory. [OpenDirectory] opens an
// existing sweep directory, and [MergeShards] combines those of several shards. [Directory.ComputeEstimates] and
// [Directory.BuildPage] summarize the runs.
//
// Terms:
//
//   - An axis is a scenario key with the values that the sweep assigns to it. Each --vary flag defines one.
//   - A variant is a combination of one value from each axis, and is identified by its index.
//   - A sample is a scenario key with a range, from which each seed draws one value for all variants. Each --sample flag defines one.
//   - A run is one variant on one seed. The grid is the set of all runs.
//   - An override is a string of the form key.path=value, as passed to --set.
//   - A shard is one of several equal subsets of the grid, each of which has its own sweep directory.
//   - The manifest, sweep.json, identifies the sweep. The journal, runs.jsonl, has a line for each finished run.
//   - A field is a scalar value in a run's summary, with a dotted name such as chain.stale_rate. A metric is a field
//     whose value is a number or a boolean.
//   - A ratio metric is a quotient of totals, such as blocks per hash. Its mean is the quotient of the totals' sums over the seeds.
//   - A run is valid if it passed or failed, invalid if the emulator failed or its seed gives no valid scenario, and
//     missing if the journal has no line for it.
//   - The baseline of a variant is the variant with which it is compared. The two differ on one axis only.
package sweep
