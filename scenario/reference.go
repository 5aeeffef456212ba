package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/wavetank/wavetank/config"
)

// BuildSchema returns the JSON Schema of scenario files, with every registered kind. It is for editors:
// only [Source.Resolve] checks the constraints that concern several keys.
func BuildSchema() *jsonschema.Schema {
	schema := config.BuildSchema(newDefaultScenario(""))
	schema.Schema = "https://json-schema.org/draft/2020-12/schema"
	schema.Title = "wavetank scenario"
	return schema
}

// ListKeys lists every key of a scenario that has a value, and every registered kind as a key named kind.
func ListKeys() []config.KeyInfo { return config.ListKeys(newDefaultScenario("")) }

const (
	referenceIntroduction = "# Scenario keys\n\n" +
		"This page is the output of `wavetank schema --markdown`. [Scenarios](scenarios.md) explains the syntax of values.\n"
	keyTableHeader = "\n| key | type | default | meaning |\n|---|---|---|---|\n"
	keyRowFormat   = "| `%s` | %s | %s | %s |\n"
)

// FormatKeyReference returns a Markdown page with a table of the keys that belong to no kind, and a table for each family of kinds.
func FormatKeyReference() string {
	var page strings.Builder
	page.WriteString(referenceIntroduction + keyTableHeader)
	keys := ListKeys()
	var familyPaths []string
	for _, key := range keys {
		if key.Kind == "" {
			fmt.Fprintf(&page, keyRowFormat, key.Path, key.Type, key.Default, key.Help)
		} else if !slices.Contains(familyPaths, key.KindPath) {
			familyPaths = append(familyPaths, key.KindPath)
		}
	}
	for _, familyPath := range familyPaths {
		writeFamilyTable(&page, familyPath, keys)
	}
	return page.String()
}

// writeFamilyTable writes the section of the kinds at familyPath. A key that several kinds share is explained only once.
func writeFamilyTable(page *strings.Builder, familyPath string, keys []config.KeyInfo) {
	fmt.Fprintf(page, "\n## `%s`\n%s", familyPath, keyTableHeader)
	isExplained := map[config.KeyInfo]bool{}
	for _, key := range keys {
		if key.KindPath != familyPath {
			continue
		}
		name := strings.TrimPrefix(key.Path, familyPath+".")
		withoutKind := config.KeyInfo{Path: name, Type: key.Type, Default: key.Default, Help: key.Help}
		switch {
		case name == "kind" && key.Default == key.Kind:
			fmt.Fprintf(page, "| **`kind: %s`** | | the default kind | %s |\n", key.Kind, key.Help)
		case name == "kind":
			fmt.Fprintf(page, "| **`kind: %s`** | | | %s |\n", key.Kind, key.Help)
		case isExplained[withoutKind]:
			fmt.Fprintf(page, keyRowFormat, name, key.Type, key.Default, "As above.")
		default:
			isExplained[withoutKind] = true
			fmt.Fprintf(page, keyRowFormat, name, key.Type, key.Default, key.Help)
		}
	}
}
