package stress

// This file reduces a schedule that fails to a smaller one that fails in the same way.
//
// No step makes a fault permanent, adds a node to a fault or ends the run before the faults have ended. So a stall is never replaced by
// a loss of quorum.

import (
	"context"
	"slices"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/units"
)

const (
	// maxShrinkAttemptCount limits the candidates that are tried for the faults of one failure.
	maxShrinkAttemptCount = 3000
	// maxIntervalDivisor sets the smallest part of a fault's duration that is removed in one step.
	maxIntervalDivisor = 8
	// minDurationDivisor sets the shortest duration to which a fault is narrowed, as a part of the time unit.
	minDurationDivisor = 50
)

// shrinker holds the smallest schedule so far that reproduces a failure.
type shrinker struct {
	ctx     context.Context
	best    schedule
	outcome outcome
	// status and property identify the failure. property is empty if the failure is not a violation.
	status   analysis.Status
	property string

	attemptCount int
	// onProgress is Search.OnShrinkProgress.
	onProgress func(faultCount int)
}

// findViolatedProperty returns the property that identifies a failure, or "" if the run is invalid or has no violation.
// A fork takes precedence, because other violations at its height or below are less severe.
func findViolatedProperty(summary *analysis.Summary) string {
	switch report := &summary.Safety; {
	case summary.Status == analysis.StatusInvalid || len(report.FirstViolations) == 0:
		return ""
	case report.HasViolation(safety.PropertyAgreement):
		return safety.PropertyAgreement
	default:
		return report.FirstViolations[0].Property
	}
}

func newShrinker(ctx context.Context, failed *schedule, result outcome) *shrinker {
	return &shrinker{ctx: ctx, best: *failed, outcome: result, status: result.summary.Status, property: findViolatedProperty(result.summary)}
}

// shrinkFaults deletes and narrows faults until no step reproduces the failure, and then rounds their times.
func (s *shrinker) shrinkFaults() {
	for hasShrunk := true; hasShrunk; {
		s.deleteFaults()
		hasShrunk = s.replaceFaults(listNarrowerTargets)
		hasShrunk = s.replaceFaults(s.listShorterIntervals) || hasShrunk
		hasShrunk = s.moveFaultsEarlier() || hasShrunk
	}
	s.replaceFaults(listRounderTimes)
	s.deleteFaults()
}

// isSameFailure reports whether result reproduces the failure. A candidate with an error, such as a rejected scenario, does not.
func (s *shrinker) isSameFailure(result outcome, err error) bool {
	return err == nil && result.summary.Status == s.status && findViolatedProperty(result.summary) == s.property
}

// tryFaults runs the best schedule with other faults, and keeps them if they reproduce the failure.
func (s *shrinker) tryFaults(faults []fault) (isKept bool) {
	if s.attemptCount == maxShrinkAttemptCount || s.ctx.Err() != nil {
		return false
	}
	s.attemptCount++

	candidate := s.best
	candidate.faults = faults
	result, err := candidate.runUntilConclusive(s.ctx)
	if !s.isSameFailure(result, err) {
		return false
	}
	s.best, s.outcome = candidate, result
	if s.onProgress != nil {
		s.onProgress(len(faults))
	}
	return true
}

// deleteFaults deletes consecutive faults, in ranges that halve in length, until no single fault can be deleted.
func (s *shrinker) deleteFaults() {
	for rangeLength := len(s.best.faults); rangeLength > 0; {
		previousCount := len(s.best.faults)
		for end := previousCount; end > 0; end -= rangeLength {
			s.tryFaults(slices.Delete(slices.Clone(s.best.faults), max(end-rangeLength, 0), end))
		}
		if rangeLength > 1 || len(s.best.faults) == previousCount {
			rangeLength /= 2
		}
	}
}

// replaceFaults replaces each drawn fault by the first of its candidates that reproduces the failure, repeatedly.
func (s *shrinker) replaceFaults(listCandidates func(fault) []fault) (hasShrunk bool) {
	for i := range s.best.faults {
		tryCandidate := func(candidate fault) bool {
			faults := slices.Clone(s.best.faults)
			faults[i] = candidate
			return s.tryFaults(faults)
		}
		for isReplaced := s.best.faults[i].text == ""; isReplaced; {
			isReplaced = slices.ContainsFunc(listCandidates(s.best.faults[i]), tryCandidate)
			hasShrunk = hasShrunk || isReplaced
		}
	}
	return hasShrunk
}

// listNarrowerTargets returns copies of f with fewer nodes, peers or message kinds, and one whose loss is not random.
func listNarrowerTargets(f fault) (candidates []fault) {
	addCandidate := func(modify func(*fault)) {
		candidate := f
		modify(&candidate)
		candidates = append(candidates, candidate)
	}
	for _, nodes := range listSubsets(f.nodes) {
		addCandidate(func(c *fault) { c.nodes = nodes })
	}
	for _, peers := range listSubsets(f.peers) {
		addCandidate(func(c *fault) { c.peers = peers })
	}
	for _, kinds := range listSubsets(f.messageKinds) {
		addCandidate(func(c *fault) { c.messageKinds = kinds })
	}
	if f.kind == lossFault && f.lossPercent < 100 {
		addCandidate(func(c *fault) { c.lossPercent = 100 })
	}
	return candidates
}

