package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/wavetank/wavetank/units"
)

// Limits on a document. maxNodeCount and maxExpandedBytes apply after aliases are expanded.
const (
	// MaxFileSize is the size of the largest scenario file, in bytes.
	MaxFileSize      = 4_000_000
	maxDepth         = 32
	maxNodeCount     = 500_000
	maxExpandedBytes = 2 * MaxFileSize
	maxKeyBytes      = 200
)

// parseYAML parses text, which must contain at most one YAML document. source names it in errors.
func parseYAML(source string, text []byte) (*node, error) {
	firstLine := sourcePosition{source: source, line: 1}
	// The parser builds its whole tree before the expander's limits apply, and allocates about 400 bytes for each indicator.
	if countIndicators(text) > maxNodeCount {
		return nil, newPositionError(firstLine, "has more commas, colons, dashes and brackets than the limit of %d values", maxNodeCount)
	}

	text = convertToYAML11(text)
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, explainSyntaxError(source, text, err)
		}
		if document.Content[0].Tag == "!!null" {
			continue
		}
		if root != nil {
			position := sourcePosition{source: source, line: document.Line}
			return nil, newPositionError(position, "a second document starts here; a file contains one scenario")
		}
		root = document.Content[0]
	}

	if root == nil {
		return &node{position: firstLine}, nil
	}
	expander := aliasExpander{source: source, lines: splitLinesIfTagged(text)}
	return expander.expandNode(root, 0)
}

// countIndicators counts the characters that can begin or separate YAML values.
func countIndicators(text []byte) (count int) {
	for _, indicator := range []byte(",:[{?-") {
		count += bytes.Count(text, []byte{indicator})
	}
	return count
}

// aliasExpander converts the parser's tree into nodes, and limits the size of the result, which aliases can make exponential.
type aliasExpander struct {
	source    string
	nodeCount int
	textBytes int
	// lines is the document's text, or nil if it cannot contain a tag.
	lines [][]rune
}

func (e *aliasExpander) expandNode(parsed *yaml.Node, depth int) (*node, error) {
	position := sourcePosition{source: e.source, line: parsed.Line}
	e.nodeCount++
	e.textBytes += len(parsed.Value)
	switch {
	case e.nodeCount > maxNodeCount || depth > maxDepth:
		return nil, newPositionError(position, "exceeds the limit of %d levels of nesting or %d values, with aliases expanded",
			maxDepth, maxNodeCount)
	case e.textBytes > maxExpandedBytes:
		return nil, newPositionError(position, "exceeds the limit of %s of text, with aliases expanded", units.ByteSize(maxExpandedBytes))
	case parsed.Kind == yaml.AliasNode:
		return e.expandNode(parsed.Alias, depth+1)
	}
	// The parser takes the start of "!chain.converged" for a tag. Dropping it would invert the condition.
	if tag := e.findLocalTag(parsed); tag != "" {
		return nil, newPositionError(position, "YAML reads %s as a tag; put the value in quotes", TruncateText(tag))
	}

	result := &node{position: position, kind: parsed.Kind, text: parsed.Value}
	if parsed.Tag == "!!null" {
		result.kind = nullKind
	}
	var err error
	if parsed.Kind == yaml.MappingNode {
		result.children, err = e.expandMapping(parsed.Content, depth+1)
	} else {
		result.children, err = e.expandList(parsed.Content, depth+1)
	}
	return result, err
}

var (
	lineBreakPattern = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")
	// bareTagPattern matches the start of a node whose tag is a lone !, which may follow an anchor.
	bareTagPattern = regexp.MustCompile(`^(&\S+\s+)?!(\s|$)`)
)

// splitLinesIfTagged returns the lines of text as the parser counts them, or nil if text has no exclamation mark.
func splitLinesIfTagged(text []byte) (lines [][]rune) {
	if !bytes.ContainsRune(text, '!') {
		return nil
	}
	for _, line := range lineBreakPattern.Split(string(text), -1) {
		lines = append(lines, []rune(line))
	}
	return lines
}

// findLocalTag returns the tag of a node if it starts with a single !, and otherwise "".
func (e *aliasExpander) findLocalTag(parsed *yaml.Node) string {
	if strings.HasPrefix(parsed.Tag, "!") && !strings.HasPrefix(parsed.Tag, "!!") {
		return parsed.Tag
	}
	// The parser discards a lone !, but the node's position is still that of its first property.
	if parsed.Kind != yaml.ScalarNode || parsed.Line > len(e.lines) {
		return ""
	}
	line := e.lines[parsed.Line-1]
	start := min(parsed.Column-1, len(line))
	if bareTagPattern.MatchString(string(line[start:min(start+maxKeyBytes, len(line))])) {
		return "!"
	}
	return ""
}

func (e *aliasExpander) expandList(items []*yaml.Node, depth int) ([]*node, error) {
	var children []*node
	for _, item := range items {
		child, err := e.expandNode(item, depth)
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	return children, nil
}

// expandMapping returns the entries of a mapping, whose content alternates between keys and values.
func (e *aliasExpander) expandMapping(content []*yaml.Node, depth int) ([]*node, error) {
	var children, merged []*node
	for i := 0; i < len(content); i += 2 {
		key := content[i]
		child, err := e.expandNode(content[i+1], depth)
		switch {
		case err != nil:
			return nil, err
		case key.Kind != yaml.ScalarNode || len(key.Value) > maxKeyBytes:
			position := sourcePosition{source: e.source, line: key.Line}
			return nil, newPositionError(position, "expected a key, which is a word; check the braces and the colons")
		case key.Style == 0 && strings.Contains(key.Value, "/") && slashCommentPattern.MatchString(key.Value):
			return nil, newPositionError(sourcePosition{source: e.source, line: key.Line}, slashCommentRemedy)
		case key.Tag == "!!merge" && child.kind == yaml.MappingNode:
			merged = append(merged, child.children...)
		case key.Tag == "!!merge" && child.kind == yaml.SequenceNode:
			for _, mapping := range child.children {
				merged = append(merged, mapping.children...)
			}
		default:
			child.key = key.Value
			child.position.line = key.Line
			children = append(children, child)
		}
	}
	return appendMergedEntries(children, merged), nil
}

// appendMergedEntries appends the entries from a merge key (<<) whose keys are not in entries yet.
func appendMergedEntries(entries, merged []*node) []*node {
	if len(merged) == 0 {
		return entries
	}
	hasKey := map[string]bool{}
	for _, entry := range entries {
		hasKey[strings.ToLower(entry.key)] = true
	}
	for _, entry := range merged {
		key := strings.ToLower(entry.key)
		if !hasKey[key] {
			hasKey[key] = true
			entries = append(entries, entry)
		}
	}
	return entries
}
