package scenario

import (
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/units"
)

// MaxPeriods is the maximum length of a run, in block times or PBFT rounds.
const MaxPeriods = 10_000_000

// ExpectedDuration returns the virtual time that the run should take.
func (s *Scenario) ExpectedDuration() units.Time {
	return s.Duration.Time + units.Time(s.countExpectedPeriods())*s.Period
}

// countExpectedPeriods returns the periods that a duration in blocks or rounds should take. It is 0 for a duration that is a time.
func (s *Scenario) countExpectedPeriods() int64 {
	periodCount := s.Duration.Blocks + s.Duration.Rounds
	if s.HasMining() && s.Duration.Rounds > 0 {
		periodCount += s.PBFT.Confirmations - 1 // the first round waits for the confirmations
	}
	return periodCount
}

func (s *Scenario) validateDuration() error {
	switch {
	case s.Duration == units.Span{}:
		return config.Errorf("duration", "must be more than zero")
	case s.Duration.Rounds > 0 && !s.HasCommittee():
		return config.Errorf("duration", "there are no rounds under consensus %s; give a time or a number of blocks", s.Consensus.Kind)
	}
	return nil
}

// validateWarmup checks that the warmup leaves something to measure, if it and the duration have the same unit.
func (s *Scenario) validateWarmup() error {
	coversTime := s.Duration.Time > 0 && s.Warmup.Time >= s.Duration.Time
	coversBlocks := s.Duration.Blocks > 0 && s.Warmup.Blocks >= s.Duration.Blocks
	switch {
	case s.Warmup.Rounds > 0:
		return config.Errorf("warmup", "cannot be a number of rounds; give a time or a number of blocks")
	case coversTime || coversBlocks:
		return config.Errorf("warmup", "%s leaves nothing to measure; it is part of duration (%s), so it must be shorter",
			s.Warmup, s.Duration)
	}
	return nil
}

// validateRunLength checks the limits on the length of the run. It needs the period.
func (s *Scenario) validateRunLength() error {
	periodCount := int64(s.Duration.Time/s.Period) + s.Duration.Blocks + s.Duration.Rounds
	if periodCount > MaxPeriods {
		return config.Errorf("duration", "%s is %d periods of %s, which exceeds the limit of %d",
			s.Duration, periodCount, s.Period, MaxPeriods)
	}
	if s.countExpectedPeriods() > int64(units.MaxTime/s.Period) {
		return config.Errorf("duration", "%s of %s each exceeds the limit of 100 years", s.Duration, s.Period)
	}
	return nil
}
