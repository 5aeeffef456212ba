package topologies

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/wavetank/wavetank/internal/textfile"
)

// graphMLElement is an XML element whose start tag has been decoded. The document itself has depth 0 and no tag.
type graphMLElement struct {
	xml.StartElement
	depth, line int
	// attributes belongs to the node or the edge that the element is part of, or else to the graph.
	attributes *attributeSet
}

// findXMLAttribute returns the value of the start tag's attribute with the given local name, or "".
func (e graphMLElement) findXMLAttribute(name string) string {
	for _, attribute := range e.Attr {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

// graphMLParser passes the nodes and edges of a GraphML file to a mapBuilder.
type graphMLParser struct {
	*mapBuilder
	decoder  *xml.Decoder
	limiter  *textfile.RecordLimitReader
	hasGraph bool
	// attributeByKeyID has the attribute that each key element declares.
	attributeByKeyID map[string]attribute
	// defaultsByTag has the default attributes of a "node", an "edge" and the "graph".
	defaultsByTag map[string]*attributeSet
}

// parseGraphML parses a GraphML document that contains one graph, without nested graphs or hyperedges.
func parseGraphML(text string, builder *mapBuilder) error {
	p := &graphMLParser{
		mapBuilder:       builder,
		limiter:          &textfile.RecordLimitReader{Reader: strings.NewReader(text), RecordName: "tag or text", LimitMiB: maxXMLTokenMiB},
		attributeByKeyID: map[string]attribute{},
		defaultsByTag:    map[string]*attributeSet{"node": {}, "edge": {}, "graph": &builder.graphAttributes},
	}
	p.decoder = xml.NewDecoder(p.limiter)
	p.decoder.CharsetReader = newCharsetReader
	_, err := p.parseContent(graphMLElement{attributes: &builder.graphAttributes})
	return err
}

// newCharsetReader converts input from the encoding that its XML declaration names to UTF-8.
func newCharsetReader(label string, input io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(label), "utf") {
		return input, nil // The byte-order mark of UTF-16 has already been applied.
	}
	encoding, err := htmlindex.Get(label)
	if err != nil {
		return nil, err
	}
	return encoding.NewDecoder().Reader(input), nil
}

// parseContent parses the children of parent, consumes its end tag, and returns its own character data.
func (p *graphMLParser) parseContent(parent graphMLElement) (string, error) {
	for text := []byte(nil); ; {
		line, _ := p.decoder.InputPos()
		token, err := p.decoder.Token()
		p.limiter.StartRecord()
		switch token := token.(type) {
		case xml.CharData:
			text = append(text, token...)
		case xml.StartElement:
			err = p.parseElement(graphMLElement{token, parent.depth + 1, line, parent.attributes}, parent)
		}
		if _, isEnd := token.(xml.EndElement); isEnd || errors.Is(err, io.EOF) { // EOF inside an element is a syntax error instead.
			return string(text), nil
		}
		if err != nil {
			return "", err
		}
	}
}

// parseElement parses an element after its start tag, and records the key, the value, the node or the edge that it defines.
func (p *graphMLParser) parseElement(element, parent graphMLElement) error {
	tag, id := element.Name.Local, element.findXMLAttribute("id")
	isNodeOrEdge := (tag == "node" || tag == "edge") && parent.Name.Local == "graph"
	switch {
	case element.depth == 1 && tag != "graphml" && tag != "graph":
		return newUnsupportedFormatError(fmt.Sprintf("XML with the root element <%.40s>", tag))
	case element.depth > maxNestingDepth || len(element.Attr) > maxAttributeCount || len(p.attributeByKeyID) > maxAttributeCount:
		return errTooComplex
	case tag == "hyperedge" || (tag == "graph" && p.hasGraph):
		return fmt.Errorf("line %d: a hyperedge, a second graph or a nested graph is not supported; save one flat graph", element.line)
	case tag == "graph":
		p.hasGraph = true
		p.graphAttributes[roleDirected] = strconv.FormatBool(element.findXMLAttribute("edgedefault") == "directed")
	case tag == "key":
		p.attributeByKeyID[id] = classifyAttribute(cmp.Or(element.findXMLAttribute("attr.name"), id))
	case isNodeOrEdge:
		element.attributes = new(*p.defaultsByTag[tag])
		for _, xmlAttribute := range element.Attr { // These include directed="true", and latency="5" in a handwritten file.
			element.attributes.record(p.classifyKey(xmlAttribute.Name.Local), xmlAttribute.Value)
		}
	}

	text, err := p.parseContent(element)
	switch attributes := element.attributes; {
	case err != nil:
		return err
	case tag == "default":
		p.recordDefaultValue(parent, text)
	case tag == "data":
		keyID := element.findXMLAttribute("key")
		attributes.record(cmp.Or(p.attributeByKeyID[keyID], p.classifyKey(keyID)), text)
	case tag == "NodeLabel" && attributes[roleLabel] == "": // yEd writes a node's label in this element.
		attributes.record(attribute{role: roleLabel}, text)
	case isNodeOrEdge && tag == "node":
		return p.addNode(id, attributes, element.line)
	case isNodeOrEdge:
		return p.addEdge(element.findXMLAttribute("source"), element.findXMLAttribute("target"), attributes, element.line)
	}
	return nil
}

// recordDefaultValue records the default value of the attribute that keyElement declares, in the scope of that declaration.
func (p *graphMLParser) recordDefaultValue(keyElement graphMLElement, value string) {
	key := p.attributeByKeyID[keyElement.findXMLAttribute("id")]
	scope := cmp.Or(keyElement.findXMLAttribute("for"), "all")
	for tag, defaults := range p.defaultsByTag {
		// The default of a delay that is declared for all elements is that of the edges.
		if scope == tag || (scope == "all" && (tag == "edge" || key.role < roleLatency)) {
			defaults.record(key, value)
		}
	}
}
