package config

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/wavetank/wavetank/units"
)

// maxScalarBytes limits the length of every scalar except a selection of nodes.
const maxScalarBytes = 2000

// setScalar parses text into target, and checks it against the enum and the bounds of tag.
func setScalar(target reflect.Value, text string, tag reflect.StructTag) error {
	if allowed := splitTag(tag, "enum"); len(allowed) > 0 {
		if !slices.Contains(allowed, strings.ToLower(text)) {
			return fmt.Errorf("%q is not known; %s", TruncateText(text), SuggestName(text, allowed))
		}
		text = strings.ToLower(text)
	}

	if err := parseScalar(target, text); err != nil {
		if _, hasOwnSyntax := assertPointer[Scalar](target); hasOwnSyntax {
			return err
		}
		// The unit of a plain number is stated only in its help.
		return fmt.Errorf("%w. %s", err, tag.Get("help"))
	}

	for _, b := range lookupBounds(target.Type(), tag) {
		if !b.isSatisfiedBy(convertToFloat(target)) {
			return fmt.Errorf("%s is out of range; it must be %s %s", text, b.relation, b.limitText)
		}
	}
	return nil
}

// parseScalar parses text into target, which is a [Scalar], a bool, a number or a string.
func parseScalar(target reflect.Value, text string) error {
	if _, isSelection := assertPointer[*units.Selection](target); len(text) > maxScalarBytes && !isSelection {
		return fmt.Errorf("is longer than the limit of %d bytes", maxScalarBytes)
	}
	if scalar, ok := assertPointer[Scalar](target); ok {
		return scalar.Set(text)
	}

	switch {
	case target.Kind() == reflect.Bool:
		value, isValid := boolByName[strings.ToLower(text)]
		if !isValid {
			return fmt.Errorf("%q is neither true nor false", TruncateText(text))
		}
		target.SetBool(value)
	case target.CanInt():
		value, err := units.ParseInteger(text)
		if err != nil {
			return err
		}
		if target.OverflowInt(value) {
			return fmt.Errorf("%d does not fit in %d bits", value, target.Type().Bits())
		}
		target.SetInt(value)
	case target.CanFloat():
		value, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), target.Type().Bits())
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("%q is not a number such as 0.5", TruncateText(text))
		}
		target.SetFloat(value)
	default:
		value := strings.TrimSpace(text)
		if strings.ContainsFunc(value, unicode.IsControl) {
			return fmt.Errorf("%q contains a line break or another control character", TruncateText(value))
		}
		target.SetString(value)
	}
	return nil
}

var boolByName = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// relation is how a value must compare with a limit. Its text is used in messages and in the reference.
type relation string

const (
	atLeast  relation = "at least"
	moreThan relation = "more than"
	atMost   relation = "at most"
)

// bound is one of the tags min, above and max.
type bound struct {
	relation  relation
	limitText string
	limit     float64
}

func (b bound) isSatisfiedBy(value float64) bool {
	switch b.relation {
	case atLeast:
		return value >= b.limit
	case moreThan:
		return value > b.limit
	}
	return value <= b.limit
}

// parseBounds returns the bounds that tag puts on a value of valueType. It panics on a limit that is not a valid value.
func parseBounds(valueType reflect.Type, tag reflect.StructTag) []bound {
	minText := tag.Get("min")
	if minText == "" && tag.Get("above") == "" && valueType == reflect.TypeFor[units.Time]() {
		minText = "0s"
	}
	bounds := []bound{
		{relation: atLeast, limitText: minText},
		{relation: moreThan, limitText: tag.Get("above")},
		{relation: atMost, limitText: tag.Get("max")},
	}
	bounds = slices.DeleteFunc(bounds, func(b bound) bool { return b.limitText == "" })
	for i := range bounds {
		limit := newZeroValue(valueType)
		if err := parseScalar(limit, bounds[i].limitText); err != nil {
			panic(fmt.Sprintf("config: invalid bound in the tag `%s`: %v", tag, err))
		}
		bounds[i].limit = convertToFloat(limit)
	}
	return bounds
}

// boundsByKey caches the results of [parseBounds]. Parsing a key's limits costs more than parsing its value.
var boundsByKey sync.Map

// lookupBounds is [parseBounds] with a cache. The caller must not modify the result.
func lookupBounds(valueType reflect.Type, tag reflect.StructTag) []bound {
	key := [2]any{valueType, tag}
	cached, isCached := boundsByKey.Load(key)
	if !isCached {
		cached = parseBounds(valueType, tag)
		boundsByKey.Store(key, cached)
	}
	return cached.([]bound)
}

// convertToFloat returns the value of an integer or a float.
func convertToFloat(number reflect.Value) float64 {
	if number.CanInt() {
		return float64(number.Int())
	}
	return number.Float()
}
