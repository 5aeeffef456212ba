package topologies

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/units"
)

// ErrMissingUnit is the error for a unitless delay if the caller specifies no unit.
var ErrMissingUnit = errors.New("is required")

// unitSymbolByAlias maps each accepted name of a delay unit to its symbol.
var unitSymbolByAlias = map[string]string{
	"s": "s", "sec": "s", "secs": "s", "second": "s", "seconds": "s",
	"ms": "ms", "msec": "ms", "msecs": "ms", "millis": "ms", "millisecond": "ms", "milliseconds": "ms",
	"us": "us", "usec": "us", "usecs": "us", "micros": "us", "microsecond": "us", "microseconds": "us",
	"μs": "us", "µs": "us", "μsec": "us", "µsec": "us", // with the Greek letter mu, and with the micro sign
	"ns": "ns", "nsec": "ns", "nsecs": "ns", "nanos": "ns", "nanosecond": "ns", "nanoseconds": "ns",
}

var microsecondsByUnitSymbol = map[string]float64{"s": 1e6, "ms": 1e3, "us": 1, "ns": 1e-3}

// findUnitSymbol returns the symbol of the delay unit that text names, such as "(msec)", or "".
func findUnitSymbol(text string) string {
	return unitSymbolByAlias[strings.ToLower(strings.Trim(text, "()[] "))]
}

// appendUnit appends unitSymbol, which may be "", to delayText if that is unitless.
func appendUnit(delayText, unitSymbol string) string {
	if delayText == strings.TrimRight(delayText, "0123456789.") {
		return delayText
	}
	return delayText + unitSymbol
}

// splitDelay splits a delay into its number and its unit's symbol, which is "" if it has none. The number is 0 for a missing
// measurement, which is empty text, a marker such as N/A, zero or a negative number.
func splitDelay(text string) (number float64, unitSymbol string, isValid bool) {
	text = strings.ToLower(text)
	switch text {
	case "", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "inf":
		return 0, "", true
	}

	numberText := strings.TrimRightFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsSpace(r) })
	number, err := strconv.ParseFloat(numberText, 64)
	unitText := strings.TrimSpace(text[len(numberText):])
	unitSymbol = unitSymbolByAlias[unitText]
	return max(number, 0), unitSymbol, err == nil && (unitText == "" || unitSymbol != "")
}

// isDelay reports whether text is a number with an optional unit of delay, or marks a missing measurement.
func isDelay(text string) bool {
	_, _, isValid := splitDelay(text)
	return isValid
}

// isPositiveDelay reports whether text is a delay that is not missing.
func isPositiveDelay(text string) bool {
	number, _, isValid := splitDelay(text)
	return isValid && number > 0
}

// parseDelays parses the delayCount delays of the file source, whose texts and line numbers getDelay returns. unitSymbol is the
// scenario's unit for unitless delays, or "". Each delay is at most one day, is rounded to a whole microsecond and to at least one,
// and is 0 for a missing measurement. An error that concerns the scenario's unit is a [config.KeyError] for "unit".
func parseDelays(source, unitSymbol string, delayCount int, getDelay func(index int) (text string, line int)) ([]units.Time, error) {
	delays := make([]units.Time, delayCount)
	hasUnitlessDelay := false
	var unitConflict error
	for i := range delays {
		text, line := getDelay(i)
		number, statedSymbol, isValid := splitDelay(text)
		switch {
		case !isValid:
			return nil, fmt.Errorf("%s: line %d: %.40q is not a delay; write a number such as 12.5, or a time such as 10 ms",
				source, line, text)
		case number == 0:
			continue
		case statedSymbol == "" && unitSymbol == "":
			return nil, config.Errorf("unit", "%w, because the delay %.40q on line %d of %s states no unit; set s, ms or us",
				ErrMissingUnit, text, line, source)
		case statedSymbol == "":
			hasUnitlessDelay = true
		case unitSymbol != "" && statedSymbol != unitSymbol && unitConflict == nil:
			unitConflict = config.Errorf("unit", "is %s, but the delay on line %d of %s is stated in %s; "+
				"remove the key, or correct the file", unitSymbol, line, source, statedSymbol)
		}

		microseconds := number * microsecondsByUnitSymbol[cmp.Or(statedSymbol, unitSymbol)]
		if microseconds > float64(units.Day) {
			return nil, fmt.Errorf("%s: line %d: the delay %.40q is longer than a day; check its unit",
				source, line, appendUnit(text, unitSymbol))
		}
		delays[i] = max(units.Time(math.Round(microseconds)), units.Microsecond)
	}
	if hasUnitlessDelay { // The scenario's unit is for those, so it contradicts no other.
		return delays, nil
	}
	return delays, unitConflict
}
