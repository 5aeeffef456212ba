package dataset

import (
	"bytes"
	"fmt"
	"strings"
)

// The files of a data set that are not tables.
const (
	// ManifestFile contains the [Manifest]. A directory has it only if the export has finished.
	ManifestFile = "dataset.json"
	readmeFile   = "README.md"
)

// formatVersion is the version of the data sets that this build writes and reads.
const formatVersion = 1

// Manifest is the content of dataset.json. It describes every table and column, and contains no label.
type Manifest struct {
	FormatVersion int `json:"format_version"`
	// Format is [FormatJSONL] or [FormatCSV].
	Format          string             `json:"format"`
	RunCount        int                `json:"runs"`
	RunCountBySplit map[string]int     `json:"splits"`
	Tables          []TableDescription `json:"tables"`
	// Included lists what was exported on request although it is not observable, and Omitted lists the rest.
	Included []Omission `json:"included"`
	Omitted  []Omission `json:"omitted"`
	// Notes contains the known limitations of this data set.
	Notes []string `json:"notes"`
}

// TableDescription describes one file of a data set.
type TableDescription struct {
	// Path is slash-separated and relative to the data set.
	Path        string              `json:"path"`
	Description string              `json:"description"`
	RowCount    int64               `json:"rows"`
	Columns     []ColumnDescription `json:"columns"`
}

// ColumnDescription describes one column of a table.
type ColumnDescription struct {
	Name string `json:"name"`
	// Type is string, integer, number, boolean, or json for a column that may contain any JSON value.
	Type        string `json:"type"`
	Description string `json:"description"`
}

func (s schema) describeTable() TableDescription {
	description := TableDescription{Path: s.path, Description: s.description}
	for _, column := range s.columns {
		columnDescription := ColumnDescription{Name: column.name, Type: describeType(column.field.Type), Description: column.description}
		description.Columns = append(description.Columns, columnDescription)
	}
	return description
}

const readmeIntroduction = `# Data set

%d runs of wavetank, a blockchain network emulator: %d for training, %d for validation and %d for testing.

Train on features/, and take only the targets from labels/. Join the tables on run_id together with a name, a round or a block's ID.
Names and IDs are random and specific to a run. A column that ends in _us is in microseconds of virtual time, and one that ends in _s is
in seconds. %s has this description as JSON.
`

// formatReadme returns the manifest as Markdown.
func (m *Manifest) formatReadme() []byte {
	var text bytes.Buffer
	counts := m.RunCountBySplit
	fmt.Fprintf(&text, readmeIntroduction, m.RunCount, counts[SplitTrain], counts[SplitValidation], counts[SplitTest], ManifestFile)
	if m.Format == FormatCSV {
		text.WriteString("\nNull is an empty cell. Text has a leading apostrophe if it could be read as a formula or a missing value.\n")
	}
	for _, note := range m.Notes {
		fmt.Fprintf(&text, "\nNote: %s.\n", escapeMarkdown(note))
	}

	for _, table := range m.Tables {
		fmt.Fprintf(&text, "\n## %s\n\n%s Rows: %d.\n\n", table.Path, table.Description, table.RowCount)
		text.WriteString("| column | type | description |\n|---|---|---|\n")
		for _, column := range table.Columns {
			fmt.Fprintf(&text, "| %s | %s | %s |\n", escapeMarkdown(column.Name), column.Type, column.Description)
		}
	}
	writeOmissions(&text, "Included, although not observable", m.Included)
	writeOmissions(&text, "Omitted", m.Omitted)
	return text.Bytes()
}

func writeOmissions(text *bytes.Buffer, heading string, omissions []Omission) {
	if len(omissions) == 0 {
		return
	}
	fmt.Fprintf(text, "\n## %s\n\n| --include | omitted by default because |\n|---|---|\n", heading)
	for _, omission := range omissions {
		fmt.Fprintf(text, "| %s | %s |\n", omission.Name, omission.Reason)
	}
}

// escapeMarkdown keeps a user's text from becoming markup, or from ending a table cell.
var escapeMarkdown = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "[", `\[`, "*", `\*`, "`", "\\`", "\n", " ", "\r", " ").Replace
