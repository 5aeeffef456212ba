package topologies

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// fileFormat is a file format with the pattern that identifies it.
type fileFormat struct {
	name    string
	pattern *regexp.Regexp
	// parse is nil if the format is not supported.
	parse func(text string, builder *mapBuilder) error
}

// fileFormats is in order of precedence. Most of the unsupported formats would otherwise be misread as a table.
var fileFormats = []fileFormat{
	{"HTML", regexp.MustCompile(`(?i)\A\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|meta|body|div|table)\b`), nil},
	{"XML", regexp.MustCompile(`\A\s*<`), parseGraphML},
	{"JSON, such as node-link JSON", regexp.MustCompile(`\A\s*(\{\s*["}]|\[\s*[\[{"])`), nil},
	{"DOT", regexp.MustCompile(`(?im)^\s*(strict\s+)?(di)?graph\b[^\[\n,;]*\s*\{(\s|$|[^'"])`), nil},
	{"GML", regexp.MustCompile(`(?im)^[^#%\n]*\bgraph\s*\[`), parseGML},
	{"REPETITA", regexp.MustCompile(`\ANODES \d+\n`), parseRepetita},
	{"TGF, with nodes above a # line and edges below it", regexp.MustCompile(`\A(\d+( [^\n]*)?\n)+#\n\d`), nil},
	{"Pajek", regexp.MustCompile(`(?im)^\*vertices\s`), nil},
	{"GDF", regexp.MustCompile(`(?im)^nodedef>`), nil},
	{"DIMACS", regexp.MustCompile(`(?m)^p (sp|edge|col|max) +\d+ +\d+`), nil},
	{"Matrix Market", regexp.MustCompile(`\A%%?MatrixMarket`), nil},
	{"BRITE", regexp.MustCompile(`\ATopology: \( *\d+ Nodes`), nil},
	{"Rocketfuel", regexp.MustCompile(`(?m)^(\S+,\+\S+ \S+ [\d.]+|\d+ @\S+ .*->.*)$`), nil},
	{tableFormatName, regexp.MustCompile(``), parseEdgeList},
}

const tableFormatName = "table"

// detectFormat returns the format of text, and an error if that is not supported.
func detectFormat(text string) (fileFormat, error) {
	prefix := text[:min(len(text), maxPrefixBytes)]
	format := fileFormats[slices.IndexFunc(fileFormats, func(format fileFormat) bool { return format.pattern.MatchString(prefix) })]
	if format.parse == nil {
		return format, newUnsupportedFormatError(format.name)
	}
	return format, nil
}

func newUnsupportedFormatError(formatName string) error {
	return fmt.Errorf("its format (%s) is not supported; convert it to GraphML, GML or CSV", formatName)
}

// parseRepetita parses the edge list below a REPETITA graph's node section, which it replaces with blank lines.
func parseRepetita(text string, builder *mapBuilder) error {
	nodeSection, edgeSection, _ := strings.Cut(text, "\nEDGES ")
	return parseEdgeList(strings.Repeat("\n", strings.Count(nodeSection, "\n")+1)+edgeSection, builder)
}
