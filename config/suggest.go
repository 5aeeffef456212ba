package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// findSimilarName returns the element of knownNames that is most similar to name, or "" if none is similar enough.
func findSimilarName(name string, knownNames []string) string {
	const (
		minSimilarity = 0.5
		// A known name that contains name gets substringBonus, unless name is shorter than minSubstringLength.
		substringBonus     = 0.3
		minSubstringLength = 4
	)
	name = strings.ToLower(TruncateText(name))
	bestName, bestSimilarity := "", minSimilarity
	for _, candidate := range knownNames {
		similarity := levenshtein.Match(name, candidate, nil)
		if len(name) >= minSubstringLength && strings.Contains(candidate, name) {
			similarity += substringBonus
		}
		if similarity > bestSimilarity {
			bestName, bestSimilarity = candidate, similarity
		}
	}
	return bestName
}

// SuggestName returns the end of an error message about an unknown name: the most similar of knownNames, or else all of them.
func SuggestName(name string, knownNames []string) string {
	if similar := findSimilarName(name, knownNames); similar != "" {
		return fmt.Sprintf("did you mean %q?", similar)
	}
	if len(knownNames) == 0 {
		return "there are none to choose from here"
	}
	return "choose from " + strings.Join(knownNames, ", ")
}

// suggestKey is [SuggestName] for a key, which may also be a syntax error, or belong to another section of root.
func suggestKey(key string, knownKeys []string, root any) string {
	key = strings.ToLower(TruncateText(key))
	if name, value, found := strings.Cut(strings.Replace(key, "=", ":", 1), ":"); found {
		return fmt.Sprintf("write a colon and a space after a key, as in %s: %s", strings.TrimSpace(name), strings.TrimSpace(value))
	}
	if outer, inner, found := strings.Cut(key, "."); found && slices.Contains(knownKeys, outer) {
		closingBraces := strings.Repeat("}", strings.Count(key, "."))
		return fmt.Sprintf("in a file, keys nest: write %s: {%s: ...%s", outer, strings.ReplaceAll(inner, ".", ": {"), closingBraces)
	}
	if key != "n" && strings.Trim(key, "0123456789%n-") == "" {
		return "a comma ends a value within braces, so write numbers without one, and several nodes as [n1, n2]"
	}

	const maxLocations = 3
	suggestion := SuggestName(key, knownKeys)
	if locations := describeKeyLocations(key, root); len(locations) > 0 && len(locations) <= maxLocations {
		return fmt.Sprintf("it is a key %s, so check the indentation. If it is meant here, %s",
			strings.Join(locations, " and "), suggestion)
	}
	return suggestion
}

// describeKeyLocations returns a phrase, such as "under network", for each section of root that has key.
func describeKeyLocations(key string, root any) (locations []string) {
	for _, info := range ListKeys(root) {
		parentPath, _, found := strings.Cut("."+info.Path+".", "."+key+".")
		if !found {
			continue
		}
		location := "at the top level"
		if parentPath != "" {
			location = "under " + strings.TrimPrefix(parentPath, ".")
		}
		if !slices.Contains(locations, location) {
			locations = append(locations, location)
		}
	}
	return locations
}
