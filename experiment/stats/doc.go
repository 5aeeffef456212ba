// Package stats estimates means, ratios and paired differences, with 95% confidence intervals from Student's t distribution.
//
// A [Sample] accumulates values, a [RatioSample] accumulates numerators and denominators, and an [Estimate] is the result.
// A [Jackknife] gives the interval of any statistic of clustered data, such as an AUC.
//
// Terms:
//
//   - A value is undefined if it is nil, NaN or infinite. Undefined values are counted, but excluded from the mean.
//   - The margin is half the width of the confidence interval.
//   - A paired difference is a value minus the baseline value that was measured on the same seed.
package stats
