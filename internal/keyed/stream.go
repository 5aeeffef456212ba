package keyed

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/portable"
)

// Stream returns the draws of a key in order. Each method consumes one draw.
//
// A Stream is a math/rand/v2 Source, but the normal and exponential values of that package depend on the processor.
// Use [Stream.Normal] and [Stream.Exp] instead.
type Stream struct {
	Key Key
	// Counter is the index of the next draw.
	Counter uint64
}

// Uint64 returns 64 uniformly distributed bits.
func (s *Stream) Uint64() uint64 {
	s.Counter++
	return s.Key.At(s.Counter - 1)
}

// Float returns a uniform value in the open interval (0, 1).
func (s *Stream) Float() float64 { return MapToUnitInterval(s.Uint64()) }

// Between returns a uniform value between low and high.
func (s *Stream) Between(low, high float64) float64 { return low + float64((high-low)*s.Float()) }

// IntN returns a uniform integer from 0 to n-1. Its bias is less than n / 2^64.
func (s *Stream) IntN(n int) int {
	highWord, _ := bits.Mul64(s.Uint64(), uint64(n))
	return int(highWord)
}

// Exp returns an exponentially distributed value with mean 1.
func (s *Stream) Exp() float64 { return -portable.Log(s.Float()) }

// Normal returns a normally distributed value with mean 0 and standard deviation 1.
func (s *Stream) Normal() float64 { return portable.NormalQuantile(s.Float()) }

// Shuffle permutes items uniformly at random with the Fisher-Yates algorithm, using draws from stream.
func Shuffle[T any](stream *Stream, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := stream.IntN(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}
