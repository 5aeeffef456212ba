package table

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Errors about a value are predicates that complete a sentence such as `the price "1,234" ...`.
var (
	errNotNumber      = errors.New("is not a number")
	errNotInteger     = errors.New("is not an integer")
	errAmbiguousComma = errors.New("may have a decimal comma or a thousands comma; " +
		"write numbers with a decimal point and without thousands separators")
	errAmbiguousPoint = errors.New("may have a decimal point or a thousands point, since other numbers have a decimal comma; " +
		"remove the point, or replace it with a comma")
)

// spaces are the thousands separators that are never a decimal separator.
const spaces = " '’\u00a0\u202f"

// suffixPattern matches what may follow a number: an exponent, and a unit such as " ms".
var suffixPattern = regexp.MustCompile(`^([eE][+-]?\d+)?\pZ*[\pL%/]*$`)

// numberSyntax is the structure of a number with separators, such as 1.234.567,8 or 1,234,567.8.
type numberSyntax struct {
	sign, integer, fraction, suffix string
	// Each separator is "" if the number has none.
	decimalSeparator, thousandsSeparator string
}

// scanNumber splits text into its parts, and reports whether it is a number. It takes the separator in 1,234 as decimal.
func scanNumber(text string) (n numberSyntax, ok bool) {
	if isDigits(text) {
		return numberSyntax{integer: text}, true
	}
	unsigned := strings.TrimLeft(text, "+-")
	n.sign = text[:len(text)-len(unsigned)]
	n.integer = unsigned
	isSuffixChar := func(char rune) bool { return !isDigit(char) && !strings.ContainsRune(".,"+spaces, char) }
	if end := strings.IndexFunc(unsigned, isSuffixChar); end >= 0 {
		n.integer = strings.TrimRight(unsigned[:end], spaces)
	}
	n.suffix = unsigned[len(n.integer):]
	if index := strings.LastIndexAny(n.integer, ".,"); index >= 0 && strings.IndexByte(n.integer, n.integer[index]) == index {
		n.integer, n.decimalSeparator, n.fraction = n.integer[:index], n.integer[index:index+1], n.integer[index+1:]
	}

	ok = isDigits(n.integer)
	if afterFirstGroup := strings.TrimLeftFunc(n.integer, isDigit); afterFirstGroup != "" {
		_, size := utf8.DecodeRuneInString(afterFirstGroup)
		n.thousandsSeparator = afterFirstGroup[:size]
		groups := strings.Split(n.integer, n.thousandsSeparator)
		ok = isFirstGroup(groups[0]) && !slices.ContainsFunc(groups[1:], func(group string) bool { return !isLaterGroup(group) })
		n.integer = strings.Join(groups, "")
	}
	return n, ok && (n.decimalSeparator == "" || isDigits(n.fraction)) && (n.suffix == "" || suffixPattern.MatchString(n.suffix))
}

func isDigit(char rune) bool         { return '0' <= char && char <= '9' }
func isDigits(text string) bool      { return text != "" && strings.TrimLeftFunc(text, isDigit) == "" }
func isFirstGroup(group string) bool { return isDigits(group) && len(group) <= 3 && group[0] != '0' }
func isLaterGroup(group string) bool { return isDigits(group) && len(group) == 3 }

func (n numberSyntax) isAmbiguous() bool {
	return n.thousandsSeparator == "" && isLaterGroup(n.fraction) && isFirstGroup(n.integer) && !strings.ContainsFunc(n.suffix, isDigit)
}

// NumberFormat infers the decimal separator of a column or a file. Only 1,234 and 1.234 depend on it, and the other numbers
// determine it. Call Observe for every number, and then Normalize or Parse. The zero value has observed no number.
type NumberFormat struct {
	// Separator is the table's separator, or 0. A spreadsheet that separates cells with semicolons writes decimal commas.
	Separator rune

	hasDecimalPoint, hasDecimalComma     bool
	hasThousandsPoint, hasThousandsComma bool
	// hasInteger is true after a positive integer, such as 984, next to which 1,061 may be an integer too.
	hasInteger bool
}

