package options

import (
	"fmt"
	"slices"
	"strings"
)

// maxSeed is the largest seed that a scenario accepts. A float64, and so any JSON reader, represents it exactly.
const maxSeed int64 = 1<<53 - 1

// indexReplacer converts the index syntax of a key, as in faults[0], to the dotted syntax.
var indexReplacer = strings.NewReplacer("[", ".", "]", "")

// NormalizeKey returns the canonical form of a scenario key: lowercase, with dotted indexes and a trailing dot, so that
// "Faults[0].at" becomes "faults.0.at.". Because of the trailing dot, one canonical key is a prefix of another only if
// it is the same key or an ancestor.
func NormalizeKey(key string) string {
	return indexReplacer.Replace(strings.ToLower(key)) + "."
}

// SetsKey reports whether override sets key or a key nested in it.
func SetsKey(override, key string) bool {
	overriddenKey, _, _ := strings.Cut(override, "=")
	overriddenKey = strings.TrimSpace(overriddenKey)
	return strings.HasPrefix(NormalizeKey(overriddenKey), NormalizeKey(key))
}

// CheckSeedRange returns an error unless a scenario accepts all seedCount consecutive seeds that start at firstSeed.
func CheckSeedRange(firstSeed int64, seedCount int) error {
	if firstSeed < 0 || firstSeed > maxSeed-int64(seedCount-1) {
		return fmt.Errorf("--seed %d: all %d seeds that start at this value must be in the range 0 to %d", firstSeed, seedCount, maxSeed)
	}
	return nil
}

// SelectByName returns the items whose names are in selectedNames, in the order of items, or all items if selectedNames
// is nil. An empty non-nil selectedNames or an unknown name is an error, in which itemKind is the noun for an item.
//
// The selection is made in place, so it modifies items.
func SelectByName[T any](itemKind string, items []T, getName func(T) string, selectedNames []string) ([]T, error) {
	if selectedNames == nil {
		return items, nil
	}

	var knownNames []string
	for _, item := range items {
		knownNames = append(knownNames, getName(item))
	}
	choices := strings.Join(knownNames, ", ")

	if len(selectedNames) == 0 {
		return nil, fmt.Errorf("no %s is named; choose from %s", itemKind, choices)
	}
	for _, name := range selectedNames {
		if !slices.Contains(knownNames, name) {
			return nil, fmt.Errorf("there is no %s %q; choose from %s", itemKind, name, choices)
		}
	}
	return slices.DeleteFunc(items, func(item T) bool { return !slices.Contains(selectedNames, getName(item)) }), nil
}
