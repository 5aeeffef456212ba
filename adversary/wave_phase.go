package adversary

import (
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/units"
)

// phaseCursor identifies one phase in a wave's alternating sequence of active and idle phases. Lengths and
// positions are either all in blocks or all in microseconds.
//
// A phase's length is a function of key and the phase's index. All nodes of an adversary therefore stay
// synchronized, and the cursor can move backward after a reorg.
type phaseCursor struct {
	meanActiveLength int64
	meanIdleLength   int64
	// jitter is the largest relative deviation of a phase's length from its mean.
	jitter float64
	key    keyed.Key

	// index counts phases from 0. The current phase covers the positions [start, end).
	index      uint64
	start, end int64
}

// newPhaseCursor returns a cursor at the first phase, which is active. active and idle must both be in blocks or both be times.
func newPhaseCursor(active, idle units.Span, jitter float64, key keyed.Key) phaseCursor {
	cursor := phaseCursor{
		meanActiveLength: active.Blocks + int64(active.Time),
		meanIdleLength:   idle.Blocks + int64(idle.Time),
		jitter:           jitter,
		key:              key,
	}
	cursor.end = cursor.computePhaseLength()
	return cursor
}

func (p *phaseCursor) isActivePhase() bool { return p.index%2 == 0 }

// computePhaseLength returns the length of the phase at index, which is at least 1.
func (p *phaseCursor) computePhaseLength() int64 {
	meanLength := p.meanIdleLength
	if p.isActivePhase() {
		meanLength = p.meanActiveLength
	}

	noise := float64(2*p.key.Float(p.index)) - 1 // uniform between -1 and 1
	return max(meanLength+int64(float64(meanLength)*p.jitter*noise), 1)
}

// seekTo moves the cursor to the phase that contains position.
func (p *phaseCursor) seekTo(position int64) {
	for position >= p.end {
		p.index++
		p.start = p.end
		p.end += p.computePhaseLength()
	}
	for position < p.start {
		p.index--
		p.end = p.start
		p.start -= p.computePhaseLength()
	}
}
