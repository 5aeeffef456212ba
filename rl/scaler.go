package rl

import (
	"math"
	"slices"
)

const (
	// scaledFeatureLimit is the Limit of a fitted scaler. It keeps an outlier in a nearly constant feature from dominating the
	// input of the network.
	scaledFeatureLimit = 10

	// A spread must exceed minRelativeSpread times the magnitude of the center, and minAbsoluteSpread. A smaller one is the
	// rounding error of a constant feature.
	minRelativeSpread = 1e-6
	minAbsoluteSpread = 1e-30
)

// Scaler maps feature i from x to (x - Centre[i]) / Spread[i], clamped to [-Limit, Limit]. Checkpoints store its field names.
type Scaler struct {
	Centre []float32 `json:"centre"`
	Spread []float32 `json:"spread"`
	Limit  float32   `json:"limit"`
}

// ScaleState writes the scaled features of state to dst. A nil scaler copies them unchanged.
func (s *Scaler) ScaleState(dst, state []float32) {
	if s == nil {
		copy(dst, state)
		return
	}
	for i, value := range state {
		scaled := (value - s.Centre[i]) / s.Spread[i]
		if scaled > s.Limit {
			scaled = s.Limit
		} else if scaled < -s.Limit {
			scaled = -s.Limit
		}
		dst[i] = scaled
	}
}

// isValid reports whether the scaler has featureCount centers and positive spreads, and a positive limit.
func (s *Scaler) isValid(featureCount int) bool {
	return len(s.Centre) == featureCount && len(s.Spread) == featureCount && slices.Min(s.Spread) > 0 && s.Limit > 0
}

// FitScaler returns a scaler fitted to states, which is the concatenation of states with featureCount features each. A constant
// feature gets a spread of 1. The result is nil for [NoScaling].
func FitScaler(kind ScalingKind, states []float32, featureCount int) *Scaler {
	if kind == NoScaling {
		return nil
	}

	scaler := &Scaler{Centre: make([]float32, featureCount), Spread: make([]float32, featureCount), Limit: scaledFeatureLimit}
	featureValues := make([]float64, len(states)/featureCount)
	for feature := range featureCount {
		for i := range featureValues {
			featureValues[i] = float64(states[i*featureCount+feature])
		}

		var center, spread float64
		if kind == StandardScaling {
			center, spread = computeMeanAndStdDev(featureValues)
		} else {
			center, spread = computeMedianAndSpread(featureValues)
		}
		isSpreadSignificant := spread > minRelativeSpread*math.Abs(center) && spread > minAbsoluteSpread
		if !isSpreadSignificant {
			spread = 1
		}

		scaler.Centre[feature] = float32(center)
		scaler.Spread[feature] = float32(spread)
	}
	return scaler
}

func computeMeanAndStdDev(values []float64) (mean, stdDev float64) {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	mean = sum / float64(len(values))
	return mean, computeRMSDeviation(values, mean)
}

// computeMedianAndSpread returns the median and the median absolute deviation (MAD), and sorts values. A feature that is
// constant more than half the time has a MAD of zero although it varies, so its spread is the RMS deviation from the median.
func computeMedianAndSpread(values []float64) (median, spread float64) {
	median = sortAndComputeMedian(values)
	deviations := make([]float64, len(values))
	for i, value := range values {
		deviations[i] = math.Abs(value - median)
	}

	mad := sortAndComputeMedian(deviations)
	if mad > minRelativeSpread*math.Abs(median) {
		return median, mad
	}
	return median, computeRMSDeviation(values, median)
}

// computeRMSDeviation returns the root mean square of the distances of values from center.
func computeRMSDeviation(values []float64, center float64) float64 {
	sumOfSquares := 0.0
	for _, value := range values {
		deviation := value - center
		sumOfSquares += float64(deviation * deviation)
	}
	return math.Sqrt(sumOfSquares / float64(len(values)))
}

func sortAndComputeMedian(values []float64) float64 {
	slices.Sort(values)
	lowerMiddle, upperMiddle := values[(len(values)-1)/2], values[len(values)/2]
	return float64((lowerMiddle + upperMiddle) / 2)
}
