package units

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// MaxSpanCount is the maximum number of blocks or rounds in a [Span].
const MaxSpanCount = 100_000_000

// spanCountPattern captures the count and the singular unit of lowercase text such as "144 blocks".
var spanCountPattern = regexp.MustCompile(`^(` + decimalSyntax + `)\s*(block|round)s?$`)

// Span is a non-negative length, given as a time, a number of blocks or a number of rounds. At most one field is nonzero.
type Span struct {
	Time   Time
	Blocks int64
	Rounds int64
}

// String formats s, as in 30d or 144 blocks.
func (s Span) String() string {
	switch {
	case s.Blocks > 0:
		return fmt.Sprintf("%d blocks", s.Blocks)
	case s.Rounds > 0:
		return fmt.Sprintf("%d rounds", s.Rounds)
	}
	return s.Time.String()
}

// Set parses a span such as 30d, 144 blocks or 600 rounds.
func (s *Span) Set(text string) error {
	*s = Span{}
	match := spanCountPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return s.setTime(text)
	}
	digits, unit := match[1], match[2]

	count, err := ParseInteger(digits)
	if err != nil {
		return err
	}
	if count > MaxSpanCount {
		return fmt.Errorf("%.60q exceeds the limit of %d %ss", text, MaxSpanCount, unit)
	}
	if unit == "block" {
		s.Blocks = count
	} else {
		s.Rounds = count
	}
	return nil
}

// setTime parses text, which is not a count of blocks or rounds, into s.Time.
func (s *Span) setTime(text string) error {
	err := s.Time.Set(text)
	switch {
	case errors.Is(err, errTimeSyntax):
		return fmt.Errorf("%.60q is neither a time nor a count; write one such as 90m, 30d or 2w, or 144 blocks or 600 rounds", text)
	case err != nil:
		return err
	case s.Time < 0:
		return fmt.Errorf("%.60q is negative", text)
	}
	return nil
}

// Type returns the name of the quantity for help texts.
func (Span) Type() string { return "span" }