// IsAmbiguous reports whether the value of text depends on the decimal separator. Any other text can be parsed without Observe.
func IsAmbiguous(text string) bool {
	n, ok := scanNumber(text)
	return ok && n.isAmbiguous()
}

// Observe records the separators in text, which may have a unit suffix. It ignores text that is not a number.
func (f *NumberFormat) Observe(text string) {
	n, ok := scanNumber(text)
	if !ok || n.isAmbiguous() {
		return
	}
	f.hasDecimalPoint = f.hasDecimalPoint || n.decimalSeparator == "."
	f.hasDecimalComma = f.hasDecimalComma || n.decimalSeparator == ","
	f.hasThousandsPoint = f.hasThousandsPoint || n.thousandsSeparator == "."
	f.hasThousandsComma = f.hasThousandsComma || n.thousandsSeparator == ","
	f.hasInteger = f.hasInteger || n.decimalSeparator == "" && n.sign != "-" && n.integer != "0"
}

// Normalize rewrites a number with a decimal point and without thousands separators, and keeps its unit suffix.
// It returns any other text unchanged. It fails if text is ambiguous and the observed numbers do not resolve it.
func (f *NumberFormat) Normalize(text string) (string, error) {
	n, ok := scanNumber(text)
	isDecimal := n.decimalSeparator != ""
	var err error
	if ok && n.isAmbiguous() {
		isDecimal, err = f.isDecimalSeparator(n.decimalSeparator)
	}
	switch {
	case err != nil:
		return "", err
	case !ok || n.thousandsSeparator == "" && n.decimalSeparator == "":
		return text, nil
	case isDecimal:
		return n.sign + n.integer + "." + n.fraction + n.suffix, nil
	}
	return n.sign + n.integer + n.fraction + n.suffix, nil
}

// isDecimalSeparator reports whether the comma in 1,234 or the point in 1.234 is the decimal separator.
func (f *NumberFormat) isDecimalSeparator(separator string) (bool, error) {
	isCommaDecimal := f.hasDecimalComma || f.hasThousandsPoint
	isPointDecimal := f.hasDecimalPoint || f.hasThousandsComma
	if separator == "." {
		// Decimal commas alone do not make 1.234 an integer: it may have been pasted from a program that writes points.
		isDecimal := isPointDecimal || !isCommaDecimal
		if isDecimal == f.hasThousandsPoint {
			return false, errAmbiguousPoint
		}
		return isDecimal, nil
	}

	if !isCommaDecimal && !isPointDecimal {
		isCommaDecimal = f.Separator == ';' && !f.hasInteger
	}
	if isCommaDecimal == isPointDecimal {
		return false, errAmbiguousComma
	}
	return isCommaDecimal, nil
}

// Parse returns the value of a finite number without a unit. The number may be hexadecimal, with the prefix 0x.
func (f *NumberFormat) Parse(text string) (float64, error) {
	text, err := f.Normalize(text)
	if err != nil {
		return 0, err
	}
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X") {
		text += "p0" // ParseFloat requires an exponent.
	}

	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, errNotNumber
	}
	return value, nil
}

// ParseInteger returns the value of an integer of at most 53 bits. It reads 1,234 and 1.234 as 1234, and accepts 12.0.
func ParseInteger(text string) (int64, error) {
	const maxExactInteger = 1 << 53 // in a float64
	if IsAmbiguous(text) {
		text = strings.ReplaceAll(strings.ReplaceAll(text, ".", ""), ",", "")
	}
	value, err := new(NumberFormat).Parse(text)
	if err != nil || math.Abs(value) > maxExactInteger || value != math.Trunc(value) {
		return 0, errNotInteger
	}
	return int64(value), nil
}
