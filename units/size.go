package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	// prefixedQuantityPattern captures the number, the optional prefix and the unit of lowercase text such as "1.5 mib".
	prefixedQuantityPattern = regexp.MustCompile(`^(\d+\.?\d*)\s*([kmgt]i?)?([a-z/]+)$`)
	// ambiguousSizePattern matches an uppercase prefix before a lowercase b, as in 8Mb, which usually means bits.
	ambiguousSizePattern = regexp.MustCompile(`[KMGT]i?b\s*$`)

	multiplierByPrefix = map[string]float64{
		"":  1,
		"k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12,
		"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
	}
)

// exactIntegerLimit is the bound below which a float64 represents every integer.
const exactIntegerLimit = 1 << 53

// ByteSize is a number of bytes, written as 1MB or 512KiB.
type ByteSize int64

// String formats s with the largest decimal prefix that leaves an integer.
func (s ByteSize) String() string { return formatWithUnit(int64(s), "B") }

// Set parses a size such as 200B or 1MB. MB is 10^6 bytes and MiB is 2^20 bytes.
func (s *ByteSize) Set(text string) error {
	byteCount, unit, ok := parseWithUnit(text)
	isByteUnit := unit == "b" || unit == "byte" || unit == "bytes"
	if !ok || !isByteUnit {
		return fmt.Errorf("%.60q is not a size; write a number and a unit, such as 200B, 500kB or 1MB", text)
	}
	if ambiguousSizePattern.MatchString(text) {
		return fmt.Errorf("%.60q may mean bits or bytes; write bytes with an uppercase B, such as 1MB", text)
	}

	*s = ByteSize(byteCount)
	return nil
}

// Type returns the name of the quantity for help texts.
func (ByteSize) Type() string { return "size" }

// BitRate is a bandwidth in bits per second, written as 100Mbit. Zero means unlimited.
type BitRate int64

// String formats r with the largest decimal prefix that leaves an integer, or as "unlimited".
func (r BitRate) String() string {
	if r == 0 {
		return "unlimited"
	}
	return formatWithUnit(int64(r), "bit")
}

// Set parses a rate such as 100Mbit, 100Mbps or unlimited. It rejects MBps, which is used for both bytes and bits per second.
func (r *BitRate) Set(text string) error {
	if strings.EqualFold(text, "unlimited") {
		*r = 0
		return nil
	}

	bitsPerSecond, unit, ok := parseWithUnit(text)
	isBitUnit := unit == "bit" || unit == "bit/s" || (unit == "bps" && !strings.Contains(text, "Bps"))
	if !ok || bitsPerSecond == 0 || !isBitUnit {
		return fmt.Errorf("%.60q is not a rate; write bits per second, such as 100Mbit or 1Gbit, or unlimited", text)
	}

	*r = BitRate(bitsPerSecond)
	return nil
}

// Type returns the name of the quantity for help texts.
func (BitRate) Type() string { return "rate" }

// parseWithUnit parses a number, an optional decimal or binary prefix, and a unit. It returns the number multiplied by
// the prefix and rounded, and the unit in lowercase. ok is false if text is malformed or the value is 2^53 or more.
func parseWithUnit(text string) (value int64, unit string, ok bool) {
	match := prefixedQuantityPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return 0, "", false
	}
	digits, prefix, unit := match[1], match[2], match[3]

	number, err := strconv.ParseFloat(digits, 64)
	number *= multiplierByPrefix[prefix]
	return int64(math.Round(number)), unit, err == nil && number < exactIntegerLimit
}

// formatWithUnit formats value and unit with the largest decimal prefix that leaves an integer, as in 1500kB.
func formatWithUnit(value int64, unit string) string {
	prefix := ""
	for _, largerPrefix := range []string{"k", "M", "G", "T"} {
		if value == 0 || value%1000 != 0 {
			break
		}
		value /= 1000
		prefix = largerPrefix
	}
	return strconv.FormatInt(value, 10) + prefix + unit
}
