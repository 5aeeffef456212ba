package keyed

// splitMixIncrement is the increment of SplitMix64: 2^64 divided by the golden ratio.
const splitMixIncrement = 0x9e3779b97f4a7c15

// purposeTerminator follows the bytes of a purpose. No byte has this value, so one purpose is never a prefix of another.
const purposeTerminator = -1

// Key identifies one sequence of random draws.
type Key uint64

// New returns the key for purpose in the run that has seed.
func New(seed int64, purpose string) Key {
	rootKey := Key(mixBits(uint64(seed) + splitMixIncrement))
	return rootKey.For(purpose)
}

// For derives the child key of k for purpose.
func (k Key) For(purpose string) Key {
	for _, character := range []byte(purpose) {
		k = k.With(int64(character))
	}
	return k.With(purposeTerminator)
}

// With derives the child key of k for id, which may be a node, a link, a height or any other integer.
func (k Key) With(id int64) Key { return Key(mixBits(k.At(uint64(id)) ^ uint64(k))) }

// At returns the draw at index counter as 64 uniformly distributed bits.
func (k Key) At(counter uint64) uint64 { return mixBits(uint64(k) + (counter+1)*splitMixIncrement) }

// Float returns the draw at index counter as a uniform value in the open interval (0, 1).
func (k Key) Float(counter uint64) float64 { return MapToUnitInterval(k.At(counter)) }

// Stream returns a new stream of the draws of k, starting at counter 0.
func (k Key) Stream() *Stream { return &Stream{Key: k} }

// MapToUnitInterval maps 64 uniformly distributed bits to a uniform value in the open interval (0, 1).
// The top 52 bits select one of 2^52 equal subintervals, and the result is its midpoint.
func MapToUnitInterval(randomBits uint64) float64 {
	return float64((float64(int64(randomBits>>12)) + 0.5) * 0x1p-52)
}

// mixBits is the output function of SplitMix64.
func mixBits(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
