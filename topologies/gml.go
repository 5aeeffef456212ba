package topologies

import (
	"cmp"
	"fmt"
	"html"
	"strings"
	"unicode"
)

// gmlParser passes the nodes and edges of a GML file to a mapBuilder.
type gmlParser struct {
	*mapBuilder
	remaining string
	// line is the number of the line on which remaining starts.
	line     int
	hasGraph bool
}

// parseGML parses the GML dialects of the Topology Zoo, Shadow, NetworkX and igraph.
// It takes no values from lists that are nested in a node or an edge.
func parseGML(text string, builder *mapBuilder) error {
	p := &gmlParser{mapBuilder: builder, remaining: strings.ReplaceAll(text, "\u00a0", " "), line: 1}
	return p.parseEntries("", 0, new(attributeSet))
}

// scanToken skips whitespace and comments, and returns a word, a bracket, a string with its quotes, or "" at the end of the input.
func (p *gmlParser) scanToken() string {
	for p.remaining != "" {
		switch p.remaining[0] {
		case ' ', '\t', '\r', '\n':
			p.consumeBytes(1)
		case '#':
			p.consumeBytes(p.findDelimiter("\n"))
		case '[', ']':
			return p.consumeBytes(1)
		case '"':
			return p.consumeBytes(min(p.findDelimiter(`"`)+1, len(p.remaining)))
		default:
			return p.consumeBytes(p.findDelimiter(" \t\r\n[]\""))
		}
	}
	return ""
}

// findDelimiter returns the index of the first of delimiters after the first byte of p.remaining, or len(p.remaining).
func (p *gmlParser) findDelimiter(delimiters string) int {
	return cmp.Or(1+strings.IndexAny(p.remaining[1:], delimiters), len(p.remaining))
}

func (p *gmlParser) consumeBytes(byteCount int) string {
	consumed := p.remaining[:byteCount]
	p.remaining = p.remaining[byteCount:]
	p.line += strings.Count(consumed, "\n")
	return consumed
}

// parseEntries records the keys and values of a list in attributes, and consumes its closing bracket. Depth 0 is the file itself.
func (p *gmlParser) parseEntries(listKey string, depth int, attributes *attributeSet) error {
	for listLine := p.line; ; {
		key := p.scanToken()
		switch {
		case key == "" && depth == 0, key == "]" && depth > 0:
			return nil
		case key == "":
			return fmt.Errorf("line %d: the list %.40q is never closed; the file may be truncated", listLine, listKey)
		case key[0] > unicode.MaxASCII || key[0] != '_' && !unicode.IsLetter(rune(key[0])):
			return fmt.Errorf("line %d: expected a key, found %.40q; check the quotes and brackets before it", p.line, key)
		}

		switch value := p.scanToken(); value {
		case "", "]":
			return fmt.Errorf("line %d: %.40q has no value", p.line, key)
		case "[":
			if err := p.parseList(strings.ToLower(key), listKey, depth+1, attributes); err != nil {
				return err
			}
		default:
			attributes.record(p.classifyKey(key), html.UnescapeString(strings.Trim(value, `"`)))
		}
	}
}

// parseList parses a list after its opening bracket, and adds the node, the edge or the graph attributes that it defines.
func (p *gmlParser) parseList(key, parentKey string, depth int, parentAttributes *attributeSet) error {
	if depth > maxNestingDepth {
		return errTooComplex
	}
	line := p.line
	attributes := new(attributeSet)
	if err := p.parseEntries(key, depth, attributes); err != nil {
		return err
	}

	switch isChildOfGraph := depth == 2 && parentKey == "graph"; {
	case isChildOfGraph && key == "node":
		return p.addNode(attributes[roleID], attributes, line)
	case isChildOfGraph && key == "edge":
		return p.addEdge(attributes[roleSource], attributes[roleTarget], attributes, line)
	case depth == 1 && key == "graph" && p.hasGraph:
		return fmt.Errorf("line %d: a second graph begins; a file must contain only one", line)
	case depth == 1 && key == "graph":
		p.hasGraph, p.graphAttributes = true, *attributes
		return nil
	}

	// Any other list, such as latency [ mean 5 ], has values that are not read.
	if role := p.classifyKey(key).role; attributes.hasDelay() || (roleLatency <= role && role <= roleUnreadDelay) {
		parentAttributes[roleUnreadDelay] = key + " [ ... ]"
	}
	parentAttributes[roleDelayUnit] = cmp.Or(parentAttributes[roleDelayUnit], attributes[roleDelayUnit])
	p.siteMap.Properties.merge(attributes)
	return nil
}
