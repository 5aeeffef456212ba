package units

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// drawIndexSet returns a random set below 1000, and its elements.
func drawIndexSet(random *rand.Rand) (IndexSet, []int64) {
	var builder IndexSetBuilder
	var elements []int64
	density := random.Float64()
	for index := range random.Int64N(1000) {
		if random.Float64() < density {
			builder.AddRange(index, index+1)
			elements = append(elements, index)
		}
	}
	return builder.Build(), elements
}

func TestIndexSetMatchesSortedSlice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		first, firstElements := drawIndexSet(random)
		second, secondElements := drawIndexSet(random)
		union := first.Union(second)
		expected := slices.Compact(slices.Sorted(slices.Values(slices.Concat(firstElements, secondElements))))

		if actual := union.Count(); actual != int64(len(expected)) {
			t.Fatalf("the union of %s and %s has %d elements, expected %d", first, second, actual, len(expected))
		}
		for rank, element := range expected {
			if union.FindElement(int64(rank)) != element || union.CountBelow(element) != int64(rank) {
				t.Fatalf("%s does not have the element %d at rank %d", union, element, rank)
			}
		}
		if parsed, err := ParseIndexSet(union.String()); parsed != union || err != nil {
			t.Fatalf("ParseIndexSet(%q) = %s, %v", union.String(), parsed, err)
		}
		if decoded, isValid := DecodeIndexSet([]byte(union)); decoded != union || !isValid {
			t.Fatalf("DecodeIndexSet of %s = %s, %t", union, decoded, isValid)
		}
	}
}

func TestIndexSetRejectsMalformedInput(t *testing.T) {
	for _, text := range []string{"a", "-1", "5-3", "3,2", "1-4,4", "1,", "0-9223372036854775807"} {
		if set, err := ParseIndexSet(text); err == nil {
			t.Errorf("ParseIndexSet(%q) = %s, expected an error", text, set)
		}
	}
	// A wrong count, an empty range, adjacent ranges, a truncated range, and a varint that overflows.
	overflow := "\x01" + strings.Repeat("\xff", 9) + "\x01\x01"
	for _, data := range []string{"\x03\x00\x02", "\x00\x05\x00", "\x02\x00\x01\x00\x01", "\x01\x05", overflow} {
		if set, isValid := DecodeIndexSet([]byte(data)); isValid {
			t.Errorf("DecodeIndexSet(%q) = %s, expected a failure", data, set)
		}
	}
}
