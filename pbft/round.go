package pbft

import "github.com/wavetank/wavetank/internal/keyed"

// maxView is the highest valid view. It prevents overflow even if more than f Byzantine validators agree on a very high view.
const maxView = 1 << 30

// Round is one attempt to commit a block at one height. Heights start at 1, and the views of each height start at 0.
type Round struct{ Height, View int64 }

// Before reports whether r precedes other, comparing by height and then by view.
func (r Round) Before(other Round) bool {
	return r.Height < other.Height || (r.Height == other.Height && r.View < other.View)
}

// DrawUniform returns a uniform random value in the open interval (0, 1) that depends only on key and r.
func (r Round) DrawUniform(key keyed.Key) float64 { return key.With(r.Height).Float(uint64(r.View)) }

// isValidRound reports whether the height and the view are in range. Messages embed a Round, and so have this method too.
func (r Round) isValidRound() bool { return r.Height >= 1 && r.View >= 0 && r.View <= maxView }
