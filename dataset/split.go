package dataset

import (
	"fmt"
	"math"
	"strings"

	"github.com/wavetank/wavetank/units"
)

// The values of [Run.Split].
const (
	SplitTrain      = "train"
	SplitValidation = "validation"
	SplitTest       = "test"
)

// Splits lists the values of [Run.Split].
var Splits = []string{SplitTrain, SplitValidation, SplitTest}

// SplitShares contains the share of the seeds in each of [Splits]. It implements pflag.Value.
type SplitShares [3]units.Share

// DefaultSplitShares returns 70% for training, 10% for validation and 20% for testing.
func DefaultSplitShares() SplitShares { return SplitShares{0.7, 0.1, 0.2} }

// String formats the shares as Set parses them.
func (s *SplitShares) String() string { return fmt.Sprintf("%s,%s,%s", s[0], s[1], s[2]) }

// Type returns the name of the value type in help texts.
func (*SplitShares) Type() string { return "shares" }

// Set parses three shares that are separated by commas and add up to 100%.
func (s *SplitShares) Set(text string) error {
	shareTexts := strings.Split(text, ",")
	if len(shareTexts) != len(s) {
		return fmt.Errorf("expected the %d shares of train, validation and test, such as 70%%,10%%,20%%", len(s))
	}
	for i, shareText := range shareTexts {
		if err := s[i].Set(shareText); err != nil {
			return err
		}
	}
	return s.validateTotal()
}

func (s *SplitShares) validateTotal() error {
	const tolerance = 1e-9
	if total := float64(s[0] + s[1] + s[2]); math.Abs(total-1) > tolerance {
		return fmt.Errorf("the shares of the splits add up to %.6g%%, expected 100%%", 100*total)
	}
	return nil
}

// assignSplit returns the split of a seed, which depends on no other seed. It uses the fractional part of the seed times the golden
// ratio, so that consecutive seeds match the shares more closely than with a random draw.
func (s *SplitShares) assignSplit(seed int64) string {
	const goldenRatioFraction = 0x9e3779b97f4a7c15
	position := units.Share(math.Ldexp(float64(uint64(seed)*goldenRatioFraction>>11), -53))
	switch {
	case position < s[0]:
		return SplitTrain
	case position < 1-s[2]:
		return SplitValidation
	default:
		return SplitTest
	}
}
