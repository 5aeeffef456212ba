package examples

import (
	"embed"
	"strings"
)

const fileExtension = ".yaml"

//go:embed *.yaml
var scenarioFiles embed.FS

// Example is a bundled scenario.
type Example struct {
	// Name is the file name without its extension.
	Name string `json:"name"`
	// Description is the one-line description: the comment on the first line of the file.
	Description string `json:"about"`
	// Text is the YAML source, with its comments.
	Text string `json:"text"`
}

// Find returns the example with the given name, and reports whether it exists.
func Find(name string) (example Example, found bool) {
	content, err := scenarioFiles.ReadFile(name + fileExtension)
	text := string(content)
	firstLine, _, _ := strings.Cut(text, "\n")
	return Example{Name: name, Description: strings.TrimPrefix(firstLine, "# "), Text: text}, err == nil
}

// All returns every example, sorted by file name.
func All() []Example {
	entries, _ := scenarioFiles.ReadDir(".") // cannot fail for the root of an embedded file system
	examples := make([]Example, len(entries))
	for i, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), fileExtension)
		examples[i], _ = Find(name)
	}
	return examples
}
