package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/units"
)

// minStepCount is the least number of steps into which rounding divides a range of times or of real numbers.
const minStepCount = 10_000

var errReversedRange = errors.New("MIN is greater than MAX")

// valueSampler returns a uniform value from a range, in the syntax of a scenario key.
type valueSampler func(*keyed.Stream) string

// newValueSampler returns the sampler of the inclusive range from minText to maxText, which have the syntax typeName.
func newValueSampler(typeName, minText, maxText string) (valueSampler, error) {
	switch typeName {
	case "integer", units.Selection{}.Type():
		return newBoundedSampler(minText, maxText, units.ParseInteger, sampleInteger)
	case "number":
		return newBoundedSampler(minText, maxText, parseNumber, sampleReal)
	case units.Share(0).Type(), units.Ratio(0).Type():
		return newBoundedSampler(minText, maxText, parseScalar[units.Ratio], sampleReal)
	case units.Time(0).Type():
		return newBoundedSampler(minText, maxText, parseScalar[units.Time], sampleTime)
	case units.ByteSize(0).Type():
		return newBoundedSampler(minText, maxText, parseScalar[units.ByteSize], sampleInteger)
	case units.BitRate(0).Type():
		return newBoundedSampler(minText, maxText, parseLimitedRate, sampleInteger)
	case units.Span{}.Type():
		return newSpanSampler(minText, maxText)
	}
	return nil, errors.New("the key is not a number, a time, a span, a share, a size, a rate or a count of nodes; use --vary")
}

// newBoundedSampler returns a sampler that formats the result of sample for the bounds that parse returns.
func newBoundedSampler[T cmp.Ordered](
	minText, maxText string, parse func(string) (T, error), sample func(stream *keyed.Stream, low, high T) T,
) (valueSampler, error) {
	low, lowErr := parse(minText)
	high, highErr := parse(maxText)
	if err := cmp.Or(lowErr, highErr); err != nil {
		return nil, err
	}
	if low > high {
		return nil, errReversedRange
	}
	return func(stream *keyed.Stream) string { return fmt.Sprint(sample(stream, low, high)) }, nil
}

// newSpanSampler is newValueSampler for spans. A bound of zero has any unit.
func newSpanSampler(minText, maxText string) (valueSampler, error) {
	low, lowErr := parseScalar[units.Span](minText)
	high, highErr := parseScalar[units.Span](maxText)
	if err := cmp.Or(lowErr, highErr); err != nil {
		return nil, err
	}
	if low.Time > high.Time || low.Blocks > high.Blocks || low.Rounds > high.Rounds {
		return nil, errors.New("MIN and MAX must both be times, blocks or rounds, and MIN must not be greater")
	}
	return func(stream *keyed.Stream) string {
		return units.Span{
			Time:   sampleTime(stream, low.Time, high.Time),
			Blocks: sampleInteger(stream, low.Blocks, high.Blocks),
			Rounds: sampleInteger(stream, low.Rounds, high.Rounds),
		}.String()
	}, nil
}

func parseScalar[T any, P interface {
	*T
	Set(text string) error
}](text string) (T, error) {
	var value T
	err := P(&value).Set(text)
	return value, err
}

func parseNumber(text string) (float64, error) {
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, fmt.Errorf("%.60q is not a number such as 0.5", text)
	}
	return number, nil
}

func parseLimitedRate(text string) (units.BitRate, error) {
	rate, err := parseScalar[units.BitRate](text)
	if err == nil && rate == 0 {
		return 0, errors.New("a range of rates needs finite bounds")
	}
	return rate, err
}

// sampleInteger returns a uniform integer from low to high, inclusive.
func sampleInteger[T ~int64](stream *keyed.Stream, low, high T) T {
	offset, _ := bits.Mul64(stream.Uint64(), uint64(high-low)+1)
	return low + T(offset)
}

// sampleTime returns a uniform time from low to high, in whole seconds or milliseconds if that leaves minStepCount steps.
func sampleTime(stream *keyed.Stream, low, high units.Time) units.Time {
	step := units.Second
	for step > units.Microsecond && (high-low < minStepCount*step || low%step != 0 || high%step != 0) {
		step /= 1000
	}
	return step * sampleInteger(stream, low/step, high/step)
}

// sampleReal returns a uniform number from low to high, with the fewest decimal places that leave minStepCount steps.
func sampleReal[T ~float64](stream *keyed.Stream, low, high T) T {
	fractionDigitCount := 0
	for stepCount := float64(high - low); stepCount > 0 && stepCount < minStepCount; stepCount *= 10 {
		fractionDigitCount++
	}
	text := strconv.FormatFloat(stream.Between(float64(low), float64(high)), 'f', fractionDigitCount, 64)
	rounded, _ := strconv.ParseFloat(text, 64) // FormatFloat returns a valid number
	return min(max(T(rounded), low), high)
}
