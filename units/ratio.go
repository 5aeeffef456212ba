package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Ratio is a non-negative factor, written as 150% or 1.5.
type Ratio float64

// String formats r as a percentage, or as a plain number if the percentage would not parse back to exactly r.
func (r Ratio) String() string {
	percentage := strconv.FormatFloat(float64(r)*100, 'g', 15, 64) + "%"

	var parsed Ratio
	err := parsed.Set(percentage)
	if err == nil && parsed == r {
		return percentage
	}
	return formatDecimal(float64(r))
}

// Set parses a ratio such as 150% or 1.5.
func (r *Ratio) Set(text string) error {
	number, isPercentage := strings.CutSuffix(strings.TrimSpace(text), "%")
	if isPercentage {
		// Shifting the decimal exponent gives 7% and 0.07 the same bits, which dividing by 100 would not.
		number = strings.TrimSpace(number) + "e-2"
	}

	value, err := strconv.ParseFloat(number, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) || value < 0 {
		return fmt.Errorf("%.60q is not a share; write a percentage or a fraction, such as 30%% or 0.3", text)
	}
	*r = Ratio(math.Abs(value)) // Abs normalizes -0.
	return nil
}

// Type returns the name of the quantity for help texts.
func (Ratio) Type() string { return "ratio" }

// Share is a fraction from 0 to 1, written as 30% or 0.3.
type Share float64

// String formats s as [Ratio.String] does.
func (s Share) String() string { return Ratio(s).String() }

// Set parses a share such as 30% or 0.3. It rejects 30 without a percent sign, which could be either 30% or a typing error.
func (s *Share) Set(text string) error {
	var ratio Ratio
	if err := ratio.Set(text); err != nil {
		return err
	}

	if ratio > 1 && ratio <= 100 && !strings.Contains(text, "%") {
		return fmt.Errorf("a bare %s is not a share; write %[1]s%% or %.6g", text, float64(ratio)/100)
	}
	if ratio > 1 {
		return fmt.Errorf("%s is more than 100%%", text)
	}
	*s = Share(ratio)
	return nil
}

// Type returns the name of the quantity for help texts.
func (Share) Type() string { return "share" }

// formatDecimal returns the shortest decimal without an exponent that parses back to value.
func formatDecimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
