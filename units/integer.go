package units

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// decimalSyntax matches an unsigned decimal number. The exponent has at most three digits, which bounds the cost of expanding it.
const decimalSyntax = `\d+\.?\d*(?:[eE][+-]?\d{1,3})?`

var (
	signedDecimalPattern = regexp.MustCompile(`^[+-]?` + decimalSyntax + `$`)
	// ambiguousIntegerPattern matches a number such as 1.000, in which many locales use the point as a thousands separator.
	ambiguousIntegerPattern = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}\.\d{3}$`)
)

// ParseInteger parses a decimal integer, which may be written as a program writes a float: 16, 16.0 or 1e3. It never rounds.
// It ignores underscores and surrounding spaces, and a leading zero does not select octal.
func ParseInteger(text string) (int64, error) {
	number := strings.ReplaceAll(strings.TrimSpace(text), "_", "")
	if !signedDecimalPattern.MatchString(number) {
		return 0, fmt.Errorf("%.60q is not a decimal integer", text)
	}
	if ambiguousIntegerPattern.MatchString(number) {
		return 0, fmt.Errorf("%.60q may have a decimal point or a thousands separator; write the integer without either", text)
	}

	value, isValid := new(big.Rat).SetString(number)
	switch {
	case !isValid || !value.IsInt():
		return 0, fmt.Errorf("%.60q has a fractional part; write an integer", text)
	case !value.Num().IsInt64():
		return 0, fmt.Errorf("%.60q does not fit in 64 bits", text)
	}
	return value.Num().Int64(), nil
}
