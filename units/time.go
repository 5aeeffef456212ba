package units

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// Time is an instant or a duration of virtual time, in microseconds. A run starts at instant 0.
type Time int64

// The units of virtual time.
const (
	Microsecond Time = 1
	Millisecond      = 1000 * Microsecond
	Second           = 1000 * Millisecond
	Minute           = 60 * Second
	Hour             = 60 * Minute
	Day              = 24 * Hour
)

const (
	// MaxTime is the maximum time in a scenario: 100 years. It is well below 2^53, so a float64 represents any such time exactly.
	MaxTime = 36500 * Day
	// Never is an instant later than any event. Adding a duration of up to MaxTime to it does not overflow.
	Never Time = 1 << 60
)

var (
	// timeUnitByName includes both code points of the micro prefix: the micro sign and the Greek letter mu.
	timeUnitByName = map[string]Time{
		"us": Microsecond, "µs": Microsecond, "μs": Microsecond, "ms": Millisecond,
		"s": Second, "sec": Second, "second": Second, "seconds": Second,
		"m": Minute, "min": Minute, "minute": Minute, "minutes": Minute,
		"h": Hour, "hour": Hour, "hours": Hour,
		"d": Day, "day": Day, "days": Day,
		"w": 7 * Day, "week": 7 * Day, "weeks": 7 * Day,
	}

	// timeTermPattern captures the number and the unit of the first term of a time, such as the 1h of 1h30m.
	timeTermPattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*([a-zµμ]+)\s*`)
	// ambiguousTimePattern matches a time whose only unit is an uppercase M, which may mean months or minutes.
	// Next to another unit, as in 1H30M, it can only mean minutes.
	ambiguousTimePattern = regexp.MustCompile(`^[\s\d.-]+M\s*$`)

	errTimeSyntax = errors.New("is not a time; write a number and a unit, such as 250ms, 2s, 10m, 1h30m or 30d")
)

// Seconds returns t in seconds.
func (t Time) Seconds() float64 { return float64(t) / float64(Second) }

// String formats t without rounding, as in 1h30m or 250ms.
func (t Time) String() string {
	switch {
	case t == 0:
		return "0s"
	case t < 0:
		return "-" + (-t).String()
	case t < Millisecond:
		return fmt.Sprintf("%dus", int64(t))
	case t < Second:
		return formatDecimal(float64(t)/float64(Millisecond)) + "ms"
	}

	var text strings.Builder
	remainder := t
	for _, unitName := range []string{"d", "h", "m"} {
		if unit := timeUnitByName[unitName]; remainder >= unit {
			text.WriteString(strconv.FormatInt(int64(remainder/unit), 10) + unitName)
			remainder %= unit
		}
	}
	if remainder > 0 {
		text.WriteString(formatDecimal(remainder.Seconds()) + "s")
	}
	return text.String()
}

// Set parses a time such as 250ms, 1h30m or -2s. Time has no UnmarshalText method, because traces store times as JSON integers.
func (t *Time) Set(text string) error {
	terms, isNegative := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "-")
	if terms == "0" {
		*t = 0
		return nil
	}
	if ambiguousTimePattern.MatchString(text) {
		return fmt.Errorf("%.60q may mean months or minutes; write days, such as 90d, or a lowercase m", text)
	}

	microseconds, ok := sumTimeTerms(terms)
	if !ok {
		return fmt.Errorf("%.60q %w", text, errTimeSyntax)
	}
	if microseconds.Cmp(big.NewRat(int64(MaxTime), 1)) > 0 {
		return fmt.Errorf("%.60q exceeds the limit of %s", text, MaxTime)
	}
	if !microseconds.IsInt() {
		return fmt.Errorf("%.60q is finer than a microsecond, the resolution of virtual time", text)
	}

	*t = Time(microseconds.Num().Int64())
	if isNegative {
		*t = -*t
	}
	return nil
}

// Type returns the name of the quantity for help texts.
func (Time) Type() string { return "time" }

// sumTimeTerms returns the sum of one or more lowercase terms, each a number and a unit. It uses rational arithmetic,
// so that no decimal is rounded and no sum overflows. ok is false if terms is empty or malformed.
func sumTimeTerms(terms string) (microseconds *big.Rat, ok bool) {
	microseconds = new(big.Rat)
	for {
		match := timeTermPattern.FindStringSubmatch(terms)
		if match == nil {
			return nil, false
		}
		term, digits, unitName := match[0], match[1], match[2]
		unit, isKnownUnit := timeUnitByName[unitName]
		if !isKnownUnit {
			return nil, false
		}

		value, _ := new(big.Rat).SetString(digits)
		value.Mul(value, big.NewRat(int64(unit), 1))
		microseconds.Add(microseconds, value)

		terms = terms[len(term):]
		if terms == "" {
			return microseconds, true
		}
	}
}
