package protocol

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// defaultProgressPeriods is the default of Spec.ProgressTimeout, in periods.
const defaultProgressPeriods = 100

const maxPeriod = 30 * units.Day

// Spec describes a protocol on one network.
type Spec struct {
	// Period is the usual time from one height to the next without faults. It is required. It scales the faults that stress draws,
	// and the estimates of a run's length and memory.
	Period units.Time
	// ProgressTimeout is the longest time without a commit that is correct while enough members can communicate. It must cover the
	// timeouts of FaultTolerance failed leaders in a row. The default is 100 periods.
	ProgressTimeout units.Time
	// HasFixedTimeouts is true if timeouts do not grow during a stall. By default they are assumed to double with each failed leader,
	// which makes the checker wait longer after an outage: see [Spec.ComputeRecoveryTimeout].
	HasFixedTimeouts bool
	// FaultTolerance is the number of members that may be crashed, disconnected or Byzantine while the others keep committing.
	FaultTolerance int
	// ToleratesByzantine is true if the protocol is safe with FaultTolerance members that send conflicting messages.
	ToleratesByzantine bool

	// MessageKinds lists every value that a message's Kind method returns. It is required.
	MessageKinds []string
	// Tables contains a zero row of each type that nodes pass to [Env.Emit]. Each type has its own table in trace/.
	Tables []trace.Row

	// NeverCommits is true for a protocol without commits, which is not checked for progress.
	NeverCommits bool
	// SkipsHeights is true if a node that has fallen behind may skip heights, as it does when it installs a snapshot.
	SkipsHeights bool
	// TakesBatches is true if proposers call [Env.TakeBatch]. Otherwise a scenario with a workload is rejected.
	TakesBatches bool
	// ReadsClock is true if nodes call [Env.Clock], which makes clock_skew a valid fault.
	ReadsClock bool
	// BypassesChecks is set by the built-in protocols, for speed. Their nodes use [Env.Host] directly, their messages implement
	// [WireMessage] and are passed as pointers in memory, and they emit their own final state.
	BypassesChecks bool
}

// ComputeRecoveryTimeout returns the time within which a node must commit once the faults have ended, if it had then waited for
// waitDuration. A timeout that doubles is at most about as long as that wait. It must expire, and so must the doubled ones of
// FaultTolerance failed leaders and one more, of which at most six count.
func (s *Spec) ComputeRecoveryTimeout(waitDuration units.Time) units.Time {
	const maxDoublings = 6
	if s.HasFixedTimeouts {
		return s.ProgressTimeout
	}
	doublingCount := min(s.FaultTolerance+2, maxDoublings)
	return s.ProgressTimeout + min(waitDuration, units.MaxTime>>doublingCount)<<doublingCount
}

var messageKindPattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)

// validate returns an error that names the first invalid field of the spec of a run that has memberCount members.
func (s *Spec) validate(memberCount int) error {
	switch {
	case s.Period <= 0:
		return errors.New("the field Period must be positive: set it to the usual time between two heights")
	case s.Period > maxPeriod || s.ProgressTimeout > units.MaxTime:
		return fmt.Errorf("the field Period is %s (maximum %s) and ProgressTimeout is %s (maximum %s)",
			s.Period, maxPeriod, s.ProgressTimeout, units.MaxTime)
	case s.ProgressTimeout < s.Period:
		return fmt.Errorf("ProgressTimeout (%s) is less than Period (%s)", s.ProgressTimeout, s.Period)
	case s.FaultTolerance < 0 || s.FaultTolerance >= max(memberCount, 1):
		return fmt.Errorf("FaultTolerance is %d, but must be from 0 to one less than the %d members", s.FaultTolerance, memberCount)
	case s.TakesBatches && s.NeverCommits && !s.BypassesChecks:
		return errors.New("TakesBatches and NeverCommits are both set, but only a commit confirms a batch")
	case len(s.MessageKinds) == 0:
		return errors.New("MessageKinds is empty: list every value that a message's Kind method returns")
	}

	for _, kind := range s.MessageKinds {
		if !messageKindPattern.MatchString(kind) {
			return fmt.Errorf("MessageKinds has %q; a kind is a lowercase letter followed by at most 63 lowercase letters, digits or _", kind)
		}
	}
	for i, row := range s.Tables {
		if err := validateTable(row, s.Tables[:i]); err != nil {
			return fmt.Errorf("the field Tables has %T: %w", row, err)
		}
	}
	return nil
}

// validateTable returns an error if the type of row cannot have a table beside those of otherRows.
func validateTable(row trace.Row, otherRows []trace.Row) error {
	value := reflect.ValueOf(row)
	if value.Kind() != reflect.Pointer || value.Elem().Kind() != reflect.Struct {
		return errors.New("it is not a pointer to a struct")
	}

	if err := trace.CheckCustomTable(row.Table()); err != nil {
		return err
	}
	if slices.ContainsFunc(otherRows, func(other trace.Row) bool { return other.Table() == row.Table() }) {
		return fmt.Errorf("another type has the table %q", row.Table())
	}
	if _, err := trace.EncodeRow(row); err != nil {
		return fmt.Errorf("it cannot be encoded: %w", err)
	}
	return nil
}
