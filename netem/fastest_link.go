package netem

import (
	"slices"

	"github.com/wavetank/wavetank/units"
)

// ComputeFastestMedianDelay returns the median propagation delay of the fastest link, without faults, or 0 if there is no link.
func (l *Layout) ComputeFastestMedianDelay() units.Time {
	if l.LinkCount() == 0 {
		return 0
	}
	return units.Time(slices.Min(l.baseDelayMicros) * l.delayFactors.exactQuantile(0.5))
}
