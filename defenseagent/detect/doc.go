// Package detect scores the operators of a chain for switching their hashrate on and off. It has no thresholds and does not
// depend on earlier verdicts, so a controller cannot influence a score.
//
// # Terms
//
//   - operator: the miner name in a block.
//   - cohort: all operators without a history, that is, whose blocks are all within half a window of their first.
//     They are scored as one operator, since a miner that used a new name for each block would otherwise evade every test.
//   - window: the period of switching, in blocks, to which the detector is most sensitive.
//   - bin: a twelfth of a window. The scores are updated after each bin.
//   - segment: four windows. An operator's mean rate is estimated separately in each segment, so slow growth is no evidence.
//   - horizon: the latest seven segments, from which the scores are computed.
//   - exposure: a block's interval divided by its difficulty. A steady miner, which has a constant hashrate,
//     finds blocks in proportion to exposure, independently of the other miners. That is the null hypothesis.
//   - template: an alternative hypothesis, which gives the relative rate of a switching miner at each block.
//     It combines a pattern (when the miner is active) with an idle rate (its rate at other times).
//
// # Method
//
// Each block of an operator multiplies the operator's likelihood ratio for a template by
//
//	(the template's rate at that block) / (the template's exposure-weighted mean rate in that segment)
//
// There are three kinds of pattern:
//
//   - signals.go: a condition that every miner could observe before the block, such as a low difficulty;
//   - peers.go: the activity of the other suspects;
//   - bursts.go: the operator's own bursts, tested against a model of honest outages.
//
// corrections.go removes the evidence that has an honest explanation. posterior.go and collusion.go convert the
// likelihood ratios to scores, p-values and groups.
//
// Every result is a function of the blocks alone, and operator names are only compared for equality.
package detect
