package rl

import (
	"math"

	"github.com/wavetank/wavetank/rl/internal/kernel"
)

// The default constants of Adam, from Kingma and Ba.
const (
	adamBeta1   = 0.9
	adamBeta2   = 0.999
	adamEpsilon = 1e-8
)

// Lower bounds that keep the optimizer's state from becoming subnormal, which is slow on many processors.
const (
	minBetaPower = 1e-30 // so small that 1 - minBetaPower rounds to 1, so the bound changes no result
	minMoment    = 1e-30 // a smaller moment is flushed to zero
)

// adamOptimizer is the state of the Adam optimizer. Checkpoints store its field names.
type adamOptimizer struct {
	// Mean and Square are the first and second moments of the gradient of each weight.
	Mean, Square []float32
	// Power1 and Power2 are adamBeta1 and adamBeta2 to the power of the update count, for the bias correction.
	Power1, Power2 float64
}

func newAdamOptimizer(weightCount int) adamOptimizer {
	return adamOptimizer{
		Mean:   make([]float32, weightCount),
		Square: make([]float32, weightCount),
		Power1: 1,
		Power2: 1,
	}
}

// applyGradient updates weights with the gradient clipped to settings.ClipNorm. It returns the L2 norm before clipping.
func (a *adamOptimizer) applyGradient(impl *kernel.Implementation, weights, gradient []float32, settings *Settings) (gradientNorm float64) {
	gradientNorm = math.Sqrt(impl.SumSquares(gradient))
	clipFactor := 1.0
	if settings.ClipNorm > 0 && gradientNorm > settings.ClipNorm {
		clipFactor = settings.ClipNorm / gradientNorm
	}

	a.Power1 = max(a.Power1*adamBeta1, minBetaPower)
	a.Power2 = max(a.Power2*adamBeta2, minBetaPower)
	firstMomentCorrection := 1 - a.Power1
	secondMomentCorrection := math.Sqrt(1 - a.Power2)

	impl.ApplyAdam(weights, gradient, a.Mean, a.Square, &kernel.AdamParams{
		GradientScale: float32(clipFactor),
		WeightDecay:   float32(settings.WeightDecay),
		Beta1:         adamBeta1,
		OneMinusBeta1: 1 - adamBeta1,
		Beta2:         adamBeta2,
		OneMinusBeta2: 1 - adamBeta2,
		StepSize:      float32(settings.LearningRate * secondMomentCorrection / firstMomentCorrection),
		Epsilon:       float32(adamEpsilon * secondMomentCorrection),
		MinMoment:     minMoment,
	})
	return gradientNorm
}
