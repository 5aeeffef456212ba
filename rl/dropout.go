package rl

import (
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/rl/internal/kernel"
)

// dropoutResolution is the number of distinct random values per unit. The dropout rate is rounded down to a multiple of its inverse.
const dropoutResolution = 1 << kernel.DropoutBitsPerValue

// dropoutSampler zeroes random hidden units, and scales the others so that the expected activation is unchanged.
type dropoutSampler struct {
	// threshold is the dropout rate times dropoutResolution. A unit is dropped if its random value is less.
	threshold uint32
	// scale multiplies the units that are kept.
	scale  float32
	random *keyed.Stream
	// randomWords is a scratch buffer for the random values of one layer.
	randomWords [maxLayerWidth / kernel.DropoutValuesPerWord]uint64
}

// newDropoutSampler returns nil, which disables dropout, if rate rounds down to zero.
func newDropoutSampler(rate float64, random *keyed.Stream) *dropoutSampler {
	threshold := uint32(rate * dropoutResolution)
	if threshold == 0 {
		return nil
	}
	return &dropoutSampler{
		threshold: threshold,
		scale:     dropoutResolution / float32(dropoutResolution-threshold),
		random:    random,
	}
}

// dropUnits applies dropout in place to the activations of one example in one layer, including their padding.
func (d *dropoutSampler) dropUnits(impl *kernel.Implementation, activations []float32) {
	for i := range len(activations) / kernel.DropoutValuesPerWord {
		d.randomWords[i] = d.random.Uint64()
	}
	impl.ApplyDropout(activations, d.randomWords[:], d.threshold, d.scale)
}
