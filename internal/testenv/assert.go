package testenv

import (
	"flag"
	"math"
	"testing"

	"pgregory.net/rapid"
)

// RequireNoError ends the test, or the case of a property-based test, if err is not nil.
func RequireNoError(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// AssertNear marks the test as failed unless actual is within tolerance of expected. NaN always fails.
// description names the value in the failure message.
func AssertNear(t testing.TB, description string, actual, expected, tolerance float64) {
	t.Helper()
	isWithinTolerance := math.Abs(actual-expected) <= tolerance // false for NaN
	if !isWithinTolerance {
		t.Errorf("%s is %.6g, expected %.6g within %.2g", description, actual, expected, tolerance)
	}
}

// CheckProperty runs a property-based test with a fixed seed, so that every run checks the same cases.
// The flag -rapid.seed overrides the seed.
func CheckProperty(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	seedFlag := flag.Lookup("rapid.seed").Value
	if seedFlag.String() == "0" {
		_ = seedFlag.Set("1") // cannot fail for a valid integer
	}
	rapid.Check(t, property)
}