// listSubsets returns copies of elements that lack a half, then a quarter and so on, in at most 32 parts. None is empty.
func listSubsets[T any](elements []T) (subsets [][]T) {
	const maxPartCount = 32
	for partLength := len(elements) / 2; partLength > 0 && partLength*maxPartCount >= len(elements); partLength /= 2 {
		for start := 0; start < len(elements); start += partLength {
			subsets = append(subsets, slices.Delete(slices.Clone(elements), start, min(start+partLength, len(elements))))
		}
	}
	return subsets
}

// listShorterIntervals returns copies of f that end earlier or start later.
func (s *shrinker) listShorterIntervals(f fault) (candidates []fault) {
	resolution := computeTimeResolution(s.best.timeUnit)
	for divisor := units.Time(2); divisor <= maxIntervalDivisor; divisor *= 2 {
		removedTime := f.duration / divisor / resolution * resolution
		if removedTime == 0 || f.duration-removedTime < s.best.timeUnit/minDurationDivisor {
			continue
		}
		candidates = append(candidates,
			f.withInterval(f.startTime, f.getEndTime()-removedTime),
			f.withInterval(f.startTime+removedTime, f.getEndTime()))
	}
	return candidates
}

// withInterval returns a copy of f that lasts from startTime to endTime. Equal times make it permanent.
func (f fault) withInterval(startTime, endTime units.Time) fault {
	f.startTime, f.duration = startTime, endTime-startTime
	return f
}

// moveFaultsEarlier moves all faults earlier by the largest number of periods that reproduces the failure. Whole periods preserve the
// phase of a periodic protocol.
func (s *shrinker) moveFaultsEarlier() (hasMoved bool) {
	const maxCandidateCount = 16
	faults := s.best.faults
	if len(faults) == 0 || slices.ContainsFunc(faults, func(f fault) bool { return f.text != "" }) {
		return false
	}

	firstStartTime := units.Never
	for _, f := range faults {
		firstStartTime = min(firstStartTime, f.startTime)
	}
	period := s.outcome.period
	maxPeriodCount := firstStartTime / period
	for periodCount := maxPeriodCount; periodCount > max(maxPeriodCount-maxCandidateCount, 0); periodCount-- {
		moved := slices.Clone(faults)
		for i := range moved {
			moved[i].startTime -= periodCount * period
		}
		if s.tryFaults(moved) {
			return true
		}
	}
	return false
}

// listRounderTimes returns copies of f whose start or end has fewer digits, while the other stays the same.
func listRounderTimes(f fault) (candidates []fault) {
	for _, startTime := range listRounderValues(f.startTime) {
		switch {
		case f.duration == 0:
			candidates = append(candidates, f.withInterval(startTime, startTime))
		case startTime < f.getEndTime():
			candidates = append(candidates, f.withInterval(startTime, f.getEndTime()))
		}
	}
	for _, endTime := range listRounderValues(f.getEndTime()) {
		if f.duration > 0 && endTime > f.startTime {
			candidates = append(candidates, f.withInterval(f.startTime, endTime))
		}
	}
	return candidates
}

// listRounderValues returns value rounded down and up to each power of ten that does not divide it and does not exceed it, coarsest first.
func listRounderValues(value units.Time) (values []units.Time) {
	for step := roundDownToPowerOfTen(value); value%step != 0; step /= 10 {
		roundedDown := value - value%step
		values = append(values, roundedDown, roundedDown+step)
	}
	return values
}

// minimizeEndTime sets s.outcome to that of a complete run with a short, round duration. It reports whether any such run
// reproduces the failure.
func (s *shrinker) minimizeEndTime() (isReproduced bool) {
	tryEndTime := func(endTime units.Time) bool {
		result, err := s.best.runUntil(s.ctx, endTime)
		if !s.isSameFailure(result, err) {
			return false
		}
		s.outcome = result
		return true
	}
	if !tryEndTime(s.outcome.endTime) {
		return false
	}

	// The bisection is over multiples of step, which gives a duration of two or three digits.
	for tooShortTime := s.best.findRecoveryStartTime(); ; {
		step := roundDownToPowerOfTen(s.outcome.endTime / 20)
		endTime := ((tooShortTime+s.outcome.endTime)/2 + step - 1) / step * step
		if endTime <= tooShortTime || endTime >= s.outcome.endTime {
			break
		}
		if !tryEndTime(endTime) {
			tooShortTime = endTime
		}
	}
	step := roundDownToPowerOfTen(s.outcome.endTime / 20)
	tryEndTime((s.outcome.endTime + step - 1) / step * step)
	return true
}
