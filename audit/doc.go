// Package audit finds the operators of a finished chain, real or emulated, that gain by switching their hashrate on and off.
// Its results name real mining pools, so it is stricter than the live defense: it flags an operator only if that operator
// both switches its hashrate and has a statistically significant advantage.
//
// timestamps.go and assumptions.go exclude the blocks that the method does not apply to. switching.go runs the detector,
// gain_search.go tests ranges and windows for a gain, and verdicts.go controls the false discovery rate over the operators.
//
// Package [detect] defines operator, window, exposure and steady miner. The other terms are:
//
//   - usable block: a block whose parent is in the list, and whose interval is plausible and not a pause.
//   - baseline segment: about four windows of usable blocks, within which each operator's mean hashrate is assumed constant.
//   - relative cost: a block's difficulty divided by the mean difficulty of a steady miner's blocks in the same segment.
//   - saving: 1 minus the relative cost.
//   - advantage: the fraction by which an operator's reward per hash exceeds a steady miner's, 1 / (mean relative cost) - 1.
//   - drift: the linear trend of the relative cost within a segment.
//   - limitation: a sentence in the result that states what cannot be concluded from the input.
package audit
