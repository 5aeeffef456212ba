package netem

import "github.com/wavetank/wavetank/units"

// ComputeMeanDelay returns the median propagation delay of a link, averaged over all links. A network without links gives 1ms.
func (l *Layout) ComputeMeanDelay() units.Time {
	if l.LinkCount() == 0 {
		return units.Millisecond
	}

	var totalMicros float64
	for _, delayMicros := range l.baseDelayMicros {
		totalMicros += delayMicros
	}
	meanMicros := totalMicros / float64(l.LinkCount())
	return max(units.Time(meanMicros*l.delayFactors.exactQuantile(0.5)), units.Microsecond)
}
