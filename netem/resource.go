package netem

import "github.com/wavetank/wavetank/units"

// maxBusyMicros keeps the backlog of an overloaded resource from overflowing a units.Time.
const maxBusyMicros = float64(units.Never / 4)

// Resource serves one job at a time, in order: an uplink, a downlink or a processor. Its times are fractional microseconds, because
// a vote takes less than one on a fast link.
type Resource struct {
	// busyUntilMicros is the end of the last job, and busyMicros the total duration of all jobs.
	busyUntilMicros, busyMicros float64
}

// Reserve queues a job of durationMicros that cannot start before startMicros.
func (r *Resource) Reserve(startMicros, durationMicros float64) {
	startMicros = max(startMicros, r.busyUntilMicros)
	r.busyUntilMicros = min(startMicros+durationMicros, maxBusyMicros)
	r.busyMicros += r.busyUntilMicros - startMicros
}

// BusyUntil returns the end of the last job.
func (r *Resource) BusyUntil() units.Time { return units.Time(r.busyUntilMicros + 0.5) }

// CancelAfter discards the work that is queued beyond now.
func (r *Resource) CancelAfter(now units.Time) {
	excessMicros := max(r.busyUntilMicros-float64(now), 0)
	r.busyUntilMicros -= excessMicros
	r.busyMicros = max(r.busyMicros-excessMicros, 0)
}

// ComputeBusyTime returns how long the resource has worked before now.
func (r Resource) ComputeBusyTime(now units.Time) units.Time {
	r.CancelAfter(now)
	return units.Time(r.busyMicros + 0.5)
}
